"""Traces the signatures of a user's model, and checks that a server can run and batch them."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import tensorflow as tf

from tf_bertprep.ops import served
from tf_bertprep.ops.segments import as_vector
from tf_bertprep.serving import samples, warm_up
from tf_bertprep.serving.model_functions import DEFAULT, ModelFunction

_ROWS = "bert_preprocess or BertPreprocessor"
# For error messages: the public call behind each custom op that has a portable form.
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
# Long enough to need several windows at the usual lengths, for a model traced before the export,
# whose window length is unknown.
_LONG_TEXT_WORDS = 600


class Checked(NamedTuple):
    signature: Any  # The traced concrete function.
    requests: list[warm_up.Request]


def checked(
    name: str, function: ModelFunction, sample: Mapping[str, Any], portable: bool
) -> Checked:
    """Traces a signature, and refuses one that a server could not run or batch."""
    specs = samples.specs_of(function, sample)
    inputs = {
        key: tf.TensorSpec([None] if samples.is_text(spec) else spec.shape, spec.dtype, key)
        for key, spec in specs.items()
    }
    signature = _traced(function, specs, inputs, rows := served.Signature())
    _check_nodes(list(_nodes_of(signature.graph.as_graph_def())), portable)

    long_text = "a " * max(_LONG_TEXT_WORDS, rows.window_length + 1)
    ours = samples.default_batch(inputs, [*warm_up.TEXTS, long_text])
    is_given = any(key in sample for key in inputs)
    batch = samples.sample_batch(inputs, sample) if is_given else ours
    requests = samples.requests_of(
        batch if is_given else samples.default_batch(inputs, warm_up.TEXTS)
    )
    try:
        alone = _run(name, signature, requests[0])
        _run(name, signature, batch if len(requests) > 1 else _twice(batch))
    except tf.errors.OpError as error:
        remedy = "fix the model or the sample" if is_given else "pass real inputs as sample="
        whose = "sample" if is_given else "the default sample of texts and zeros"
        raise ValueError(f"{name} fails on {whose}; {remedy}. {error.message}") from error
    if is_given and rows.window_length:
        _check_windows(name, signature, ours)

    if rows.has_default_buckets and _count_open_axes(signature):
        # A server that splits batches needs outputs of one fixed shape. So if bucketing changes an
        # output's width, the trace with full-width padding is used.
        full = _traced(function, specs, inputs, served.Signature(has_full_width=True))
        shapes = [[each.shape for each in x.values()] for x in (alone, full(**requests[0]))]
        if shapes[0] != shapes[1] or _count_open_axes(full) < _count_open_axes(signature):
            signature = full
    return Checked(signature, requests)


def root_of(model: Any, signatures: Mapping[str, Any]) -> tf.Module:
    """Returns a module with only the signatures and their variables and resources. Saving the model
    itself would also save its optimizer and its other functions.
    """
    root = tf.Module()
    root.weights = list({id(v): v for f in signatures.values() for v in f.variables}.values())
    kinds = tf.saved_model.experimental.TrackableResource, tf.saved_model.Asset
    root.resources = [
        x for x in tf.train.TrackableView(model).descendants() if isinstance(x, kinds)
    ]
    for name, signature in signatures.items():
        setattr(root, "__call__" if name == DEFAULT else name, _callable(signature))
    return root


def _traced(
    function: ModelFunction, specs: samples.Specs, inputs: samples.Specs, rows: served.Signature
) -> Any:
    """Traces `function`, whose own inputs are `specs`, as a signature with `inputs`. The two differ
    in that every text input of a signature is a vector.
    """
    call = function.traced_anew()

    def shaped(values: tf.Tensor, spec: tf.TensorSpec) -> tf.Tensor:
        if not samples.is_text(spec):
            return values
        return as_vector(values) if spec.shape.rank == 1 else as_vector(values)[:, None]

    def serve(*values: tf.Tensor) -> dict[str, tf.Tensor]:
        return _named(call(*map(shaped, values, specs.values())))

    with served.tracing(rows):
        return tf.function(serve).get_concrete_function(*inputs.values())


def _named(outputs: Any) -> dict[str, tf.Tensor]:
    """Returns the outputs as a flat dict. Unnamed ones become `output_0` and so on, as in
    `tf.saved_model.save`.
    """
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
    """Wraps a signature so that the loaded model can be called positionally, with Python lists."""
    specs = [tf.TensorSpec(x.shape, x.dtype) for x in signature.structured_input_signature[0]]
    return tf.function(lambda *values: signature(*values), input_signature=specs, autograph=False)


def _nodes_of(graph: Any) -> Iterator[Any]:
    yield from graph.node
    for function in graph.library.function:
        yield from function.node_def


def _check_nodes(nodes: list[Any], portable: bool) -> None:
    if portable and (op := next((x.op for x in nodes if x.op.startswith("Bertprep")), None)):
        call = _CALLS.get(op)
        remedy = f"give portable=True to {call}" if call else "masking has no form in stock ops"
        raise ValueError(
            f"The model has the op {op}, from {call or 'a call that masks'}, which a stock server "
            f"cannot run; {remedy}. For a server with the kernels, pass export_model "
            "portable=False."
        )
    if any(served.MAY_FAIL in node.name for node in nodes):
        raise ValueError(
            "The model calls a tf.function that was traced before the export with trim="
            "'only_first' or 'only_second', so one long text would fail a server's whole batch; "
            "export the model before you call it, or use another trim."
        )


def _run(name: str, signature: Any, batch: Mapping[str, tf.Tensor]) -> dict[str, tf.Tensor]:
    count, outputs = max(map(len, batch.values())), signature(**batch)
    for key, output in outputs.items():
        if output.shape[:1] != [count]:
            raise ValueError(
                f"The output {key!r} of {name} has the shape {output.shape} for {count} examples, "
                "so a server could not split a batch's reply; give it one row for each text, as "
                "best_answers and tagged_spans do for windows."
            )
    return dict(outputs)


def _twice(batch: samples.Batch) -> samples.Batch:
    return {key: tf.concat([values, values], 0) for key, values in batch.items()}


def _check_windows(name: str, signature: Any, ours: samples.Batch) -> None:
    """Checks the output shapes on a text of several windows, which the user's sample may lack. The
    check is skipped if the model cannot run the default batch.
    """
    with contextlib.suppress(tf.errors.OpError):
        _run(name, signature, ours)


def _count_open_axes(signature: Any) -> int:
    shapes = (each.shape for each in signature.structured_outputs.values())
    return sum(1 if shape.rank is None else shape.as_list()[1:].count(None) for shape in shapes)
