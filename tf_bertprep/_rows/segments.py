"""Converts texts from Python, NumPy, pandas and Arrow containers to the form that the core
takes.
"""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._base.types import TextLike
from tf_bertprep._rows.features import batch_shape

_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


class _ArrowColumn(_core.ArrowTexts):
    """The core's view of an Arrow column, which keeps the column itself for the rare cases in which
    Python reads it.
    """

    def __init__(self, source: TextLike) -> None:
        super().__init__(source)
        self.source = source


class NativeSegment(NamedTuple):
    name: str  # The argument's name, for error messages.
    texts: "list[Any] | _core.ArrowTexts"
    # Row splits that group words by example. Empty unless the texts are split into words.
    word_splits: list[int]

    def character_counts(self) -> NDArray[np.int64]:
        """Returns each text's length in characters. For `bytes`, it counts every byte that is not a
        UTF-8 continuation byte.
        """
        texts = self.texts
        listed = np.asarray(texts.source, object) if isinstance(texts, _ArrowColumn) else texts
        counts = (
            len(text if isinstance(text, str) else bytes(text).translate(None, _CONTINUATION_BYTES))
            for text in cast(Iterable[Any], listed)
        )
        return np.fromiter(counts, np.int64, len(texts))


def segments_of(named: Mapping[str, TextLike], are_words: bool) -> tuple[list[NativeSegment], bool]:
    """Returns the segments, and whether they are a batch. A single text is repeated to match a
    batch.
    """
    if not are_words and all(type(text) is str for text in named.values()):
        # A fast path for one example, whose shape checks would take longer than tokenizing it.
        return [NativeSegment(name, [text], []) for name, text in named.items()], False
    if not are_words and len(named) == 1:
        [(name, texts)] = named.items()
        # A flat list needs no shape check.
        if type(texts) is list and texts and type(texts[0]) is str:
            return [NativeSegment(name, texts, [])], True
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
    """Returns the texts as a list, which can be repeated, unlike a view of Arrow's memory."""
    return items if isinstance(items, list) else list(np.asarray(given, object))


def segment(name: str, examples: Any, are_words: bool) -> NativeSegment:
    if not are_words:
        return NativeSegment(name, examples, [])
    splits = list(itertools.accumulate(map(len, examples), initial=0))
    return NativeSegment(
        f"The words of {name}", list(itertools.chain.from_iterable(examples)), splits
    )


def from_arrow(texts: TextLike) -> _core.ArrowTexts | None:
    """Returns a zero-copy view of `texts`, or None unless they are one text column in Arrow's
    memory.
    """
    if not (hasattr(texts, "__arrow_c_array__") or hasattr(texts, "__arrow_c_stream__")):
        return None
    # pandas offers the Arrow interface for every column, but would copy one that is not stored so.
    is_pandas, dtype = hasattr(texts, "iloc"), getattr(texts, "dtype", None)
    if hasattr(texts, "columns") or (is_pandas and getattr(dtype, "storage", None) != "pyarrow"):
        return None
    # A dictionary-encoded column is decoded first.
    if hasattr(getattr(texts, "type", None), "index_type"):
        texts = texts.cast(texts.type.value_type)
    arrow = _ArrowColumn(texts)
    return arrow if arrow.are_texts else None


def _texts(name: str, texts: TextLike) -> tuple[tuple[int, ...], Any]:
    if (arrow := from_arrow(texts)) is not None:
        return (len(arrow),), arrow
    if isinstance(texts, list) and texts and isinstance(texts[0], str | bytes):
        # Skips `np.asarray`, which would scan every item only to find this shape.
        return (len(texts),), texts
    # The dtype is object, since NumPy's own strings are padded to the longest and lose trailing
    # NULs.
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
