"""TF Text's `mask_language_model` and `MaskValuesChooser`."""

import tensorflow as tf

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._base.types import RaggedLike, TensorLike
from tf_bertprep.ops import ragged, tensors
from tf_bertprep.ops.library import kernels
from tf_bertprep.ops.tf_text.selectors import Items, ItemSelector


class MaskValuesChooser:
    """Chooses the replacement for each selected id: the mask token, a random id, or the same id.

    Args:
        vocab_size: Random ids are drawn from 0 up to this.
        mask_token: The id of `[MASK]`.
        mask_token_rate: The share that becomes `mask_token`.
        random_token_rate: The share that becomes a random id.
        seed: None gives new values on every call. With a seed, a row's values depend on the
            seed, the epoch and that row's ids alone.
        epoch: A fixed `seed` needs a changing `epoch` for the values to change.

    >>> MaskValuesChooser(30522, 103, 1.0, 0.0).get_mask_values([[7, 8]]).to_list()
    [[103, 103]]
    """

    def __init__(
        self,
        vocab_size: TensorLike,
        mask_token: TensorLike,
        mask_token_rate: TensorLike = 0.8,
        random_token_rate: TensorLike = 0.1,
        *,
        seed: int | tf.Tensor | None = None,
        epoch: int | tf.Tensor = 0,
    ) -> None:
        self._vocab_size = tensors.checked_limit("vocab_size", vocab_size, minimum=1)
        self._mask_token = mask_token
        self._mask_token_rate = tensors.checked_rate("mask_token_rate", mask_token_rate)
        self._random_token_rate = tensors.checked_rate("random_token_rate", random_token_rate)
        if not tf.is_tensor(mask_token_rate) and not tf.is_tensor(random_token_rate):
            _core.check_replacement_rates(self._mask_token_rate, self._random_token_rate)
        self._seed, self._epoch = tensors.checked_seed(seed, epoch)

    @property
    def vocab_size(self) -> TensorLike:
        return self._vocab_size

    @property
    def mask_token(self) -> TensorLike:
        return self._mask_token

    @property
    def random_token_rate(self) -> TensorLike:
        return self._random_token_rate

    @tensors.plain_python
    def get_mask_values(self, masked_lm_ids: RaggedLike) -> tf.RaggedTensor:
        """Returns a replacement for each id, in the same shape."""
        ids = _as_ids("masked_lm_ids", masked_lm_ids)
        return self._replace(ids, ids)

    def _replace(self, ids: tf.RaggedTensor, whole_rows: tf.RaggedTensor) -> tf.RaggedTensor:
        replaced = kernels().bertprep_replace(
            ids=ids.flat_values,
            row_splits=ragged.splits_between(ids),
            context_ids=whole_rows.flat_values,
            context_splits=ragged.splits_between(whole_rows),
            vocab_size=tensors.as_int64_scalar("vocab_size", self._vocab_size),
            mask_token=tensors.as_int64_scalar("mask_token", self._mask_token),
            mask_token_rate=_as_float64(self._mask_token_rate),
            random_token_rate=_as_float64(self._random_token_rate),
            **tensors.seed_arguments(self._seed, self._epoch),
        )
        return ids.with_flat_values(ragged.vector(replaced))


@tensors.plain_python
def mask_language_model(
    input_ids: RaggedLike,
    item_selector: ItemSelector,
    mask_values_chooser: MaskValuesChooser,
    axis: int = 1,
) -> tuple[tf.RaggedTensor, tf.RaggedTensor, tf.RaggedTensor]:
    """Returns the masked ids, the selected positions, and the original ids at those positions.

    Each is `[batch, (pieces)]`. For input of shape `[batch, (words), (pieces)]`, axis 1 masks whole
    words and axis -1 masks single pieces.

    >>> from tf_bertprep import FirstNItemSelector
    >>> selector, chooser = FirstNItemSelector(1, [101]), MaskValuesChooser(30522, 103, 1.0, 0.0)
    >>> [x.to_list() for x in mask_language_model([[101, 7, 8]], selector, chooser)]
    [[[101, 103, 8]], [[1]], [[7]]]
    """
    for name, value, method in [
        ("item_selector", item_selector, "get_selection_mask"),
        ("mask_values_chooser", mask_values_chooser, "get_mask_values"),
    ]:
        if not hasattr(value, method):
            raise ValueError(f"{name}={arguments.describe(value)} has no {method}; pass one.")
    ids = _as_ids("input_ids", input_ids)
    selected = tensors.call_override(item_selector.get_selection_mask, ids, axis)
    selected = ragged.fully_ragged("the selection mask", selected)
    items = Items(ids, selected.ragged_rank)
    found = kernels().bertprep_locate(
        selected=items.flags("the selection mask", selected), **items.arguments
    )
    labels = ragged.from_kernel(ragged.vector(found.selected_ids), found.selected_splits, ids)

    if type(mask_values_chooser).get_mask_values is MaskValuesChooser.get_mask_values:
        # The whole row seeds the draw. With only its few selected ids, many rows would get the same
        # one.
        values = mask_values_chooser._replace(labels, whole_rows=ids)
    else:
        values = tensors.call_override(mask_values_chooser.get_mask_values, labels)
    masked = tf.tensor_scatter_nd_update(
        ids.flat_values,
        tf.reshape(found.indexes, [-1, 1]),
        tf.cast(values.flat_values, ids.dtype),
    )
    if ids.ragged_rank == 1:
        masked = ids.with_values(masked)  # `with_values` preserves a uniform row length.
    else:
        masked = ragged.from_kernel(masked, ragged.splits_between(ids), like=ids)
    return (
        masked,
        labels.with_values(ragged.vector(found.positions)),
        labels,
    )


def _as_ids(name: str, value: RaggedLike) -> tf.RaggedTensor:
    ids = ragged.fully_ragged(name, value)
    if ids.dtype not in ragged.ID_DTYPES:
        raise TypeError(f"{name} has dtype {ids.dtype.name}; pass ids, as int32 or int64.")
    return ids


def _as_float64(rate: TensorLike) -> tf.Tensor:
    if not tf.is_tensor(rate):
        return tf.constant(rate, tf.float64)
    # Rounded to 7 decimals, since the float32 values of 0.8 and 0.2 sum to more than 1.
    return tf.round(tf.cast(rate, tf.float64) * 1e7) / 1e7
