"""Selecting items, choosing their replacements, and masking."""

import numpy as np
import pytest
import tensorflow as tf
import tensorflow_text
from helpers import as_lists, assert_binomial, described, random_ragged

import tf_bertprep as text

AXES = pytest.mark.parametrize(("rank", "axis"), [(2, 1), (3, 1), (3, -1), (4, 1)])


def assert_same(call):
    assert described(call(text)) == described(call(tensorflow_text))


def distinct_rows(count, length):
    return tf.RaggedTensor.from_tensor(np.arange(count * length).reshape(count, length) + 1000)


@AXES
@pytest.mark.parametrize("name", ["FirstNItemSelector", "LastNItemSelector"])
@pytest.mark.parametrize("count", [0, 2, [1, 0, 9, 2, 3]], ids=str)
def test_first_and_last(name, count, rank, axis):
    ids = random_ragged(np.random.default_rng(rank), rank, min_inner=1)
    for barred in (None, [1, 4], tf.constant([0], tf.int64)):
        assert_same(lambda m, b=barred: getattr(m, name)(count, b).get_selection_mask(ids, axis))
    assert_same(
        lambda m: m.mask_language_model(
            ids, getattr(m, name)(count, [1]), m.MaskValuesChooser(9, 77, 1.0, 0.0), axis
        )
    )


def test_selecting_among_strings():
    words = tf.ragged.constant([["[CLS]", "a", "b"]])
    assert_same(lambda m: m.FirstNItemSelector(1, ["[CLS]"]).get_selectable(words, 1))


@pytest.mark.parametrize(
    "shuffle_fn",
    [tf.identity, lambda x: x[::-1], lambda x: tf.gather(x, tf.argsort(x * 7 % 5, stable=True))],
)
@pytest.mark.parametrize(("rank", "cap"), [(2, 2), (2, 99), (3, 99)])
def test_random_selector_with_a_fixed_shuffle(shuffle_fn, rank, cap):
    ids = random_ragged(np.random.default_rng(rank), rank, rows=20, min_inner=1)
    for method in ("get_selectable", "get_selection_mask"):
        assert_same(
            lambda m, f=method: getattr(m.RandomItemSelector(cap, 0.5, [1], shuffle_fn), f)(ids, 1)
        )


@pytest.mark.parametrize("rate", [0.15, np.float32(0.15), tf.constant(0.15), tf.Variable(0.15)])
def test_count_is_the_exact_ceiling(rate):
    mask = text.RandomItemSelector(70, rate).get_selection_mask(tf.ragged.range(range(513)), 1)
    assert [sum(row) for row in mask.to_list()] == [min(70, -(-n * 15 // 100)) for n in range(513)]


@pytest.mark.parametrize("module", [text, tensorflow_text])
def test_distributions_are_tf_texts(module):
    """Both packages must meet the same bounds."""
    tf.random.set_seed(1)
    seeds = {"seed": 1} if module is text else {}
    ids = distinct_rows(2000, 10)
    masked, positions, labels = module.mask_language_model(
        ids, module.RandomItemSelector(5, 0.25, **seeds), module.MaskValuesChooser(4, 99, **seeds)
    )
    tf.random.set_seed(None)
    assert set(positions.row_lengths().numpy()) == {3}
    assert_binomial(np.bincount(positions.flat_values), 2000, 0.3)
    shown = tf.gather(masked, positions, batch_dims=1).flat_values.numpy()
    assert_binomial(np.sum(shown == 99), 6000, 0.8)
    assert_binomial(np.sum(shown == labels.flat_values.numpy()), 6000, 0.1)
    assert_binomial(np.bincount(shown[shown < 4]), 6000, 0.1 / 4)


def test_one_seed_for_selector_and_chooser_leaves_them_independent():
    ids = tf.concat([tf.fill([8000, 2], np.int64(7)), distinct_rows(8000, 1)], 1)
    selector = text.RandomItemSelector(1, 1.0, list(range(1000, 9000)), seed=1)
    masked, _, _ = text.mask_language_model(
        ids, selector, text.MaskValuesChooser(1, 99, 0.5, 0, seed=1)
    )
    assert_binomial((masked.to_tensor().numpy()[:, :2] == 99).sum(0), 8000, 0.25)


def test_seeded_rows_depend_on_seed_epoch_and_ids_alone():
    def mask(ids, seed=1, epoch=0):
        selector = text.RandomItemSelector(9, 0.5, seed=seed, epoch=epoch)
        chooser = text.MaskValuesChooser(999, 0, 0.3, 0.3, seed=seed, epoch=epoch)
        return text.mask_language_model(ids, selector, chooser)[0].to_list()

    ids = distinct_rows(8, 16)
    assert mask(ids)[:2:-1] == mask(tf.cast(ids[:2:-1], tf.int32), tf.constant(1))
    others = [mask(ids), mask(ids, 0, 1), mask(ids, 1, 1), mask(ids, None), mask(ids, None)]
    assert len(set(map(str, others))) == len(others)


def test_whole_words_fit_the_cap_in_pieces_and_are_never_empty():
    words = tf.ragged.constant([[[1, 2, 3, 4], [], [5, 6], [7]]] * 50)
    mask = text.RandomItemSelector(3, 1.0).get_selection_mask(words, axis=1)
    assert mask.to_list() == [[False, False, True, True]] * 50


@pytest.mark.parametrize("axis", [2, -1])
def test_random_pieces_within_words(axis):
    words = tf.ragged.constant([[[1, 2], [3]], [[], [2]]])
    mask = text.RandomItemSelector(9, 1.0, [2]).get_selection_mask(words, axis)
    assert mask.to_list() == [[[True, False], [True]], [[], [False]]]


@pytest.mark.parametrize("wrap", [lambda f: f, tf.function])
def test_users_subclasses_are_honoured(wrap):
    class Even(text.RandomItemSelector):
        def get_selectable(self, input_ids, axis):
            selectable = super().get_selectable(input_ids, axis)
            if tf.size(input_ids) > 0:  # Needs AutoGraph.
                selectable &= input_ids % 2 < 1
            return selectable

    class Negate(text.MaskValuesChooser):
        def get_mask_values(self, masked_lm_ids):
            return -masked_lm_ids

    mask = wrap(lambda ids: text.mask_language_model(ids, Even(9, 1.0, [4]), Negate(9, 0)))
    assert as_lists(mask(tf.ragged.constant([[1, 2, 4, 6]]))) == (
        [[1, -2, 4, -6]],
        [[1, 3]],
        [[2, 6]],
    )


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: text.RandomItemSelector(5, 1.5), "selection_rate=1.5"),
        (lambda: text.RandomItemSelector(5, None), "selection_rate=None"),
        (lambda: text.RandomItemSelector(-1, 0.5), "max_selections_per_batch=-1"),
        (lambda: text.RandomItemSelector(5, 0.5, 3), "unselectable_ids=3"),
        (lambda: text.RandomItemSelector(5, 0.5, shuffle_fn=tf.identity, seed=1), "shuffle_fn"),
        (lambda: text.MaskValuesChooser(0, 1), "vocab_size=0"),
        (lambda: text.MaskValuesChooser(9, 1, -0.1), "mask_token_rate=-0.1"),
        (lambda: text.MaskValuesChooser(9, 1, 0.8, 0.3), "more than 1"),
        (lambda: text.mask_language_model([[1]], None, None), "item_selector=None"),
    ],
)
def test_impossible_option_raises(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_whole_floats_and_arrays_serve_as_numbers():
    ids = tf.ragged.constant([[1, 2, 3, 4]], tf.int64)
    assert_same(
        lambda m: m.mask_language_model(
            ids,
            m.RandomItemSelector(20 * 0.15, np.array(1.0), shuffle_fn=tf.identity),
            m.MaskValuesChooser(np.array(9), np.array(0), 1.0, 0.0),
        )
    )


def test_subclass_may_keep_the_tensors_that_it_makes():
    class Recording(text.FirstNItemSelector):
        def get_selection_mask(self, input_ids, axis):
            self.last = super().get_selection_mask(input_ids, axis)
            return self.last

    @tf.function
    def run(ids):
        text.mask_language_model(ids, selector := Recording(1), text.MaskValuesChooser(9, 0))
        return selector.last

    assert run(tf.ragged.constant([[1, 2]])).to_list() == [[True, False]]


def test_mask_with_other_rows_than_the_ids_is_refused():
    class Misshapen(text.FirstNItemSelector):
        def get_selection_mask(self, input_ids, axis):
            return tf.ragged.constant([[True], [False, True]])

    with pytest.raises(tf.errors.InvalidArgumentError, match="shape of the ids"):
        text.mask_language_model([[1, 2], [3]], Misshapen(1), text.MaskValuesChooser(9, 0))


def test_unselectable_strings_among_integer_ids_are_refused():
    with pytest.raises(TypeError, match="use one type"):
        text.FirstNItemSelector(1, ["[CLS]"]).get_selectable([[101]], 1)


def test_masked_rows_keep_a_static_length():
    selector, chooser = text.FirstNItemSelector(1), text.MaskValuesChooser(9, 8)
    function = tf.function(lambda x: text.mask_language_model(x, selector, chooser)[0].to_tensor())
    traced = function.get_concrete_function(tf.TensorSpec([None, 4], tf.int32))
    assert traced.output_shapes.as_list() == [None, 4]
