"""Reading a token store: on many ranks, and from ops alone."""

import functools
import itertools
import statistics
import time
from collections.abc import Callable, Iterable, Mapping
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


def _rows_a_cpu_second(dataset: Iterable[Any]) -> float:
    """Draws for a second and a half, after the first batch."""
    batches, rows = iter(dataset), 0
    next(batches)
    start = time.process_time()
    while (seconds := time.process_time() - start) < 1.5:
        rows += sum(len(batch["input_mask"]) for batch in itertools.islice(batches, 8))
    return rows / seconds


def elastic(model: Model, text: bytes) -> dict[str, float]:
    with written(text, 200) as path:
        bp.prepare(path, model.name, store := path.with_name("store"), format="tokens")
        return {
            f"one of {count:,} ranks": _rows_a_cpu_second(
                bp.numpy.pretraining_dataset(
                    store, model.name, epochs=None, elastic=True, shard=(0, count)
                )
            )
            for count in (1, 8, 64, 1024)
        }


def with_scheduled_weights(model: Model, text: bytes) -> dict[str, float]:
    weights: dict[str, Any] = {
        "fixed weights": 0.5,
        "weights that follow the step": lambda step: 1 + step / 1000,
    }
    with written(text, 50) as path:
        stores = [path.with_name(name) for name in ("first", "second")]
        for index, store in enumerate(stores):
            bp.prepare(path, model.name, store, format="tokens", shard=(index, 2))
        return {
            name: _rows_a_cpu_second(
                bp.numpy.pretraining_dataset(
                    [bp.Source(stores[0]), bp.Source(stores[1], weight)],
                    model.name,
                    epochs=None,
                    batch_size=8,
                )
            )
            for name, weight in weights.items()
        }
