"""Steps on int32 vectors, in fewer ops than TensorFlow's general functions take."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_bertprep._base.types import TensorLike


def narrowed(values: TensorLike) -> tf.Tensor:
    """Returns integers as int32, with the nearest for any that does not fit.

    The graph never orders int64 values: a TensorFlow built without SSE4.2 gets that wrong.
    """
    return tf.cast(
        tf.clip_by_value(tf.cast(values, tf.float64), tf.int32.min, tf.int32.max), tf.int32
    )


def count_up_to(rising: TensorLike, values: tf.Tensor) -> tf.Tensor:
    """Returns how many of `rising` are at most each value. TFLite has no LowerBound."""
    rows = (tf.reshape(vector, [1, -1]) for vector in (rising, values))
    return tf.reshape(tf.raw_ops.UpperBound(sorted_inputs=next(rows), values=next(rows)), [-1])


def search(rising: TensorLike, values: tf.Tensor) -> tf.Tensor:
    """Returns how many of `rising` are below each value."""
    return count_up_to(rising, values - 1)


def owners_of(splits: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    """Returns the row that each of `values` is in."""
    ends, count = splits[1:], tf.size(values)
    return tf.cumsum(tf.math.unsorted_segment_sum(tf.ones_like(ends), ends, count + 1)[:-1])


def places_of(flags: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.reshape(tf.where(flags), [-1]), tf.int32)


def ranges(starts: TensorLike, limits: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Returns ranges end to end: the numbers, the range that each is from, and the splits."""
    splits, values = tf.raw_ops.RaggedRange(
        starts=starts, limits=limits, deltas=1, Tsplits=tf.int32
    )
    return values, owners_of(splits, values), splits


def run_numbers(starts_run: tf.Tensor) -> tf.Tensor:
    return tf.cumsum(tf.cast(starts_run, tf.int32))


def with_end(starts: tf.Tensor, of_vector: tf.Tensor) -> tf.Tensor:
    """Returns `starts` as splits of a vector."""
    return tf.concat([starts, tf.shape(of_vector)], 0)


def before(vector: tf.Tensor) -> tf.Tensor:
    """Returns the value before each. That before the first is the last."""
    return tf.concat([vector[-1:], vector[:-1]], 0)  # Quicker than tf.roll, which starts threads.


def after(vector: tf.Tensor) -> tf.Tensor:
    return tf.concat([vector[1:], vector[:1]], 0)


def last_before(values: tf.Tensor, is_seen: tf.Tensor, otherwise: TensorLike) -> tf.Tensor:
    """Returns, for each place, the last value before it that `is_seen`."""
    seen = tf.concat([[otherwise], tf.gather(values, places_of(is_seen))], 0)
    return tf.gather(seen, tf.cumsum(tf.cast(is_seen, tf.int32), exclusive=True))


def put(vector: tf.Tensor, places: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    return tf.tensor_scatter_nd_update(vector, tf.expand_dims(places, 1), values)


def places_without(places: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    return places_of(tf.math.unsorted_segment_max(places, places, count) < 0)


def follow(firsts: tf.Tensor, nexts: tf.Tensor, count: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns each place below `count` on the ways from `firsts`, and the end that it leads to.

    Each round doubles the length of a jump, so a word of 100 pieces takes seven.
    """

    def double(reached: tf.Tensor, landed: tf.Tensor, jumps: tf.Tensor) -> tuple[tf.Tensor, ...]:
        reached = tf.concat([reached, tf.gather(landed, places_of(landed < count))], 0)
        jumps = tf.gather(jumps, jumps)
        return reached, tf.gather(jumps, reached), jumps

    # A round of a loop costs more than these two do, and they are enough for most English.
    state = double(*double(firsts, tf.gather(nexts, firsts), nexts))
    reached, ends, _ = tf.while_loop(
        lambda _, landed, __: tf.reduce_any(landed < count),
        double,
        state,
        shape_invariants=(tf.TensorShape([None]),) * 3,
    )
    return reached, ends


def apart(starts: tf.Tensor, ends: tf.Tensor) -> tf.Tensor:
    """Of spans in order, returns the first, then the first after its end, and so on."""
    count = tf.size(starts)
    kept, _ = tf.while_loop(
        lambda kept, _: kept[-1] < count,
        lambda kept, jumps: (tf.concat([kept, tf.gather(jumps, kept)], 0), tf.gather(jumps, jumps)),
        (tf.zeros([1], tf.int32), tf.concat([search(starts, ends), [count]], 0)),
        shape_invariants=(tf.TensorShape([None]),) * 2,
    )
    return tf.gather(kept, places_of(kept < count))


def until_done(
    step: Callable[..., tuple[tf.Tensor, tuple[tf.Tensor, ...]]], vectors: tuple[tf.Tensor, ...]
) -> tuple[tf.Tensor, ...]:
    """`step` takes the vectors, and returns whether to go on and their new values."""
    shapes = tf.TensorShape([]), (tf.TensorShape([None]),) * len(vectors)
    start = tf.constant(True), tuple(vectors)
    return tuple(tf.while_loop(lambda goes, _: goes, lambda _, each: step(*each), start, shapes)[1])


def in_slices(
    function: Callable[[tf.Tensor, tf.Tensor], tf.Tensor], count: tf.Tensor, size: int
) -> tf.Tensor:
    """Joins the vectors of `function(begin, end)` for slices of `count` items, to bound memory."""

    def take(begin: tf.Tensor, done: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        end = tf.minimum(begin + size, count)
        return end, tf.concat([done, function(begin, end)], 0)

    start, shapes = (0, tf.zeros([0], tf.int32)), (tf.TensorShape([]), tf.TensorShape([None]))
    return tf.while_loop(lambda begin, _: begin < count, take, start, shapes)[1]


def asserting(condition: tf.Tensor, *message: TensorLike) -> Any:
    """A context whose ops run only if `condition` holds."""
    return tf.control_dependencies([tf.raw_ops.Assert(condition=condition, data=list(message))])


def checked(values: tf.Tensor, is_fine: tf.Tensor, advice: str) -> tf.Tensor:
    """Returns `values`, or fails with the number of the first row that is not fine."""
    first = tf.argmin(tf.concat([tf.cast(is_fine, tf.int32), [0]], 0))
    with asserting(
        tf.reduce_all(is_fine), tf.strings.join(["row", tf.as_string(first), advice], " ")
    ):
        return tf.identity(values)
