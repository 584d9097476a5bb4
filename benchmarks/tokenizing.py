"""Tokenizers, each called by its fastest public route from a batch of lines to ids."""

import functools
import importlib
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from benchmarks import inputs
from benchmarks.inputs import Model

BATCH_SIZE = 1024


class Tokenizer(NamedTuple):
    tokenize: Callable[[Any], object]
    convert: Callable[[list[str]], Any] = list  # Not timed.
    batch_size: int | None = BATCH_SIZE  # None gives it all the lines in one call.

    def prepare(self, lines: list[str]) -> list[Any]:
        return list(map(self.convert, inputs.batches(lines, self.batch_size or len(lines))))


def in_a_graph(tokenize: Callable[[Any], Any]) -> Tokenizer:
    """Loops over the batches inside one graph, with no Python between them, as tf.data does."""
    import tensorflow as tf

    def count_ids(lines: Any) -> Any:
        def step(start: Any, count: Any) -> Any:
            ids = tokenize(lines[start : start + BATCH_SIZE])
            return start + BATCH_SIZE, count + tf.size(ids.flat_values)

        size = tf.size(lines)
        return tf.while_loop(lambda start, _: start < size, step, (0, 0), parallel_iterations=1)

    graph = tf.function(count_ids, autograph=False)
    spec = tf.TensorSpec([None], tf.string)
    return Tokenizer(graph.get_concrete_function(spec), tf.constant, None)


def op_of(vocab: Any, offsets: bool = False) -> Tokenizer:
    import tf_bertprep as bp

    if offsets:
        return in_a_graph(lambda texts: bp.tokenize_with_offsets(vocab, texts)[0])
    return in_a_graph(lambda texts: bp.tokenize(vocab, texts))


def numpy_of(vocab: Any, **options: Any) -> Tokenizer:
    import tf_bertprep as bp

    return Tokenizer(lambda texts: bp.numpy.tokenize(vocab, texts, **options))


def _googles_vocab(model: Model) -> Any:
    import tf_bertprep as bp

    return bp.Vocab.load(model.file("vocab.txt"))


def our_op(model: Model, offsets: bool = False) -> Tokenizer:
    return op_of(_googles_vocab(model), offsets)


def our_numpy(model: Model, **options: Any) -> Tokenizer:
    return numpy_of(_googles_vocab(model), **options)


def our_arrow(model: Model, **options: Any) -> Tokenizer:
    arrow = importlib.import_module("pyarrow")
    return our_numpy(model, **options)._replace(convert=arrow.array)


def nanotoken(model: Model, parallel: bool = False) -> Tokenizer:
    import nanotoken

    peer = nanotoken.Tokenizer(model.file("tokenizer.json"))
    return Tokenizer(lambda x: peer.encode_batch(x, add_special_tokens=False, parallel=parallel))


def tokie(model: Model) -> Tokenizer:
    import tokie

    peer = tokie.Tokenizer.from_json(model.file("tokenizer.json"))
    return Tokenizer(lambda texts: peer.encode_batch_flat(texts, add_special_tokens=False))


def splintr(model: Model) -> Tokenizer:
    """It has no batch call without [CLS] and [SEP], which cost it little."""
    import splintr

    return Tokenizer(splintr.from_json(model.file("tokenizer.json")).encode_batch_flat)


def iree(model: Model) -> Tokenizer:
    import iree.tokenizer

    peer = iree.tokenizer.Tokenizer.from_file(model.file("tokenizer.json"))
    return Tokenizer(peer.encode_batch_to_array)


def hugging_face(model: Model) -> Tokenizer:
    import tokenizers

    peer = tokenizers.Tokenizer.from_file(model.file("tokenizer.json")).compile()
    return Tokenizer(lambda texts: peer.encode_batch(texts, add_special_tokens=False))


def tf_text_fast(model: Model) -> Tokenizer:
    import tensorflow_text

    peer = tensorflow_text.FastBertTokenizer(
        model.tokens(), lower_case_nfd_strip_accents=model.lower_case
    )
    return in_a_graph(peer.tokenize)


def tf_text(model: Model) -> Tokenizer:
    import tensorflow_text

    peer = tensorflow_text.BertTokenizer(model.file("vocab.txt"), lower_case=model.lower_case)
    return in_a_graph(peer.tokenize)


CONTESTANTS: dict[str, Callable[[Model], Tokenizer]] = {
    "tf_bertprep op": our_op,
    "tf_bertprep, a list": our_numpy,
    "tf_bertprep, Arrow": our_arrow,
    "nanotoken": nanotoken,
    "tokie": tokie,
    "splintr-rs": splintr,
    "iree-tokenizer": iree,
    "Hugging Face tokenizers": hugging_face,
    "TF Text FastBertTokenizer": tf_text_fast,
    "TF Text BertTokenizer": tf_text,
}
PARALLEL_CONTESTANTS: dict[str, Callable[[Model], Tokenizer]] = {
    "tf_bertprep, a list": functools.partial(our_numpy, threads=2),
    "tf_bertprep, Arrow": functools.partial(our_arrow, threads=2),
    "nanotoken": functools.partial(nanotoken, parallel=True),
    "tokie": tokie,
    "splintr-rs": splintr,
    "Hugging Face tokenizers": hugging_face,
}
OFFSET_CONTESTANTS: dict[str, Callable[[Model], Tokenizer]] = {
    "tf_bertprep op": functools.partial(our_op, offsets=True),
    "tf_bertprep, a list": functools.partial(our_numpy, offsets=True),
}


def megabytes_per_second(
    tokenizer: Tokenizer,
    lines: list[str],
    earlier: list[str] | None = None,
    clock: Callable[[], float] = time.process_time,
) -> float:
    """On one core, the process's own time leaves out what others take of that core."""
    batches = tokenizer.prepare(lines)
    for batch in tokenizer.prepare(earlier or [inputs.WARM_UP]):
        tokenizer.tokenize(batch)
    start = clock()
    for batch in batches:
        tokenizer.tokenize(batch)
    seconds = clock() - start
    return sum(len(line.encode()) for line in lines) / 1e6 / seconds


def in_one_call(tokenizer: Tokenizer, lines: list[str]) -> float:
    whole = tokenizer._replace(batch_size=None)
    return megabytes_per_second(whole, lines, [inputs.WARM_UP] * 9, time.perf_counter)


def late_in_a_run(tokenizer: Tokenizer, lines: list[str]) -> float:
    """Times the last third, when caches are as full as they will be. No text comes twice."""
    cut = len(lines) * 2 // 3
    return megabytes_per_second(tokenizer, lines[cut:], lines[:cut])


def by_script(tokenizer: Tokenizer, lines: list[str]) -> dict[str, float]:
    groups = inputs.by_script(lines)
    return {script: megabytes_per_second(tokenizer, group) for script, group in groups.items()}
