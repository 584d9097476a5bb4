"""The implementation of `pad_sequences` for tensors, in stock ops."""

from typing import Any

import numpy as np
import tensorflow as tf

from tf_bertprep._base.types import RaggedLike, TensorLike
from tf_bertprep.ops import ragged, tensors
from tf_bertprep.ops.portable.vectors import narrowed


@tensors.plain_python
def pad(
    rows: RaggedLike, maxlen: TensorLike, dtype: Any, padding: str, truncating: str, value: Any
) -> Any:
    """Pads the innermost ragged axis, or the second axis of a dense tensor."""
    rows = ragged.convert("sequences", rows, min_rank=1)
    arguments = maxlen, dtype, padding, truncating, value
    if rows.shape.rank == 1:
        return pad(rows[None], *arguments)[0]
    rows = ragged.partitioned(rows, 1)
    if rows.ragged_rank > 1:
        outer = rows.with_values(pad(rows.values, *arguments))
        return (
            outer if rows.uniform_row_length is None or outer.ragged_rank > 1 else outer.to_tensor()
        )

    splits = tf.cast(rows.row_splits, tf.int32)
    starts, ends = splits[:-1, None], splits[1:, None]
    if maxlen is None:
        width = tf.maximum(tf.reduce_max(ends - starts), 0)
    else:
        wide = tensors.as_int64_scalar("maxlen", tensors.checked_limit("maxlen", maxlen))
        width = narrowed(wide)
    if truncating == "pre":
        starts = tf.maximum(starts, ends - width)
    else:
        ends = starts + tf.minimum(ends - starts, width)
    picks = (ends - width if padding == "pre" else starts) + tf.range(width)

    values = tf.cast(rows.values, _as_dtype(dtype, rows.dtype))
    filler = tf.fill(tf.concat([[1], tf.shape(values)[1:]], 0), _filler(value, values.dtype))
    is_kept = (starts <= picks) & (picks < ends)
    padded = tf.gather(tf.concat([filler, values], 0), tf.where(is_kept, picks + 1, 0))
    static_width = None if maxlen is None else tf.get_static_value(wide)
    return tensors.shaped(padded, [rows.shape[0], static_width, *values.shape[1:]])


def _as_dtype(dtype: Any, of_values: tf.DType) -> tf.DType:
    if not isinstance(dtype, tf.DType) and dtype != "string":
        dtype = "string" if np.dtype(dtype).kind in "OSU" else np.dtype(dtype)
    wanted = tf.as_dtype(dtype)
    if (wanted == tf.string) != (of_values == tf.string):
        raise TypeError(f"sequences holds {of_values.name}; pass a dtype of that kind.")
    return wanted


def _filler(value: Any, dtype: tf.DType) -> tf.Tensor:
    filler = tf.convert_to_tensor(value if tf.is_tensor(value) else np.asarray(value))
    if (filler.dtype == tf.string) != (dtype == tf.string):
        raise TypeError(f"value={value!r} does not fit dtype {dtype.name}; pass one of that kind.")
    return tf.cast(filler, dtype)
