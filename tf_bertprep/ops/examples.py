"""The texts and labels of one `bert_preprocess` call, as tensors."""

import tensorflow as tf

from tf_bertprep._base.types import Labels
from tf_bertprep._rows import labels as rules
from tf_bertprep._rows.fine_tuning import FineTuningJob
from tf_bertprep._rows.recipe import Recipe
from tf_bertprep._rows.windowing import Windowing
from tf_bertprep.ops import tensors
from tf_bertprep.ops.arrays import TENSORFLOW
from tf_bertprep.ops.library import kernels
from tf_bertprep.ops.portable import windows as portable_windows
from tf_bertprep.ops.portable.vectors import asserting, checked
from tf_bertprep.ops.segments import TensorSegment, Texts, as_vector


class TensorExamples:
    """Implements `fine_tuning.ExampleBatch` for TensorFlow, with stock ops only if
    `is_portable`.
    """

    xp = TENSORFLOW

    def __init__(self, job: FineTuningJob, texts: Texts, is_portable: bool) -> None:
        self._job, self._is_portable = job, is_portable
        self._texts, self._words, self._batch = texts

    def rows(self, windowing: Windowing) -> dict[str, tf.Tensor]:
        job, recipe, batch = self._job, self._job.recipe, self._batch
        shapes = windowing.shapes(batch, recipe.trimming.max_seq_length)
        is_plain = job.widths.fixed and not job.query_cut and set(windowing.given()) <= {"padding"}
        if is_plain and not self._is_portable:
            outputs = kernels().bertprep_preprocess(texts=self._texts, **row_arguments(recipe))
            return {k: tensors.shaped(v, shapes[k]) for k, v in outputs._asdict().items()}

        segments = self._words or [TensorSegment(as_vector(text)) for text in self._texts]
        run = portable_windows.windows if self._is_portable else _windows_on_kernel
        outputs = run(segments, job, windowing)
        results = {}
        for name, shape in shapes.items():
            output = tf.cast(outputs[name], recipe.layout.dtype)
            if windowing.stride is None and not batch:
                # Drops the batch axis for a single text. If the rank is unknown, the first text's
                # shape decides at run time.
                leading = tf.shape(self._texts[0])[:1] if batch is None else tf.zeros([0], tf.int32)
                output = tf.reshape(output, tf.concat([leading, tf.shape(output)[1:]], 0))
            results[name] = tensors.shaped(output, shape)
        return results

    def spans(self, labels: Labels, examples: tf.Tensor) -> tf.Tensor:
        labels = self._as_batch(labels, is_ragged=False)
        spans = labels.to_tensor() if isinstance(labels, tf.RaggedTensor) else labels
        if not spans.shape.is_compatible_with([None, 2]):
            raise ValueError(f"{rules.SPANS_SHAPE}, and labels has the shape {spans.shape}.")
        fits = tf.equal(tf.shape(spans), [_count(examples), 2])
        with asserting(tf.reduce_all(fits), rules.SPANS_SHAPE):
            return tf.identity(spans)

    def last_text_lengths(self) -> tf.Tensor:
        return tf.strings.length(as_vector(self._texts[-1]), unit="UTF8_CHAR")

    def word_labels(self, labels: Labels, examples: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        labels = self._as_batch(labels, is_ragged=bool(self._batch))
        words = tf.RaggedTensor.from_row_splits(*self._words[-1], validate=False)
        not_lists = "is not a list of labels for each example, as label_type='word' takes."
        if labels.shape.rank != 2:
            raise ValueError(f"labels, of shape {labels.shape}, {not_lists}")
        may_be_padded = not isinstance(labels, tf.RaggedTensor)
        labels = tf.RaggedTensor.from_tensor(labels) if may_be_padded else labels
        labels = labels.with_row_splits_dtype(tf.int64)
        with asserting(tf.equal(labels.nrows(), words.nrows()), f"labels {not_lists}"):
            sizes = tf.identity(labels.row_lengths())
        # Words may be padded with "", and dense labels with any value, so a row needs labels only
        # up to its last real word.
        owners = words.value_rowids()
        numbers = tf.range(tf.size(owners, tf.int64)) - tf.gather(words.row_splits, owners) + 1
        needed = tf.math.unsorted_segment_max(
            numbers * tf.cast(tf.not_equal(words.values, ""), tf.int64), owners, words.nrows()
        )
        is_fine = (sizes >= needed) & ((sizes <= words.row_lengths()) | may_be_padded)
        firsts = checked(labels.row_starts(), is_fine, rules.NOT_A_LABEL_A_WORD)
        return tf.pad(labels.values, [[0, 1]]), firsts

    def take(self, examples: tf.Tensor, values: Labels) -> Labels:
        if not tf.is_tensor(values):
            is_uneven = (
                isinstance(values, list)
                and len({len(row) for row in values if isinstance(row, list)}) > 1
            )
            values = (tf.ragged.constant if is_uneven else tf.convert_to_tensor)(values)
        batch = self._batch
        values = values[None] if batch == () else values
        if values.shape.rank == 0 or (batch and not values.shape[:1].is_compatible_with(batch)):
            raise ValueError(
                f"A value of shape {values.shape} is not one for each example, so it cannot be "
                "repeated for their windows; drop it, and use example_index."
            )
        return tf.gather(values, examples)

    def _as_batch(self, labels: Labels, is_ragged: bool) -> Labels:
        if self._batch is None:
            raise ValueError("The texts have an unknown rank; state it with tf.ensure_shape.")
        if is_ragged and isinstance(labels, list | tuple):
            is_empty = not tf.nest.flatten(labels)
            labels = tf.ragged.constant(labels, tf.int32 if is_empty else None)
        elif not isinstance(labels, tf.RaggedTensor):
            labels = tf.convert_to_tensor(labels, dtype_hint=tf.int64)
        if not labels.dtype.is_integer:
            raise TypeError(
                f"labels has dtype {labels.dtype.name}; number the tags, and pass integers."
            )
        return labels if self._batch else labels[None]


def _count(examples: tf.Tensor) -> tf.Tensor:
    return tf.cast(TENSORFLOW.highest(examples, -1) + 1, tf.int32)


def row_arguments(recipe: Recipe) -> dict[str, object]:
    """Returns the arguments that are common to all the ops that build rows from texts."""
    vocab = tensors.vocab_arguments(recipe.vocab.encoded)
    return {"T": recipe.layout.dtype, **vars(recipe.trimming), **vocab}


def _windows_on_kernel(
    segments: list[TensorSegment], job: FineTuningJob, options: Windowing
) -> dict[str, tf.Tensor]:
    cut = job.query_cut
    outputs = kernels().bertprep_windows(
        texts=[each.texts for each in segments],
        word_splits=[
            tf.zeros([0], tf.int64) if each.word_splits is None else each.word_splits
            for each in segments
        ],
        buckets=job.widths.buckets,
        width_step=job.widths.step,
        stride=-1 if options.stride is None else options.stride,
        max_windows=options.max_windows or -1,
        prefix=options.prefix or "",
        counts_characters=options.offset_unit == "char",
        with_offsets="offsets" in options.extras,
        with_word_ids="word_ids" in options.extras,
        with_sequence_ids="sequence_ids" in options.extras,
        with_truncated=int("truncated" in options.extras),
        max_query_length=cut.length if cut else -1,
        cuts_only_to_fit=bool(cut and cut.only_to_fit),
        **row_arguments(job.recipe),
    )
    return dict(outputs._asdict(), truncated=next(iter(outputs.truncated), None))
