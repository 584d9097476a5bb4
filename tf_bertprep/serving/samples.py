"""Builds the sample batches with which an export is checked and a server warms up."""

from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from tf_bertprep._base import arguments
from tf_bertprep.serving import warm_up
from tf_bertprep.serving.model_functions import DEFAULT, ModelFunction

Batch = dict[str, tf.Tensor]
Specs = Mapping[str, tf.TensorSpec]

# The most warm-up requests for each signature. TF Serving refuses a file with over 1,000 in all.
MAX_REQUESTS = 32
_TEXTS = tf.TensorSpec([None], tf.string)


def by_name(sample: Any, functions: Mapping[str, ModelFunction]) -> dict[str, Any]:
    """Returns the user's `sample` as a dict by input name. `sample` can be a dict already, the
    default signature's inputs in order, or that signature's only input.
    """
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
    """Returns each input's spec. An undeclared input takes that of its sample, or else is a batch
    of texts.
    """

    def of_sample(name: str) -> tf.TensorSpec:
        if name not in sample:
            return _TEXTS
        values = _converted(name, sample[name], None)
        # NumPy defaults to float64, but models nearly always take float32.
        dtype = tf.float32 if values.dtype == tf.float64 else values.dtype
        return tf.TensorSpec([None, *values.shape[1:]], dtype)

    return {name: spec or of_sample(name) for name, spec in function.inputs.items()}


def is_text(spec: tf.TensorSpec) -> bool:
    return bool(spec.dtype == tf.string and spec.shape.as_list() in ([None], [None, 1]))


def default_batch(specs: Specs, texts: Sequence[str]) -> Batch:
    """Builds a default batch with one example for each of `texts`. Numeric inputs are zeros, and
    other axes of unknown size have size 1.
    """

    def filled(spec: tf.TensorSpec) -> tf.Tensor:
        shape = [len(texts), *(1 if size is None else size for size in spec.shape[1:])]
        if spec.dtype != tf.string:
            return tf.zeros(shape, spec.dtype)
        return tf.broadcast_to(tf.reshape(texts, [-1] + [1] * (len(shape) - 1)), shape)

    return {name: filled(spec) for name, spec in specs.items()}


def sample_batch(specs: Specs, sample: Mapping[str, Any]) -> Batch:
    """Builds a batch from the user's sample. An input with one example is repeated to match the
    others, and an omitted input gets a default.
    """
    batch = default_batch(specs, warm_up.TEXTS[:1])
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
    """Splits a batch into requests of one example, so that no `max_batch_size` can reject them."""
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
