"""Converts the text arguments of `bert_preprocess` to the flat tensors that the ops take."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

import tensorflow as tf

from tf_bertprep._base.types import TensorLike, TextLike
from tf_bertprep._rows.features import batch_shape
from tf_bertprep.ops import tensors
from tf_bertprep.ops.portable.vectors import asserting

# The batch shape: `()` for one example, `(size,)`, or None if the rank is unknown.
Batch = tuple[int | None, ...] | None


class TensorSegment(NamedTuple):
    texts: tf.Tensor  # A string vector, with one element for each example or for each word.
    # Row splits that group words by example, or None if the texts are not split into words.
    word_splits: tf.Tensor | None = None


class Texts(NamedTuple):
    """The texts of one call: in `dense` if they are raw, or in `words` if they are split into
    words.
    """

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
    """Converts texts to tensors, and broadcasts a scalar or a batch of one to the others' batch
    size.
    """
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
    count = _broadcast_size(list(sizes.values()))

    def repeated(name: str, text: tf.Tensor) -> tf.Tensor:
        if name not in sizes:
            return text if text.shape.rank is None else tf.fill([count], text)
        times = _times(sizes[name], count)
        return text if times is None else tf.tile(as_vector(text), [times])

    return [repeated(*each) for each in texts.items()], batch


def _size(batch: TextLike) -> TensorLike:
    """Returns the batch size: an int if it is static, and otherwise a tensor."""
    if batch.shape[0] is not None:
        return batch.shape[0]
    if isinstance(batch, tf.RaggedTensor):
        return batch.nrows(tf.int32)
    # A server may feed a scalar despite the signature, which counts as a batch of one.
    return tf.concat([tf.shape(batch), [1]], 0)[0]


def _broadcast_size(sizes: list[TensorLike]) -> TensorLike:
    """Returns the batch size that `sizes` broadcast to."""
    if known := [size for size in sizes if isinstance(size, int) and size != 1]:
        return known[0]
    unknown = [size for size in sizes if not isinstance(size, int)]
    return functools.reduce(lambda a, b: tf.where(tf.equal(a, 1), b, a), unknown or [1])


def _times(size: TensorLike, count: TensorLike) -> TensorLike | None:
    """Returns how many times to tile a batch of `size` to reach `count`, or None if it statically
    needs no tiling.
    """
    if size is count or (isinstance(size, int) and size != 1):
        return None
    return count if isinstance(size, int) else tf.where(tf.equal(size, 1), count, 1)


def as_vector(text: tf.Tensor) -> tf.Tensor:
    """Reshapes a scalar, `[batch]` or `[batch, 1]` to a vector, whichever it is at run time."""
    # A server feeds any shape, whatever the signature says. Grappler trusts the signature, and
    # would optimize away a plain reshape or a product of the shape.
    fits = tf.equal(tf.size(text), tf.concat([tf.shape(text), [1]], 0)[0])
    with asserting(fits, "Each text must be a scalar, [batch] or [batch, 1]."):
        return tf.reshape(text, [1, -1])[0]


def _word_segments(named: Mapping[str, TextLike]) -> tuple[list[TensorSegment], Batch]:
    words = {name: _as_words(name, text) for name, text in named.items()}
    batch = batch_shape({name: each.shape[:-1].as_list() for name, each in words.items()})
    batches = {name: each[None] if each.shape.rank == 1 else each for name, each in words.items()}
    sizes = list(map(_size, batches.values()))
    count = _broadcast_size(sizes)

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
