"""Converts word labels and character spans to labels for rows, for TensorFlow and NumPy."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Literal

from tf_bertprep._base.types import Array
from tf_bertprep._rows.arrays import Functions
from tf_bertprep._rows.layouts import IGNORED_LABEL
from tf_bertprep._rows.recipe import Recipe
from tf_bertprep._rows.windowing import Extra, Windowing

LabelType = Literal["example", "word", "span"]
Rows = Mapping[str, Array]

NOT_A_LABEL_A_WORD = "has another number of labels than of words; give each word one label."
SPANS_SHAPE = "label_type='span' takes an integer start and end for each example, as [batch, 2]"

_BACKWARD = "has a span that ends before its start; give [start, end), not a length."
_NEGATIVE = "has a span that starts before its text; for no answer, give [-1, -1] or [0, 0]."
_PAST_END = "has a span that ends after its last text; count characters of that text, not bytes."
_INT32_MAX = 2**31 - 1
_NEEDED: dict[str, tuple[Extra, ...]] = {
    "word": ("word_ids", "sequence_ids"),
    "span": ("offsets", "sequence_ids", "truncated"),
}


class Labelling:
    """Aligns labels of the types "word" and "span" with tokens. Labels refer to the last text."""

    def __init__(self, label_type: LabelType, recipe: Recipe, asked: Windowing) -> None:
        self.label_type = label_type
        self._last, self._stride = recipe.segment_count - 1, asked.stride
        is_windowed = recipe.trimming.trim != "only_first" or self._last == 0
        self._is_windowed = is_windowed and asked.stride is not None
        self._ignored = IGNORED_LABEL if recipe.layout.dense_labels else 0
        self._dtype = recipe.layout.dtype
        # The caller's options, plus the extras that the labels are computed from.
        self.options = dataclasses.replace(
            asked,
            extras=[*asked.extras, *_NEEDED[label_type]],
            offset_unit="char" if label_type == "span" else asked.offset_unit,
        )
        self._unasked = set(self.options.extras) - set(asked.extras)
        # Spans need character offsets, so offsets requested in bytes take a second tokenization.
        self.changes_unit = "offsets" in asked.extras and (
            asked.offset_unit != self.options.offset_unit
        )

    def of_words(
        self, xp: Functions, rows: Rows, labels: Array, firsts: Array
    ) -> tuple[Array, Array]:
        """Returns each token's label and weight. Only a word's first piece has a label.

        `firsts` has the index in `labels` of each row's word 0. `labels` ends with a spare element,
        so that the index of an example with no words is valid.
        """
        words = xp.where(xp.equal(rows["sequence_ids"], self._last), rows["word_ids"], -1)
        is_first = (words >= 0) & ~xp.equal(words, xp.roll(words, 1, 1))
        if self._is_windowed:
            # A window starts inside a word if the previous window has more pieces of that word than
            # the overlap does. The window's first piece then gets no label.
            rank = xp.cumsum(xp.cast(words >= 0, "int32"), 1)
            is_opening = xp.equal(rank, 1)
            opening = xp.max(xp.where(is_opening, words, -1), 1)[:, None]
            shared = xp.sum(xp.cast(xp.equal(words, opening) & (rank <= self._stride), "int32"), 1)
            earlier = xp.sum(xp.cast(xp.equal(xp.roll(words, 1, 0), opening), "int32"), 1)
            is_inside = _continues_example(xp, rows) & (earlier > shared)
            is_first &= ~(is_inside[:, None] & is_opening)
        places = xp.cast(firsts, "int64")[:, None] + xp.cast(words, "int64") * xp.cast(
            is_first, "int64"
        )
        found = xp.cast(xp.take(labels, places), self._dtype)
        counts = is_first & (found >= 0)  # A negative label, such as -100, gets the weight 0.
        return xp.where(counts, found, self._ignored), xp.cast(counts, "float32")

    def of_spans(self, xp: Functions, rows: Rows, spans: Array, examples: Array) -> Array:
        """Returns the positions of the span's first and last token in each row, or `[0, 0]` if the
        row does not hold the whole span.
        """
        spans = xp.cast(xp.take(spans, examples), self._dtype)
        start, end = spans[:, :1], spans[:, 1:]
        starts, ends = rows["offsets"][..., 0], rows["offsets"][..., 1]
        is_text = xp.equal(rows["sequence_ids"], self._last)
        is_inside = is_text & (ends > start) & (starts < end) & (start < end)
        low, high = (
            xp.min(xp.where(is_inside, starts, _INT32_MAX), 1),
            xp.max(xp.where(is_inside, ends, 0), 1),
        )
        is_cut_short = (rows["truncated"] > 0) & (xp.max(xp.where(is_text, ends, 0), 1) < end[:, 0])
        if self._is_windowed:
            follows = _continues_example(xp, rows)
            has_next = xp.roll(follows, -1, 0)
            lacks_part = (follows & (xp.roll(low, 1, 0) < low)) | (
                has_next & (xp.roll(high, -1, 0) > high)
            )
            if self.options.max_windows:
                lacks_part |= ~has_next & is_cut_short
        else:
            lacks_part = is_cut_short
        positions = xp.cumsum(rows["mask"], 1) - 1
        first = xp.min(xp.where(is_inside, positions, _INT32_MAX), 1)
        last = xp.max(xp.where(is_inside, positions, 0), 1)
        has_all = (last > 0) & ~lacks_part
        return xp.cast(xp.where(has_all[:, None], xp.stack([first, last], 1), 0), self._dtype)

    def asked_of(self, outputs: Rows) -> dict[str, Any]:
        return {name: each for name, each in outputs.items() if name not in self._unasked}


def checked_spans(xp: Functions, spans: Array, text_lengths: Array) -> Array:
    """Returns `spans`, and refuses any that is neither within its text nor `[-1, -1]`."""
    spans = xp.cast(spans, "int64")
    spans = xp.checked(spans, spans[:, 0] <= spans[:, 1], _BACKWARD)
    is_none = xp.equal(spans[:, 0], -1) & xp.equal(spans[:, 1], -1)
    spans = xp.checked(spans, (spans[:, 0] >= 0) | is_none, _NEGATIVE)
    return xp.checked(spans, spans[:, 1] <= xp.cast(text_lengths, "int64"), _PAST_END)


def _continues_example(xp: Functions, rows: Rows) -> Array:
    """Returns, for each row, whether the previous row is a window of the same example."""
    examples = rows["example_index"]
    is_after_the_first = xp.cumsum(examples * 0 + 1, 0) > 1
    return is_after_the_first & xp.equal(xp.roll(examples, 1, 0), examples)
