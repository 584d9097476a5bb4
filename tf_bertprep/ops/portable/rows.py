"""Trimming, combining and padding in stock ops."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tf_bertprep._base.types import TensorLike
from tf_bertprep._rows.trimming import Trim
from tf_bertprep.ops.portable.vectors import checked
from tf_bertprep.vocab import Vocab

CLS, SEP, FIRST_PIECE = range(3)


class RowLayout(NamedTuple):
    """Says which token goes at each position of each padded row."""

    # For each token of all the rows, its index in the vector [CLS], [SEP], piece 0, piece 1, ...
    picks: tf.Tensor
    row_splits: tf.Tensor
    ends: list[tf.Tensor]  # For each segment, a column with the position just after its separator.
    width: TensorLike

    def gather(self, special: list[int | None], of_pieces: tf.Tensor, padding: int) -> tf.Tensor:
        """Builds padded rows from a value for each piece, the values of [CLS] and [SEP], and
        `padding`.
        """
        return tf.raw_ops.RaggedTensorToTensor(
            shape=tf.stack([-1, self.width]),
            values=tf.gather(tf.concat([special, of_pieces], 0), self.picks),
            default_value=padding,
            row_partition_tensors=[self.row_splits],
            row_partition_types=["ROW_SPLITS"],
        )

    def inputs(self, vocab: Vocab, ids: tf.Tensor) -> dict[str, tf.Tensor]:
        positions = tf.range(self.width)
        mask = tf.cast(positions < self.ends[-1], tf.int32)
        segment_ids = tf.zeros_like(mask)
        if vocab.template.number_segments:
            for end in self.ends[:-1]:
                segment_ids += mask * tf.cast(positions >= end, tf.int32)
        return {
            "ids": self.gather([vocab.cls_id, vocab.sep_id], ids, vocab.pad_id),
            "mask": mask,
            "segment_ids": segment_ids,
        }


def lay_out(
    vocab: Vocab, starts: tf.Tensor, sizes: tf.Tensor, width: TensorLike, has_prefix: bool = False
) -> RowLayout:
    """Lays out rows. `starts` and `sizes` are `[rows, segments]`: each segment's first piece, and
    how many pieces it keeps.

    With `has_prefix`, an extra first column describes the prefix of the first segment.
    """
    count = sizes.shape[1] - has_prefix
    # A row is a concatenation of index ranges: one for each special token and each segment.
    firsts, segments, separators = [CLS, *[FIRST_PIECE] * has_prefix], [1] * has_prefix, []
    for number in range(count):
        segments.append(len(firsts))
        firsts += [FIRST_PIECE, SEP]
        if vocab.template.double_separator and number + 1 < count:
            firsts.append(SEP)
        separators.append(len(firsts) - 1)
    spread = np.eye(len(firsts), dtype=np.int32)[segments]
    lengths = tf.matmul(sizes, spread) + (1 - spread.sum(0, dtype=np.int32))
    begins = tf.matmul(starts, spread) + np.array(firsts, np.int32)
    splits, picks = tf.raw_ops.RaggedRange(
        starts=tf.reshape(begins, [-1]),
        limits=tf.reshape(begins + lengths, [-1]),
        deltas=1,
        Tsplits=tf.int32,
    )
    ends = [tf.reduce_sum(lengths[:, : each + 1], 1, keepdims=True) for each in separators]
    return RowLayout(picks, splits[:: len(firsts)], ends, width)


def trimmed_lengths(lengths: tf.Tensor, budget: TensorLike, trim: Trim) -> tf.Tensor:
    """Returns how many tokens each segment keeps within `budget`. Mirrors cc/core/rows/trim.cc."""
    count = lengths.shape[1]
    if trim in ("only_first", "only_second"):
        cut = int(trim == "only_second")
        return tf.where(
            np.arange(count) == cut,
            tf.minimum(lengths, room_for_segment(lengths, budget, cut)[:, None]),
            lengths,
        )
    if count == 1:
        return tf.minimum(lengths, budget)
    if trim == "waterfall":
        return tf.maximum(0, tf.minimum(lengths, budget - tf.cumsum(lengths, 1, exclusive=True)))
    # Water-filling: all segments are capped at one level. It is the maximum, over k, of what the k
    # longest can each have if the others stay whole.
    shorter = tf.cumsum(tf.math.top_k(lengths, count).values, 1, exclusive=True, reverse=True)
    level = tf.reduce_max((budget - shorter) // tf.range(1, count + 1), 1, keepdims=True)
    kept = tf.minimum(lengths, level)
    is_cut = tf.cast(lengths > level, tf.int32)
    if trim == "longest_first":
        keys = tf.cast(lengths, tf.float64) * count + np.arange(count, dtype=np.float64)
        turn = tf.reduce_sum(tf.cast(keys[:, None, :] >= keys[:, :, None], tf.int32), 2)
    else:
        turn = tf.cumsum(is_cut, 1, reverse=trim == "shrink_longest")
    spare = budget - tf.reduce_sum(kept, 1, keepdims=True)
    return kept + tf.where(turn <= spare, is_cut, 0)


def room_for_segment(lengths: tf.Tensor, budget: TensorLike, cut: int) -> tf.Tensor:
    """Returns each row's budget for segment `cut` when the others stay whole, and fails if that
    budget leaves no room for the segment.
    """
    room = budget - tf.reduce_sum(lengths, 1) + lengths[:, cut]
    advice = (
        f"has no room for its text {cut + 1} beside what must stay whole; use a larger "
        "max_seq_length, or shorten the others."
    )
    return checked(room, room >= tf.minimum(lengths[:, cut], 1), advice)
