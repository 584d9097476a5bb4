"""Truncation, sliding windows and offsets in stock ops. Mirrors cc/core/rows/windows.cc."""

import itertools
from typing import Any

import tensorflow as tf

from tf_bertprep import _core
from tf_bertprep._base.types import TensorLike
from tf_bertprep._rows.fine_tuning import FineTuningJob
from tf_bertprep._rows.windowing import QueryCut, Windowing
from tf_bertprep.ops.arrays import TENSORFLOW
from tf_bertprep.ops.portable import rows, tokenizer
from tf_bertprep.ops.portable.pieces import Pieces
from tf_bertprep.ops.portable.vectors import (
    asserting,
    checked,
    count_up_to,
    owners_of,
    ranges,
    run_numbers,
)
from tf_bertprep.ops.segments import TensorSegment


def windows(
    segments: list[TensorSegment], job: FineTuningJob, options: Windowing
) -> dict[str, tf.Tensor]:
    """Returns the same outputs as the windows kernel, but as int32."""
    vocab, trimming = job.recipe.vocab, job.recipe.trimming
    count, length, trim = len(segments), trimming.max_seq_length, trimming.trim
    budget = length - vocab.template.special_count(count)
    unprefixed = segments[0].texts
    if options.prefix:
        segments = [_with_prefix(segments[0], options.prefix), *segments[1:]]
    cut = 0 if trim == "only_first" else count - 1
    repeats_prefix = bool(options.prefix) and options.stride is not None and cut == 0
    has_places = bool({"offsets", "word_ids", "sequence_ids"} & set(options.extras))
    finds_prefix = bool(options.prefix) and (has_places or repeats_prefix)
    texts = tf.concat([each.texts for each in segments], 0) if count > 1 else segments[0].texts
    needs_lengths = trim == "longest_first" and count > 1 and (count > 2 or budget % 2 == 1)
    reads_all = needs_lengths if options.stride is None else options.max_windows is None
    pieces = tokenizer.tokenize(
        vocab,
        texts,
        with_offsets="offsets" in options.extras
        or (finds_prefix and not options.is_split_into_words),
        counts_characters=options.offset_unit == "char",
        limit=None if reads_all else budget * (options.max_windows or 1) + 1,
        word_splits=_word_splits(segments) if options.is_split_into_words else None,
    )
    firsts, starts, lengths = _ranges(segments, pieces.text_splits)
    prefixes: Any = None
    if finds_prefix:
        prefixes = _prefix_counts(pieces, firsts[:, 0], unprefixed, options)

    outputs = {}
    if options.stride is None:
        kept = _with_queries_cut(lengths, budget, int(trim == "only_second"), 0, job.query_cut)
        sizes = rows.trimmed_lengths(kept, budget, trim)
        has_lost = sizes < lengths
    else:
        # How many tokens a window repeats from the previous one: the stride, and any prefix.
        shared = (prefixes if repeats_prefix else tf.zeros_like(lengths[:, 0])) + options.stride
        kept = _with_queries_cut(lengths, budget, cut, shared, job.query_cut)
        examples, skipped, sizes, kept = _windows(kept, budget, cut, shared, options)
        has_lost = tf.gather(kept < lengths, examples)
        starts, outputs["example_index"] = tf.gather(starts, examples), examples
        if repeats_prefix:
            prefix = tf.gather(prefixes, examples)[:, None]
            moved = tf.pad(prefix, [[0, 0], [0, count - 1]])
            starts = tf.concat([starts[:, :1], starts + skipped + moved], 1)
            sizes = tf.concat([prefix, sizes - moved], 1)
        else:
            starts += skipped
    if "truncated" in options.extras:
        outputs["truncated"] = tf.cast(tf.reduce_any(has_lost, 1), tf.int32)

    width = job.widths.fixed or job.widths.of(
        TENSORFLOW, TENSORFLOW.highest(tf.reduce_sum(sizes, 1) + (length - budget), 1)
    )
    limit = f"An output's limit is {_core.MAX_OUTPUT_SIZE} values; use a smaller batch or length."
    values = tf.cast(tf.shape(sizes)[0], tf.float64) * tf.cast(width, tf.float64)
    with asserting(values <= _core.MAX_OUTPUT_SIZE, limit):
        sizes = tf.identity(sizes)
    places = rows.lay_out(vocab, starts, sizes, width, repeats_prefix)
    outputs |= places.inputs(vocab, pieces.ids)

    if has_places:
        for name, values in _extras(pieces, firsts, prefixes, options).items():
            if name == "offsets":
                outputs[name] = tf.stack([places.gather([0, 0], each, 0) for each in values], 2)
            else:
                outputs[name] = places.gather([-1, -1], values, -1)
    return outputs


def _with_prefix(segment: TensorSegment, prefix: str) -> TensorSegment:
    """Prepends `prefix` to each text, or as an extra first word. Mirrors
    cc/core/rows/prefixed_texts.cc.
    """
    if segment.word_splits is None:
        return TensorSegment(tf.strings.join([prefix, segment.texts]))
    words = tf.RaggedTensor.from_row_splits(*segment, validate=False)
    words = tf.concat([tf.fill([words.nrows(), 1], prefix.rstrip(" ")), words], 1)
    return TensorSegment(words.values, words.row_splits)


def _size_of(text: str, options: Windowing) -> int:
    return len(text if options.offset_unit == "char" else text.encode())


def _prefix_counts(
    pieces: Pieces, first_texts: tf.Tensor, unprefixed: tf.Tensor, options: Windowing
) -> tf.Tensor:
    """Returns how many leading pieces of each example come from the prefix."""
    begins, ends = (tf.gather(pieces.text_splits, first_texts + each) for each in (0, 1))
    if options.is_split_into_words:
        return ends - begins
    is_early = pieces.offsets[1] <= _size_of((options.prefix or "").rstrip(" "), options)
    early_before = tf.pad(tf.cumsum(tf.cast(is_early, tf.int32)), [[1, 0]])
    early = tf.gather(early_before, ends) - tf.gather(early_before, begins)
    # The prefix's trailing spaces belong to the text's first word. If the text is empty, all the
    # pieces are the prefix's.
    return tf.where(tf.equal(unprefixed, ""), ends - begins, early)


def _extras(
    pieces: Pieces, firsts: tf.Tensor, prefixes: tf.Tensor | None, options: Windowing
) -> dict[str, Any]:
    """Returns the requested offsets, word ids and sequence ids, with one value for each piece."""
    found: dict[str, Any] = {"offsets": pieces.offsets} if "offsets" in options.extras else {}
    if prefixes is None and not {"word_ids", "sequence_ids"} & set(options.extras):
        return found
    # The pieces are ordered by segment, and then by example.
    example_count, first_texts = tf.shape(firsts)[0], tf.reshape(tf.transpose(firsts), [-1])
    first_pieces, numbers = (
        tf.gather(pieces.text_splits, first_texts),
        tf.range(tf.size(pieces.ids)),
    )
    owners = count_up_to(first_pieces, numbers) - 1
    segments = owners // tf.maximum(1, example_count)
    # The prefix's pieces, and the word that it adds to pre-split text, do not count towards word
    # ids.
    if prefixes is not None:
        later = [[0, tf.size(first_texts) - example_count]]
        first_pieces += tf.pad(prefixes, later)
        first_texts += tf.pad(tf.ones_like(prefixes), later)
    first_pieces = tf.gather(first_pieces, owners)
    if "word_ids" in options.extras:
        if options.is_split_into_words:
            words = owners_of(pieces.text_splits, pieces.ids) - tf.gather(first_texts, owners)
        else:
            words = run_numbers(pieces.starts_word)
            words -= tf.gather(tf.pad(words, [[0, 1]]), first_pieces)
        found["word_ids"] = words
    if "sequence_ids" in options.extras:
        found["sequence_ids"] = segments
    if prefixes is None:
        return found

    is_prefix = numbers < first_pieces
    found = {k: v if k == "offsets" else tf.where(is_prefix, -1, v) for k, v in found.items()}
    if "offsets" in found:
        joined = 0 if options.is_split_into_words else _size_of(options.prefix or "", options)
        shifts = tf.where(segments == 0, joined, 0)
        found["offsets"] = [
            tf.where(is_prefix, 0, tf.maximum(0, each - shifts)) for each in pieces.offsets
        ]
    return found


def _example_splits(segments: list[TensorSegment]) -> list[tf.Tensor]:
    """Returns, for each segment, row splits by example into the concatenated texts of all
    segments.
    """
    bases = itertools.accumulate((tf.size(each.texts) for each in segments[:-1]), initial=0)
    return [
        base
        + (
            tf.range(tf.size(each.texts) + 1)
            if each.word_splits is None
            else tf.cast(each.word_splits, tf.int32)
        )
        for each, base in zip(segments, bases, strict=True)
    ]


def _word_splits(segments: list[TensorSegment]) -> tf.Tensor:
    first, *others = _example_splits(segments)
    return tf.concat([first, *(each[1:] for each in others)], 0)


def _ranges(segments: list[TensorSegment], text_splits: tf.Tensor) -> tuple[tf.Tensor, ...]:
    """Returns three `[examples, segments]` tensors: the index of each segment's first text, the
    index of its first piece, and its number of pieces.
    """
    splits = _example_splits(segments)
    if len(segments) == 1 and segments[0].word_splits is None:
        texts, pieces = splits[0][:, None], text_splits[:, None]
    else:
        sizes = tf.stack(list(map(tf.size, splits)))
        with asserting(
            tf.reduce_all(sizes == sizes[0]), "Each text must have the same batch size."
        ):
            texts = tf.stack(splits, 1)
        pieces = tf.gather(text_splits, texts)
    starts = pieces[:-1]
    return texts[:-1], starts, pieces[1:] - starts


def _with_queries_cut(
    lengths: tf.Tensor, budget: int, windowed: int, shared: TensorLike, cut: QueryCut | None
) -> tf.Tensor:
    if cut is None:
        return lengths
    stays = tf.range(lengths.shape[1]) == windowed
    if cut.only_to_fit:
        spare = budget - tf.reduce_sum(lengths, 1, keepdims=True)
        stays |= (spare >= 0) | (spare + lengths[:, windowed, None] > tf.reshape(shared, [-1, 1]))
    return tf.where(stays, lengths, tf.minimum(lengths, cut.length))


def _windows(
    lengths: tf.Tensor, budget: int, cut: int, shared: tf.Tensor, options: Windowing
) -> tuple[tf.Tensor, ...]:
    """Cuts segment `cut` of each example into overlapping windows, one for each output row.

    Returns each row's example index, the pieces that each of its segments skips and keeps, and
    `lengths` without the pieces beyond `max_windows`.
    """
    room, stride = rows.room_for_segment(lengths, budget, cut), options.stride
    excess = tf.maximum(0, lengths[:, cut] - room)
    advice = (
        f"has so little room in each window that stride={stride} would never move on; use a "
        "smaller stride or a larger max_seq_length."
    )
    step = tf.maximum(1, checked(room, (excess == 0) | (room > shared), advice) - shared)
    later, is_cut = (excess + step - 1) // step, tf.range(lengths.shape[1]) == cut
    if options.max_windows:
        later = tf.minimum(later, options.max_windows - 1)
        lengths = tf.where(is_cut, tf.minimum(lengths, (room + later * step)[:, None]), lengths)
    numbers, examples, _ = ranges(0, 1 + later)
    skipped = tf.where(is_cut, (numbers * tf.gather(step, examples))[:, None], 0)
    left = tf.gather(lengths, examples) - skipped
    return (
        examples,
        skipped,
        tf.where(is_cut, tf.minimum(left, tf.gather(room, examples)[:, None]), left),
        lengths,
    )
