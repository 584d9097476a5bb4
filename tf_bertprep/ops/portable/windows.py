"""cc/core/rows/windows.cc in stock ops."""

import itertools

import tensorflow as tf

from tf_bertprep import _core
from tf_bertprep._rows.trimming import Trimming
from tf_bertprep._rows.windowing import Windowing
from tf_bertprep.ops.portable import rows, tokenizer
from tf_bertprep.ops.portable.vectors import asserting, checked, owners_of, ranges, search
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
        with_words="word_ids" in options.extras and not options.is_split_into_words,
        counts_characters=options.offset_unit == "char",
        limit=None if reads_all else budget + 1,
    )
    text_splits = tf.cast(pieces.text_splits, tf.int32)
    firsts, starts, lengths = _ranges(segments, text_splits)

    outputs = {}
    if options.stride is None:
        sizes = rows.shares(lengths, budget, trim)
        examples = tf.range(tf.shape(sizes)[0])
    else:
        cut = 0 if trim == "only_first" else count - 1
        examples, skipped, sizes = _windows(lengths, budget, cut, options.stride)
        starts, outputs["example_index"] = tf.gather(starts, examples) + skipped, examples

    width = step = options.step(length)
    if step < length:
        longest = tf.maximum(1, tf.reduce_max(tf.reduce_sum(sizes, 1) + (length - budget)))
        width = (longest + (step - 1)) // step * step
    limit = f"An output's limit is {_core.MAX_OUTPUT_SIZE} values; use a smaller batch or length."
    with asserting(
        tf.shape(sizes, tf.int64)[0] * tf.cast(width, tf.int64) <= _core.MAX_OUTPUT_SIZE, limit
    ):
        each_starts, each_sizes = [
            tf.split(each, count, 1) if count > 1 else [tf.identity(each)]
            for each in (starts, sizes)
        ]
    places = rows.lay_out(vocab, each_starts, each_sizes, width)
    outputs |= places.inputs(vocab, pieces.ids)

    has_text = places.picks >= rows.FIRST_PIECE
    if "offsets" in options.extras:
        offsets = tf.cast(tf.stack([pieces.starts, pieces.ends], 1), tf.int32)
        outputs["offsets"] = places.gather([[0, 0]] * rows.FIRST_PIECE, offsets)
    if "word_ids" in options.extras:
        splits = (
            text_splits if options.is_split_into_words else tf.cast(pieces.word_splits, tf.int32)
        )
        words = owners_of(splits, pieces.ids)
        if not options.is_split_into_words:
            firsts = tf.reshape(search(splits, tf.gather(text_splits, firsts)), tf.shape(firsts))
        own_firsts = tf.gather(tf.gather(firsts, examples), places.segments, batch_dims=1)
        outputs["word_ids"] = tf.where(
            has_text, places.gather([0] * rows.FIRST_PIECE, words) - own_firsts, -1
        )
    if "sequence_ids" in options.extras:
        outputs["sequence_ids"] = tf.where(has_text, places.segments, -1)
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
