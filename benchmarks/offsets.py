"""What offsets cost beside ids alone, in batches and for a whole column in one call."""

import functools
import importlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from benchmarks import inputs, tokenizing
from benchmarks.tokenizing import Tokenizer

_SIZES = {"batches of 1,024": tokenizing.BATCH_SIZE, "a whole column": None}
_RUNS = 5

Contestant = Callable[[Any, bool, int | None], Tokenizer]


def op(vocab: Any, offsets: bool, batch_size: int | None) -> Tokenizer:
    import tensorflow as tf

    import tf_bertprep as bp

    if batch_size:
        return tokenizing.op_of(vocab, offsets)
    tokenize = functools.partial(bp.tokenize_with_offsets if offsets else bp.tokenize, vocab)
    graph = tf.function(lambda texts: tokenize(texts), autograph=False)
    return Tokenizer(
        graph.get_concrete_function(tf.TensorSpec([None], tf.string)), tf.constant, None
    )


def from_list(vocab: Any, offsets: bool, batch_size: int | None) -> Tokenizer:
    return tokenizing.numpy_of(vocab, offsets=offsets)._replace(batch_size=batch_size)


def from_arrow(vocab: Any, offsets: bool, batch_size: int | None) -> Tokenizer:
    arrow = importlib.import_module("pyarrow")
    return from_list(vocab, offsets, batch_size)._replace(convert=arrow.array)


CONTESTANTS: dict[str, Contestant] = {
    "tf_bertprep op": op,
    "tf_bertprep, a list": from_list,
    "tf_bertprep, Arrow": from_arrow,
}


def speeds_to_ids(make: Contestant, corpora: Mapping[str, tuple[Path, str]]) -> dict[str, float]:
    """Takes each corpus with its model. Compares the best runs with and without offsets.

    A virtual machine may hand free memory back to its host, and a run that is the first to use that
    memory again is several times slower.
    """
    import tf_bertprep as bp

    figures = {}
    for name, (path, model) in corpora.items():
        vocab, lines = bp.Vocab.load(model), inputs.read_lines(path)
        for case, size in _SIZES.items():
            pair = make(vocab, True, size), make(vocab, False, size)
            runs = [
                [tokenizing.megabytes_per_second(each, lines) for each in pair]
                for _ in range(_RUNS)
            ]
            with_offsets, alone = map(max, zip(*runs, strict=True))
            figures[f"{name}, {case}"] = with_offsets / alone
    return figures
