"""TF Text's functions that join and pad rows."""

import itertools
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tf_bertprep._base import arguments
from tf_bertprep._base.types import RaggedLike, TensorLike
from tf_bertprep.ops import ragged, tensors
from tf_bertprep.ops.library import kernels
from tf_bertprep.ops.tf_text import stock_ops


@tensors.plain_python
def combine_segments(
    segments: Sequence[RaggedLike],
    start_of_sequence_id: TensorLike,
    end_of_segment_id: TensorLike,
    *,
    portable: bool = False,
) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
    """Joins segments into rows of `start a end b end`. Returns the ids, and each id's segment
    index.

    With `portable`, it uses only stock TensorFlow ops.

    >>> ids, segment_ids = combine_segments([[[7, 8]], [[9]]], 101, 102)
    >>> ids.to_list(), segment_ids.to_list()
    ([[101, 7, 8, 102, 9, 102]], [[0, 0, 0, 0, 1, 1]])
    """
    special = {"start_of_sequence_id": start_of_sequence_id, "end_of_segment_id": end_of_segment_id}
    return _combine(
        segments, [tensors.as_int64_scalar(*item) for item in special.items()], portable
    )


@tensors.plain_python
def concatenate_segments(
    segments: Sequence[RaggedLike], *, portable: bool = False
) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
    """Joins segments as `combine_segments` does, but adds no special ids.

    >>> ids, segment_ids = concatenate_segments([[[7, 8]], [[9]]])
    >>> ids.to_list(), segment_ids.to_list()
    ([[7, 8, 9]], [[0, 0, 1]])
    """
    return _combine(segments, [], portable)


def _combine(
    segments: Sequence[RaggedLike], special: list[tf.Tensor], portable: bool
) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
    segments = [ragged.fully_ragged("segments", s) for s in ragged.segment_list(segments)]
    first = segments[0]
    kinds = [(segment.dtype.name, segment.shape.rank) for segment in segments]
    if first.dtype not in ragged.ID_DTYPES or len(set(kinds)) > 1:
        raise ValueError(f"segments have dtypes and ranks {kinds}; use one rank, int32 or int64.")
    special = [tf.cast(id_, first.dtype) for id_ in special]
    row_splits = [ragged.splits_between(segment, 0, 1) for segment in segments]

    def run(values: list[tf.Tensor], start_and_end: list[tf.Tensor]) -> tuple[Any, Any, Any]:
        start, end = start_and_end or [tf.zeros([0], values[0].dtype)] * 2
        op = (
            stock_ops.combine
            if arguments.flag("portable", portable)
            else kernels().bertprep_combine
        )
        ids, segment_ids, splits = op(values, row_splits, start, end)
        return ragged.vector(ids), ragged.vector(segment_ids), splits

    if first.shape.rank == 2:
        items, segment_ids, splits = run([segment.values for segment in segments], special)
    else:
        # The items are ragged themselves, so their indexes are combined, and the items gathered
        # afterwards.
        parts = [segment.values.with_row_splits_dtype(tf.int64) for segment in segments]
        parts += [
            ragged.fully_ragged("id", tf.reshape(id_, [1] * parts[0].shape.rank)) for id_ in special
        ]
        firsts = itertools.accumulate((part.nrows() for part in parts[:-1]), initial=0)
        indexes = [ragged.item_indexes(p) + at for p, at in zip(parts, firsts, strict=True)]
        order, of_item, splits = run(indexes[: len(segments)], indexes[len(segments) :])
        items = tf.gather(tf.concat(parts, 0), order)
        of_id = tf.gather(
            of_item, tf.ragged.row_splits_to_segment_ids(ragged.splits_between(items))
        )
        segment_ids = items.with_flat_values(tf.cast(of_id, first.dtype))
    return ragged.from_kernel(items, splits, first), ragged.from_kernel(segment_ids, splits, first)


@tensors.plain_python
def pad_model_inputs(
    input: RaggedLike,
    max_seq_length: TensorLike,
    pad_value: TensorLike = 0,
    *,
    portable: bool = False,
) -> tuple[tf.Tensor, tf.Tensor]:
    """Truncates or pads each row to `max_seq_length`. Returns the rows, and a mask that is 0 on
    padding.

    Axes after the first are merged, and a vector is one row. A length of -1 pads to the longest
    row.

    >>> padded, mask = pad_model_inputs(tf.ragged.constant([[7], [7, 8, 9]]), 2)
    >>> padded.numpy().tolist(), mask.numpy().tolist()
    ([[7, 0], [7, 8]], [[1, 0], [1, 1]])
    """
    input = ragged.convert("input", input, min_rank=1)
    if input.shape.rank == 1:
        padded, mask = pad_model_inputs(input[None], max_seq_length, pad_value, portable=portable)
        return padded[0], mask[0]
    rows = ragged.fully_ragged("input", input)
    values, splits = rows.flat_values, ragged.splits_between(rows)
    is_whole = isinstance(max_seq_length, float) and max_seq_length.is_integer()
    length = tensors.as_int64_scalar(
        "max_seq_length", int(max_seq_length) if is_whole else max_seq_length
    )
    width = tf.get_static_value(length)
    if width == -1:
        length, width = tf.maximum(tf.reduce_max(splits[1:] - splits[:-1]), 0), None
    elif width is not None:
        tensors.checked_limit("max_seq_length", int(width))
    padding = tf.convert_to_tensor(pad_value, values.dtype)

    def run(values: tf.Tensor, padding: tf.Tensor) -> list[tf.Tensor]:
        op = stock_ops.pad if arguments.flag("portable", portable) else kernels().bertprep_pad
        outputs = op(values, splits, length, padding)
        return [tensors.shaped(output, [rows.shape[0], width]) for output in outputs]

    if values.dtype in ragged.ID_DTYPES:
        padded, mask = run(values, padding)
        return padded, mask
    indexes, mask = run(ragged.item_indexes(values) + 1, 0)
    padded = tf.gather(tf.concat([[padding], values], 0), indexes)
    return padded, tf.cast(mask, tf.int32 if values.dtype == tf.string else values.dtype)
