"""Every step, on every form of input, in every mode."""

import pytest
import tensorflow as tf
from helpers import as_lists, lookup_table

import tf_bertprep as text

TOKENS = ["[UNK]", "A", "b", "##b", "."]
WORDS = tf.ragged.constant([[[1, 2], [3]], [], [[4], [1, 1, 2]]], tf.int64)
TEXTS = tf.constant(["Abb b.", "", "x"])


def ragged_steps(ids):
    selector = text.RandomItemSelector(3, 0.5, [4], seed=1)
    shuffled = text.RandomItemSelector(3, 0.5, shuffle_fn=tf.identity)
    chooser = text.MaskValuesChooser(5, 0, seed=1)
    return [
        text.RoundRobinTrimmer(3).trim([ids, ids]),
        text.ShrinkLongestTrimmer(3, axis=1).trim([ids, ids]),
        text.WaterfallTrimmer(3).generate_mask([ids, ids]),
        text.combine_segments([ids, ids], 8, 9),
        text.concatenate_segments([ids, ids]),
        text.FirstNItemSelector(1).get_selection_mask(ids),
        text.LastNItemSelector(1).get_selection_mask(ids, -1),
        shuffled.get_selection_mask(ids, 1),
        chooser.get_mask_values(ids),
        text.mask_language_model(ids, selector, chooser),
        text.pad_model_inputs(ids, 3),
        text.WordpieceTokenizer(TOKENS).detokenize(ids),
        text.FastWordpieceTokenizer(TOKENS).detokenize(ids),
    ]


class Model(tf.Module):
    def __init__(self):
        self.tokenizers = [
            text.BertTokenizer(lookup_table(TOKENS)),
            text.BertTokenizer(TOKENS, unknown_token=None),
            text.WordpieceTokenizer(lookup_table(TOKENS, 3), unknown_token=None),
            text.FastWordpieceTokenizer(TOKENS, token_out_type=tf.string),
            text.FastBertTokenizer(TOKENS),
        ]

    def steps(self, texts, words):
        tokenized = [tokenizer.tokenize_with_offsets(texts) for tokenizer in self.tokenizers]
        return [tokenized, ragged_steps(words), ragged_steps(words.merge_dims(1, 2))]


def test_eager_traced_and_reloaded_agree(tmp_path):
    model = Model()
    signature = [tf.TensorSpec([None], tf.string), tf.RaggedTensorSpec([None] * 3, tf.int64)]
    model.traced = tf.function(model.steps, input_signature=signature)
    tf.saved_model.save(model, tmp_path)
    reloaded = tf.saved_model.load(tmp_path)
    for rows in (3, 0):
        inputs = TEXTS[:rows], WORDS[:rows]
        expected = as_lists(model.steps(*inputs))
        assert as_lists(model.traced(*inputs)) == as_lists(reloaded.traced(*inputs)) == expected


@pytest.mark.parametrize("ids", [WORDS, WORDS.merge_dims(1, 2)])
def test_int32_row_splits_are_kept(ids):
    results = ragged_steps(ids.with_row_splits_dtype(tf.int32))
    assert as_lists(results) == as_lists(ragged_steps(ids))
    assert results[0][0].row_splits.dtype == results[3][0].row_splits.dtype == tf.int32


@pytest.mark.parametrize("dense", [[[1, 2], [3, 4]], [[[1, 2], [3, 4]]]])
def test_dense_input_gives_what_its_ragged_form_gives(dense):
    assert as_lists(ragged_steps(tf.constant(dense))) == as_lists(
        ragged_steps(tf.ragged.constant(dense))
    )


def test_scalar_text():
    assert as_lists(text.FastBertTokenizer(TOKENS).tokenize_with_offsets("Ab")) == (
        [1, 3],
        [0, 1],
        [1, 2],
    )


@pytest.mark.parametrize("splits", [[1, 3], [0, 2], [0, 9], [0, 3, 2, 3], [0, -1, 3], []])
@pytest.mark.parametrize(
    "step",
    [
        lambda x: text.RoundRobinTrimmer(1).trim([x]),
        lambda x: text.WaterfallTrimmer(1).generate_mask([x]),
        lambda x: text.combine_segments([x], 1, 2),
        lambda x: text.pad_model_inputs(x, 2),
        lambda x: text.RandomItemSelector(1, 0.5).get_selection_mask(x),
        lambda x: text.MaskValuesChooser(5, 0).get_mask_values(x),
        lambda x: text.FastWordpieceTokenizer(TOKENS).detokenize(x),
    ],
)
def test_malformed_row_splits_are_invalid_argument(step, splits):
    def run(splits):
        return step(tf.RaggedTensor.from_row_splits([1, 2, 3], splits, validate=False))

    with pytest.raises(tf.errors.InvalidArgumentError, match="row_splits must start at 0"):
        tf.function(run, [tf.TensorSpec([None], tf.int64)])(tf.constant(splits, tf.int64))


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda x: text.RoundRobinTrimmer(1).trim([x, x[:1]]), "same batch size"),
        (lambda x: text.RoundRobinTrimmer([1, 2]).trim([x]), "each of the 3 rows"),
        (lambda x: text.pad_model_inputs(x, 2**40), "limit"),
        (
            lambda x: text.RandomItemSelector(1, tf.constant(2.0)).get_selection_mask(x),
            "not a share",
        ),
        (
            lambda x: text.MaskValuesChooser(5, 0, tf.constant(1.0)).get_mask_values(x),
            "more than 1",
        ),
        (lambda x: text.FastWordpieceTokenizer(TOKENS).detokenize(x + 9), "the id 10"),
        (lambda x: text.WordpieceTokenizer(TOKENS).detokenize(-x), "the id -1"),
    ],
)
def test_bad_tensor_is_invalid_argument(step, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        step(WORDS)
