"""Batches of inputs, on which a model is checked and a server warms it up."""

from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from tf_bertprep._base import arguments
from tf_bertprep.serving import warm_up
from tf_bertprep.serving.model_functions import DEFAULT, ModelFunction

Batch = dict[str, tf.Tensor]
Specs = Mapping[str, tf.TensorSpec]

MAX_REQUESTS = 32  # For each signature. A server refuses a warm-up file of over 1,000.
_TEXTS = tf.TensorSpec([None], tf.string)


def by_name(sample: Any, functions: Mapping[str, ModelFunction]) -> dict[str, Any]:
    """Takes a dict, the default signature's inputs by position, or its only input."""
    if sample is None:
        return {}
    if isinstance(sample, Mapping):
        known = sorted({name for each in functions.values() for name in each.inputs})
        if unknown := [name for name in sample if name not in known]:
            raise ValueError(f"sample has the key {unknown[0]!r}; the model's inputs are {known}.")
        return dict(sample)
    names = list(functions[DEFAULT].inputs) if DEFAULT in functions else []
    values = [sample] if len(names) == 1 and not isinstance(sample, tuple) else sample
    if not isinstance(values, list | tuple) or len(values) != len(names):
        raise ValueError(
            f"sample={arguments.describe(sample)} is not a batch for each of the inputs {names}; "
            "pass a dict of batches by their names."
        )
    return dict(zip(names, values, strict=True))


def specs_of(function: ModelFunction, sample: Mapping[str, Any]) -> dict[str, tf.TensorSpec]:
    """An input that the model does not describe is like its sample, or else a batch of texts."""

    def of_sample(name: str) -> tf.TensorSpec:
        if name not in sample:
            return _TEXTS
        values = _converted(name, sample[name], None)
        # NumPy's floats are seldom meant, and Python's give float32.
        dtype = tf.float32 if values.dtype == tf.float64 else values.dtype
        return tf.TensorSpec([None, *values.shape[1:]], dtype)

    return {name: spec or of_sample(name) for name, spec in function.inputs.items()}


def is_text(spec: tf.TensorSpec) -> bool:
    return bool(spec.dtype == tf.string and spec.shape.as_list() in ([None], [None, 1]))


def own(specs: Specs, texts: Sequence[str]) -> Batch:
    """An example for each text, with zeros for numbers, and a size of 1 on an open axis."""

    def filled(spec: tf.TensorSpec) -> tf.Tensor:
        shape = [len(texts), *(1 if size is None else size for size in spec.shape[1:])]
        if spec.dtype != tf.string:
            return tf.zeros(shape, spec.dtype)
        return tf.broadcast_to(tf.reshape(texts, [-1] + [1] * (len(shape) - 1)), shape)

    return {name: filled(spec) for name, spec in specs.items()}


def given(specs: Specs, sample: Mapping[str, Any]) -> Batch:
    """A batch of one is repeated beside a longer one, and so is ours for an input left out."""
    batch = own(specs, warm_up.TEXTS[:1])
    for name, spec in specs.items():
        if name in sample:
            values = _converted(name, sample[name], spec.dtype)
            is_column = is_text(spec) and values.shape[1:] == [1]
            batch[name] = values = values[:, 0] if is_column else values
            if not spec.is_compatible_with(values) or not len(values):
                raise ValueError(
                    f"sample has the shape {values.shape} for {name!r}; give it one example or "
                    f"more, as {spec.shape}."
                )
    count = max(map(len, batch.values()))
    if any(len(values) not in (1, count) for values in batch.values()):
        sizes = {name: len(batch[name]) for name in specs if name in sample}
        raise ValueError(f"sample has batches of the sizes {sizes}; give each the same.")
    return {name: tf.repeat(values, count // len(values), 0) for name, values in batch.items()}


def requests_of(batch: Batch) -> list[warm_up.Request]:
    """Each has one example, so that no limit on a batch's size refuses it."""
    count = min(MAX_REQUESTS, *map(len, batch.values()))
    return [{name: values[i : i + 1] for name, values in batch.items()} for i in range(count)]


def _converted(name: str, values: Any, dtype: tf.DType | None) -> tf.Tensor:
    try:
        return tf.convert_to_tensor(values.numpy() if tf.is_tensor(values) else values, dtype)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"sample has {arguments.describe(values)} for {name!r}; give a dense batch"
            + (f" of dtype {dtype.name}." if dtype else ".")
        ) from error
