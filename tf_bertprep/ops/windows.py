"""Rows for fine-tuning, on their kernel or in the portable graph."""

from collections.abc import Mapping

import tensorflow as tf

from tf_bertprep._base.types import Labels, TextLike
from tf_bertprep._rows.recipe import Recipe
from tf_bertprep._rows.windowing import Windowing
from tf_bertprep.ops import tensors
from tf_bertprep.ops.library import kernels
from tf_bertprep.ops.portable import windows as portable_windows
from tf_bertprep.ops.segments import Batch, Segment, as_vector, dense_texts, word_segments


def run(
    named: Mapping[str, TextLike], recipe: Recipe, options: Windowing, is_portable: bool
) -> tuple[dict[str, tf.Tensor], Batch]:
    """Returns the outputs under the core's names, and the shape of the batch of examples."""
    if options.is_split_into_words:
        segments, batch = word_segments(named)
    else:
        texts, batch = dense_texts(named)
        segments = [Segment(as_vector(text)) for text in texts]
    length, dtype = recipe.trimming.max_seq_length, recipe.layout.dtype
    if is_portable:
        outputs = portable_windows.windows(recipe.vocab, segments, recipe.trimming, options)
    else:
        outputs = _on_kernel(segments, recipe, options)

    results = {}
    for name, shape in options.shapes(batch, length).items():
        output = tf.cast(outputs[name], dtype)
        if options.stride is None and not batch:
            # The first text's shape has a batch only if the rows have.
            leading = tf.shape(texts[0])[:1] if batch is None else tf.zeros([0], tf.int32)
            output = tf.reshape(output, tf.concat([leading, tf.shape(output)[1:]], 0))
        results[name] = tensors.shaped(output, shape)
    return results, batch


def _on_kernel(segments: list[Segment], recipe: Recipe, options: Windowing) -> dict[str, tf.Tensor]:
    length = recipe.trimming.max_seq_length
    cut = options.query_cut(length, len(segments))
    outputs = kernels().bertprep_windows(
        texts=[each.texts for each in segments],
        word_splits=[
            tf.zeros([0], tf.int64) if each.word_splits is None else each.word_splits
            for each in segments
        ],
        T=recipe.layout.dtype,
        width_step=options.step(length),
        stride=-1 if options.stride is None else options.stride,
        counts_characters=options.offset_unit == "char",
        with_offsets="offsets" in options.extras,
        with_word_ids="word_ids" in options.extras,
        with_sequence_ids="sequence_ids" in options.extras,
        with_truncated=int("truncated" in options.extras),
        max_query_length=cut.length if cut else -1,
        cuts_only_to_fit=bool(cut and cut.only_to_fit),
        **vars(recipe.trimming),
        **tensors.vocab_arguments(recipe.vocab._encoded),
    )
    return dict(outputs._asdict(), truncated=next(iter(outputs.truncated), None))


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
