"""Trimming, combining and padding for `portable=True`, with the same signatures as their
kernels.
"""

from typing import Any

import tensorflow as tf

from tf_bertprep._base.types import TensorLike
from tf_bertprep.ops.portable import rows
from tf_bertprep.ops.portable.vectors import narrowed, owners_of


def trim_mask(
    sizes: Any, row_splits: list[tf.Tensor], budget: tf.Tensor, strategy: Any
) -> list[tf.Tensor]:
    del sizes  # Unused, since the row splits end at these sizes.
    row_splits = [tf.cast(each, tf.int32) for each in row_splits]
    lengths = tf.stack([each[1:] - each[:-1] for each in row_splits], 1)
    budgets = tf.maximum(0, narrowed(tf.reshape(budget, [-1, 1])))
    kept = tf.unstack(rows.trimmed_lengths(lengths, budgets, strategy), axis=1)
    flags = []
    for splits, counts in zip(row_splits, kept, strict=True):
        items = tf.range(splits[-1])
        flags.append(items < tf.gather(splits[:-1] + counts, owners_of(splits, items)))
    return flags


def combine(
    values: list[tf.Tensor], row_splits: list[tf.Tensor], start: tf.Tensor, separator: tf.Tensor
) -> tuple[tf.Tensor, ...]:
    count = tf.size(row_splits[0], tf.int64) - 1

    def in_every_row(ids: tf.Tensor) -> tf.RaggedTensor:
        splits = tf.range(count + 1) * tf.size(ids, tf.int64)
        return tf.RaggedTensor.from_row_splits(
            tf.tile(tf.reshape(ids, [-1]), [count]), splits, validate=False
        )

    parts = [(0, in_every_row(start))]
    for number, segment in enumerate(zip(values, row_splits, strict=True)):
        parts += [
            (number, tf.RaggedTensor.from_row_splits(*segment, validate=False)),
            (number, in_every_row(separator)),
        ]
    pairs = [
        part.with_values(tf.stack([part.values, tf.zeros_like(part.values) + number], 1))
        for number, part in parts
    ]
    joined = tf.concat(pairs, 1)
    return joined.values[:, 0], joined.values[:, 1], joined.row_splits


def pad(
    values: tf.Tensor, row_splits: tf.Tensor, length: tf.Tensor, padding: TensorLike
) -> list[tf.Tensor]:
    shape = tf.stack([tf.size(row_splits, tf.int64) - 1, length])
    return [
        tf.RaggedTensor.from_row_splits(each, row_splits, validate=False).to_tensor(
            fill, shape=shape
        )
        for each, fill in [(values, padding), (tf.ones_like(values), 0)]
    ]
