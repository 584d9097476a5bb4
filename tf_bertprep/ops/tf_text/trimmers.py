"""TF Text's trimmers."""

import abc
from collections.abc import Sequence
from typing import Any, ClassVar

import tensorflow as tf

from tf_bertprep._base import arguments
from tf_bertprep._base.types import RaggedLike, RawOp, TensorLike
from tf_bertprep.ops import ragged, tensors
from tf_bertprep.ops.library import kernels
from tf_bertprep.ops.portable.vectors import places_of, search
from tf_bertprep.ops.tf_text import stock_ops


class Trimmer(abc.ABC):
    """The base of classes that drop items from segments. A subclass defines `generate_mask`."""

    @tensors.plain_python
    def trim(self, segments: Sequence[RaggedLike]) -> list[tf.RaggedTensor]:
        """Returns each segment without the items that `generate_mask` marks false."""
        segments = [ragged.partitioned(segment, 1) for segment in ragged.segment_list(segments)]
        masks = tensors.call_override(self.generate_mask, segments)
        return [
            tf.ragged.boolean_mask(
                segment, ragged.partitioned(mask, 1).with_row_splits_dtype(segment.row_splits.dtype)
            )
            for segment, mask in zip(segments, masks, strict=True)
        ]

    @abc.abstractmethod
    def generate_mask(self, segments: Sequence[RaggedLike]) -> list[tf.RaggedTensor]:
        """Returns for each segment which of its items to keep."""


class _BudgetTrimmer(Trimmer):
    _STRATEGY: ClassVar[str]

    def __init__(
        self, max_seq_length: TensorLike, axis: int = -1, *, portable: bool = False
    ) -> None:
        """Takes the number of items that a row's segments share, and the axis on which they are
        counted.

        `max_seq_length` is a scalar, or one number for each row. With `portable`, only stock
        TensorFlow ops are used.
        """
        self._max_seq_length = tensors.checked_limit("max_seq_length", max_seq_length)
        self._axis = axis
        self._is_portable = arguments.flag("portable", portable)

    @tensors.plain_python
    def trim(self, segments: Sequence[RaggedLike]) -> list[tf.RaggedTensor]:
        if type(self).generate_mask is not _BudgetTrimmer.generate_mask:
            return super().trim(segments)
        segments, axes = self._prepare(segments)
        dtypes = {segment.dtype for segment in segments}
        are_rows_of_ids = len(dtypes) == 1 and dtypes <= set(ragged.ID_DTYPES)
        if (
            are_rows_of_ids
            and not self._is_portable
            and all(segment.shape.rank == 2 for segment in segments)
        ):
            values, splits = self._run(
                kernels().bertprep_trim, [segment.values for segment in segments], segments, axes
            )
            return list(map(ragged.from_kernel, map(ragged.vector, values), splits, segments))
        return list(map(_keep_items, segments, axes, self._flags(segments, axes)))

    @tensors.plain_python
    def generate_mask(self, segments: Sequence[RaggedLike]) -> list[tf.RaggedTensor]:
        segments, axes = self._prepare(segments)
        return list(map(ragged.with_items, segments, axes, self._flags(segments, axes)))

    def _prepare(self, segments: Sequence[RaggedLike]) -> tuple[list[tf.RaggedTensor], list[int]]:
        segments = ragged.segment_list(segments)
        axes = [ragged.positive_axis(self._axis, segment) for segment in segments]
        return list(map(ragged.partitioned, segments, axes)), axes

    def _flags(self, segments: list[tf.RaggedTensor], axes: list[int]) -> list[tf.Tensor]:
        sizes = list(map(ragged.item_count, map(ragged.items_at, segments, axes)))
        op = stock_ops.trim_mask if self._is_portable else kernels().bertprep_trim_mask
        return list(map(ragged.vector, self._run(op, sizes, segments, axes)))

    def _run(
        self, op: RawOp, inputs: list[Any], segments: list[tf.RaggedTensor], axes: list[int]
    ) -> Any:
        splits = [ragged.splits_between(s, 0, axis) for s, axis in zip(segments, axes, strict=True)]
        return op(inputs, splits, tensors.as_int64(self._max_seq_length), strategy=self._STRATEGY)


def _keep_items(segment: tf.RaggedTensor, axis: int, flags: tf.Tensor) -> tf.RaggedTensor:
    kept = places_of(flags)
    parents = ragged.items_at(segment, axis - 1)
    splits = tf.cast(search(kept, tf.cast(parents.row_splits, tf.int32)), tf.int64)
    trimmed = ragged.from_kernel(tf.gather(parents.values, kept), splits, like=parents)
    return ragged.with_items(segment, axis - 1, trimmed)


class RoundRobinTrimmer(_BudgetTrimmer):
    """Shares the budget among the segments one item at a time, starting with the first segment.

    >>> a, b = RoundRobinTrimmer(3).trim([tf.ragged.constant([[1, 2, 3]])] * 2)
    >>> a.to_list(), b.to_list()
    ([[1, 2]], [[1]])
    """

    _STRATEGY = "round_robin"


class WaterfallTrimmer(_BudgetTrimmer):
    """Gives each segment all the budget that it needs before the next one gets any.

    >>> a, b = WaterfallTrimmer(3).trim([tf.ragged.constant([[1, 2, 3]])] * 2)
    >>> a.to_list(), b.to_list()
    ([[1, 2, 3]], [[]])
    """

    _STRATEGY = "waterfall"


class ShrinkLongestTrimmer(_BudgetTrimmer):
    """Repeatedly drops the last item of the longest segment. If several tie, the first loses it.

    >>> a, b = ShrinkLongestTrimmer(3).trim([tf.ragged.constant([[1, 2, 3]])] * 2)
    >>> a.to_list(), b.to_list()
    ([[1]], [[1, 2]])
    """

    _STRATEGY = "shrink_longest"
