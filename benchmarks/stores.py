"""Reading a token store: on many ranks, and from ops alone."""

import functools
import statistics
from collections.abc import Callable, Mapping
from typing import Any

import tf_bertprep as bp
from benchmarks.corpus import drawer, turn, written
from benchmarks.inputs import Model

_TURNS = 5


def _speeds(
    cases: Mapping[str, dict[str, Any]], in_numpy: bool, model: Model, text: bytes
) -> dict[str, float]:
    """The cases take turns, and each gives the median of its examples a second."""
    make: Callable[..., Any] = bp.numpy.pretraining_dataset if in_numpy else bp.pretraining_dataset
    with written(text, 200) as path:
        bp.prepare(path, model.name, store := path.with_name("store"), format="tokens")
        drawers = [
            drawer(make(store, model.name, epochs=None, **options), in_numpy)
            for options in cases.values()
        ]
        turns = [list(map(turn, drawers)) for _ in range(_TURNS)]
    return dict(zip(cases, map(statistics.median, zip(*turns, strict=True)), strict=True))


on_ranks = functools.partial(
    _speeds, {f"one of {count} ranks": {"shard": (0, count)} for count in (1, 64, 1024)}, True
)
in_tf_data = functools.partial(_speeds, {"the engine": {}, "in_graph": {"in_graph": True}}, False)
