"""cc/core/rows/windows.cc in stock ops."""

import itertools

import tensorflow as tf

from tf_bertprep import _core
from tf_bertprep._rows.trimming import Trimming
from tf_bertprep._rows.windowing import QueryCut, Windowing
from tf_bertprep.ops.portable import rows, tokenizer
from tf_bertprep.ops.portable.vectors import (
    asserting,
    checked,
    count_up_to,
    owners_of,
    ranges,
    run_numbers,
)
from tf_bertprep.ops.segments import Segment
from tf_bertprep.vocab import Vocab


def windows(
    vocab: Vocab, segments: list[Segment], trimming: Trimming, options: Windowing
) -> dict[str, tf.Tensor]:
    """Returns the outputs of the kernel, as int32."""
    count, length, trim = len(segments), trimming.max_seq_length, trimming.trim
    budget = length - rows.special_count(vocab, count)
    texts = tf.concat([each.texts for each in segments], 0) if count > 1 else segments[0].texts
    needs_lengths = trim == "longest_first" and count > 1 and (count > 2 or budget % 2 == 1)
    reads_all = needs_lengths or options.is_split_into_words or options.stride is not None
    pieces = tokenizer.tokenize(
        vocab,
        texts,
        with_offsets="offsets" in options.extras,
        counts_characters=options.offset_unit == "char",
        limit=None if reads_all else budget + 1,
    )
    text_splits = pieces.text_splits
    firsts, starts, lengths = _ranges(segments, text_splits)

    outputs = {}
    if options.stride is None:
        sizes = rows.shares(lengths, budget, trim)
        has_lost = sizes < lengths
    else:
        cut = 0 if trim == "only_first" else count - 1
        kept = _with_queries_cut(
            lengths, budget, cut, options.stride, options.query_cut(length, count)
        )
        examples, skipped, sizes = _windows(kept, budget, cut, options.stride)
        has_lost = tf.gather(kept < lengths, examples)
        starts, outputs["example_index"] = tf.gather(starts, examples) + skipped, examples
    if "truncated" in options.extras:
        outputs["truncated"] = tf.cast(tf.reduce_any(has_lost, 1), tf.int32)

    width = step = options.step(length)
    if step < length:
        longest = tf.maximum(1, tf.reduce_max(tf.reduce_sum(sizes, 1) + (length - budget)))
        width = (longest + (step - 1)) // step * step
    limit = f"An output's limit is {_core.MAX_OUTPUT_SIZE} values; use a smaller batch or length."
    with asserting(
        tf.shape(sizes, tf.int64)[0] * tf.cast(width, tf.int64) <= _core.MAX_OUTPUT_SIZE, limit
    ):
        sizes = tf.identity(sizes)
    places = rows.lay_out(vocab, starts, sizes, width)
    outputs |= places.inputs(vocab, pieces.ids)

    if "offsets" in options.extras:
        outputs["offsets"] = tf.stack([places.gather([0, 0], x, 0) for x in pieces.offsets], 2)
    if not {"word_ids", "sequence_ids"} & set(options.extras):
        return outputs
    # The pieces lie segment by segment, and within each, example by example.
    firsts = tf.reshape(tf.transpose(firsts), [-1])
    first_pieces = tf.gather(text_splits, firsts)
    owners = count_up_to(first_pieces, tf.range(tf.size(pieces.ids))) - 1
    if "word_ids" in options.extras:
        if options.is_split_into_words:
            words = owners_of(text_splits, pieces.ids) - tf.gather(firsts, owners)
        else:
            words = run_numbers(pieces.starts_word)
            words -= tf.gather(words, tf.gather(first_pieces, owners))
        outputs["word_ids"] = places.gather([-1, -1], words, -1)
    if "sequence_ids" in options.extras:
        numbers = owners // tf.maximum(1, tf.shape(lengths)[0])
        outputs["sequence_ids"] = places.gather([-1, -1], numbers, -1)
    return outputs


def _ranges(segments: list[Segment], text_splits: tf.Tensor) -> tuple[tf.Tensor, ...]:
    """Returns, as [examples, segments], the first text, the first piece and the pieces' count."""
    bases = itertools.accumulate((tf.size(each.texts) for each in segments[:-1]), initial=0)
    splits = [
        base
        + (
            tf.range(tf.size(each.texts) + 1)
            if each.word_splits is None
            else tf.cast(each.word_splits, tf.int32)
        )
        for each, base in zip(segments, bases, strict=True)
    ]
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
    lengths: tf.Tensor, budget: int, windowed: int, stride: int, cut: QueryCut | None
) -> tf.Tensor:
    if cut is None:
        return lengths
    stays = tf.range(lengths.shape[1]) == windowed
    if cut.only_to_fit:
        spare = budget - tf.reduce_sum(lengths, 1, keepdims=True)
        stays |= (spare >= 0) | (spare + lengths[:, windowed, None] > stride)
    return tf.where(stays, lengths, tf.minimum(lengths, cut.length))


def _windows(lengths: tf.Tensor, budget: int, cut: int, stride: int) -> tuple[tf.Tensor, ...]:
    """Returns each row's example, and the pieces that its segments skip and keep."""
    room = rows.room_beside_whole(lengths, budget, cut)
    excess = tf.maximum(0, lengths[:, cut] - room)
    advice = (
        f"has so little room in each window that stride={stride} would never move on; use a "
        "smaller stride or a larger max_seq_length."
    )
    step = tf.maximum(1, checked(room, (excess == 0) | (room > stride), advice) - stride)
    numbers, examples, _ = ranges(0, 1 + (excess + step - 1) // step)
    is_cut = tf.range(lengths.shape[1]) == cut
    skipped = tf.where(is_cut, (numbers * tf.gather(step, examples))[:, None], 0)
    left = tf.gather(lengths, examples) - skipped
    return (
        examples,
        skipped,
        tf.where(is_cut, tf.minimum(left, tf.gather(room, examples)[:, None]), left),
    )
