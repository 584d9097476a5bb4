"""Takes one row of ids or a batch of rows, from any container."""

import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf_bertprep._base import arguments


class IdRows(NamedTuple):
    ids: NDArray[np.int64]  # Of all rows, end to end.
    row_splits: NDArray[np.int64]

    @classmethod
    def of(cls, rows: list[list[Any]]) -> "IdRows":
        flat = list(itertools.chain.from_iterable(rows))
        if not set(map(type, flat)) <= {int} or (flat and max(max(flat), -min(flat)) >= 2**63):
            flat = [
                arguments.integer(f"ids[{i}]", id_) for row in rows for i, id_ in enumerate(row)
            ]
        return cls(np.array(flat, np.int64), np.cumsum([0, *map(len, rows)], dtype=np.int64))

    def without(self, id_: int) -> "IdRows":
        is_kept = self.ids != id_
        return IdRows(self.ids[is_kept], np.concatenate([[0], is_kept.cumsum()])[self.row_splits])

    def to_lists(self) -> list[list[int]]:
        return [row.tolist() for row in np.split(self.ids, self.row_splits[1:-1])]


def as_list(ids: Any) -> list[Any]:
    """Takes a list, an array, or a dense or ragged tensor of any framework."""
    if hasattr(ids, "graph") or hasattr(getattr(ids, "flat_values", None), "graph"):
        raise TypeError(
            "ids has no values yet, as in a graph; there, use bp.detokenize(vocab, ids)."
        )
    items = arguments.as_python(ids)
    items = items.numpy().tolist() if hasattr(items, "numpy") else items
    if not isinstance(items, Iterable):
        raise TypeError(f"ids={arguments.describe(items)} is one id; pass a row of them.")
    return list(items)


def is_batch(items: list[Any]) -> bool:
    """Whether the items are themselves rows."""
    first = items[0] if items else None
    is_scalar = isinstance(first, str | bytes) or getattr(first, "ndim", None) == 0
    return isinstance(first, Iterable) and not is_scalar
