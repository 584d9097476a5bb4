"""Loads the op library into TensorFlow."""

import functools
import importlib.util
from typing import Any


@functools.cache
def kernels() -> Any:
    """Returns the module of raw ops that TensorFlow generates from the library."""
    import tensorflow as tf

    spec = importlib.util.find_spec("tf_bertprep._kernels")
    if spec is None:
        raise ImportError("tf_bertprep's op library is not built; run `pip install .`.")
    return tf.load_op_library(spec.origin)
