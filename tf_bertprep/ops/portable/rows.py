"""Trimming, combining and padding in stock ops."""

import tensorflow as tf

from tf_bertprep._base.types import TensorLike
from tf_bertprep._rows.trimming import Trim
from tf_bertprep.vocab import Vocab


def pack(
    vocab: Vocab, ids: tf.Tensor, starts: tf.Tensor, ends: tf.Tensor, length: TensorLike, trim: Trim
) -> dict[str, tf.Tensor]:
    """Returns ids, mask and segment ids. `starts` and `ends` index `ids`, as [rows, segments]."""
    count = starts.shape[1]
    extra = [int(vocab._traits.double_separator)] * (count - 1) + [0]  # Second separators.
    kept = _shares(ends - starts, length - count - 1 - sum(extra), trim)
    separators = tf.cumsum(kept + 1 + extra, 1) - extra

    # Each position picks a value of `pool`.
    pool = tf.concat([[vocab.pad_id, vocab.cls_id, vocab.sep_id], ids], 0)
    pad, cls, sep, first_id = range(4)
    positions = tf.range(length)
    picks, segment_ids = tf.where(positions == 0, cls, pad), 0
    columns = (tf.split(matrix, count, 1) for matrix in (starts, kept, separators))
    for i, (start, size, separator) in enumerate(zip(*columns, strict=True)):
        index = positions - (separator - size)
        is_inside = (index >= 0) & (index <= size + extra[i])
        picks = tf.where(is_inside, tf.where(index >= size, sep, first_id + start + index), picks)
        segment_ids = tf.where(is_inside, i * vocab._traits.number_segments, segment_ids)
    mask = tf.cast(picks != pad, tf.int32)
    return {"ids": tf.gather(pool, picks), "mask": mask, "segment_ids": segment_ids}


def _shares(lengths: tf.Tensor, budget: TensorLike, trim: Trim) -> tf.Tensor:
    """cc/core/rows/trim.cc, for each row of `lengths`."""
    count = lengths.shape[1]
    if trim == "waterfall" or count == 1:
        return tf.maximum(0, tf.minimum(lengths, budget - tf.cumsum(lengths, 1, exclusive=True)))
    # All are cut to one level: the most that the longest k can have beside the others, for any k.
    shorter = tf.cumsum(tf.math.top_k(lengths, count).values, 1, exclusive=True, reverse=True)
    level = tf.reduce_max((budget - shorter) // tf.range(1, count + 1), 1, keepdims=True)
    kept = tf.minimum(lengths, level)
    is_cut = tf.cast(lengths > level, tf.int32)
    turn = tf.cumsum(is_cut, 1, reverse=trim == "shrink_longest")
    spare = budget - tf.reduce_sum(kept, 1, keepdims=True)
    return kept + tf.where(turn <= spare, is_cut, 0)
