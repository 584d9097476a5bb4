"""The signatures of a user's model that takes raw text, and the checks that a server needs."""

import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import tensorflow as tf

from tf_bertprep._base import arguments
from tf_bertprep.ops.segments import as_vector
from tf_bertprep.serving import warm_up
from tf_bertprep.serving.signatures import TEXTS

_DEFAULT = "serving_default"
_ROWS = "bert_preprocess or BertPreprocessor"
# The call that makes each kernel, where it also takes `portable`.
_CALLS = {
    "BertprepPreprocess": _ROWS,
    "BertprepWindows": _ROWS,
    "BertprepTokenize": "tokenize, tokenize_with_offsets or one of the tokenizer classes",
    "BertprepDetokenize": "detokenize, or to the tokenizer whose method it is",
    "BertprepTrim": "a trimmer",
    "BertprepTrimMask": "a trimmer",
    "BertprepCombine": "combine_segments or concatenate_segments",
    "BertprepPad": "pad_model_inputs",
}


def build(model: Any) -> tuple[tf.Module, dict[str, Any]]:
    """Returns what to save, and its signatures."""
    functions = _functions_of(model)
    signatures = {name: _signature(*each) for name, each in functions.items()}
    root = tf.Module()
    # Not the model itself, which would bring its optimizer and all its other functions.
    root.weights = list({id(v): v for f in signatures.values() for v in f.variables}.values())
    kinds = tf.saved_model.experimental.TrackableResource, tf.saved_model.Asset
    root.resources = [
        x for x in tf.train.TrackableView(model).descendants() if isinstance(x, kinds)
    ]
    for name, signature in signatures.items():
        setattr(root, "__call__" if name == _DEFAULT else name, _callable(signature))
    return root, signatures


def inputs_of(signature: Any) -> list[str]:
    return [spec.name for spec in signature.structured_input_signature[0]]


def _functions_of(model: Any) -> dict[str, tuple[Callable[..., Any], dict[str, Any]]]:
    """Returns each signature's function of texts, and the shape of each text by its name."""
    keras = sys.modules.get("keras")
    if keras and isinstance(model, keras.Layer):
        return {_DEFAULT: _of_keras(keras, model)}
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
        found[_DEFAULT] = model.__call__
    elif len(found) == 1:
        found = {_DEFAULT: found.popitem()[1]}
    if not found:
        raise ValueError(
            "The module has nothing to serve; give it a __call__ that takes texts, or a "
            "tf.function with an input_signature."
        )
    return {name: (function, _parameters(function)) for name, function in found.items()}


def _of_keras(keras: Any, model: Any) -> tuple[Callable[..., Any], dict[str, Any]]:
    if keras.backend.backend() != "tensorflow":
        raise ValueError(
            f"Keras runs on {keras.backend.backend()}; save the model as a .keras file, and load "
            "and export that with KERAS_BACKEND=tensorflow."
        )
    if not getattr(model, "inputs", None):  # A subclass.
        return model, _parameters(model.call)
    structure = model.inputs[0] if isinstance(model, keras.Sequential) else model.input

    def call(*texts: tf.Tensor) -> Any:
        return model(keras.tree.pack_sequence_as(structure, texts), training=False)

    return call, {each.name: _shape(each.name, each) for each in keras.tree.flatten(structure)}


def _parameters(function: Any) -> dict[str, Any]:
    """Without an input signature, each parameter that has no default is a batch of texts."""
    parameters = inspect.signature(function).parameters.values()
    if specs := getattr(function, "input_signature", None):
        named = zip(parameters, specs, strict=False)
        return {getattr(spec, "name", None) or p.name: _shape(p.name, spec) for p, spec in named}
    return {
        each.name: [None]
        for each in parameters
        if each.default is each.empty and each.kind == each.POSITIONAL_OR_KEYWORD
    }


def _shape(name: str, spec: Any) -> list[int | None]:
    shape = list(tf.TensorShape(getattr(spec, "shape", None)) or ())
    if shape not in ([None], [None, 1]) or tf.as_dtype(spec.dtype) != tf.string:
        raise ValueError(
            f"The input {name!r} is {spec}; a server can batch only one string for each example, "
            "so take [batch] or [batch, 1] of raw text, and put the preprocessing inside."
        )
    return shape


def _signature(function: Callable[..., Any], inputs: dict[str, Any]) -> Any:
    def serve(*texts: tf.Tensor) -> dict[str, tf.Tensor]:
        shaped = (
            as_vector(text) if len(shape) == 1 else as_vector(text)[:, None]
            for text, shape in zip(texts, inputs.values(), strict=True)
        )
        return _named(function(*shaped))

    specs = [tf.TensorSpec.from_spec(TEXTS, name) for name in inputs]
    return tf.function(serve).get_concrete_function(*specs)


def _named(outputs: Any) -> dict[str, tf.Tensor]:
    """Unnamed outputs get the names that `tf.saved_model.save` gives them."""
    if hasattr(outputs, "_asdict"):
        outputs = outputs._asdict()
    if not isinstance(outputs, Mapping):
        outputs = {f"output_{i}": each for i, each in enumerate(tf.nest.flatten(outputs))}
    for name, output in outputs.items():
        if not isinstance(output, tf.Tensor):
            raise TypeError(
                f"The output {name!r} is a {type(output).__name__}, which a server cannot send; "
                "return dense tensors, in a dict that is not nested."
            )
    return dict(outputs)


def _callable(signature: Any) -> Any:
    """Lets Python call the loaded model with lists, by position."""
    specs = [TEXTS] * len(inputs_of(signature))
    return tf.function(lambda *texts: signature(*texts), input_signature=specs, autograph=False)


def refuse_kernels(signature: Any) -> None:
    if not (op := next(_kernels_in(signature.graph.as_graph_def()), None)):
        return
    call = _CALLS.get(op)
    remedy = f"give portable=True to {call}" if call else "masking has no form in stock ops"
    raise ValueError(
        f"The model has the op {op}, from {call or 'a call that masks'}, which a stock server "
        f"cannot run; {remedy}. For a server with the kernels, pass export_model portable=False."
    )


def _kernels_in(graph: Any) -> Iterator[str]:
    for nodes in (graph.node, *(function.node_def for function in graph.library.function)):
        yield from (node.op for node in nodes if node.op.startswith("Bertprep"))


def check_batching(name: str, signature: Any) -> None:
    """Runs it on a batch in which a text may have several windows."""
    texts = tf.constant([*warm_up.TEXTS[:2], "a " * 600])
    count = len(inputs_of(signature))
    for key, output in signature(*[texts] * count).items():
        if output.shape[:1] != texts.shape:
            raise ValueError(
                f"The output {key!r} of {name} has the shape {output.shape} for {len(texts)} "
                "texts, so a server could not split a batch's reply; give it one row for each "
                "text, as best_answers and tagged_spans do for windows."
            )
