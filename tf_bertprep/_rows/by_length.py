"""The code of `by_length` that the frameworks share: grouping rows by length, and the eager loop
over the groups.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tf_bertprep._base import arguments
from tf_bertprep._base.types import Array, ModelInputs
from tf_bertprep._rows import layouts
from tf_bertprep._rows.arrays import NUMPY, Function, Functions, may_be_equal
from tf_bertprep._rows.windowing import BUCKETS

Model = Callable[[dict[Any, Any]], Any]

_EXTRA_TOKEN_KEYS = ("offsets", "word_ids", "sequence_ids", "special_tokens_mask")
_MOST_TOKENS = 2**31 - 1


class Slicing(NamedTuple):
    """The array functions that the eager loop needs from a framework, with NumPy's signatures."""

    asarray: Function
    to_numpy: Function
    take: Function  # Gathers along the first axis.
    pad: Function
    concatenate: Function  # Concatenates along the first axis.


class Groups(NamedTuple):
    order: Array  # The row indexes, sorted by length, so that each group is contiguous.
    starts: Array  # Where each group begins in `order`.
    widths: Array  # The length of each group's longest row.


def checked_max_tokens(max_tokens: int | None) -> int:
    if max_tokens is None:
        return _MOST_TOKENS
    return arguments.in_range("max_tokens", max_tokens, 1, _MOST_TOKENS)


def mask_key(rows: ModelInputs) -> str:
    if not isinstance(rows, Mapping):
        raise TypeError(
            f"rows={arguments.describe(rows)} is not a dict; pass what bert_preprocess gives, "
            "without the labels."
        )
    if (key := layouts.with_keys(rows).keys["mask"]) not in rows:
        raise ValueError(f"rows has no key {key!r}, which tells their lengths; keep it.")
    return key


def keys_by_token(rows: Mapping[Any, Array]) -> set[str]:
    """Returns the keys with a value for each token, which are cut to a group's width. They are
    recognized by name, since a shape can match by chance.
    """
    layout = layouts.with_keys(rows)
    names = ("ids", "mask", "segment_ids", "position_ids", "document_ids")
    keys = {*(layout.keys[name] for name in names if name in layout.keys), *_EXTRA_TOKEN_KEYS}
    if layout.dense_labels and "labels" in rows:
        shapes = (getattr(rows[key], "shape", ()) for key in ("labels", layout.keys["mask"]))
        keys |= {"labels"} if may_be_equal(*shapes) else set()
    return keys.intersection(rows)


def named_inputs(model: Model) -> Mapping[str, Any]:
    """Returns the symbolic inputs of a Keras model that takes a dict, or {} for any other model."""
    inputs = getattr(model, "input", None) if hasattr(model, "inputs") else None
    return inputs if isinstance(inputs, Mapping) else {}


def taken_by(model: Model, rows: ModelInputs) -> dict[Any, Any]:
    """Returns the entries of `rows` that the model takes. A Keras model with named inputs would
    reject any other key, such as the offsets.
    """
    names = named_inputs(model) or rows
    return {key: values for key, values in rows.items() if key in names}


def groups_of(xp: Functions, mask: Array, max_tokens: int) -> Groups:
    """Groups rows by length bucket, with at most `max_tokens` positions in a group.

    A row's length ends at its last token that is not padding.
    """
    lengths = xp.max(xp.where(xp.cast(mask, "bool"), xp.arange(xp.size(mask, 1)) + 1, 1), 1)
    order = xp.argsort(lengths)
    lengths, ladder = xp.take(lengths, order), np.array([*BUCKETS, _MOST_TOKENS], np.int32)
    buckets = xp.minimum(xp.take(ladder, xp.searchsorted(ladder, lengths)), xp.size(mask, 1))
    ranks = xp.arange(xp.size(buckets, 0)) - xp.searchsorted(buckets, buckets)
    is_first = xp.equal(ranks % (max_tokens // xp.minimum(buckets, max_tokens)), 0)
    lasts = xp.flatnonzero(xp.roll(is_first, -1, 0))
    return Groups(order, xp.flatnonzero(is_first), xp.take(lengths, lasts))


def run(xp: Slicing, model: Model, rows: ModelInputs, max_tokens: int) -> Any:
    key = mask_key(rows)
    arrays = map_leaves(xp.asarray, rows)
    if len(shape := arrays[key].shape) == 1:
        outputs = run(xp, model, map_leaves(lambda x: x[None], arrays), max_tokens)
        return map_leaves(lambda x: x[0], outputs)
    check_rank(key, shape)
    count, full = shape
    by_token, taken = keys_by_token(arrays), taken_by(model, arrays)
    for name, value in taken.items():
        map_leaves(lambda x, name=name: _check_count(f"rows[{name!r}]", x, count), value)

    def call(numbers: Array, width: int) -> Any:
        cut = {k: v[:, :width] if k in by_token else v for k, v in taken.items()}
        outputs = map_leaves(xp.asarray, model(map_leaves(lambda x: xp.take(x, numbers), cut)))
        map_leaves(lambda x: _check_count("An output of the model", x, len(numbers)), outputs)
        return outputs

    order, starts, widths = groups_of(NUMPY, xp.to_numpy(arrays[key]), max_tokens)
    widths = widths.tolist() or [full]
    parts = list(map(call, np.split(order, starts[1:]), widths))
    if len(set(widths)) == 1 and widths[0] < full and widths[0] in _sizes_in(parts[0]):
        # An output axis of the group's width might be the token axis, or an axis of classes that
        # has the same size by chance. One more call at another width tells which.
        widths.append(BUCKETS[0] if widths[0] > BUCKETS[0] else widths[0] + 1)
        parts.append(call(order[:1], widths[-1]))
    places = np.argsort(order)
    return map_leaves(lambda *each: xp.take(_joined(xp, each, widths, full), places), *parts)


def check_rank(key: str, shape: Sequence[int | None]) -> None:
    if len(shape) != 2:
        raise ValueError(f"rows[{key!r}] has shape {list(shape)}; use [batch, width] or [width].")


def _check_count(name: str, values: Array, count: int) -> None:
    if tuple(values.shape[:1]) != (count,):
        raise ValueError(
            f"{name} has shape {list(values.shape)} for {count} rows; by_length needs a value for "
            "each row on the first axis."
        )


def _sizes_in(outputs: Any) -> set[int]:
    sizes: set[int] = set()
    map_leaves(lambda x: sizes.update(x.shape[1:]), outputs)
    return sizes


def _joined(xp: Slicing, parts: Sequence[Array], widths: list[int], full: int) -> Array:
    """Concatenates the groups' outputs. An axis whose size equals the width in every group is first
    padded to the `full` width.
    """
    sizes = [list(each) for each in zip(*(part.shape[1:] for part in parts), strict=True)]
    if any(each != widths and len(set(each)) > 1 for each in sizes):
        raise ValueError(
            f"An output has the shapes {[list(part.shape) for part in parts]} for groups of the "
            f"widths {widths}; each later axis must have the group's width, or one fixed size."
        )
    if widths in sizes:
        parts = [
            xp.pad(part, [(0, 0), *((0, (full - width) * (each == widths)) for each in sizes)])
            for part, width in zip(parts, widths, strict=True)
        ]
    return xp.concatenate(list(parts))


def map_leaves(function: Callable[..., Any], first: Any, *others: Any) -> Any:
    """Maps `function` over the arrays of nested dicts, tuples and lists of arrays.

    A list of plain numbers counts as one array.
    """
    if isinstance(first, Mapping):
        return {k: map_leaves(function, v, *(x[k] for x in others)) for k, v in first.items()}
    if isinstance(first, tuple) or (isinstance(first, list) and _are_arrays(first)):
        items = [map_leaves(function, *each) for each in zip(first, *others, strict=True)]
        return getattr(type(first), "_make", type(first))(items)
    return None if first is None else function(first, *others)


def _are_arrays(items: list[Any]) -> bool:
    return any(isinstance(x, Mapping) or getattr(x, "ndim", 0) for x in items)
