"""Converts between ragged tensors and the flat values and row splits that the kernels take."""

import functools
from collections.abc import Sequence, ValuesView

import tensorflow as tf

from tf_bertprep._base import arguments
from tf_bertprep._base.types import RaggedLike
from tf_bertprep.ops import tensors

ID_DTYPES = (tf.int32, tf.int64)


def convert(name: str, value: RaggedLike, min_rank: int = 2) -> RaggedLike:
    """Converts `value` to a dense or ragged tensor, whose rank must be known and at least
    `min_rank`.
    """
    if isinstance(value, tf.compat.v1.ragged.RaggedTensorValue):
        value = tf.RaggedTensor.from_nested_row_splits(value.flat_values, value.nested_row_splits)
    if isinstance(value, list | tuple) and not any(map(tf.is_tensor, tf.nest.flatten(value))):
        value = tf.ragged.constant(value)
    elif not isinstance(value, tf.RaggedTensor):
        value = tf.convert_to_tensor(value)
    if value.shape.rank is None or value.shape.rank < min_rank:
        raise ValueError(
            f"{name} has shape {value.shape}; it needs a known rank of {min_rank} or more."
        )
    return value


def partitioned(value: RaggedLike, axis: int) -> tf.RaggedTensor:
    """Returns `value` as a ragged tensor with row splits for every axis up to `axis`."""
    if not isinstance(value, tf.RaggedTensor):
        return tf.RaggedTensor.from_tensor(value, ragged_rank=axis)
    if value.ragged_rank >= axis:
        return value
    inner = tf.RaggedTensor.from_tensor(
        value.flat_values,
        ragged_rank=axis - value.ragged_rank,
        row_splits_dtype=value.row_splits.dtype,
    )
    return value.with_flat_values(inner)


def fully_ragged(name: str, value: RaggedLike) -> tf.RaggedTensor:
    value = convert(name, value)
    return partitioned(value, value.shape.rank - 1)


def segment_list(segments: Sequence[RaggedLike]) -> list[RaggedLike]:
    if not isinstance(segments, list | tuple | ValuesView) or not segments:
        raise ValueError(f"segments={arguments.describe(segments)} must be a non-empty list.")
    return [convert(f"segments[{i}]", segment) for i, segment in enumerate(segments)]


def positive_axis(axis: int, value: RaggedLike) -> int:
    rank: int = value.shape.rank
    if not 0 < abs(arguments.integer("axis", axis)) < rank:
        raise ValueError(
            f"axis={axis} is no axis of items in a tensor of rank {rank}; use 1 to {rank - 1}."
        )
    return axis % rank


def splits_between(value: tf.RaggedTensor, outer: int = 0, inner: int | None = None) -> tf.Tensor:
    """Returns the int64 row splits that group the elements of axis `inner` by those of `outer`.

    `inner` defaults to the flat values. The result is empty if both are the same axis.
    """
    levels = [tf.cast(splits, tf.int64) for splits in value.nested_row_splits[outer:inner]]
    if not levels:
        return tf.zeros([0], tf.int64)
    return functools.reduce(lambda above, below: tf.gather(below, above), levels)


def items_at(value: tf.RaggedTensor, axis: int) -> RaggedLike:
    """Returns the elements of `axis`, with all the outer axes flattened away."""
    return value if axis == 0 else items_at(value.values, axis - 1)


def with_items(value: tf.RaggedTensor, axis: int, items: RaggedLike) -> tf.RaggedTensor:
    """Returns `value` with its elements at `axis` replaced by `items`. It inverts `items_at`."""
    return items if axis == 0 else value.with_values(with_items(value.values, axis - 1, items))


def item_count(items: RaggedLike) -> tf.Tensor:
    if isinstance(items, tf.RaggedTensor):
        return items.nrows(tf.int64)
    return tf.size(items, tf.int64) if items.shape.rank == 1 else tf.shape(items, tf.int64)[0]


def item_indexes(items: RaggedLike) -> tf.Tensor:
    return tf.range(item_count(items))


def from_kernel(
    values: RaggedLike, row_splits: tf.Tensor, like: tf.RaggedTensor
) -> tf.RaggedTensor:
    """Builds a ragged tensor from a kernel's output, with the row count and splits dtype of
    `like`.
    """
    row_splits = tf.cast(tensors.shaped(row_splits, like.row_splits.shape), like.row_splits.dtype)
    if isinstance(values, tf.RaggedTensor):
        values = values.with_row_splits_dtype(row_splits.dtype)
    return tf.RaggedTensor.from_row_splits(values, row_splits, validate=False)


def vector(tensor: tf.Tensor) -> tf.Tensor:
    return tensors.shaped(tensor, [None])
