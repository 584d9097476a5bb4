"""Pads rows of integers, from lists or any array library, into one NumPy array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._base.types import RowsLike


def padded(name: str, rows: RowsLike, fill: int, width: int | None) -> NDArray[np.int64]:
    """Pads one row or a batch with `fill`, to `width` or else to the longest row."""
    rows = arguments.as_python(rows, keeps_arrays=True)
    if isinstance(rows, list | tuple) and rows and hasattr(rows[0], "__len__"):
        parts = [_integers(name, row, fill, max_rank=1) for row in rows]
        lengths = np.array([part.size for part in parts])
        shape, longest = (len(parts),), int(lengths.max())
        values = np.concatenate(parts)
    else:
        values = _integers(name, rows, fill, max_rank=2)
        if width in (None, values.shape[-1]):
            return values
        shape, longest = values.shape[:-1], values.shape[-1]
        lengths = np.full(shape, longest)
    if width is None:
        width = longest
    elif longest > width:
        raise ValueError(
            f"{name} has a row of {longest} ids, past max_seq_length={width}; trim it."
        )
    if width > _core.MAX_ROW_LENGTH or lengths.size * width > _core.MAX_OUTPUT_SIZE:
        raise ValueError(
            f"{name} pads to {lengths.size} x {width} values, past the limit of "
            f"{_core.MAX_ROW_LENGTH} a row or {_core.MAX_OUTPUT_SIZE} in all; use a smaller batch."
        )
    result = np.full((*shape, width), fill, np.int64)
    result[np.arange(width) < lengths[..., None]] = values.ravel()
    return result


def _integers(name: str, rows: RowsLike, fill: int, max_rank: int) -> NDArray[np.int64]:
    if fill < 0 and isinstance(rows, list):  # transformers' word ids have None for special tokens.
        rows = [fill if value is None else value for value in rows]
    array: NDArray[Any] = np.asarray(rows)
    if fill < 0 and array.dtype.kind == "f":  # In a float array, those None values have become NaN.
        numbers = np.nan_to_num(array, nan=fill)
        array = numbers.astype(np.int64) if (numbers % 1 == 0).all() else array
    if array.dtype == object and array.ndim == 1 and max_rank == 2:
        return padded(name, array.tolist(), fill, None)
    if not 1 <= array.ndim <= max_rank or (array.size and array.dtype.kind not in "iub"):
        raise TypeError(
            f"{name} holds {arguments.describe(rows)}; pass a row of integers or a batch of them. "
            "For text, use bert_pretrain_preprocess."
        )
    return np.ascontiguousarray(array, np.int64)
