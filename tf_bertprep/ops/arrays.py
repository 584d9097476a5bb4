"""The TensorFlow implementation of `_rows.arrays.Functions`, in stock ops."""

import tensorflow as tf

from tf_bertprep._rows.arrays import Functions
from tf_bertprep.ops.portable import vectors


def _numbered(keys: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    distinct, numbers = tf.unique(keys)
    return tf.size(distinct), numbers


def _padded(values: tf.Tensor, splits: tf.Tensor) -> tf.Tensor:
    return tf.RaggedTensor.from_row_splits(values, splits, validate=False).to_tensor()


TENSORFLOW = Functions(
    arange=tf.range,
    argmax=lambda values, axis: tf.argmax(values, axis, tf.int32),
    argsort=lambda values: tf.math.top_k(-values, tf.size(values)).indices,
    asarray=tf.convert_to_tensor,
    cumsum=tf.cumsum,
    equal=tf.equal,
    exp=tf.exp,
    flatnonzero=vectors.places_of,
    max=tf.reduce_max,
    min=tf.reduce_min,
    minimum=tf.minimum,
    reshape=tf.reshape,
    roll=tf.roll,
    searchsorted=vectors.search,
    stack=tf.stack,
    sum=tf.reduce_sum,
    take=tf.gather,
    where=tf.where,
    cast=tf.cast,
    is_floating=lambda values: values.dtype.is_floating,
    size=lambda values, axis: tf.shape(values)[axis],
    highest=lambda values, floor: tf.maximum(tf.reduce_max(values), floor),
    by_row=lambda matrix, columns: tf.gather(matrix, columns, batch_dims=1),
    log_sum_exp=lambda matrix: tf.reduce_logsumexp(matrix, 1, keepdims=True),
    extended=lambda matrix, count, fill: tf.pad(matrix, [[0, 0], [0, count]], constant_values=fill),
    numbered=_numbered,
    owners_min=tf.math.unsorted_segment_min,
    owners_max=tf.math.unsorted_segment_max,
    padded=_padded,
    checked=vectors.checked,
)
