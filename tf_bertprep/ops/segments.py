"""Texts in tensors, as the op for fine-tuning and the portable graph take them."""

from collections.abc import Mapping
from typing import NamedTuple

import tensorflow as tf

from tf_bertprep._base.types import TextLike
from tf_bertprep._rows.features import batch_shape
from tf_bertprep.ops import tensors
from tf_bertprep.ops.portable.vectors import asserting

Batch = tuple[int | None, ...] | None  # `()`, `(size,)`, or None if the rank is unknown.


class Segment(NamedTuple):
    texts: tf.Tensor  # A vector.
    word_splits: tf.Tensor | None = None  # If the texts are words.


def dense_texts(named: Mapping[str, TextLike]) -> tuple[list[tf.Tensor], Batch]:
    """One text beside a batch is repeated."""
    texts = {name: tensors.as_text(name, text) for name, text in named.items()}
    for name, text in texts.items():
        if isinstance(text, tf.RaggedTensor):
            raise TypeError(
                f"{name} is ragged; join each row's texts with tf.strings.reduce_join, or pass "
                "is_split_into_words=True to bert_preprocess."
            )
    shapes = {name: t.shape.as_list() for name, t in texts.items() if t.shape.rank is not None}
    batch = batch_shape(shapes) if shapes else None
    many = next((text for text in texts.values() if text.shape.rank), None)
    return [
        tf.fill(tf.shape(many)[:1], text) if batch and text.shape.rank == 0 else text
        for text in texts.values()
    ], batch


def as_vector(text: tf.Tensor) -> tf.Tensor:
    """Takes a scalar, [batch] or [batch, 1], whichever it turns out to be."""
    # A server feeds any shape, whatever the signature says. Grappler trusts the signature, and
    # would drop a plain reshape or a product of the shape.
    fits = tf.equal(tf.size(text), tf.concat([tf.shape(text), [1]], 0)[0])
    with asserting(fits, "Each text must be a scalar, [batch] or [batch, 1]."):
        return tf.reshape(text, [1, -1])[0]


def word_segments(named: Mapping[str, TextLike]) -> tuple[list[Segment], Batch]:
    words = {name: as_words(name, text) for name, text in named.items()}
    batch = batch_shape({name: each.shape[:-1].as_list() for name, each in words.items()})
    many = next((each for each in words.values() if each.shape.rank == 2), None)
    count = (
        1
        if many is None
        else many.nrows()
        if isinstance(many, tf.RaggedTensor)
        else tf.shape(many)[0]
    )

    def segment(each: TextLike) -> Segment:
        if isinstance(each, tf.RaggedTensor):
            return Segment(each.values, tf.cast(each.row_splits, tf.int64))
        rows = tf.tile(each[None], [count, 1]) if each.shape.rank == 1 else each
        height, width = tf.unstack(tf.shape(rows, tf.int64))
        return Segment(tf.reshape(rows, [-1]), tf.range(height + 1) * width)

    return list(map(segment, words.values())), batch


def as_words(name: str, value: TextLike) -> TextLike:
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
