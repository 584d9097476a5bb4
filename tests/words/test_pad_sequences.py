"""`bp.words.pad_sequences`."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import as_lists
from hypothesis import given
from hypothesis import strategies as st

import tf_bertprep as bp

OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "maxlen": st.integers(1, 6),
        "dtype": st.sampled_from(["int64", "float32", np.uint8, int, float]),
        "padding": st.sampled_from(["pre", "post"]),
        "truncating": st.sampled_from(["pre", "post"]),
        "value": st.sampled_from([7, 2.5]),
    },
)


@given(st.lists(st.lists(st.integers(0, 9), max_size=5), min_size=1, max_size=4), OPTIONS)
def test_lists_and_ragged_tensors_agree_with_keras(rows, options):
    expected = keras.utils.pad_sequences(rows, **options)
    for sequences in (rows, tf.ragged.constant(rows, tf.int32, ragged_rank=1)):
        found = np.asarray(bp.words.pad_sequences(sequences, **options))
        np.testing.assert_array_equal(found, expected, strict=True)


def test_shape_is_static_in_a_map_with_or_without_a_batch():
    rows = tf.data.Dataset.from_tensor_slices(tf.ragged.constant([[1, 2, 3], [], [4]]))
    single = rows.map(lambda row: bp.words.pad_sequences(row, 2))
    batched = rows.ragged_batch(3).map(lambda batch: bp.words.pad_sequences(batch, 2))
    assert (single.element_spec.shape, batched.element_spec.shape.as_list()) == ([2], [None, 2])
    assert as_lists(list(single)) == as_lists(next(iter(batched))) == [[2, 3], [0, 0], [0, 4]]


def test_list_of_tensors_in_a_graph_is_a_batch():
    pad = tf.function(lambda a, b: bp.words.pad_sequences([a, b], 2))
    assert as_lists(pad(tf.constant([1]), tf.constant([2, 3, 4]))) == [[0, 1], [3, 4]]


def test_items_may_be_strings_or_vectors_and_rows_may_be_nested():
    pad = bp.words.pad_sequences
    words = tf.ragged.constant([["a"], []])
    assert as_lists(pad(words, dtype=object, value="_")) == [[b"a"], [b"_"]]
    vectors = tf.ragged.constant([[[1, 2]], []], ragged_rank=1)
    assert as_lists(pad(vectors, value=9)) == [[[1, 2]], [[9, 9]]]
    nested = tf.RaggedTensor.from_uniform_row_length(tf.ragged.constant([[1], [2, 3]]), 1)
    assert pad(nested).numpy().tolist() == [[[0, 1]], [[2, 3]]]
    assert pad(tf.ragged.constant([[1]])[:0]).shape == [0, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"padding": "left"}, "'pre' or 'post'"),
        ({"maxlen": -1}, "0 or more"),
        ({"dtype": object}, "holds int32"),
        ({"value": "x"}, "does not fit"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        bp.words.pad_sequences(tf.ragged.constant([[1]]), **options)
