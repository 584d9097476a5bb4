"""Turns a model's token-level outputs into spans of the original texts, for TensorFlow and
NumPy.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tf_bertprep._base import arguments
from tf_bertprep._base.types import Array, ModelInputs, TensorLike
from tf_bertprep._rows import layouts
from tf_bertprep._rows.arrays import Functions, may_be_equal

# The tag prefixes of BIO, BIOES and BILOU that may continue a span, and those that end one.
_CONTINUING, _ENDING = ("I-", "E-", "L-"), ("E-", "L-", "S-", "U-")
_MARKS = ("B-", *_CONTINUING, *_ENDING)


class _SpanRows(NamedTuple):
    """The offsets and example indexes of some rows. Arrays have a batch axis, even for a single
    row.
    """

    xp: Functions
    is_text: Array  # Whether each token belongs to the last text.
    starts: Array
    ends: Array
    examples: Array
    example_count: Array
    is_batch: bool

    @classmethod
    def of(cls, xp: Functions, rows: ModelInputs) -> "_SpanRows":
        offsets = xp.asarray(rows["offsets"])
        mask = xp.cast(rows[layouts.with_keys(rows).keys["mask"]], "bool")
        is_batch = offsets.ndim != 2
        if not is_batch:
            offsets, mask = offsets[None], mask[None]
        starts, ends = offsets[..., 0], offsets[..., 1]
        # Only special tokens, a prefix and padding have an end offset of 0. The last text's tokens
        # are those with exactly one such token, the separator, after them.
        is_special = xp.cast(mask & xp.equal(ends, 0), "int32")
        separators_after = xp.sum(is_special, 1)[:, None] - xp.cumsum(is_special, 1)
        examples = xp.cast(rows.get("example_index", xp.arange(xp.size(mask, 0))), "int32")
        count = xp.highest(examples, -1) + 1
        is_text = (ends > 0) & xp.equal(separators_after, 1)
        return cls(xp, is_text, starts, ends, examples, count, is_batch)

    def by_token(self, name: str, values: TensorLike) -> Array:
        values = self.xp.asarray(values)
        values = values if self.is_batch else values[None]
        if not may_be_equal(values.shape, self.is_text.shape):
            raise ValueError(
                f"{name} has shape {values.shape}; pass one value for each token of the rows, "
                f"as {self.is_text.shape}."
            )
        return values

    def results(self, **by_example: Array) -> dict[str, Array]:
        return by_example if self.is_batch else {name: x[0] for name, x in by_example.items()}


def checked_answer_length(rows: ModelInputs, max_answer_length: int) -> int:
    longest = arguments.in_range("max_answer_length", max_answer_length, 1, 2**31 - 1)
    _require_extras("best_answers", rows, ["offsets"])
    return longest


def best_answers(
    xp: Functions, rows: ModelInputs, start_logits: TensorLike, end_logits: TensorLike, longest: int
) -> dict[str, Array]:
    text = _SpanRows.of(xp, rows)
    width = xp.size(text.is_text, 1)

    def log_probabilities(name: str, logits: TensorLike) -> tuple[Array, Array]:
        """Returns the log-softmax over each row's text and [CLS]: for the text's tokens, and for
        [CLS].
        """
        logits = xp.cast(text.by_token(name, logits), "float32")
        counted = xp.where(text.is_text | (xp.arange(width) < 1), logits, -np.inf)
        counted = counted - xp.log_sum_exp(counted)
        return xp.where(text.is_text, counted, -np.inf), counted[:, 0]

    starts, no_start = log_probabilities("start_logits", start_logits)
    ends, no_end = log_probabilities("end_logits", end_logits)
    reach = xp.minimum(longest, width)
    places = xp.arange(width)[:, None] + xp.arange(reach)
    bands = xp.take(xp.extended(ends, reach, -np.inf), places, axis=1)
    by_start = starts + xp.max(bands, 2)
    firsts = xp.argmax(by_start, 1)
    lasts = firsts + xp.argmax(xp.by_row(bands, firsts), 1)
    scores = xp.max(by_start, 1)

    best = _segment_argmax(xp, scores, text.examples, text.example_count)
    return text.results(
        start=xp.take(xp.by_row(text.starts, firsts), best),
        end=xp.take(xp.by_row(text.ends, lasts), best),
        score=xp.exp(xp.take(scores, best)),
        no_answer_score=xp.exp(xp.owners_min(no_start + no_end, text.examples, text.example_count)),
    )


def checked_tag_names(rows: ModelInputs, tag_names: Sequence[str]) -> list[str]:
    if isinstance(tag_names, str | Mapping | set | frozenset):
        raise TypeError(
            f"tag_names={arguments.describe(tag_names)} is not a list; list the names by number."
        )
    names = [arguments.string("tag_names", name) for name in tag_names]
    for name in names:
        if name != "O" and not (name.startswith(_MARKS) and name[2:]):
            raise ValueError(
                f"The tag {name!r} is not BIO, BIOES or BILOU; use 'O', and a type after a mark, "
                "as in 'B-LOC' and 'I-LOC'."
            )
    _require_extras("tagged_spans", rows, ["offsets", "word_ids"])
    return names


def tagged_spans(
    xp: Functions, rows: ModelInputs, tags: TensorLike, names: list[str]
) -> dict[str, Array]:
    text, tags = _SpanRows.of(xp, rows), xp.asarray(tags)
    if xp.is_floating(tags):
        if not may_be_equal(tags.shape[-1:], (len(names),)):
            raise ValueError(
                f"tags has the shape {tags.shape}, and tag_names has {len(names)} names; pass "
                "integers, or a score for each name."
            )
        tags = xp.argmax(tags, -1)
    tags = text.by_token("tags", tags)
    is_unknown = xp.cast(text.is_text & ((tags < 0) | (tags >= len(names))), "int32")
    advice = f"has a tag that is not from 0 to {len(names) - 1}; give tag_names a name for each."
    tags = xp.checked(tags, xp.sum(is_unknown, 1) < 1, advice)
    words = _words(text, text.by_token("word_ids", rows["word_ids"]), tags)

    # The tag "O" has the type "", which sorts first and so is number 0.
    types = sorted({name[2:] for name in names} | {""})
    own_types = xp.take([types.index(name[2:]) for name in names], words.tags)
    may_go_on = xp.take([name.startswith(_CONTINUING) for name in names], words.tags)
    is_end = xp.take([name.startswith(_ENDING) for name in names], words.tags)
    is_open = xp.equal(own_types, xp.roll(own_types, 1, 0)) & ~xp.roll(is_end, 1, 0)
    goes_on = may_go_on & is_open & ~words.is_first
    firsts = xp.flatnonzero((own_types > 0) & ~goes_on)
    lasts = xp.flatnonzero((own_types > 0) & ~xp.roll(goes_on, -1, 0))
    splits = xp.searchsorted(xp.take(words.examples, firsts), xp.arange(text.example_count + 1))
    return text.results(
        starts=xp.padded(xp.take(words.starts, firsts), splits),
        ends=xp.padded(xp.take(words.ends, lasts), splits),
        types=xp.padded(xp.take(types, xp.take(own_types, firsts)), splits),
    )


class _TaggedWords(NamedTuple):
    """One entry for each word of all the examples, in order."""

    examples: Array
    is_first: Array  # Whether the word is its example's first.
    starts: Array
    ends: Array
    tags: Array


def _words(text: _SpanRows, word_ids: Array, tags: Array) -> _TaggedWords:
    """Merges each example's windows into one list of words, with a tag for each."""
    xp = text.xp
    flags = xp.cast(text.is_text, "int32")
    before = xp.cumsum(flags, 1)
    context = xp.minimum(before, xp.sum(flags, 1)[:, None] - before + 1)
    # Detects rows made from pre-split words. In raw text, one character yields at most two words,
    # so word 2 cannot start at offset 0.
    is_split = xp.cast(text.is_text & (word_ids >= 2) & xp.equal(text.starts, 0), "int32")
    advice = "is of split words, whose offsets lie inside each word; make the rows of raw text."
    numbers = xp.checked(xp.cast(word_ids, "int32"), xp.sum(is_split, 1) < 1, advice)
    opens_word = ~xp.equal(numbers, xp.roll(numbers, 1, 1)) | xp.equal(before, 1)

    tokens = xp.flatnonzero(xp.reshape(text.is_text, [-1]))
    numbers, starts, ends, tags, context, opens_word = (
        xp.take(xp.reshape(each, [-1]), tokens)
        for each in (numbers, text.starts, text.ends, tags, context, opens_word)
    )
    examples = xp.take(text.examples, tokens // xp.size(flags, 1))
    count, owners = xp.numbered(xp.cast(examples, "int64") * 2**32 + xp.cast(numbers, "int64"))
    word_starts = xp.owners_min(starts, owners, count)
    is_first_piece = opens_word & xp.equal(starts, xp.take(word_starts, owners))
    chosen = _segment_argmax(xp, xp.where(is_first_piece, context, 0), owners, count)
    examples = xp.take(examples, chosen)
    return _TaggedWords(
        examples,
        ~xp.equal(examples, xp.roll(examples, 1, 0)) | (xp.arange(count) < 1),
        word_starts,
        xp.owners_max(ends, owners, count),
        xp.take(tags, chosen),
    )


def _segment_argmax(xp: Functions, scores: Array, owners: Array, count: Array) -> Array:
    """A segmented argmax: returns, for each group of scores with the same id in `owners`, the index
    of its first highest score.
    """
    is_beaten = scores < xp.take(xp.owners_max(scores, owners, count), owners)
    # If all of a group's scores are -inf, TensorFlow's segment maximum is the lowest finite number
    # and beats them all. So beaten indexes are ranked last, and not excluded.
    size = xp.size(scores, 0)
    ranks = xp.arange(size) + size * xp.cast(is_beaten, "int32")
    return xp.owners_min(ranks, owners, count) % xp.highest(size, 1)


def _require_extras(caller: str, rows: ModelInputs, extras: list[str]) -> None:
    if not isinstance(rows, Mapping) or not all(name in rows for name in extras):
        raise ValueError(f"{caller} needs the dict that bert_preprocess gives with {extras=}.")
