"""A small array API, so that one implementation of a step serves both NumPy and TensorFlow."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf_bertprep._base.types import Array

Function = Callable[..., Array]


class Functions(NamedTuple):
    """One framework's array functions. A field has the signature that its comment gives, or else
    that of NumPy's function of the same name, with positional arguments.
    """

    arange: Function
    argmax: Function
    argsort: Function  # (vector): the indexes that sort it, stably.
    asarray: Function
    cumsum: Function
    equal: Function  # Used instead of `==`, which in a TF1 graph compares tensors by identity.
    exp: Function
    flatnonzero: Function
    max: Function
    min: Function
    minimum: Function
    reshape: Function
    roll: Function
    searchsorted: Function
    stack: Function
    sum: Function
    take: Function  # Gathers along the first axis, unless `axis=` names another.
    where: Function
    cast: Function  # (values, dtype name): a copy with that dtype.
    is_floating: Callable[[Array], bool]
    size: Function  # (values, axis): the size of that axis.
    highest: Function  # (values, floor): the maximum of all the values and `floor`, as a scalar.
    by_row: Function  # (matrix, columns): `matrix[i, columns[i]]` for each row i.
    log_sum_exp: Function  # (matrix): the log-sum-exp of each row, as a column.
    extended: Function  # (matrix, count, fill): the matrix with `count` more columns of `fill`.
    # (keys): the number of distinct keys, and each key's rank among them. The keys must first
    # appear in increasing order.
    numbered: Function
    owners_min: Function  # (values, segment ids, count): the minimum of each segment.
    owners_max: Function
    padded: Function  # (values, row splits): a matrix whose rows are padded with 0 or "".
    # (values, is_fine, advice): `values`, or an error that names the first row where `is_fine` is
    # false.
    checked: Function


def _log_sum_exp(matrix: NDArray[Any]) -> Array:
    return np.logaddexp.reduce(matrix, 1, keepdims=True)


def _numbered(keys: NDArray[Any]) -> tuple[int, NDArray[Any]]:
    distinct, numbers = np.unique(keys, return_inverse=True)
    return len(distinct), numbers


def _by_owner(reduce: np.ufunc) -> Function:
    def reduced(values: NDArray[Any], owners: NDArray[Any], count: int) -> NDArray[Any]:
        result = np.zeros(count, values.dtype)
        result[owners] = values
        reduce.at(result, owners, values)
        return result

    return reduced


def _padded(values: NDArray[Any], splits: NDArray[Any]) -> NDArray[Any]:
    lengths = np.diff(splits)
    rows = np.zeros((len(lengths), lengths.max(initial=0)), values.dtype)
    rows[np.arange(rows.shape[1]) < lengths[:, None]] = values
    return rows


def _checked(values: NDArray[Any], is_fine: NDArray[Any], advice: str) -> NDArray[Any]:
    if not is_fine.all():
        raise ValueError(f"row {is_fine.argmin()} {advice}")
    return values


NUMPY = Functions(
    arange=np.arange,
    argmax=np.argmax,
    argsort=lambda values: np.argsort(values, kind="stable"),
    asarray=np.asarray,
    cumsum=np.cumsum,
    equal=np.equal,
    exp=np.exp,
    flatnonzero=np.flatnonzero,
    max=np.max,
    min=np.min,
    minimum=np.minimum,
    reshape=np.reshape,
    roll=np.roll,
    searchsorted=np.searchsorted,
    stack=np.stack,
    sum=np.sum,
    take=lambda values, places, axis=0: np.take(values, places, axis),
    where=np.where,
    cast=np.array,
    is_floating=lambda values: values.dtype.kind == "f",
    size=np.size,
    highest=lambda values, floor: np.max(values, initial=floor),
    by_row=lambda matrix, columns: matrix[np.arange(len(matrix)), columns],
    log_sum_exp=_log_sum_exp,
    extended=lambda matrix, count, fill: np.pad(matrix, [(0, 0), (0, count)], constant_values=fill),
    numbered=_numbered,
    owners_min=_by_owner(np.minimum),
    owners_max=_by_owner(np.maximum),
    padded=_padded,
    checked=_checked,
)


def may_be_equal(shape: Any, other: Any) -> bool:
    """Returns whether two shapes are compatible. TensorFlow's shapes may be partly unknown."""
    return bool(shape == other if isinstance(shape, tuple) else shape.is_compatible_with(other))
