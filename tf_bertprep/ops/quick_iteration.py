"""A dataset whose iterator is faster in a Python loop.

TensorFlow's own `next` walks the element's structure and switches the execution mode on each call,
which takes longer than making a small batch.
"""

from typing import Any

import tensorflow as tf

# The class of TensorFlow's iterators. A subclass still works with checkpoints and `tf.function`.
_TensorFlowIterator: Any = tf.data.IteratorSpec(()).value_type


def quickly_iterable(dataset: tf.data.Dataset) -> tf.data.Dataset:
    """Returns a dataset with the same elements, which is faster in a Python loop if they are dicts
    of dense tensors.
    """
    return _Dataset(dataset) if isinstance(dataset.element_spec, dict) else dataset


class _Dataset(tf.data.Dataset):  # type: ignore[misc]
    def __init__(self, dataset: tf.data.Dataset) -> None:
        self._input_dataset = dataset
        super().__init__(tf.data.experimental.to_variant(dataset))

    @property
    def element_spec(self) -> Any:
        return self._input_dataset.element_spec

    def _inputs(self) -> list[tf.data.Dataset]:
        return [self._input_dataset]

    def __iter__(self) -> Any:
        # An asynchronous op would report the end of the data too late.
        if tf.executing_eagerly() and tf.config.experimental.get_synchronous_execution():
            return _Iterator(self)
        return super().__iter__()


class _Iterator(_TensorFlowIterator):  # type: ignore[misc]
    def __init__(self, dataset: tf.data.Dataset) -> None:
        super().__init__(dataset)
        specs = dataset.element_spec
        names = sorted(specs)  # The order of the op's outputs, as in `tf.nest`.
        self._output_indexes = [(name, names.index(name)) for name in specs]
        self._op_arguments = {
            "iterator": tf.nest.flatten(self, expand_composites=True)[0],
            "output_types": [specs[name].dtype.as_datatype_enum for name in names],
            # Unknown shapes spare the op a check; the tensors that it returns have their own.
            "output_shapes": [None] * len(names),
        }

    def __next__(self) -> Any:
        if not tf.executing_eagerly():
            return super().__next__()
        try:
            outputs = tf.raw_ops.IteratorGetNext(**self._op_arguments)
        except tf.errors.OutOfRangeError:
            raise StopIteration from None
        return {name: outputs[index] for name, index in self._output_indexes}
