"""Finds the functions of a user's model that become signatures, and their inputs."""

import inspect
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

from tf_bertprep._base import arguments
from tf_bertprep.ops.grouping import by_length

DEFAULT = "serving_default"


class ModelFunction(NamedTuple):
    call: Callable[..., Any]  # Takes the inputs positionally, in the order of `inputs`.
    # Each input's spec, or None if the model does not declare it.
    inputs: dict[str, tf.TensorSpec | None]

    def traced_anew(self) -> Callable[..., Any]:
        """Returns `call` without its cached traces if it takes text, since a trace from before the
        export could fail on a long text, which serving must truncate instead.
        """
        takes_text = any(spec is None or spec.dtype == tf.string for spec in self.inputs.values())
        body = getattr(self.call, "python_function", None)
        return tf.function(body) if body and takes_text else self.call


def functions_of(model: Any) -> dict[str, ModelFunction]:
    """Returns the model's functions, by signature name."""
    keras = sys.modules.get("keras")
    if keras and isinstance(model, keras.Layer):
        return _of_keras(keras, model)
    if not isinstance(model, tf.Module):
        raise TypeError(
            f"model={arguments.describe(model)} is not a Keras model or a tf.Module; pass one."
        )
    members = {name: inspect.getattr_static(model, name) for name in dir(model)}
    found = {
        name: getattr(model, name)
        for name, member in members.items()
        if getattr(member, "input_signature", None) and not name.startswith("_")
    }
    if callable(model):
        found[DEFAULT] = model.__call__
    elif len(found) == 1:
        found = {DEFAULT: found.popitem()[1]}
    if not found:
        raise ValueError(
            "The module has nothing to serve; give it a __call__ that takes texts, or a "
            "tf.function with an input_signature."
        )
    return {name: ModelFunction(each, _parameters(each)) for name, each in found.items()}


def _of_keras(keras: Any, model: Any) -> dict[str, ModelFunction]:
    if keras.backend.backend() != "tensorflow":
        raise ValueError(
            f"Keras runs on {keras.backend.backend()}; save the model as a .keras file, and load "
            "and export that with KERAS_BACKEND=tensorflow."
        )
    hub = sys.modules.get("keras_hub")
    if hub and isinstance(model, hub.models.Task) and model.preprocessor is not None:
        return _of_task(model)
    if not getattr(model, "inputs", None):  # A subclassed model has no symbolic inputs.
        return {DEFAULT: ModelFunction(model, _parameters(model.call))}
    structure = model.inputs[0] if isinstance(model, keras.Sequential) else model.input

    def call(*inputs: tf.Tensor) -> Any:
        return model(keras.tree.pack_sequence_as(structure, inputs), training=False)

    specs = {each.name: _batched(each.name, each) for each in keras.tree.flatten(structure)}
    return {DEFAULT: ModelFunction(call, dict(specs))}


def _of_task(task: Any) -> dict[str, ModelFunction]:
    """Builds the signatures of a keras-hub task. Calling a task skips its preprocessor, which runs
    only in `fit` and `predict`, so it is applied here.
    """
    layer = task.preprocessor
    if not isinstance(layer, sys.modules["tf_bertprep.layers"].BertPreprocessor):
        raise TypeError(
            f"The task's preprocessor is a {type(layer).__name__}, which a server cannot run; set "
            "it to a bp.layers.BertPreprocessor with layout='keras_hub', or to None to serve ids."
        )
    config = layer.get_config()
    spec = tf.TensorSpec([None] * (2 if config.get("is_split_into_words") else 1), tf.string)

    def of_keys(*keys: str) -> ModelFunction:
        def call(*texts: tf.Tensor) -> Any:
            features = dict(zip(keys, texts, strict=True)) if config["text_keys"] else texts
            return by_length(task, layer(features))

        return ModelFunction(call, dict.fromkeys(keys, spec))

    if config["text_keys"]:
        return {DEFAULT: of_keys(*config["text_keys"])}
    pair = of_keys("text_a", "text_b")
    return {DEFAULT: pair if config["trim"] == "only_second" else of_keys("text"), "pair": pair}


def _parameters(function: Any) -> dict[str, tf.TensorSpec | None]:
    """Returns a function's inputs: those of its `input_signature`, or else its parameters that have
    no default.
    """
    parameters = inspect.signature(function).parameters.values()
    if specs := getattr(function, "input_signature", None):
        named = zip(parameters, specs, strict=False)
        return {getattr(spec, "name", None) or p.name: _batched(p.name, spec) for p, spec in named}
    return {
        each.name: None
        for each in parameters
        if each.default is each.empty and each.kind == each.POSITIONAL_OR_KEYWORD
    }


def _batched(name: str, spec: Any) -> tf.TensorSpec:
    """Converts a TensorFlow spec or a symbolic Keras tensor to a `TensorSpec`, and refuses one that
    is not dense with an open batch axis.
    """
    is_dense = isinstance(spec, tf.TensorSpec) or (
        hasattr(spec, "sparse") and not spec.sparse and not getattr(spec, "ragged", False)
    )
    if not is_dense or list(tf.TensorShape(spec.shape) or ())[:1] != [None]:
        raise ValueError(
            f"The input {name!r} is {spec}; a server joins requests along the first axis, so take "
            "a dense tensor of the shape [None, ...]."
        )
    return tf.TensorSpec(spec.shape, spec.dtype)
