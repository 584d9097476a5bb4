"""Turns arguments into the tensors that the kernels take, and gives their outputs shapes."""

import uuid
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, cast

import numpy as np
import tensorflow as tf

from tf_bertprep._base import arguments
from tf_bertprep._base.types import TensorLike, TextLike, Unchecked
from tf_bertprep.ops.library import kernels
from tf_bertprep.vocab.encoding import Encoded

Function = TypeVar("Function", bound=Callable[..., Any])

_eager_vocabs: weakref.WeakKeyDictionary[Encoded, tf.Tensor] = weakref.WeakKeyDictionary()


def plain_python(function: Function) -> Function:
    """Disables AutoGraph for a function that never branches on a tensor. AutoGraph's conversion
    would take seconds.
    """
    wrapper = tf.autograph.experimental.do_not_convert(function)
    wrapper.is_plain_python = True
    return cast(Function, wrapper)


def call_override(method: Callable[..., Any], *values: Any) -> Any:
    """Calls a method that a user may have written, and that may need AutoGraph."""
    if tf.executing_eagerly() or hasattr(method, "is_plain_python"):
        return method(*values)
    # Converts within the current graph, since a nested tf.function would hide its tensors.
    autograph = tf.__internal__.autograph
    context = autograph.control_status_ctx()
    enabled = type(context)(type(context.status).ENABLED)
    return autograph.tf_convert(method, enabled)(*values)


def vocab_arguments(vocab: Encoded) -> dict[str, Any]:
    """Returns the input and the attribute by which a vocabulary enters an op."""
    if not tf.executing_eagerly():
        # A constant and not a capture, so that a serialized graph is self-contained.
        return {"vocab": tf.constant(vocab.data, name="vocab"), "vocab_digest": vocab.digest}
    if (tensor := _eager_vocabs.get(vocab)) is None:
        tensor = _eager_vocabs[vocab] = tf.constant(vocab.data)
    # An eager call needs no digest, and TensorFlow would cache a kernel for each digest forever.
    return {"vocab": tensor, "vocab_digest": ""}


def as_text(name: str, value: Unchecked) -> TextLike:
    """Returns a dense or ragged string tensor."""
    if isinstance(value, tf.compat.v1.ragged.RaggedTensorValue):
        value = tf.ragged.constant(value.to_list(), tf.string)
    if type(value).__name__ == "KerasTensor":
        raise TypeError(
            f"{name} is a KerasTensor; use bp.layers, or call this inside your own layer."
        )
    if not isinstance(value, tf.Tensor | tf.RaggedTensor):
        try:
            value = tf.convert_to_tensor(value, dtype_hint=tf.string)
        except (TypeError, ValueError, tf.errors.OpError) as error:
            for row, item in enumerate(
                [] if value is None else np.ravel(np.asarray(value, object))
            ):
                if item is None or (isinstance(item, float) and np.isnan(item)):
                    raise TypeError(
                        f"{name}[{row}] is {item}; a text must be a str or bytes. Drop missing "
                        "values, or replace them with ''."
                    ) from None
            raise TypeError(
                f"{name}={arguments.describe(value)} is not text; pass a str, a list of them "
                "or a string tensor (tf.ragged.constant for uneven lists)."
            ) from error
    if value.dtype != tf.string:
        raise TypeError(f"{name} has dtype {value.dtype.name}; pass text, with dtype string.")
    return value


def as_int64_scalar(name: str, value: Unchecked) -> tf.Tensor:
    if not tf.is_tensor(value) and not hasattr(value, "__tf_tensor__"):
        return tf.constant(arguments.integer(name, value), tf.int64)
    tensor = tf.convert_to_tensor(value)
    if not tensor.dtype.is_integer or not tensor.shape.is_compatible_with([]):
        raise TypeError(
            f"{name} has dtype {tensor.dtype.name} and shape {tensor.shape}; pass one integer."
        )
    return tf.cast(tensor, tf.int64)


def as_int64(value: Unchecked) -> tf.Tensor:
    return tf.cast(tf.convert_to_tensor(value, dtype_hint=tf.int64), tf.int64)


def checked_limit(name: str, value: Unchecked, minimum: int = 0) -> TensorLike:
    """Checks an integer or a list of them. The kernel checks a tensor."""
    for limit in [] if tf.is_tensor(value) else np.ravel(np.asarray(value, object)):
        # TF Text takes a float, such as `20 * 0.15`.
        whole = int(limit) if isinstance(limit, float) and limit.is_integer() else limit
        if not tf.is_tensor(limit) and arguments.integer(name, whole) < minimum:
            raise ValueError(f"{name}={limit} is too small; use {minimum} or more.")
    return value


def checked_rate(name: str, value: Unchecked) -> TensorLike:
    """Checks a number from 0 to 1. The kernel checks a tensor's value."""
    if value is None:
        raise ValueError(f"{name}=None is not a share; use a number from 0 to 1.")
    if tf.is_tensor(value) and value.dtype not in (tf.float32, tf.float64):
        raise TypeError(f"{name} has dtype {value.dtype.name}; pass a float32 or float64.")
    return value if tf.is_tensor(value) else arguments.rate(name, value)


def checked_seed(seed: TensorLike, epoch: TensorLike) -> tuple[TensorLike, TensorLike]:
    for name, value in [("seed", 0 if seed is None else seed), ("epoch", epoch)]:
        if not tf.is_tensor(value):
            arguments.integer(name, value)
    return seed, epoch


def seed_arguments(seed: TensorLike, epoch: TensorLike) -> dict[str, Any]:
    """Returns the inputs and the attribute that give an op its random numbers."""
    return {
        "seed": _fresh_seed() if seed is None else as_int64_scalar("seed", seed),
        "epoch": as_int64_scalar("epoch", epoch),
        "seed_is_fresh": seed is None,
    }


def next_global_seed() -> int | None:
    """Returns a new seed that follows from `tf.random.set_seed`, or None if that is not set."""
    with tf.init_scope():
        of_program, of_op = tf.compat.v1.random.get_seed(None)
    return None if of_program is None else int(of_program) << 31 | int(of_op)


def call_number(counter: str) -> tf.Tensor:
    """Returns 0 the first time that any op with this counter runs, then 1, and so on."""
    return kernels().bertprep_call_number(counter=counter)


def _fresh_seed() -> tf.Tensor:
    if (seed := next_global_seed()) is None:
        return kernels().bertprep_fresh_seed()
    return as_int64(seed) if tf.executing_eagerly() else seed + call_number(uuid.uuid4().hex)


def decimal(rate: float) -> str:
    """Returns a rate as the kernels take it. A float attribute would round it to 32 bits."""
    return repr(float(rate))


def masking_attributes(options: Mapping[str, Any]) -> dict[str, Any]:
    """Converts the result of `Masking.for_core` to the attributes of an op."""
    attributes = {k: decimal(v) if k.endswith("rate") else v for k, v in options.items()}
    return attributes | {"span_lengths": " ".join(map(decimal, options["span_lengths"] or ()))}


def shaped(tensor: tf.Tensor, shape: Sequence[int | None] | None) -> tf.Tensor:
    """Gives a kernel's output its static shape, in a way that survives in a SavedModel."""
    return tensor if tf.executing_eagerly() else tf.ensure_shape(tensor, shape)
