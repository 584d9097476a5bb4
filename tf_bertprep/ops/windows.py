"""Rows for fine-tuning, on their kernel or in the portable graph."""

from collections.abc import Mapping

import tensorflow as tf

from tf_bertprep._base.types import Labels, TextLike
from tf_bertprep._rows.recipe import Recipe
from tf_bertprep._rows.windowing import EXTRAS, Windowing
from tf_bertprep.ops import tensors
from tf_bertprep.ops.library import kernels
from tf_bertprep.ops.portable import windows as portable_windows
from tf_bertprep.ops.portable.vectors import asserting
from tf_bertprep.ops.segments import Batch, Segment, dense_texts, word_segments


def run(
    named: Mapping[str, TextLike], recipe: Recipe, options: Windowing, is_portable: bool
) -> tuple[dict[str, tf.Tensor], Batch]:
    """Returns the outputs under the core's names, and the shape of the batch of examples."""
    if options.is_split_into_words:
        segments, batch = word_segments(named)
    else:
        texts, batch = dense_texts(named)
        segments = [Segment(_as_vector(text)) for text in texts]
    length, dtype = recipe.trimming.max_seq_length, recipe.layout.dtype
    if is_portable:
        outputs = portable_windows.windows(recipe.vocab, segments, recipe.trimming, options)
    else:
        outputs = (
            kernels()
            .bertprep_windows(
                texts=[each.texts for each in segments],
                word_splits=[
                    tf.zeros([0], tf.int64) if each.word_splits is None else each.word_splits
                    for each in segments
                ],
                T=dtype,
                width_step=options.step(length),
                stride=-1 if options.stride is None else options.stride,
                counts_characters=options.offset_unit == "char",
                **{f"with_{name}": name in options.extras for name in EXTRAS},
                **vars(recipe.trimming),
                **tensors.vocab_arguments(recipe.vocab._encoded),
            )
            ._asdict()
        )

    results = {}
    for name, shape in options.shapes(batch, length).items():
        output = tf.cast(outputs[name], dtype)
        if options.stride is None and not batch:
            # The first text's shape has a batch only if the rows have.
            leading = tf.shape(texts[0])[:1] if batch is None else tf.zeros([0], tf.int32)
            output = tf.reshape(output, tf.concat([leading, tf.shape(output)[1:]], 0))
        results[name] = tensors.shaped(output, shape)
    return results, batch


def _as_vector(text: tf.Tensor) -> tf.Tensor:
    # A server feeds any shape, whatever the signature says. Grappler trusts the signature, and
    # would drop a plain reshape or a product of the shape.
    fits = tf.size(text) == tf.concat([tf.shape(text), [1]], 0)[0]
    with asserting(fits, "Each text must be a scalar, [batch] or [batch, 1]."):
        return tf.reshape(text, [1, -1])[0]


def take(examples: tf.Tensor, batch: Batch, values: Labels) -> Labels:
    """Repeats the values of each example for its rows."""
    if not tf.is_tensor(values):
        is_uneven = (
            isinstance(values, list)
            and len({len(row) for row in values if isinstance(row, list)}) > 1
        )
        values = (tf.ragged.constant if is_uneven else tf.convert_to_tensor)(values)
    values = values[None] if batch == () else values
    if values.shape.rank == 0 or (batch and not values.shape[:1].is_compatible_with(batch)):
        raise ValueError(
            f"A value of shape {values.shape} is not one for each example, so it cannot be "
            "repeated for their windows; drop it, and use example_index."
        )
    return tf.gather(values, examples)
