"""Helpers for int32 vectors, which use fewer ops than TensorFlow's general functions do."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_bertprep._base.types import TensorLike


def narrowed(values: TensorLike) -> tf.Tensor:
    """Casts integers to int32, clamping values that are out of range.

    The clamp is done in float64, because TensorFlow built without SSE4.2 orders int64 values
    wrongly.
    """
    return tf.cast(
        tf.clip_by_value(tf.cast(values, tf.float64), tf.int32.min, tf.int32.max), tf.int32
    )


def count_up_to(rising: TensorLike, values: tf.Tensor) -> tf.Tensor:
    """Returns, for each value, how many elements of the sorted vector `rising` are at most that
    value. It uses UpperBound, since TFLite has no LowerBound.
    """
    rows = (tf.reshape(vector, [1, -1]) for vector in (rising, values))
    return tf.reshape(tf.raw_ops.UpperBound(sorted_inputs=next(rows), values=next(rows)), [-1])


def search(rising: TensorLike, values: tf.Tensor) -> tf.Tensor:
    """Returns, for each value, how many elements of the sorted vector `rising` are below it."""
    return count_up_to(rising, values - 1)


def owners_of(splits: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    """Converts row splits to row ids: returns the row index of each element of `values`."""
    ends, count = splits[1:], tf.size(values)
    return tf.cumsum(tf.math.unsorted_segment_sum(tf.ones_like(ends), ends, count + 1)[:-1])


def places_of(flags: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.reshape(tf.where(flags), [-1]), tf.int32)


def ranges(starts: TensorLike, limits: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Concatenates the ranges `[start, limit)`. Returns their values, the index of each value's
    range, and the row splits.
    """
    splits, values = tf.raw_ops.RaggedRange(
        starts=starts, limits=limits, deltas=1, Tsplits=tf.int32
    )
    return values, owners_of(splits, values), splits


def run_numbers(starts_run: tf.Tensor) -> tf.Tensor:
    return tf.cumsum(tf.cast(starts_run, tf.int32))


def with_end(starts: tf.Tensor, of_vector: tf.Tensor) -> tf.Tensor:
    """Turns the start indexes of rows into row splits, by appending the size of `of_vector`."""
    return tf.concat([starts, tf.shape(of_vector)], 0)


def before(vector: tf.Tensor) -> tf.Tensor:
    """Returns each element's predecessor. The first element gets the last, as in a rotation."""
    # Faster than `tf.roll`, which dispatches to threads.
    return tf.concat([vector[-1:], vector[:-1]], 0)


def after(vector: tf.Tensor) -> tf.Tensor:
    return tf.concat([vector[1:], vector[:1]], 0)


def last_before(values: tf.Tensor, is_seen: tf.Tensor, otherwise: TensorLike) -> tf.Tensor:
    """Returns, for each index, the nearest earlier value at which `is_seen` is true, or `otherwise`
    if there is none.
    """
    seen = tf.concat([[otherwise], tf.gather(values, places_of(is_seen))], 0)
    return tf.gather(seen, tf.cumsum(tf.cast(is_seen, tf.int32), exclusive=True))


def put(vector: tf.Tensor, places: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    return tf.tensor_scatter_nd_update(vector, tf.expand_dims(places, 1), values)


def places_without(places: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    return places_of(tf.math.unsorted_segment_max(places, places, count) < 0)


def follow_links(
    firsts: tf.Tensor, nexts: tf.Tensor, count: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """Follows the links `nexts` from each of `firsts` until they reach an index of `count` or more.

    Returns every index visited, and the terminal index of its path. Pointer jumping doubles the
    stride in each round, so a path of 100 links takes seven rounds.
    """

    def double(reached: tf.Tensor, landed: tf.Tensor, jumps: tf.Tensor) -> tuple[tf.Tensor, ...]:
        reached = tf.concat([reached, tf.gather(landed, places_of(landed < count))], 0)
        jumps = tf.gather(jumps, jumps)
        return reached, tf.gather(jumps, reached), jumps

    # Two rounds are unrolled, since they cover most English words and cost less than one iteration
    # of `tf.while_loop`.
    state = double(*double(firsts, tf.gather(nexts, firsts), nexts))
    reached, ends, _ = tf.while_loop(
        lambda _, landed, __: tf.reduce_any(landed < count),
        double,
        state,
        shape_invariants=(tf.TensorShape([None]),) * 3,
    )
    return reached, ends


def non_overlapping(starts: tf.Tensor, ends: tf.Tensor) -> tf.Tensor:
    """Greedily selects non-overlapping spans from the left, and returns their indexes. The spans
    must be sorted by start.
    """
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
    """Runs a do-while loop. `step` takes the vectors, and returns a flag to continue and the new
    vectors.
    """
    shapes = tf.TensorShape([]), (tf.TensorShape([None]),) * len(vectors)
    start = tf.constant(True), tuple(vectors)
    return tuple(tf.while_loop(lambda goes, _: goes, lambda _, each: step(*each), start, shapes)[1])


def in_slices(
    function: Callable[[tf.Tensor, tf.Tensor], tf.Tensor], count: tf.Tensor, size: int
) -> tf.Tensor:
    """Calls `function(begin, end)` on `count` items, `size` at a time to bound memory, and
    concatenates the results.
    """

    def take(begin: tf.Tensor, done: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        end = tf.minimum(begin + size, count)
        return end, tf.concat([done, function(begin, end)], 0)

    start, shapes = (0, tf.zeros([0], tf.int32)), (tf.TensorShape([]), tf.TensorShape([None]))
    return tf.while_loop(lambda begin, _: begin < count, take, start, shapes)[1]


def asserting(condition: tf.Tensor, *message: TensorLike) -> Any:
    """Returns a context whose ops run after an assertion of `condition`."""
    return tf.control_dependencies([tf.raw_ops.Assert(condition=condition, data=list(message))])


def checked(values: tf.Tensor, is_fine: tf.Tensor, advice: str) -> tf.Tensor:
    """Returns `values`, after asserting `is_fine` for every row. The error names the first bad
    row.
    """
    first = tf.argmin(tf.concat([tf.cast(is_fine, tf.int32), [0]], 0))
    with asserting(
        tf.reduce_all(is_fine), tf.strings.join(["row", tf.as_string(first), advice], " ")
    ):
        return tf.identity(values)
