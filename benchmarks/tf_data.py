"""The datasets of tf.data beside those of NumPy, and beside a bare tf.data iterator."""

import collections
import functools
import itertools
import statistics
import time
from collections.abc import Callable
from typing import Any

from benchmarks import corpus, pipelines
from benchmarks.inputs import Model

Draw = Callable[[int], object]  # Draws so many elements.

_TURNS = 3
# How many elements to draw, by batch size. Text is read in groups of about 14,000 examples, so a
# run covers many of those, except with single examples, where reading hardly counts.
_ELEMENTS = {256: 2000, 32: 8000, 8: 15000, None: 15000}


def _in_python(dataset: Any) -> Draw:
    elements = iter(dataset)
    next(elements)
    return lambda count: collections.deque(itertools.islice(elements, count), maxlen=0)


def _bare(dataset: Any) -> Any:
    """Repeats the first element, which is the least that a tf.data iterator can do."""
    import tensorflow as tf

    options = tf.data.Options()
    options.experimental_optimization.inject_prefetch = False
    options.experimental_optimization.map_parallelization = False
    element = next(iter(dataset))
    # tf.data does not run a function that only returns what it has captured.
    return tf.data.Dataset.range(2**62).map(lambda _: element).with_options(options)


def _rate(draw: Draw, elements: int, batch_size: int | None, clock: Callable[[], float]) -> float:
    start = clock()
    draw(elements)
    return elements * (batch_size or 1) / (clock() - start)


def rates(
    drawer: Callable[[Any], Draw], in_numpy: bool, model: Model, text: bytes
) -> dict[str, float]:
    """Returns examples a CPU second, by case."""
    import tf_bertprep as bp

    door, vocab = bp.numpy if in_numpy else bp, bp.Vocab.load(model.file("vocab.txt"))

    def streaming(source: Any, size: int | None) -> float:
        draw = drawer(door.pretraining_dataset(source, vocab, batch_size=size, epochs=None))
        return _rate(draw, _ELEMENTS[size], size, time.process_time)

    with corpus.written(text, 100) as path, corpus.written(text, 50) as other:
        found = {
            f"batches of {size}" if size else "single examples": streaming(path, size)
            for size in _ELEMENTS
        }
        scheduled = {path: 1, other: lambda step: 1 + step / 1000}
        found["batches of 8, weights by step"] = streaming(scheduled, 8)
        for name in ("tfrecord", "parquet"):
            bp.prepare(other, vocab, f"{other}.{name}", format=name)
            draw = drawer(door.load_shards(f"{other}.{name}"))
            found[f"load_shards, {name}"] = _rate(draw, 300, 256, time.process_time)
    return found


def rate_on_all_cores(model: Model, text: bytes) -> float:
    """Returns examples a second by the wall clock, in a Python loop and with no option."""
    import tf_bertprep as bp

    with corpus.written(text, 100) as path:
        draw = _in_python(bp.pretraining_dataset(path, model.file("vocab.txt"), epochs=None))
        return statistics.median(_rate(draw, 2000, 256, time.perf_counter) for _ in range(_TURNS))


CONTESTANTS = {
    "tf_bertprep, Python loop": functools.partial(rates, _in_python, False),
    "tf_bertprep, in a graph": functools.partial(rates, pipelines.drawer, False),
    "bp.numpy": functools.partial(rates, _in_python, True),
    "floor, Python loop": functools.partial(rates, lambda ds: _in_python(_bare(ds)), False),
    "floor, in a graph": functools.partial(rates, lambda ds: pipelines.drawer(_bare(ds)), False),
}
