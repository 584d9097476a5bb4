"""Implements `by_length` in stock ops: runs a model on groups of rows of similar length."""

import sys
from typing import Any

import tensorflow as tf

from tf_bertprep._base import arguments
from tf_bertprep._base.types import ModelInputs
from tf_bertprep._rows import by_length as grouping
from tf_bertprep._rows.by_length import Model
from tf_bertprep.ops import tensors
from tf_bertprep.ops.arrays import TENSORFLOW
from tf_bertprep.ops.portable.vectors import asserting, with_end


def _as_dense(value: Any) -> tf.Tensor:
    if isinstance(value, tf.RaggedTensor | tf.SparseTensor):
        raise TypeError(
            f"by_length was given a {type(value).__name__}, in the rows or by the model; make it "
            "dense, or leave it out."
        )
    return tf.convert_to_tensor(value)


_EAGER = grouping.Slicing(
    _as_dense, lambda x: x.numpy(), tf.gather, tf.pad, lambda parts: tf.concat(parts, 0)
)
_NOT_BY_ROW = "by_length needs a value for each row on the first axis of each input and output."


@tensors.plain_python
def by_length(model: Model, rows: ModelInputs, *, max_tokens: int | None = None) -> Any:
    """Returns `model(rows)`, and skips the work on most of the padding.

    The rows are grouped as `padding="bucket"` would group them, and the model is called on each
    group, cut to the group's longest row. Gradients flow through the call. With a Keras model,
    symbolic tensors work too.

    Args:
        model: Takes a dict like `rows` of any width, and ignores padding. It returns a tensor, or
            a dict, list or tuple of them, with a value for each row. An axis with a value for
            each token is padded with zeros to the width of `rows`. A Keras model that names its
            inputs gets only those.
        rows: The output of `bert_preprocess`, in any layout. Features that passed through it are
            divided among the groups, but never cut.
        max_tokens: The most positions in a group, padding included. A wider row runs alone.

    >>> import tf_bertprep as bp
    >>> rows = bp.bert_preprocess(["[PAD]", "[UNK]", "[CLS]", "[SEP]"], ["tea " * 20, "tea"])
    >>> def width(group):
    ...     return tf.reduce_sum(tf.ones_like(group["input_mask"]), 1)
    >>> by_length(width, rows).numpy().tolist()
    [22, 3]
    """
    if not callable(model):
        raise TypeError(f"model={arguments.describe(model)} cannot be called; pass it first.")
    most, key = grouping.checked_max_tokens(max_tokens), grouping.mask_key(rows)
    if type(rows[key]).__name__ == "KerasTensor":
        layer = sys.modules["keras"].saving.get_registered_object("tf_bertprep>ByLength")
        return layer(model, max_tokens=max_tokens)(rows)
    if tf.executing_eagerly():
        return grouping.run(_EAGER, model, rows, most)
    rows = grouping.map_leaves(_as_dense, rows)
    if rows[key].shape.rank == 1:
        outputs = _in_graph(model, tf.nest.map_structure(lambda x: x[None], rows), most)
        return grouping.map_leaves(lambda x: x[0], outputs)
    return _in_graph(model, rows, most)


def _in_graph(model: Model, rows: dict[Any, Any], max_tokens: int) -> Any:
    key = grouping.mask_key(rows)
    mask = rows[key] if rows[key].shape.rank else tf.ensure_shape(rows[key], [None, None])
    grouping.check_rank(key, mask.shape)
    count, full = tf.unstack(tf.shape(mask))
    by_token, taken = grouping.keys_by_token(rows), grouping.taken_by(model, rows)

    def spec(name: Any, values: tf.Tensor) -> tf.TensorSpec:
        free = [None] * (2 if name in by_token else 1)
        return tf.TensorSpec(free + values.shape[len(free) :], values.dtype)

    with _asserting_count(tf.nest.flatten(taken), count):
        order, starts, widths = grouping.groups_of(TENSORFLOW, tf.identity(mask), max_tokens)
    # An empty batch still runs one group, so that its outputs have the right shapes.
    group_count = tf.maximum(1, tf.size(starts))
    splits, widths = with_end(with_end(starts, order), order), tf.concat([widths, [full]], 0)

    def call(group: dict[Any, Any]) -> Any:
        return grouping.map_leaves(_as_dense, tensors.call_override(model, group))

    # The model is traced first, since the loop needs the structure and dtypes of its outputs.
    traced = tf.function(call, autograph=False).get_concrete_function(
        {k: tf.nest.map_structure(lambda x, k=k: spec(k, x), v) for k, v in taken.items()}
    )
    wanted = [each for each in tf.nest.flatten(traced.structured_outputs) if each is not None]
    if any(not each.shape.rank for each in wanted):
        raise ValueError(f"The model gives the shapes {[x.shape for x in wanted]}; {_NOT_BY_ROW}")

    def step(index: tf.Tensor, parts: list[tf.TensorArray]) -> Any:
        numbers, width = order[splits[index] : splits[index + 1]], widths[index]
        cut = {k: v[:, :width] if k in by_token else v for k, v in taken.items()}
        outputs = traced(tf.nest.map_structure(lambda x: tf.gather(x, numbers), cut))
        outputs = [each for each in tf.nest.flatten(outputs) if each is not None]
        with _asserting_count(outputs, tf.size(numbers)):
            padded = [_padded(each, width, full) for each in outputs]
        return index + 1, [x.write(index, each) for x, each in zip(parts, padded, strict=True)]

    parts = [tf.TensorArray(each.dtype, group_count, infer_shape=False) for each in wanted]
    # Groups run one at a time, or `max_tokens` would not bound the memory.
    _, parts = tf.while_loop(lambda i, _: i < group_count, step, (0, parts), parallel_iterations=1)
    places, joined = tf.math.invert_permutation(order), iter(parts)

    def in_order(of_group: tf.Tensor) -> tf.Tensor:
        shape = [mask.shape[0], *of_group.shape[1:]]
        return tf.ensure_shape(tf.gather(next(joined).concat(), places), shape)

    outputs = traced.structured_outputs
    return tf.nest.map_structure(lambda x: None if x is None else in_order(x), outputs)


def _asserting_count(values: list[tf.Tensor], count: tf.Tensor) -> Any:
    counts = tf.concat([tf.concat([tf.shape(each), [-1]], 0)[:1] for each in values], 0)
    return asserting(tf.reduce_all(tf.equal(counts, count)), _NOT_BY_ROW)


def _padded(values: tf.Tensor, width: tf.Tensor, full: tf.Tensor) -> tf.Tensor:
    """Pads a group's output back to the full width, along each dynamic axis whose size equals the
    group's width.
    """
    is_free = [False, *(size is None for size in values.shape[1:])]
    if not any(is_free):
        return tf.identity(values)
    after = tf.where(tf.equal(tf.shape(values), width) & is_free, full - width, 0)
    return tf.pad(values, tf.stack([tf.zeros_like(after), after], 1))
