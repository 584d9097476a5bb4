"""Texts in tensors, as the op for fine-tuning and the portable graph take them."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

import tensorflow as tf

from tf_bertprep._base.types import TensorLike, TextLike
from tf_bertprep._rows.features import batch_shape
from tf_bertprep.ops import tensors
from tf_bertprep.ops.portable.vectors import asserting

Batch = tuple[int | None, ...] | None  # `()`, `(size,)`, or None if the rank is unknown.


class TensorSegment(NamedTuple):
    texts: tf.Tensor  # A vector.
    word_splits: tf.Tensor | None = None  # If the texts are words.


class Texts(NamedTuple):
    """Those of one call, in whichever of the two forms they were given."""

    dense: list[tf.Tensor]
    words: list[TensorSegment]
    batch: Batch

    @classmethod
    def of(cls, named: Mapping[str, TextLike], are_words: bool) -> "Texts":
        if are_words:
            return cls([], *_word_segments(named))
        dense, batch = dense_texts(named)
        return cls(dense, [], batch)


def dense_texts(named: Mapping[str, TextLike]) -> tuple[list[tf.Tensor], Batch]:
    """One text beside a batch is repeated, and so is a batch of one."""
    texts = {name: tensors.as_text(name, text) for name, text in named.items()}
    for name, text in texts.items():
        if isinstance(text, tf.RaggedTensor):
            raise TypeError(
                f"{name} is ragged; join each row's texts with tf.strings.reduce_join, or pass "
                "is_split_into_words=True to bert_preprocess."
            )
    shapes = {name: t.shape.as_list() for name, t in texts.items() if t.shape.rank is not None}
    batch = batch_shape(shapes) if shapes else None
    if not batch or len(texts) == 1:
        return list(texts.values()), batch
    sizes = {name: _size(text) for name, text in texts.items() if text.shape.rank}
    count = _longest(list(sizes.values()))

    def repeated(name: str, text: tf.Tensor) -> tf.Tensor:
        if name not in sizes:
            return text if text.shape.rank is None else tf.fill([count], text)
        times = _times(sizes[name], count)
        return text if times is None else tf.tile(as_vector(text), [times])

    return [repeated(*each) for each in texts.items()], batch


def _size(batch: TextLike) -> TensorLike:
    """An int, if it is known."""
    if batch.shape[0] is not None:
        return batch.shape[0]
    if isinstance(batch, tf.RaggedTensor):
        return batch.nrows(tf.int32)
    return tf.concat([tf.shape(batch), [1]], 0)[0]  # A server may feed a scalar.


def _longest(sizes: list[TensorLike]) -> TensorLike:
    """The size of a batch in which those of one are repeated."""
    if known := [size for size in sizes if isinstance(size, int) and size != 1]:
        return known[0]
    unknown = [size for size in sizes if not isinstance(size, int)]
    return functools.reduce(lambda a, b: tf.where(tf.equal(a, 1), b, a), unknown or [1])


def _times(size: TensorLike, count: TensorLike) -> TensorLike | None:
    """How often a batch is repeated, or None if it surely is not."""
    if size is count or (isinstance(size, int) and size != 1):
        return None
    return count if isinstance(size, int) else tf.where(tf.equal(size, 1), count, 1)


def as_vector(text: tf.Tensor) -> tf.Tensor:
    """Takes a scalar, [batch] or [batch, 1], whichever it turns out to be."""
    # A server feeds any shape, whatever the signature says. Grappler trusts the signature, and
    # would drop a plain reshape or a product of the shape.
    fits = tf.equal(tf.size(text), tf.concat([tf.shape(text), [1]], 0)[0])
    with asserting(fits, "Each text must be a scalar, [batch] or [batch, 1]."):
        return tf.reshape(text, [1, -1])[0]


def _word_segments(named: Mapping[str, TextLike]) -> tuple[list[TensorSegment], Batch]:
    words = {name: _as_words(name, text) for name, text in named.items()}
    batch = batch_shape({name: each.shape[:-1].as_list() for name, each in words.items()})
    batches = {name: each[None] if each.shape.rank == 1 else each for name, each in words.items()}
    sizes = list(map(_size, batches.values()))
    count = _longest(sizes)

    def segment(each: TextLike, size: TensorLike) -> TensorSegment:
        if isinstance(each, tf.RaggedTensor):
            flat, splits = each.values, tf.cast(each.row_splits, tf.int64)
        else:
            height, width = tf.unstack(tf.shape(each, tf.int64))
            flat, splits = tf.reshape(each, [-1]), tf.range(height + 1) * width
        if (times := _times(size, count)) is None:
            return TensorSegment(flat, splits)
        lengths = tf.tile(splits[1:] - splits[:-1], [times])
        return TensorSegment(tf.tile(flat, [times]), tf.pad(tf.cumsum(lengths), [[1, 0]]))

    return list(map(segment, batches.values(), sizes)), batch


def _as_words(name: str, value: TextLike) -> TextLike:
    is_nested = isinstance(value, list) and all(isinstance(row, list | tuple) for row in value)
    if is_nested and all(isinstance(word, str | bytes) for row in value for word in row):
        flat = tf.constant([word for row in value for word in row], tf.string)
        value = tf.RaggedTensor.from_row_lengths(
            flat, tf.constant(list(map(len, value)), tf.int64), validate=False
        )
    words = tensors.as_text(name, value)
    if words.shape.rank not in (1, 2):
        raise ValueError(
            f"{name} has shape {words.shape}, so it is not split into words; use [words] or "
            "[batch, (words)], or drop is_split_into_words."
        )
    return words
