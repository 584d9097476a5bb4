"""Reads a `tf.data.Dataset` of documents in pure graph."""

from typing import Any

import tensorflow as tf

from tf_bertprep.corpus.options import Part
from tf_bertprep.corpus.read.groups import GROUP_BYTES
from tf_bertprep.corpus.read.memory import GROUP_LOTS, LOT_DOCUMENTS
from tf_bertprep.ops.data.graph_stages import Group


def may_come_once(documents: tf.data.Dataset) -> bool:
    """Whether it draws on a Python generator, which a first look may have used up."""
    if documents.cardinality() >= 0:
        return False
    ignore_state = 1
    graph = tf.raw_ops.DatasetToGraphV2(
        input_dataset=tf.data.experimental.to_variant(documents), external_state_policy=ignore_state
    )
    return b"GeneratorDataset" in graph.numpy()


def groups(documents: tf.data.Dataset, part: Part | None) -> tf.data.Dataset:
    documents = documents.enumerate(start=1)
    if part:
        index, count = part
        documents = documents.filter(
            lambda _, text: tf.strings.to_hash_bucket_fast(text, count) == index
        )

    # A batch has a fixed count. To end one early, by its bytes, fill it with empty lots.
    def fill(state: Any, lot: Any) -> Any:
        lots, size = state[0] + 1, state[1] + _byte_count(lot[1])
        is_full = (size >= GROUP_BYTES) | (lots == GROUP_LOTS)
        padding = [[0, tf.where(is_full, GROUP_LOTS - lots, 0)], [0, 0]]
        filled = tuple(_padded(column, padding) for column in lot)
        return (tf.where(is_full, 0, lots), tf.where(is_full, 0.0, size)), filled

    def as_group(numbers: tf.Tensor, texts: tf.Tensor) -> Group:
        numbers, texts = tf.reshape(numbers, [-1]), tf.reshape(texts, [-1])
        return Group(texts, tf.zeros_like(numbers), numbers, tf.constant(True))

    lots = documents.batch(LOT_DOCUMENTS).scan((0, 0.0), fill).unbatch()
    return lots.padded_batch(GROUP_LOTS).map(as_group)


def _byte_count(texts: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.cast(tf.strings.length(texts), tf.float32))


def _padded(values: tf.Tensor, padding: Any) -> tf.Tensor:
    empty = "" if values.dtype == tf.string else 0
    return tf.pad(tf.reshape(values, [1, -1]), padding, constant_values=empty)
