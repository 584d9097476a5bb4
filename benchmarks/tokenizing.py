"""Tokenizers, each called by its fastest public route from a batch of lines to ids."""

import dataclasses
import time
from collections.abc import Callable
from typing import Any

from benchmarks import inputs
from benchmarks.inputs import Model

BATCH_SIZE = 1024


@dataclasses.dataclass(frozen=True)
class Tokenizer:
    tokenize: Callable[[Any], object]
    prepare: Callable[[list[str]], Any] = list  # Not timed.


def traced(function: Callable[[Any], object]) -> Tokenizer:
    import tensorflow as tf

    graph = tf.function(function, autograph=False)
    return Tokenizer(graph.get_concrete_function(tf.TensorSpec([None], tf.string)), tf.constant)


def our_op(model: Model) -> Tokenizer:
    import tf_bertprep as bp

    vocab = bp.Vocab.load(model.file("vocab.txt"))
    return traced(lambda texts: bp.tokenize(vocab, texts))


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
    return traced(peer.tokenize)


def tf_text(model: Model) -> Tokenizer:
    import tensorflow_text

    peer = tensorflow_text.BertTokenizer(model.file("vocab.txt"), lower_case=model.lower_case)
    return traced(peer.tokenize)


CONTESTANTS = {
    "tf_bertprep op": our_op,
    "tf_bertprep numpy": our_numpy,
    "nanotoken": nanotoken,
    "tokie": tokie,
    "Hugging Face tokenizers": hugging_face,
    "TF Text FastBertTokenizer": tf_text_fast,
    "TF Text BertTokenizer": tf_text,
}


def megabytes_per_second(tokenizer: Tokenizer, lines: list[str], earlier_passes: int = 0) -> float:
    batches = [tokenizer.prepare(batch) for batch in inputs.batches(lines, BATCH_SIZE)]
    tokenizer.tokenize(tokenizer.prepare([inputs.WARM_UP]))
    for _ in range(earlier_passes + 1):
        start = time.perf_counter()
        for batch in batches:
            tokenizer.tokenize(batch)
        seconds = time.perf_counter() - start
    return sum(len(line.encode()) for line in lines) / 1e6 / seconds
