"""Reads a `tf.data.Dataset` of documents."""

from collections.abc import Iterator
from typing import Any

import tensorflow as tf

from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.read import errors
from tf_bertprep.corpus.read.groups import GROUP_BYTES, Group

_CHUNK_DOCUMENTS = 16
_GROUP_CHUNKS = 256


class DatasetReader:
    """The whole dataset is one unit, taken in its own order."""

    unit_count = 1

    def __init__(self, documents: tf.data.Dataset, options: Options) -> None:
        self._documents = _one_by_one(documents).enumerate(start=1)
        if options.shard:
            # By text and not by place, since each worker may see the documents in its own order.
            index, count = options.shard
            self._documents = self._documents.filter(
                lambda _, text: tf.strings.to_hash_bucket_fast(text, count) == index
            )

    def groups(self, unit: tf.Tensor, key: tf.Tensor) -> tf.data.Dataset:
        # A batch has a fixed count. To end one early, by its bytes, fill it with empty chunks.
        def fill(state: Any, chunk: Any) -> Any:
            chunks, size = state[0] + 1, state[1] + _byte_count(chunk[1])
            is_full = (size >= GROUP_BYTES) | (chunks == _GROUP_CHUNKS)
            padding = [[0, tf.where(is_full, _GROUP_CHUNKS - chunks, 0)], [0, 0]]
            filled = tuple(_padded(part, padding) for part in chunk)
            return (tf.where(is_full, 0, chunks), tf.where(is_full, 0.0, size)), filled

        def as_group(numbers: tf.Tensor, texts: tf.Tensor) -> Group:
            numbers, texts = tf.reshape(numbers, [-1]), tf.reshape(texts, [-1])
            return Group(texts, tf.zeros_like(numbers), numbers, tf.constant(True))

        chunks = self._documents.batch(_CHUNK_DOCUMENTS).scan((0, 0.0), fill).unbatch()
        return chunks.padded_batch(_GROUP_CHUNKS).map(as_group)


def each_document(documents: tf.data.Dataset) -> Iterator[bytes]:
    with errors.plainly():
        for chunk in _one_by_one(documents).batch(_CHUNK_DOCUMENTS**2).as_numpy_iterator():
            yield from chunk


def _one_by_one(documents: tf.data.Dataset) -> tf.data.Dataset:
    spec = documents.element_spec
    if not isinstance(spec, tf.TensorSpec) or spec.dtype != tf.string:
        raise TypeError(f"corpus is a dataset of {spec}; map it to one string a document.")
    for _ in range(spec.shape.rank or 0):
        documents = documents.unbatch()
    return documents


def _byte_count(texts: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.cast(tf.strings.length(texts), tf.float32))


def _padded(values: tf.Tensor, padding: Any) -> tf.Tensor:
    empty = "" if values.dtype == tf.string else 0
    return tf.pad(tf.reshape(values, [1, -1]), padding, constant_values=empty)
