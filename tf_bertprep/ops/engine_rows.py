"""The corpus engine as a tf.data dataset.

Its op takes the engine's state and returns the next one, so a checkpoint of the iterator includes
that state.
"""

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

from tf_bertprep._base.threads import default_count
from tf_bertprep.corpus.engine import Engine, Slice
from tf_bertprep.corpus.examples import Outputs
from tf_bertprep.corpus.mixture import Mixture
from tf_bertprep.corpus.state import State, replace
from tf_bertprep.ops import tensors
from tf_bertprep.ops.step_variable import StepFinder

# How many times more rows are masked at once than for NumPy, to amortize each call from TensorFlow
# to Python.
_SLICE_SCALE = 8
# Each thread takes tens of MiB, and one iterator cannot consume the output of more threads.
_MAX_THREADS = 8
_MAX_OPEN_ITERATORS = 4
_POLL_SECONDS = 0.05
# Drawing up to about this many batches does not count as training: Keras draws a few before it
# trains, and tf.distribute reads ahead.
_BATCHES_OF_A_PEEK = 8
_STATE_OR_SEED = msgspec.json.Decoder(State | int)


class EngineRows:
    """Returns the slice (a large batch of examples) that follows an engine state, as a pure
    function of that state.

    The engine's iterators stay open between calls, so going on from the last state reads nothing
    twice.
    """

    def __init__(self, engine: Engine, starts_at_steps: bool = False) -> None:
        self._engine, self._nothing = engine, engine.maker.zeros(0)
        self._lock = threading.Lock()
        self._threads, self._scale = min(_MAX_THREADS, default_count()), _SLICE_SCALE
        if not (engine.options.has_fixed_rate or callable(engine.options.mask_rate)):
            # A variable is read when a slice is made, so working far ahead would delay its changes.
            self._threads = self._scale = 1
        # Pairs of an encoded state and the open iterator that continues from that state.
        self._open: collections.deque[tuple[bytes, Iterator[tuple[Slice, Outputs]]]] = (
            collections.deque(maxlen=_MAX_OPEN_ITERATORS)
        )
        self._calls, self._is_closed, self._has_ended = 0, False, False
        self._has_trained = engine.options.epochs is not None
        self._finder = StepFinder(engine) if starts_at_steps else None
        if not starts_at_steps:
            self._open_first_iteration()
        _all_rows.add(self)

    def _open_first_iteration(self) -> None:
        engine = self._engine
        # Skipping to start_step may take long, and Ctrl-C could not interrupt it inside an op.
        start = engine.start(engine.seed, batches=engine.options.start_step)
        mixture = engine.settled(start, self._threads)
        # The first iteration continues this mixture. Any later one drops the checksums, since a
        # source that shuffles itself then rightly has other text at the same position.
        self._open.append((b"%d" % engine.seed, engine.masked(mixture, self._scale)))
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

        # The source has one element, so the tf.data service cannot give two workers the same rows.
        source = tf.data.Dataset.zip((tf.data.Dataset.range(1), seeds))
        return source.flat_map(iteration).map(self._engine.maker.arrange)

    def noting_the_end(self, dataset: tf.data.Dataset) -> tf.data.Dataset:
        """Records when a caller reaches the end of the dataset, after which `start_step` no longer
        applies.
        """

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

    def zeros_noting_training(self) -> tf.data.Dataset:
        """Returns endless zeros to draw in step with the batches, to tell training from a look at
        the first few batches.

        Only after training does a new iteration warn that the `mask_rate` schedule starts again.
        """

        def note(number: np.int64) -> np.int64:
            self._has_trained = True
            return number

        def noted(number: tf.Tensor) -> tf.Tensor:
            return tensors.shaped(tf.numpy_function(note, [number], tf.int64, stateful=False), [])

        # Many at a time, since `repeat` makes a new iterator for each repetition.
        zeros = tf.data.Dataset.from_tensor_slices(np.zeros(256, np.int64)).repeat()
        noted_zero = zeros.take(1).map(tensors.plain_python(noted))
        return zeros.take(_BATCHES_OF_A_PEEK).concatenate(noted_zero).concatenate(zeros)

    def _mixture(self, stored: bytes) -> Mixture:
        return self._engine.settled(self._state(stored), self._threads)

    def _state(self, stored: bytes) -> State:
        """Decodes a state, which at the start of an iteration is only a seed or a first step."""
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
            slices = found[1] if found else self._engine.masked(self._mixture(stored), self._scale)
            piece, outputs = next(slices)
            after = msgspec.json.encode(piece.after)
            if not piece.after.has_ended:
                with self._lock:
                    self._open.append((after, slices))
            return [after, *(outputs[name] for name in self._nothing)]
        finally:
            with self._lock:
                self._calls -= 1

    def close(self) -> None:
        self._is_closed = True
        while self._calls or self._open:
            with self._lock:
                self._open.clear()
            time.sleep(_POLL_SECONDS)


_all_rows: weakref.WeakSet[EngineRows] = weakref.WeakSet()


@atexit.register
def _end_the_datasets() -> None:
    """Ends every dataset, and waits for the threads that read ahead to notice.

    A thread that called into Python during the interpreter's shutdown would hang, and so would the
    iterator.
    """
    for rows in list(_all_rows):
        rows.close()
