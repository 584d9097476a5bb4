"""`start_step` as a variable, which is read as each iteration of a dataset begins."""

import bisect
import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from tf_bertprep._base import arguments
from tf_bertprep._base.messages import warn
from tf_bertprep.corpus import seeds
from tf_bertprep.corpus.engine import Engine
from tf_bertprep.corpus.state import State, replace
from tf_bertprep.ops import tensors

ReadStep = Callable[[], int]

_NO_VARIABLE = (
    "start_step is a tensor, which would stay as it is when a backup is restored; pass an int or a "
    "variable. For an optimizer with gradient_accumulation_steps, that is optimizer.variables[0]."
)


def reader(start_step: Any) -> ReadStep | None:
    """Returns a function that reads a TensorFlow or Keras variable, or None for other values."""
    keras = sys.modules.get("keras")
    is_of_keras = isinstance(start_step, getattr(keras, "Variable", ()))
    if not (is_of_keras or isinstance(start_step, tf.Variable)):
        if tf.is_tensor(start_step):
            raise TypeError(_NO_VARIABLE)
        if type(start_step).__module__.startswith("jax") and not start_step:
            warn(_NO_VARIABLE)
        return None
    read = start_step.numpy
    if keras and is_of_keras and keras.backend.backend() == "jax":
        if not isinstance(start_step.assign, _RememberingAssign):
            start_step.assign = _RememberingAssign(start_step)
        read = start_step.assign.last_value

    def read_step() -> int:
        return arguments.in_range("start_step", np.asarray(read()).tolist(), 0, 2**62)

    read_step()
    return read_step


def first_steps(read_step: ReadStep) -> tf.data.Dataset:
    """Returns a dataset of one element: the step, which is read when the iterator is created.

    Reading at the first batch would be too late: in a graph, an optimizer counts a step while that
    step's batch is still being drawn. Only `Dataset.load` calls a function this early under every
    distribution strategy.
    """

    def read(_: tf.data.Dataset) -> tf.data.Dataset:
        step = tf.numpy_function(lambda: np.int64(read_step()), [], tf.int64)
        return tf.data.Dataset.from_tensors(tensors.shaped(step, []))

    with tf.init_scope():
        return tf.data.Dataset.load(_saved_zero(), reader_func=tensors.plain_python(read))


@functools.cache
def _saved_zero() -> str:
    path = "ram://tf_bertprep/zero"
    tf.data.Dataset.range(1).save(path)
    return path


class _RememberingAssign:
    """Wraps a Keras variable's `assign` under JAX, and remembers the last value.

    Under JAX, `fit` empties all variables just before it draws an epoch's first batch, and reading
    one then gives its initial value.
    """

    def __init__(self, variable: Any) -> None:
        self._variable, self._assign, self._last = variable, variable.assign, variable.numpy()

    def __call__(self, value: Any) -> Any:
        result = self._assign(value)
        if self._variable._value is not None:
            # Within a training step, the assignment goes to a stateless scope, not to `_value`.
            self._last = np.array(self._variable._value)
        return result

    def last_value(self) -> Any:
        return self._last


class StepFinder:
    """Finds the engine's state at a global step, counting the batches of all of a dataset's
    iterations one after the other.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._first_steps = [0]  # The first step of each iteration found so far.

    def state_at(self, step: int) -> State:
        engine, size = self._engine, self._engine.batch_rows
        while True:
            iteration = bisect.bisect_right(self._first_steps, step) - 1
            first = self._first_steps[iteration]
            seed = seeds.of_iteration(engine.seed, 0 if engine.repeats_itself else iteration)
            start = replace(engine.start(seed), done=first * size)
            if engine.options.epochs and iteration + 1 == len(self._first_steps):
                rows = engine.mixture(engine.advanced(start, step - first + 1)).settle()
                batches = (rows + (0 if engine.options.drop_remainder else size - 1)) // size
                if 0 < batches <= step - first:
                    self._first_steps = [*self._first_steps[: iteration + 1], first + batches]
                    continue
            return engine.advanced(start, step - first)
