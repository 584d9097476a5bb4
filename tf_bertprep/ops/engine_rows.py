"""The corpus engine as a dataset. Its op takes a state and gives the next, so checkpoints work."""

import atexit
import collections
import threading
import time
import weakref
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
import tensorflow as tf

from tf_bertprep._base.threads import usable_cores
from tf_bertprep.corpus.engine import Engine, Slice
from tf_bertprep.corpus.mixture import Mixture
from tf_bertprep.corpus.state import State, replace
from tf_bertprep.ops import tensors
from tf_bertprep.ops.step_variable import StepFinder

_SLICE_SCALE = 2  # A call into Python costs about a twentieth of what a plain slice does.
_MAX_THREADS = 2  # Each group in flight takes tens of MiB.
_MAX_OPEN_ITERATORS = 4
_QUIET_SECONDS = 0.05
_BATCHES_OF_A_LOOK = 8  # Keras draws a few before it trains, and tf.distribute reads ahead.
_STATE_OR_SEED = msgspec.json.Decoder(State | int)


class EngineRows:
    """Makes "the rows after this state" a pure function, and cheap if the last call ended there."""

    def __init__(self, engine: Engine, starts_at_steps: bool = False) -> None:
        self._engine, self._nothing = engine, engine.maker.zeros(0)
        self._lock = threading.Lock()
        self._open: collections.deque[tuple[bytes, Iterator[Slice]]] = collections.deque(
            maxlen=_MAX_OPEN_ITERATORS
        )
        self._calls, self._is_closed, self._has_ended = 0, False, False
        self._has_trained = engine.options.epochs is not None
        self._finder = StepFinder(engine) if starts_at_steps else None
        if not starts_at_steps:
            self._open_first_iteration()
        _all_rows.add(self)

    def _open_first_iteration(self) -> None:
        engine = self._engine
        # Here and not in an op, which Ctrl-C cannot stop.
        start = engine.start(engine.seed, batches=engine.options.start_step)
        mixture = engine.settled(start, min(_MAX_THREADS, usable_cores()))
        # The first iteration goes on with this reading. In a second one, a dataset that shuffles
        # itself has other text at that place, which is no fault.
        self._open.append((b"%d" % engine.seed, engine.slices(mixture, _SLICE_SCALE)))
        places = tuple(place._replace(mark=0) for place in mixture.state().places)
        self._resumed = replace(mixture.state(), places=places)

    def slices(self, seeds: tf.data.Dataset) -> tf.data.Dataset:
        """Returns the examples in batches of no particular size.

        `seeds` gives an iteration's seed or, with `starts_at_steps`, its first step.
        """

        def step(state: tf.Tensor, _: tf.Tensor) -> Any:
            types = [tf.string, *(tf.as_dtype(rows.dtype) for rows in self._nothing.values())]
            after, *values = tf.numpy_function(self._take, [state], types, stateful=False)
            outputs = {
                name: tensors.shaped(value, [None, *rows.shape[1:]])
                for (name, rows), value in zip(self._nothing.items(), values, strict=True)
            }
            return tensors.shaped(after, []), outputs

        def iteration(_: tf.Tensor, seed: tf.Tensor) -> tf.data.Dataset:
            all_slices = tf.data.Dataset.counter().scan(tf.strings.as_string(seed), step)
            return all_slices.take_while(lambda outputs: tf.size(outputs["ids"]) > 0)

        # One element, so that the tf.data service could not give the same examples to two workers.
        source = tf.data.Dataset.zip((tf.data.Dataset.range(1), seeds))
        return source.flat_map(iteration).map(self._engine.maker.arrange)

    def noting_the_end(self, dataset: tf.data.Dataset) -> tf.data.Dataset:
        """`start_step` holds until a caller has come to the end. Reading ahead does not count."""

        def note(_: int) -> np.int64:
            self._has_ended = True
            return np.int64(0)

        def nothing(number: tf.Tensor) -> tf.data.Dataset:
            count = tensors.shaped(tf.numpy_function(note, [number], tf.int64, stateful=False), [])
            zeros = tf.nest.map_structure(
                lambda spec: tf.zeros([size or 0 for size in spec.shape], spec.dtype),
                dataset.element_spec,
            )
            return tf.data.Dataset.from_tensors(zeros).take(count)

        return dataset.concatenate(tf.data.Dataset.range(1).flat_map(tensors.plain_python(nothing)))

    def noting_training(self, dataset: tf.data.Dataset) -> tf.data.Dataset:
        """A new iteration after a mere look at an endless schedule loses none of it."""

        def note(_: int) -> bool:
            self._has_trained = True
            return True

        def keeps(number: tf.Tensor, _: Any) -> tf.Tensor:
            def noted() -> tf.Tensor:
                return tensors.shaped(
                    tf.numpy_function(note, [number], tf.bool, stateful=False), []
                )

            return tf.cond(tf.equal(number, _BATCHES_OF_A_LOOK), noted, lambda: tf.constant(True))

        numbered = dataset.enumerate().filter(tensors.plain_python(keeps))
        return numbered.map(tensors.plain_python(lambda _, batch: batch))

    def _mixture(self, stored: bytes) -> Mixture:
        return self._engine.settled(self._state(stored), min(_MAX_THREADS, usable_cores()))

    def _state(self, stored: bytes) -> State:
        """At the start of an iteration there is only its seed, or its step."""
        engine, found = self._engine, _STATE_OR_SEED.decode(stored)
        if isinstance(found, State):
            return found
        if self._finder:
            return self._finder.state_at(found)
        if found == engine.seed:
            return self._resumed
        if self._has_trained:
            engine.warn_of_new_schedule()
        return engine.start(found, batches=0 if self._has_ended else engine.options.start_step)

    def _take(self, stored: bytes) -> list[Any]:
        with self._lock:
            if self._is_closed:
                return [stored, *self._nothing.values()]
            self._calls += 1
            if found := next((each for each in self._open if each[0] == stored), None):
                self._open.remove(found)
        try:
            slices = found[1] if found else self._engine.slices(self._mixture(stored), _SLICE_SCALE)
            piece = next(slices)
            after = msgspec.json.encode(piece.after)
            if not piece.after.has_ended:
                with self._lock:
                    self._open.append((after, slices))
            chosen, rates, *_ = piece
            outputs = self._engine.rows(chosen, rates) if len(chosen.numbers) else self._nothing
            return [after, *(outputs[name] for name in self._nothing)]
        finally:
            with self._lock:
                self._calls -= 1

    def close(self) -> None:
        self._is_closed = True
        while self._calls or self._open:
            with self._lock:
                self._open.clear()
            time.sleep(_QUIET_SECONDS)


_all_rows: weakref.WeakSet[EngineRows] = weakref.WeakSet()


@atexit.register
def _end_the_datasets() -> None:
    """Ends every dataset, and waits for the threads that read ahead to notice.

    One that called into Python any later would never return, and its iterator would wait for it.
    """
    for rows in list(_all_rows):
        rows.close()
