"""Turns sequences of ids into bag-of-words matrices."""

import collections
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Mode = Literal["binary", "count", "freq", "tfidf"]
# Computes a matrix cell from an id, its count in a sequence, and that sequence's length.
Weighting = Callable[[int, int, int], float]


def weighting(mode: Mode, document_count: int, documents_with: Mapping[int, int]) -> Weighting:
    def tf_idf(id_: int, count: int, _: int) -> float:
        rarity = document_count / (1 + documents_with.get(id_, 0))
        return float((1 + np.log(count)) * np.log(1 + rarity))

    weightings: dict[str, Weighting] = {
        "binary": lambda *_: 1,
        "count": lambda _, count, __: count,
        "freq": lambda _, count, length: count / length,
        "tfidf": tf_idf,
    }
    if mode not in weightings:
        raise ValueError(
            f"mode={mode!r} is unknown; use one of {', '.join(map(repr, weightings))}."
        )
    if mode == "tfidf" and not document_count:
        raise ValueError("mode='tfidf' needs counts of documents; call fit_on_texts first.")
    return weightings[mode]


def fill(sequences: Sequence[Sequence[int]], width: int, weigh: Weighting) -> NDArray[np.float64]:
    matrix = np.zeros((len(sequences), width))
    for row, ids in zip(matrix, sequences, strict=True):
        for id_, count in collections.Counter(ids).items():
            if id_ < width:
                row[id_] = weigh(id_, count, len(ids))
    return matrix
