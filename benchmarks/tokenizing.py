"""Tokenizers, each called by its fastest public route from a batch of lines to ids."""

import dataclasses
import time
from collections.abc import Callable
from typing import Any

from benchmarks import inputs
from benchmarks.inputs import Model

BATCH_SIZE = 1024


def in_batches(lines: list[str]) -> list[Any]:
    return inputs.batches(lines, BATCH_SIZE)


@dataclasses.dataclass(frozen=True)
class Tokenizer:
    tokenize: Callable[[Any], object]
    prepare: Callable[[list[str]], list[Any]] = in_batches  # Not timed. Gives one item a call.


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
    return Tokenizer(graph.get_concrete_function(spec), lambda lines: [tf.constant(lines)])


def our_op(model: Model) -> Tokenizer:
    import tf_bertprep as bp

    vocab = bp.Vocab.load(model.file("vocab.txt"))
    return in_a_graph(lambda texts: bp.tokenize(vocab, texts))


def our_eager_op(model: Model) -> Tokenizer:
    import tensorflow as tf

    import tf_bertprep as bp

    vocab = bp.Vocab.load(model.file("vocab.txt"))
    return Tokenizer(
        lambda texts: bp.tokenize(vocab, texts),
        lambda lines: list(map(tf.constant, in_batches(lines))),
    )


def our_numpy(model: Model) -> Tokenizer:
    import tf_bertprep as bp

    vocab = bp.Vocab.load(model.file("vocab.txt"))
    return Tokenizer(lambda texts: bp.numpy.tokenize(vocab, texts))


def nanotoken(model: Model) -> Tokenizer:
    import nanotoken

    peer = nanotoken.Tokenizer(model.file("tokenizer.json"))
    return Tokenizer(lambda x: peer.encode_batch(x, add_special_tokens=False, parallel=False))


def tokie(model: Model) -> Tokenizer:
    import tokie

    peer = tokie.Tokenizer.from_json(model.file("tokenizer.json"))
    return Tokenizer(lambda texts: peer.encode_batch_flat(texts, add_special_tokens=False))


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


CONTESTANTS = {
    "tf_bertprep op": our_op,
    "tf_bertprep op, eager": our_eager_op,
    "tf_bertprep numpy": our_numpy,
    "nanotoken": nanotoken,
    "tokie": tokie,
    "Hugging Face tokenizers": hugging_face,
    "TF Text FastBertTokenizer": tf_text_fast,
    "TF Text BertTokenizer": tf_text,
}


def megabytes_per_second(tokenizer: Tokenizer, lines: list[str], earlier_passes: int = 0) -> float:
    batches = tokenizer.prepare(lines)
    tokenizer.tokenize(*tokenizer.prepare([inputs.WARM_UP]))
    for _ in range(earlier_passes + 1):
        start = time.perf_counter()
        for batch in batches:
            tokenizer.tokenize(batch)
        seconds = time.perf_counter() - start
    return sum(len(line.encode()) for line in lines) / 1e6 / seconds


def by_script(tokenizer: Tokenizer, lines: list[str]) -> dict[str, float]:
    groups = inputs.by_script(lines)
    return {script: megabytes_per_second(tokenizer, group) for script, group in groups.items()}
