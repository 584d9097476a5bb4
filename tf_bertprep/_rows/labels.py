"""Labels of words and spans as labels of rows, for TensorFlow and NumPy alike."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple, get_args

from tf_bertprep._base import arguments
from tf_bertprep._base.types import Array
from tf_bertprep._rows.layouts import IGNORED_LABEL
from tf_bertprep._rows.recipe import Recipe
from tf_bertprep._rows.windowing import Extra, Windowing

LabelType = Literal["example", "word", "span"]
Rows = Mapping[str, Array]

NOT_A_LABEL_A_WORD = "has another number of labels than of words; give each word one label."
NOT_A_SPAN = "has a span that ends before its start; give [start, end), not a length."
SPANS_SHAPE = "label_type='span' takes an integer start and end for each example, as [batch, 2]"

_FAR = 2**31 - 1
_NEEDED: dict[str, tuple[Extra, ...]] = {
    "word": ("word_ids", "sequence_ids"),
    "span": ("offsets", "sequence_ids", "truncated"),
}


class Functions(NamedTuple):
    """NumPy's, or TensorFlow's with the same positional arguments."""

    where: Callable[..., Array]
    cast: Callable[..., Array]
    take: Callable[..., Array]
    roll: Callable[..., Array]
    stack: Callable[..., Array]
    cumsum: Callable[..., Array]
    sum: Callable[..., Array]
    min: Callable[..., Array]
    max: Callable[..., Array]


def checked_type(label_type: LabelType, options: Windowing) -> LabelType:
    arguments.choice("label_type", label_type, get_args(LabelType))
    if label_type == "word" and not options.is_split_into_words:
        raise ValueError(
            "label_type='word' must know which words the labels are for; pass each text as a "
            "list of words, with is_split_into_words=True."
        )
    if label_type == "span" and options.is_split_into_words:
        raise ValueError(
            "label_type='span' counts the characters of a whole text; join the words, and drop "
            "is_split_into_words."
        )
    return label_type


class Labelling:
    """Labels belong to the last text."""

    @classmethod
    def of(cls, label_type: LabelType, recipe: Recipe, asked: Windowing) -> "Labelling | None":
        """Labels of examples need none."""
        label_type = checked_type(label_type, asked)
        return None if label_type == "example" else cls(label_type, recipe, asked)

    def __init__(self, label_type: LabelType, recipe: Recipe, asked: Windowing) -> None:
        self.label_type = label_type
        self._last, self._stride = recipe.segment_count - 1, asked.stride
        is_windowed = recipe.trimming.trim != "only_first" or self._last == 0
        self._is_windowed = is_windowed and asked.stride is not None
        self._ignored = IGNORED_LABEL if recipe.layout.dense_labels else 0
        self._dtype = recipe.layout.dtype
        # These options give all that was asked for, and what the labels are made from.
        self.options = dataclasses.replace(
            asked,
            extras=[*asked.extras, *_NEEDED[label_type]],
            offset_unit="char" if label_type == "span" else asked.offset_unit,
        )
        self._unasked = set(self.options.extras) - set(asked.extras)
        # Then the offsets of the inputs must be made apart.
        self.changes_unit = "offsets" in asked.extras and (
            asked.offset_unit != self.options.offset_unit
        )

    def of_words(
        self, xp: Functions, rows: Rows, labels: Array, firsts: Array
    ) -> tuple[Array, Array]:
        """Returns labels and weights. `firsts` has the place in `labels` of each row's word 0.

        `labels` has one more at its end, which is never used.
        """
        words = xp.where(rows["sequence_ids"] == self._last, rows["word_ids"], -1)
        is_first = (words >= 0) & (words != xp.roll(words, 1, 1))
        if self._is_windowed:
            # A window begins inside a word if the one before has more of it than the two share.
            rank = xp.cumsum(xp.cast(words >= 0, "int32"), 1)
            opening = xp.max(xp.where(rank == 1, words, -1), 1)[:, None]
            shared = xp.sum(xp.cast((words == opening) & (rank <= self._stride), "int32"), 1)
            earlier = xp.sum(xp.cast(xp.roll(words, 1, 0) == opening, "int32"), 1)
            is_inside = _follows_its_own(xp, rows) & (earlier > shared)
            is_first &= ~(is_inside[:, None] & (rank == 1))
        places = xp.cast(firsts, "int64")[:, None] + xp.cast(words, "int64") * xp.cast(
            is_first, "int64"
        )
        found = xp.cast(xp.take(labels, places), self._dtype)
        return xp.where(is_first, found, self._ignored), xp.cast(is_first, "float32")

    def of_spans(self, xp: Functions, rows: Rows, spans: Array) -> Array:
        """Takes the span of each row's example, and returns its first and last token there."""
        spans = xp.cast(spans, self._dtype)
        start, end = spans[:, :1], spans[:, 1:]
        starts, ends = rows["offsets"][..., 0], rows["offsets"][..., 1]
        is_text = rows["sequence_ids"] == self._last
        is_inside = is_text & (ends > start) & (starts < end) & (start < end)
        low, high = (
            xp.min(xp.where(is_inside, starts, _FAR), 1),
            xp.max(xp.where(is_inside, ends, 0), 1),
        )
        if self._is_windowed:
            follows = _follows_its_own(xp, rows)
            lacks_part = (follows & (xp.roll(low, 1, 0) < low)) | (
                xp.roll(follows, -1, 0) & (xp.roll(high, -1, 0) > high)
            )
        else:
            reach = xp.max(xp.where(is_text, ends, 0), 1)
            lacks_part = (rows["truncated"] > 0) & (reach < end[:, 0])
        positions = xp.cumsum(rows["mask"], 1) - 1
        first = xp.min(xp.where(is_inside, positions, _FAR), 1)
        last = xp.max(xp.where(is_inside, positions, 0), 1)
        has_all = (last > 0) & ~lacks_part
        return xp.cast(xp.where(has_all[:, None], xp.stack([first, last], 1), 0), self._dtype)

    def asked_of(self, outputs: Rows) -> dict[str, Any]:
        return {name: each for name, each in outputs.items() if name not in self._unasked}


def _follows_its_own(xp: Functions, rows: Rows) -> Array:
    """Whether the row before each is a window of the same example."""
    examples = rows["example_index"]
    is_after_the_first = xp.cumsum(examples * 0 + 1, 0) > 1
    return is_after_the_first & (xp.roll(examples, 1, 0) == examples)
