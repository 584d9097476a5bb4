"""TF Text's item selectors. An item is an element of `axis`: a piece, or a word of pieces."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from tf_bertprep._base import arguments
from tf_bertprep._base.types import RaggedLike, TensorLike
from tf_bertprep.ops import ragged, tensors
from tf_bertprep.ops.library import kernels

_NO_LIMIT = 2**63 - 1


class Items:
    """A batch's items along one axis, flattened for the selection kernels."""

    def __init__(self, input_ids: RaggedLike, axis: int) -> None:
        self.ids = ragged.fully_ragged("input_ids", input_ids)
        self.axis = ragged.positive_axis(axis, self.ids)
        self.row_splits = ragged.splits_between(self.ids, 0, self.axis)
        self.arguments = {
            "ids": _as_integers(self.ids.flat_values),
            "item_splits": ragged.splits_between(self.ids, self.axis),
            "row_splits": self.row_splits,
        }

    def mask(self, flags: tf.Tensor) -> tf.RaggedTensor:
        return ragged.with_items(self.ids, self.axis, ragged.vector(flags))

    def flags(self, name: str, mask: RaggedLike) -> tf.Tensor:
        """Returns the flat values of `mask`, after checking its shape, since a user's subclass may
        have made it.
        """
        mask = ragged.fully_ragged(name, mask)
        message = f"{name} must have the shape of the ids, up to axis {self.axis}."
        if mask.ragged_rank != self.axis:
            raise ValueError(message)
        checks = [
            tf.debugging.assert_equal(tf.cast(given, expected.dtype), expected, message)
            for given, expected in zip(
                mask.nested_row_splits, self.ids.nested_row_splits, strict=False
            )
            if given is not expected
        ]
        with tf.control_dependencies([check for check in checks if check is not None]):
            return tf.identity(mask.flat_values)

    def select(self, selectable: RaggedLike, **choice: Any) -> tf.RaggedTensor:
        """Runs BertprepSelect with the inputs in `choice`. The defaults select every item, in
        order.
        """
        everything = {
            "priorities": tf.zeros([0], tf.int64),
            "max_items": _NO_LIMIT,
            "max_ids": _NO_LIMIT,
            "rate": 1.0,
            "at_random": False,
            **tensors.seed_arguments(0, 0),
        }
        flags = self.flags("selectable", selectable)
        return self.mask(
            kernels().bertprep_select(selectable=flags, **self.arguments, **everything | choice)
        )


def _as_integers(values: tf.Tensor) -> tf.Tensor:
    """Maps values of any dtype to integers. Selection only tests for equality, so hashes will
    do.
    """
    if values.dtype == tf.string:
        return tf.strings.to_hash_bucket_fast(values, _NO_LIMIT)
    if values.dtype.is_floating:
        return tf.bitcast(tf.cast(values, tf.float64), tf.int64)
    return values if values.dtype in ragged.ID_DTYPES else tf.cast(values, tf.int64)


class ItemSelector:
    """The base of the selectors. It selects every non-empty item that has none of
    `unselectable_ids`.
    """

    def __init__(self, unselectable_ids: TensorLike = None) -> None:
        if unselectable_ids is None:
            unselectable_ids = []
        if tf.is_tensor(unselectable_ids) or isinstance(unselectable_ids, np.ndarray):
            is_vector = tf.TensorShape(unselectable_ids.shape).is_compatible_with([None])
        else:
            is_vector = isinstance(unselectable_ids, list | tuple)
        if not is_vector:
            raise ValueError(
                f"unselectable_ids={arguments.describe(unselectable_ids)} is no list or vector."
            )
        self._unselectable_ids = unselectable_ids

    @property
    def unselectable_ids(self) -> TensorLike:
        return self._unselectable_ids

    @tensors.plain_python
    def get_selectable(self, input_ids: RaggedLike, axis: int) -> tf.RaggedTensor:
        """Returns for each item along `axis` whether it may be selected."""
        items = Items(input_ids, axis)
        barred = tf.convert_to_tensor(self._unselectable_ids, dtype_hint=items.ids.dtype)
        if (barred.dtype == tf.string) != (items.ids.dtype == tf.string):
            raise TypeError(
                f"unselectable_ids are {barred.dtype.name}, and the ids "
                f"{items.ids.dtype.name}; use one type."
            )
        barred = tf.cast(_as_integers(barred), tf.int64)
        return items.mask(kernels().bertprep_selectable(unselectable_ids=barred, **items.arguments))

    @tensors.plain_python
    def get_selection_mask(self, input_ids: RaggedLike, axis: int = 1) -> tf.RaggedTensor:
        """Returns for each item along `axis` whether it is selected."""
        return tensors.call_override(self.get_selectable, input_ids, axis)


class RandomItemSelector(ItemSelector):
    """Selects `ceil(selectable * selection_rate)` items of each row at random.

    Args:
        max_selections_per_batch: The most ids selected in one row. A word that would exceed it is
            skipped.
        selection_rate: The share of the selectable items: a scalar, or one for each row.
        unselectable_ids: An item that holds one of these is never selected.
        shuffle_fn: Orders one row's candidates, in the place of the built-in draw. It is slow.
        seed: None gives a new selection on every call. With a seed, a row's selection depends on
            the seed, the epoch and that row's ids alone.
        epoch: A fixed `seed` needs a changing `epoch` for the selection to change.

    >>> selector = RandomItemSelector(5, 0.15, unselectable_ids=[101, 102])
    >>> selector.get_selection_mask([[101, 7, 102]], axis=1).to_list()
    [[False, True, False]]
    """

    def __init__(
        self,
        max_selections_per_batch: TensorLike,
        selection_rate: TensorLike,
        unselectable_ids: TensorLike = None,
        shuffle_fn: Callable[[tf.Tensor], tf.Tensor] | None = None,
        *,
        seed: int | tf.Tensor | None = None,
        epoch: int | tf.Tensor = 0,
    ) -> None:
        super().__init__(unselectable_ids)
        if shuffle_fn is not None and (seed is not None or tf.is_tensor(epoch) or epoch != 0):
            raise ValueError("seed and epoch do not affect a shuffle_fn; pass one or the other.")
        self._max_selections_per_batch = tensors.checked_limit(
            "max_selections_per_batch", max_selections_per_batch
        )
        is_by_row = isinstance(selection_rate, list | tuple) or (
            isinstance(selection_rate, np.ndarray) and selection_rate.ndim > 0
        )
        check = functools.partial(tensors.checked_rate, "selection_rate")
        self._selection_rate = (
            list(map(check, selection_rate)) if is_by_row else check(selection_rate)
        )
        self._shuffle_fn = shuffle_fn
        self._seed, self._epoch = tensors.checked_seed(seed, epoch)

    @property
    def max_selections_per_batch(self) -> TensorLike:
        return self._max_selections_per_batch

    @property
    def selection_rate(self) -> TensorLike:
        return self._selection_rate

    @property
    def shuffle_fn(self) -> Callable[[tf.Tensor], tf.Tensor]:
        return self._shuffle_fn or tf.random.shuffle

    @tensors.plain_python
    def get_selection_mask(self, input_ids: RaggedLike, axis: int = 1) -> tf.RaggedTensor:
        items = Items(input_ids, axis)
        selectable = tensors.call_override(self.get_selectable, items.ids, items.axis)
        if self._shuffle_fn is None:
            order = {"at_random": True, **tensors.seed_arguments(self._seed, self._epoch)}
        else:
            order = {"priorities": self._shuffled_order(items, selectable)}
        return items.select(
            selectable,
            max_ids=tensors.as_int64(self.max_selections_per_batch),
            rate=tf.convert_to_tensor(self.selection_rate, dtype_hint=tf.float64),
            **order,
        )

    def _shuffled_order(self, items: Items, selectable: RaggedLike) -> tf.Tensor:
        """Returns each item's priority, which is its position in the order that `shuffle_fn`
        gives.
        """
        flags = items.flags("selectable", selectable)
        candidates = tf.cast(tf.where(flags)[:, 0], tf.int32)
        splits = tf.searchsorted(candidates, tf.cast(items.row_splits, tf.int32))
        are_words = items.axis < items.ids.ragged_rank

        def shuffle_row(row: tf.Tensor) -> tf.Tensor:
            # As in TF Text, `shuffle_fn` gets flat positions when it shuffles pieces, but indexes
            # within the row when it shuffles words.
            if are_words:
                return tf.gather(row, self.shuffle_fn(ragged.item_indexes(row)))
            return self.shuffle_fn(row)

        order = tf.map_fn(
            shuffle_row,
            tf.RaggedTensor.from_row_splits(candidates, tf.cast(splits, tf.int64), validate=False),
            fn_output_signature=tf.RaggedTensorSpec([None], tf.int32, ragged_rank=0),
        ).flat_values
        last = tf.fill(tf.shape(flags), tf.constant(_NO_LIMIT, tf.int64))
        return tf.tensor_scatter_nd_update(last, order[:, None], ragged.item_indexes(order))


class _EndItemSelector(ItemSelector):
    _FROM_BACK = False

    def __init__(self, num_to_select: TensorLike, unselectable_ids: TensorLike = None) -> None:
        """`num_to_select` is how many items to select: a scalar, or one number for each row."""
        super().__init__(unselectable_ids)
        self._num_to_select = tensors.checked_limit("num_to_select", num_to_select)

    @tensors.plain_python
    def get_selectable(self, input_ids: RaggedLike, axis: int) -> tf.RaggedTensor:
        items = Items(input_ids, axis)
        selectable = super().get_selectable(items.ids, axis)
        choice = {"max_items": tensors.as_int64(self._num_to_select)}
        if self._FROM_BACK:
            choice["priorities"] = -ragged.item_indexes(selectable.flat_values)
        return items.select(selectable, **choice)


class FirstNItemSelector(_EndItemSelector):
    """Selects the first `num_to_select` selectable items of each row.

    >>> FirstNItemSelector(1, [101]).get_selection_mask([[101, 7, 8]]).to_list()
    [[False, True, False]]
    """


class LastNItemSelector(_EndItemSelector):
    """Selects the last `num_to_select` selectable items of each row.

    >>> LastNItemSelector(1, [102]).get_selection_mask([[7, 8, 102]]).to_list()
    [[False, True, False]]
    """

    _FROM_BACK = True


class NothingSelector(ItemSelector):
    """Selects no item, as for evaluation.

    >>> NothingSelector().get_selection_mask([[7, 8]]).to_list()
    [[False, False]]
    """

    def __init__(self) -> None:
        super().__init__([])

    @tensors.plain_python
    def get_selectable(self, input_ids: RaggedLike, axis: int) -> tf.RaggedTensor:
        items = Items(input_ids, axis)
        return items.mask(
            tf.zeros([ragged.item_count(ragged.items_at(items.ids, items.axis))], tf.bool)
        )
