"""Labels of words and spans as tensors. All of it is stock ops."""

import tensorflow as tf

from tf_bertprep._base.types import Labels, TextLike
from tf_bertprep._rows import labels as rules
from tf_bertprep._rows.labels import Labelling, Rows
from tf_bertprep.ops.portable.vectors import asserting, checked
from tf_bertprep.ops.segments import Batch, as_words

_TENSORFLOW = rules.Functions(
    tf.where,
    tf.cast,
    tf.gather,
    tf.roll,
    tf.stack,
    tf.cumsum,
    tf.reduce_sum,
    tf.reduce_min,
    tf.reduce_max,
)


def labels_of_rows(
    labelling: Labelling, rows: Rows, text: TextLike, labels: Labels, batch: Batch
) -> tuple[tf.Tensor, tf.Tensor | None]:
    """Returns the labels, and for words their weights. `text` is the last text."""
    if batch is None:
        raise ValueError("The texts have an unknown rank; state it with tf.ensure_shape.")
    is_lone_row = rows["ids"].shape.rank == 1
    if is_lone_row:
        rows = {name: each[None] for name, each in rows.items()}
    examples = rows.get("example_index", tf.range(tf.shape(rows["ids"])[0]))
    labels = _as_integers(labels, is_ragged=labelling.label_type == "word" and bool(batch))
    labels = labels if batch else labels[None]
    count = tf.cast(tf.maximum(tf.reduce_max(examples), -1) + 1, tf.int32)
    if labelling.label_type == "span":
        positions = labelling.of_spans(
            _TENSORFLOW, rows, tf.gather(_spans(labels, count), examples)
        )
        return positions[0] if is_lone_row else positions, None
    flat, firsts = _word_labels(labels, as_words("The last text", text), count)
    labels, weights = labelling.of_words(_TENSORFLOW, rows, flat, tf.gather(firsts, examples))
    return (labels[0], weights[0]) if is_lone_row else (labels, weights)


def _as_integers(labels: Labels, is_ragged: bool) -> Labels:
    if is_ragged and isinstance(labels, list | tuple):
        is_empty = not tf.nest.flatten(labels)
        labels = tf.ragged.constant(labels, tf.int32 if is_empty else None)
    elif not isinstance(labels, tf.RaggedTensor):
        labels = tf.convert_to_tensor(labels, dtype_hint=tf.int64)
    if not labels.dtype.is_integer:
        raise TypeError(
            f"labels has dtype {labels.dtype.name}; number the tags, and pass integers."
        )
    return labels


def _spans(labels: Labels, count: tf.Tensor) -> tf.Tensor:
    spans = labels.to_tensor() if isinstance(labels, tf.RaggedTensor) else labels
    if not spans.shape.is_compatible_with([None, 2]):
        raise ValueError(f"{rules.SPANS_SHAPE}, and labels has the shape {spans.shape}.")
    with asserting(tf.reduce_all(tf.shape(spans) == [count, 2]), rules.SPANS_SHAPE):
        return checked(spans, spans[:, 0] <= spans[:, 1], rules.NOT_A_SPAN)


def _word_labels(labels: Labels, words: TextLike, count: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the labels end to end, and where those of each example begin."""
    not_lists = "is not a list of labels for each example, as label_type='word' takes."
    if labels.shape.rank != 2:
        raise ValueError(f"labels, of shape {labels.shape}, {not_lists}")
    may_be_padded = not isinstance(labels, tf.RaggedTensor)
    if words.shape.rank == 1:
        words = tf.tile(words[None], [count, 1])
    labels, words = (
        each.with_row_splits_dtype(tf.int64)
        if isinstance(each, tf.RaggedTensor)
        else tf.RaggedTensor.from_tensor(each)
        for each in (labels, words)
    )
    with asserting(labels.nrows() == words.nrows(), f"labels {not_lists}"):
        sizes = tf.identity(labels.row_lengths())
    # Words may be padded with "", and dense labels with anything.
    owners = words.value_rowids()
    numbers = tf.range(tf.size(owners, tf.int64)) - tf.gather(words.row_splits, owners) + 1
    needed = tf.math.unsorted_segment_max(
        numbers * tf.cast(words.values != "", tf.int64), owners, words.nrows()
    )
    is_fine = (sizes >= needed) & ((sizes <= words.row_lengths()) | may_be_padded)
    firsts = checked(labels.row_starts(), is_fine, rules.NOT_A_LABEL_A_WORD)
    return tf.pad(labels.values, [[0, 1]]), firsts
