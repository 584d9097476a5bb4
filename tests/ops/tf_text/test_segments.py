"""Trimming, combining and padding."""

import numpy as np
import pytest
import tensorflow as tf
import tensorflow_text
from helpers import as_lists, described, random_ragged

import tf_bertprep as text

TRIMMERS = ["RoundRobinTrimmer", "WaterfallTrimmer", "ShrinkLongestTrimmer"]
SHAPES = [(2, -1), (2, 1), (3, -1), (3, 1), (3, -2), (4, -1), (4, 1)]  # A rank and an axis.
every_trimmer = pytest.mark.parametrize("name", TRIMMERS)


def assert_same(call):
    assert described(call(text)) == described(call(tensorflow_text))


@every_trimmer
@pytest.mark.parametrize(
    ("rank", "axis", "count"),
    [  # TF Text's are slow, so by default each shape has one count of segments.
        pytest.param(*shape, count, marks=[pytest.mark.exhaustive] if (number - count) % 3 else [])
        for number, shape in enumerate(SHAPES)
        for count in (1, 2, 3)
    ],
)
def test_trimmers(name, rank, axis, count):
    rng = np.random.default_rng(count)
    segments = [random_ragged(rng, rank, min_inner=int(axis != -1)) for _ in range(count)]
    if name == "RoundRobinTrimmer" and rank > 2:
        # TF Text's overruns here, so the lengths come from its own rank 2 path.
        flat = [tf.ragged.range(s.merge_dims(1, axis % rank).row_lengths()) for s in segments]
        expected = tensorflow_text.RoundRobinTrimmer(5).trim(flat)
        masks = text.RoundRobinTrimmer(5, axis).generate_mask(segments)
        kept = [
            tf.ragged.boolean_mask(f, m.merge_dims(1, -1)) for f, m in zip(flat, masks, strict=True)
        ]
        assert as_lists(kept) == as_lists(expected)
        trimmed = text.RoundRobinTrimmer(5, axis).trim(segments)
        assert described(trimmed) == described(list(map(tf.ragged.boolean_mask, segments, masks)))
        return
    for budget in (0, 3, tf.constant(8), 99):
        ours, theirs = (getattr(module, name)(budget, axis) for module in (text, tensorflow_text))
        assert described(ours.generate_mask(segments)) == described(theirs.generate_mask(segments))
        assert described(ours.trim(segments)) == described(theirs.trim(segments))


@every_trimmer
@pytest.mark.parametrize("dtype", [tf.int32, tf.float32, tf.string])
def test_trimming_any_dtype(name, dtype):
    ids = random_ragged(np.random.default_rng(0), 2)
    segment = tf.strings.as_string(ids) if dtype == tf.string else tf.cast(ids, dtype)
    assert_same(lambda module: getattr(module, name)(5).trim([segment, segment]))


@every_trimmer
@pytest.mark.parametrize("rank", [2, 3])
def test_each_row_may_have_its_own_budget(name, rank):
    rng, budgets = np.random.default_rng(0), [0, 5, 2, 9, 1]
    segments = [random_ragged(rng, rank) for _ in range(2)]
    trimmed = getattr(text, name)(budgets).trim(segments)
    for row, budget in enumerate(budgets):
        alone = getattr(text, name)(budget).trim([s[row : row + 1] for s in segments])
        assert as_lists([s[row : row + 1] for s in trimmed]) == as_lists(alone)


def test_trimming_a_middle_axis_and_empty_words():
    sentences = tf.ragged.constant([[[[1, 2], []], [[3], [4]]]])
    assert as_lists(text.WaterfallTrimmer(3, axis=2).trim([sentences])) == [[[[[1, 2], []], [[3]]]]]
    words = tf.ragged.constant([[[1], [], []]])
    assert as_lists(text.WaterfallTrimmer(2, axis=1).generate_mask([words])) == [
        [[True, True, False]]
    ]


@pytest.mark.parametrize("base", [text.Trimmer, text.WaterfallTrimmer])
def test_subclass_trims_by_its_own_mask(base):
    class Odd(base):
        def __init__(self):
            pass

        def generate_mask(self, segments):
            return [segment % 2 > 0 for segment in segments]

    assert as_lists(Odd().trim([tf.ragged.constant([[1, 2, 3]])])) == [[[1, 3]]]


@pytest.mark.parametrize("dtype", [tf.int32, tf.int64])
@pytest.mark.parametrize("rank", [2, 3, 4])
@pytest.mark.parametrize("count", [1, 2, 3])
def test_combining(rank, count, dtype):
    rng = np.random.default_rng(count)
    segments = [random_ragged(rng, rank, dtype=dtype) for _ in range(count)]
    assert_same(lambda module: module.combine_segments(segments, 101, tf.constant(102, dtype)))
    assert_same(lambda module: module.concatenate_segments(segments))


@pytest.mark.parametrize("dtype", [tf.int32, tf.int64, tf.float32])
@pytest.mark.parametrize("length", [0, 4, tf.constant(9), -1])
def test_padding(length, dtype):
    rng = np.random.default_rng(0)
    rows, words = (random_ragged(rng, rank, dtype=dtype) for rank in (2, 3))
    for values in (rows, words, rows.to_tensor(), rows.flat_values):
        assert_same(lambda module, v=values: module.pad_model_inputs(v, length, pad_value=7))


def test_padding_strings():
    padded = text.pad_model_inputs(tf.ragged.constant([["a"], []]), 2, "-")
    assert as_lists(padded) == ([[b"a", b"-"], [b"-", b"-"]], [[1, 0], [0, 0]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: text.RoundRobinTrimmer(-1), "max_seq_length=-1"),
        (lambda x: text.RoundRobinTrimmer(1, axis=0).trim([x]), "axis=0"),
        (lambda x: text.RoundRobinTrimmer(1, axis=2).trim([x]), "axis=2"),
        (lambda x: text.RoundRobinTrimmer(1).trim([]), "non-empty list"),
        (lambda x: text.combine_segments([tf.cast(x, tf.float32)], 1, 2), "float32"),
        (lambda x: text.combine_segments([x, x[:, None]], 1, 2), "one rank"),
        (lambda x: text.pad_model_inputs(x, -2), "max_seq_length=-2"),
    ],
)
def test_bad_argument_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(tf.ragged.constant([[1]]))
