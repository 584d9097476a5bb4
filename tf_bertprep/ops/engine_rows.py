"""The corpus engine as a dataset. Its op is stateless, so that checkpoints work."""

import atexit
import collections
import threading
import time
import weakref
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from tf_bertprep.corpus.examples.feed import Feed
from tf_bertprep.corpus.examples.stream import Position, Stream
from tf_bertprep.ops import tensors

_SLICES_A_CALL = 4  # A call into Python costs about a tenth of what a slice does.
_MAX_OPEN_STREAMS = 4
_QUIET_SECONDS = 0.05


def slices(feed: Feed, seeds: tf.data.Dataset) -> tf.data.Dataset:
    """Returns the examples in batches of no particular size. `seeds` repeats an iteration's."""
    streams, nothing = _Streams(feed), feed.stages.zeros(0)
    dtypes = {name: rows.dtype for name, rows in nothing.items()}
    shapes = {name: rows.shape[1:] for name, rows in nothing.items()}

    def take(position: NDArray[np.int64], skipped_steps: int) -> list[NDArray[Any]]:
        after, outputs = streams.take(position.tolist(), int(skipped_steps))
        return [np.array(after, np.int64), *((outputs or nothing)[name] for name in dtypes)]

    def step(state: tuple[tf.Tensor, tf.Tensor], _: tf.Tensor) -> Any:
        types = [tf.int64, *map(tf.as_dtype, dtypes.values())]
        after, *values = tf.numpy_function(take, state, types, stateful=False)
        outputs = {
            k: tensors.shaped(v, [None, *shapes[k]]) for k, v in zip(dtypes, values, strict=True)
        }
        return (tensors.shaped(after, state[0].shape), tf.zeros_like(state[1])), outputs

    def iteration(_: tf.Tensor, seed: tf.Tensor) -> tf.data.Dataset:
        position = tf.concat([[seed], tf.constant(feed.start(0)[1:], tf.int64)], 0)
        skips = (seed == feed.seed) | feed.skips_steps(is_first_iteration=False)
        steps = tf.cast(skips, tf.int64) * feed.batching.start_step
        all_slices = tf.data.Dataset.counter().scan((position, steps), step)
        return all_slices.take_while(lambda outputs: tf.size(outputs["ids"]) > 0)

    # One element, so that the tf.data service could not give the same examples to two workers.
    source = tf.data.Dataset.zip((tf.data.Dataset.range(1), seeds))
    return source.flat_map(iteration).map(feed.stages.arrange)


class _Streams:
    """Makes "the rows at this position" a pure function, and cheap if the last call ended there."""

    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._lock = threading.Lock()
        self._open: collections.deque[tuple[Position, Stream]] = collections.deque(
            maxlen=_MAX_OPEN_STREAMS
        )
        self._calls = 0
        self._is_closed = False
        _all_streams.add(self)

    def take(self, position: Position, skipped_steps: int) -> tuple[Position, Any]:
        with self._lock:
            if self._is_closed:
                return position, {}
            self._calls += 1
            if found := next((each for each in self._open if each[0] == position), None):
                self._open.remove(found)
        try:
            stream = found[1] if found else self._feed.stream(position)
            rows = skipped_steps * self._feed.batch_rows
            if rows - stream.skip(rows) >= self._feed.batch_rows:
                self._feed.warn_of_overshoot()
            outputs = stream.take(_SLICES_A_CALL * self._feed.slice_rows)
            self._feed.warn_of_skips(stream)
            after = stream.position
            if outputs:
                with self._lock:
                    self._open.append((after, stream))
            return after, outputs
        finally:
            with self._lock:
                self._calls -= 1

    def close(self) -> None:
        self._is_closed = True
        while self._calls or self._open:
            with self._lock:
                left_open, self._open = self._open, collections.deque()
            for _, stream in left_open:
                self._feed.warn_of_skips(stream, is_closing=True)
            time.sleep(_QUIET_SECONDS)


_all_streams: weakref.WeakSet[_Streams] = weakref.WeakSet()


@atexit.register
def _end_the_streams() -> None:
    """Ends every dataset, and waits for the threads that read ahead to notice.

    One that called into Python any later would never return, and its iterator would wait for it.
    """
    for streams in list(_all_streams):
        streams.close()
