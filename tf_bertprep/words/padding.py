"""Keras's `pad_sequences`, extended to tensors."""

import sys
from typing import Any, Literal

from tf_bertprep._base.types import RaggedLike, TensorLike


def pad_sequences(
    sequences: RaggedLike,
    maxlen: TensorLike = None,
    dtype: Any = "int32",
    padding: Literal["pre", "post"] = "pre",
    truncating: Literal["pre", "post"] = "pre",
    value: Any = 0.0,
) -> Any:
    """Pads rows to one length. Lists give a NumPy array, as in Keras, and tensors give a tensor.

    Args:
        sequences: Lists, or a ragged or dense tensor. A vector is one row, and of several ragged
            axes the last is padded.
        maxlen: The length of a row; by default that of the longest.
        dtype: The type of the result.
        padding: "pre" fills a short row at its front, and "post" at its end.
        truncating: "pre" cuts a long row at its front, and "post" at its end.
        value: What rows are filled with.

    >>> import tensorflow as tf
    >>> pad_sequences(tf.ragged.constant([[1, 2, 3], [4], []]), 2).numpy().tolist()
    [[2, 3], [0, 4], [0, 0]]
    """
    for name, side in [("padding", padding), ("truncating", truncating)]:
        if side not in ("pre", "post"):
            raise ValueError(f"{name}={side!r} is unknown; use 'pre' or 'post'.")
    tf = sys.modules.get("tensorflow")
    if tf and isinstance(sequences, list | tuple) and any(map(tf.is_symbolic_tensor, sequences)):
        sequences = tf.ragged.stack(sequences)
    if tf and isinstance(sequences, tf.Tensor | tf.RaggedTensor):
        from tf_bertprep.words import graph_padding

        return graph_padding.pad(sequences, maxlen, dtype, padding, truncating, value)
    import keras

    if keras.backend.is_keras_tensor(sequences):
        raise TypeError("sequences is a KerasTensor; call pad_sequences inside a layer's `call`.")
    return keras.utils.pad_sequences(sequences, maxlen, dtype, padding, truncating, value)
