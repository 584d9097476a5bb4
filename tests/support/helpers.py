import functools
import itertools

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.util import tf_stack

# These two only say where an error comes from, and take a fifth of the time of tracing.
tf.debugging.disable_traceback_filtering()
tf_stack.extract_stack = functools.cache(tf_stack.extract_stack)


def seeds(count, always):
    """All but those of `always` run only with EXHAUSTIVE=1."""
    marks = pytest.mark.exhaustive
    return [seed if seed in always else pytest.param(seed, marks=marks) for seed in range(count)]


def as_lists(structure):
    def convert(value):
        if not isinstance(value, tf.RaggedTensor):
            return np.asarray(value).tolist()
        # Not `to_list`, which runs several ops for each row.
        values = convert(value.values)
        return [values[a:b] for a, b in itertools.pairwise(value.row_splits.numpy())]

    return tf.nest.map_structure(convert, structure)


def described(structure):
    """Values, dtypes and shapes: all that must equal TF Text's."""
    return tf.nest.map_structure(lambda x: repr((as_lists(x), x.dtype, x.shape)), structure)


def random_ragged(rng, rank, rows=5, dtype=tf.int64, min_inner=0):
    """Rows of 0 to 6 items. `min_inner` is the least size along the later axes."""

    def build(depth):
        if depth == rank:
            return int(rng.integers(9))
        size = rng.integers(7) if depth == 1 else rng.integers(min_inner, 4)
        return [build(depth + 1) for _ in range(size)]

    return tf.ragged.constant([build(1) for _ in range(rows)], dtype, ragged_rank=rank - 1)


def lookup_table(tokens, buckets=1):
    entries = tf.lookup.KeyValueTensorInitializer(tokens, np.arange(len(tokens)))
    if buckets:
        return tf.lookup.StaticVocabularyTable(entries, buckets)
    return tf.lookup.StaticHashTable(entries, -7)


def assert_binomial(observed, trials, probability):
    deviation = np.sqrt(trials * probability * (1 - probability))
    np.testing.assert_allclose(observed, trials * probability, atol=5 * deviation, rtol=0)
