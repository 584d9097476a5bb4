"""Converts one row of ids, or a batch of rows, from any container to lists."""

from collections.abc import Iterable
from typing import Any

from tf_bertprep._base import arguments


def as_list(ids: Any) -> list[Any]:
    """Returns the items as a list. Takes a list, an array, or a dense or ragged tensor of any
    framework.
    """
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


def as_ints(row: list[Any]) -> list[int]:
    """Returns the items as Python ints, and raises if one is not an integer."""
    if set(map(type, row)) <= {int}:
        return row
    return [arguments.integer(f"ids[{i}]", id_) for i, id_ in enumerate(row)]
