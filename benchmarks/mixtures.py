"""Mixtures with very small sources, beside one large source."""

import statistics
import tempfile
from pathlib import Path

import tf_bertprep as bp
from benchmarks.corpus import drawer, turn, written
from benchmarks.inputs import Model

_TURNS = 5
_SOURCES = 1000


def speeds_to_one_source(model: Model, text: bytes) -> dict[str, float]:
    """The corpora take turns, and each gives the median of its ratios."""
    vocab, lines = bp.Vocab.load(model.name), text.splitlines(keepends=True)
    with written(text, 100) as large, tempfile.TemporaryDirectory() as folder:

        def file(name: str, some: list[bytes]) -> Path:
            (path := Path(folder, f"{name}.txt")).write_bytes(b"".join(some))
            return path

        size = len(lines) // _SOURCES
        corpora = {
            "one source": large,
            "three sentences at a tenth": {large: 9, file("three", lines[:3]): 1},
            f"{_SOURCES:,} small sources": {
                file(str(i), lines[i * size : (i + 1) * size]): 1 for i in range(_SOURCES)
            },
        }
        drawers = [
            drawer(bp.numpy.pretraining_dataset(corpus, vocab, epochs=None), in_numpy=True)
            for corpus in corpora.values()
        ]
        turns = [list(map(turn, drawers)) for _ in range(_TURNS)]
    return {
        name: statistics.median(each[i] / each[0] for each in turns)
        for i, name in enumerate(corpora)
        if i
    }
