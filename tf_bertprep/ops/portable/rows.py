"""Trimming, combining and padding in stock ops."""

from typing import NamedTuple

import tensorflow as tf

from tf_bertprep._base.types import TensorLike
from tf_bertprep._rows.trimming import Trim
from tf_bertprep.ops.portable.vectors import checked
from tf_bertprep.vocab import Vocab


class Places(NamedTuple):
    """Of each position of each row."""

    picks: tf.Tensor  # Into the values of padding, [CLS] and [SEP], and then of the pieces.
    segments: tf.Tensor  # A separator belongs to the segment before it.

    def gather(self, special: list[TensorLike], of_pieces: tf.Tensor) -> tf.Tensor:
        return tf.gather(tf.concat([special, of_pieces], 0), self.picks)

    def inputs(self, vocab: Vocab, ids: tf.Tensor) -> dict[str, tf.Tensor]:
        return {
            "ids": self.gather([vocab.pad_id, vocab.cls_id, vocab.sep_id], ids),
            "mask": tf.minimum(self.picks, 1),
            "segment_ids": self.segments
            if vocab._traits.number_segments
            else tf.zeros_like(self.picks),
        }


PAD, CLS, SEP, FIRST_PIECE = range(4)


def special_count(vocab: Vocab, segment_count: int) -> int:
    return 2 * segment_count if vocab._traits.double_separator else segment_count + 1


def lay_out(
    vocab: Vocab, starts: list[tf.Tensor], sizes: list[tf.Tensor], width: TensorLike
) -> Places:
    """Takes a column of [rows, 1] for each segment: its first piece, and how many it keeps."""
    index = tf.range(-1, width - 1)  # Into the segment.
    picks = tf.cast(index < 0, tf.int32) * CLS
    segments = tf.zeros(tf.stack([tf.shape(starts[0])[0], width]), tf.int32)
    for i, (start, size) in enumerate(zip(starts, sizes, strict=True)):
        is_double = vocab._traits.double_separator and i + 1 < len(starts)
        end = size + (2 if is_double else 1)
        is_inside = (index >= 0) & (index < end)
        picks = tf.where(
            is_inside, tf.where(index < size, index + (start + FIRST_PIECE), SEP), picks
        )
        segments = tf.where(is_inside, i, segments) if i else segments
        index = index - end if i + 1 < len(starts) else index
    return Places(picks, segments)


def shares(lengths: tf.Tensor, budget: TensorLike, trim: Trim) -> tf.Tensor:
    """cc/core/rows/trim.cc, for each row of `lengths`."""
    count = lengths.shape[1]
    if trim in ("only_first", "only_second"):
        cut = int(trim == "only_second")
        return tf.where(
            tf.range(count) == cut,
            tf.minimum(lengths, room_beside_whole(lengths, budget, cut)[:, None]),
            lengths,
        )
    if count == 1:
        return tf.minimum(lengths, budget)
    if trim == "waterfall":
        return tf.maximum(0, tf.minimum(lengths, budget - tf.cumsum(lengths, 1, exclusive=True)))
    # All are cut to one level: the most that the longest k can have beside the others, for any k.
    shorter = tf.cumsum(tf.math.top_k(lengths, count).values, 1, exclusive=True, reverse=True)
    level = tf.reduce_max((budget - shorter) // tf.range(1, count + 1), 1, keepdims=True)
    kept = tf.minimum(lengths, level)
    is_cut = tf.cast(lengths > level, tf.int32)
    if trim == "longest_first":
        keys = tf.cast(lengths, tf.int64) * count + tf.range(count, dtype=tf.int64)
        turn = tf.reduce_sum(tf.cast(keys[:, None, :] >= keys[:, :, None], tf.int32), 2)
    else:
        turn = tf.cumsum(is_cut, 1, reverse=trim == "shrink_longest")
    spare = budget - tf.reduce_sum(kept, 1, keepdims=True)
    return kept + tf.where(turn <= spare, is_cut, 0)


def room_beside_whole(lengths: tf.Tensor, budget: TensorLike, cut: int) -> tf.Tensor:
    """Returns what the other segments leave of each row for segment `cut`."""
    room = budget - tf.reduce_sum(lengths, 1) + lengths[:, cut]
    advice = (
        f"has no room for its text {cut + 1} beside what must stay whole; use a larger "
        "max_seq_length, or shorten the others."
    )
    return checked(room, room >= tf.minimum(lengths[:, cut], 1), advice)
