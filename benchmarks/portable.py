"""The portable graph beside TF Text's BertTokenizer, as a server would call them."""

import functools
import statistics
import timeit
from collections.abc import Callable
from typing import Any

from benchmarks import costs
from benchmarks.inputs import Model


def ours(model: Model) -> Callable[[Any], Any]:
    import tf_bertprep as bp

    vocab = bp.Vocab.load(model.file("vocab.txt"))
    return lambda texts: bp.bert_preprocess(vocab, texts, portable=True)


def tf_text(model: Model) -> Callable[[Any], Any]:
    import tensorflow_text as text

    tokenizer = text.BertTokenizer(model.file("vocab.txt"), lower_case=True)
    return costs.tf_text_steps(lambda texts: tokenizer.tokenize(texts).merge_dims(-2, -1))


CONTESTANTS = {"tf_bertprep, portable": ours, "TF Text BertTokenizer": tf_text}


def milliseconds(
    preprocess: Callable[[Any], Any], english: list[str], others: list[str]
) -> dict[str, float]:
    import tensorflow as tf

    spec = tf.TensorSpec([None], tf.string)
    call = tf.function(preprocess, autograph=False).get_concrete_function(spec)

    def median(batches: list[list[str]]) -> float:
        tensors = map(tf.constant, batches)
        times = [timeit.timeit(functools.partial(call, tensor), number=1) for tensor in tensors]
        return statistics.median(times) * 1e3

    def spread(lines: list[str], size: int) -> list[list[str]]:
        return [lines[start :: len(lines) // size][:size] for start in range(101)]

    whole = " ".join(english)
    return {
        "a sentence": median([[line] for line in english[:: len(english) // 301]]),
        "32 sentences": median(spread(english, 32)),
        "32 sentences in many languages": median(spread(others, 32)),
        "one text of 10 MB": median([[whole[: 10**7]]] * 3),
    }
