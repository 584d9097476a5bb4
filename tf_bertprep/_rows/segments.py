"""Texts in the containers of Python, NumPy and Arrow, as the core takes them."""

import itertools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._base.types import TextLike
from tf_bertprep._rows.features import batch_shape


class NativeSegment(NamedTuple):
    name: str  # For messages.
    texts: "list[Any] | _core.ArrowTexts"
    word_splits: list[int]  # Empty unless the texts are words.


def segments_of(named: Mapping[str, TextLike], are_words: bool) -> tuple[list[NativeSegment], bool]:
    """Also returns whether they are a batch. One text beside a batch is repeated."""
    if not are_words and all(type(text) is str for text in named.values()):
        # One example: its shapes need no checks, which would take longer than its row does.
        return [NativeSegment(name, [text], []) for name, text in named.items()], False
    examples = {
        name: (_words if are_words else _texts)(name, texts) for name, texts in named.items()
    }
    batch = batch_shape({name: shape for name, (shape, _) in examples.items()})
    lists = {
        name: items if shape[:1] == batch else _listed(named[name], items) * (batch[0] or 0)
        for name, (shape, items) in examples.items()
    }
    return [segment(name, items, are_words) for name, items in lists.items()], bool(batch)


def _listed(given: TextLike, items: Any) -> list[Any]:
    """A view of Arrow's memory cannot be repeated."""
    return items if isinstance(items, list) else list(np.asarray(given, object))


def segment(name: str, examples: Any, are_words: bool) -> NativeSegment:
    if not are_words:
        return NativeSegment(name, examples, [])
    splits = list(itertools.accumulate(map(len, examples), initial=0))
    return NativeSegment(
        f"The words of {name}", list(itertools.chain.from_iterable(examples)), splits
    )


def from_arrow(texts: TextLike) -> _core.ArrowTexts | None:
    """None unless they are one column of text that already lies in Arrow's memory."""
    if not (hasattr(texts, "__arrow_c_array__") or hasattr(texts, "__arrow_c_stream__")):
        return None
    # pandas has the interface for any column, and would convert one of objects.
    is_pandas, dtype = hasattr(texts, "iloc"), getattr(texts, "dtype", None)
    if hasattr(texts, "columns") or (is_pandas and getattr(dtype, "storage", None) != "pyarrow"):
        return None
    if hasattr(getattr(texts, "type", None), "index_type"):  # Dictionary-encoded.
        texts = texts.cast(texts.type.value_type)
    arrow = _core.ArrowTexts(texts)
    return arrow if arrow.are_texts else None


def _texts(name: str, texts: TextLike) -> tuple[tuple[int, ...], Any]:
    if (arrow := from_arrow(texts)) is not None:
        return (len(arrow),), arrow
    if isinstance(texts, list) and texts and isinstance(texts[0], str | bytes):
        return (len(texts),), texts  # NumPy would look at every item to find the same.
    # As objects, since NumPy's own strings are padded to the longest and lose trailing NULs.
    array = np.asarray(texts, dtype=object)
    return array.shape, array.ravel().tolist()


def _words(name: str, words: TextLike) -> tuple[tuple[int, ...], list[Any]]:
    items = arguments.as_python(words)
    if not isinstance(items, str | bytes) and hasattr(items, "__len__"):
        items = list(items)
        if items and all(isinstance(item, str | bytes) for item in items):
            return (), [items]
        if all(isinstance(item, list | tuple | np.ndarray) for item in items):
            return (len(items),), items
    raise TypeError(
        f"{name}={arguments.describe(words)} is not split into words; pass a list of words or a "
        "batch of such lists, or drop is_split_into_words."
    )
