"""Rows, layouts and arguments. Tests that take `api` run on TensorFlow and on NumPy."""

import functools
import itertools

import keras_hub
import numpy as np
import pytest
import tensorflow as tf
import tensorflow_text
from code_points import IS_EXHAUSTIVE
from helpers import as_lists

import tf_bertprep as bp

PAIRS = {"text_a": ["a b", "c"], "text_b": ["d", ""]}


@pytest.fixture(params=[bp, bp.numpy], ids=["tensorflow", "numpy"])
def api(request):
    return request.param


def test_pair_is_joined_and_padded(api, tiny):
    assert as_lists(api.bert_preprocess(tiny, PAIRS, max_seq_length=7)) == {
        "input_word_ids": [[2, 5, 6, 3, 8, 3, 0], [2, 7, 3, 3, 0, 0, 0]],
        "input_mask": [[1, 1, 1, 1, 1, 1, 0], [1, 1, 1, 1, 0, 0, 0]],
        "input_type_ids": [[0, 0, 0, 0, 1, 1, 0], [0, 0, 0, 1, 0, 0, 0]],
    }


@pytest.mark.parametrize(
    ("features", "expected"),
    [
        ("a", [2, 5, 3, 0, 0]),
        (b"\xff", [2, 3, 0, 0, 0]),
        (("a", "b"), [2, 5, 3, 6, 3]),
        (["a", "b"], [[2, 5, 3, 0, 0], [2, 6, 3, 0, 0]]),
        (np.array([["a"]]), [[2, 5, 3, 0, 0]]),
        (([["a"]], ["b"]), [[2, 5, 3, 6, 3]]),
        ({"text_a": "a"}, [2, 5, 3, 0, 0]),
        (("a", "", ""), [2, 5, 3, 3, 3]),
        (("", "a " * 99), [2, 3, 5, 5, 3]),
        ([], []),
    ],
)
def test_forms_of_features(api, tiny, features, expected):
    plain = api.bert_preprocess(tiny, features, max_seq_length=5)
    unmasked = api.bert_pretrain_preprocess(tiny, features, max_seq_length=5, mask_rate=0)
    assert as_lists(plain["input_word_ids"]) == as_lists(unmasked["input_word_ids"]) == expected
    assert plain["input_mask"].shape[-1] == 5


@pytest.mark.parametrize("segment_count", [1, 2, 3])
@pytest.mark.parametrize(
    ("trim", "trimmer"),
    [
        ("round_robin", tensorflow_text.RoundRobinTrimmer),
        ("waterfall", tensorflow_text.WaterfallTrimmer),
        ("shrink_longest", tensorflow_text.ShrinkLongestTrimmer),
    ],
)
def test_trimming_agrees_with_tf_text(tiny, trim, trimmer, segment_count):
    # Spaces make the size in bytes a poor guide to the number of pieces.
    texts = ["", "a", "b" + " " * 99, "c d", "abcde", "a b c d e a b", "e" * 12]
    segments = tuple(map(list, zip(*itertools.product(texts, repeat=segment_count), strict=True)))
    for budget in range(12) if IS_EXHAUSTIVE else (0, 1, 4, 7, 11):
        length = budget + segment_count + 1
        trimmed = trimmer(budget).trim([bp.tokenize(tiny, segment) for segment in segments])
        ids, types = tensorflow_text.combine_segments(trimmed, tiny.cls_id, tiny.sep_id)
        ours = bp.bert_preprocess(tiny, segments, max_seq_length=length, trim=trim)
        np.testing.assert_array_equal(ours["input_word_ids"], ids.to_tensor(shape=[None, length]))
        np.testing.assert_array_equal(ours["input_type_ids"], types.to_tensor(shape=[None, length]))


def test_last_separator_survives_trimming(api, tiny):
    inputs = api.bert_preprocess(tiny, ("a " * 999, "b " * 999), max_seq_length=6)
    assert as_lists(inputs["input_word_ids"]) == [2, 5, 5, 3, 6, 3]


def test_padding_is_the_pad_token_or_zero(api):
    for pad, expected in [("[PAD]", 3), ("x", 0)]:
        inputs = api.bert_preprocess(["[UNK]", "[CLS]", "[SEP]", pad], "", max_seq_length=3)
        assert as_lists(inputs["input_word_ids"]) == [1, 2, expected]


@pytest.mark.parametrize(
    ("layout", "dtype", "row_keys"),
    [
        ("tf", np.int32, ["input_word_ids", "input_mask", "input_type_ids"]),
        ("google", np.int64, ["input_ids", "input_mask", "segment_ids"]),
        ("huggingface", np.int64, ["input_ids", "attention_mask", "token_type_ids"]),
    ],
)
def test_layout_names_and_types(api, tiny, layout, dtype, row_keys):
    options = {"mask_token_rate": 1, "random_token_rate": 0, "max_predictions": 2}
    out = api.bert_pretrain_preprocess(tiny, "", "b", max_seq_length=5, layout=layout, **options)
    rows = [[2, 3, 4, 3, 0], [1, 1, 1, 1, 0], [0, 0, 1, 1, 0]]
    predictions = {
        "masked_lm_positions": [2, 0],
        "masked_lm_ids": [6, 0],
        "masked_lm_weights": [1, 0],
    }
    if layout == "huggingface":
        predictions = {"labels": [-100, -100, 6, -100, -100]}
    assert as_lists(out) == dict(zip(row_keys, rows, strict=True)) | predictions
    for key, value in out.items():
        assert np.asarray(value).dtype == (np.float32 if key == "masked_lm_weights" else dtype)
    assert list(api.bert_preprocess(tiny, "a", layout=layout)) == row_keys


def test_keras_hub_layout_is_what_keras_hub_gives(api, tiny):
    tokenizer = keras_hub.models.BertTokenizer(vocabulary=list(tiny.tokens))
    rates = {"mask_token_rate": 1.0, "random_token_rate": 0.0}
    pair, options = (["a b"], ["c"]), {"max_seq_length": 8, "layout": "keras_hub"}
    theirs = (
        keras_hub.models.BertTextClassifierPreprocessor(tokenizer, sequence_length=8)(pair, [0])[0],
        keras_hub.models.BertMaskedLMPreprocessor(
            tokenizer, sequence_length=8, mask_selection_rate=1.0, mask_selection_length=8, **rates
        )(pair, [0]),
    )
    ours = (
        api.bert_preprocess(tiny, pair, **options),
        api.bert_pretrain_preprocess(tiny, pair, mask_rate=1, **rates, **options),
    )
    tf.nest.map_structure(
        functools.partial(np.testing.assert_array_equal, strict=True), ours, theirs
    )


def test_other_keys_pass_through(api, tiny):
    features = {"q": "a", "r": "b", "id": 7}
    out = api.bert_pretrain_preprocess(tiny, features, text_keys=["r", "q"], mask_rate=0)
    assert (out["id"], as_lists(out["input_word_ids"][:5])) == (7, [2, 6, 3, 5, 3])
    assert "q" not in out
    out = api.bert_pretrain_preprocess(tiny, features, text_keys=["q"], layout="keras_hub")
    assert (out[0]["id"], out[0]["r"]) == (7, "b")


def test_labels_come_back_ready_for_fit(tiny):
    preprocess = functools.partial(bp.bert_preprocess, tiny)
    for extra in [([1],), ([1], [0.5])]:
        inputs, *rest = (
            tf.data.Dataset.from_tensors(((["a"], ["b"]), *extra))
            .map(preprocess)
            .get_single_element()
        )
        assert as_lists(inputs["input_word_ids"][:, :5]) == [[2, 5, 3, 6, 3]]
        assert as_lists(rest) == list(extra)


@pytest.mark.parametrize(
    ("shape", "batch"), [([], []), ([None], [None]), ([4], [4]), ([None, 1], [None])]
)
def test_shapes_are_static_but_for_the_batch(tiny, shape, batch):
    function = tf.function(lambda a, b: bp.bert_pretrain_preprocess(tiny, a, b))
    spec = tf.TensorSpec(shape, tf.string)
    for key, value in function.get_concrete_function(spec, spec).structured_outputs.items():
        assert value.shape.as_list() == [*batch, 20 if key.startswith("masked") else 128]


def test_unequal_batches_are_refused_when_they_become_known(tiny):
    spec = tf.TensorSpec([None], tf.string)
    function = tf.function(lambda a, b: bp.bert_preprocess(tiny, (a, b)), [spec, spec])
    with pytest.raises(tf.errors.InvalidArgumentError, match="3 and 2 texts"):
        function(["a"] * 3, ["a", "b"])


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"mask_rate": 1.5}, ValueError, "mask_rate=1.5.*from 0 to 1"),
        ({"mask_rate": float("nan")}, ValueError, "mask_rate=nan"),
        ({"mask_rate": "0.1"}, TypeError, "mask_rate='0.1'"),
        ({"random_token_rate": -0.1}, ValueError, "random_token_rate=-0.1"),
        (
            {"mask_token_rate": 0.95, "random_token_rate": 0.1},
            ValueError,
            "mask_token_rate=0.95 and random_token_rate=0.1",
        ),
        ({"max_seq_length": 2}, ValueError, "max_seq_length=2.*use 3 or more"),
        ({"max_seq_length": 2**40}, ValueError, "past the limit"),
        ({"max_seq_length": 12.0}, TypeError, "max_seq_length=12.0"),
        ({"max_predictions": -1}, ValueError, "max_predictions=-1"),
        ({"trim": "left"}, ValueError, 'trim="left".*round_robin'),
        ({"layout": "torch"}, ValueError, "layout='torch'.*huggingface"),
        ({"seed": 1.5}, TypeError, "seed=1.5"),
        ({"epoch": 2**63}, ValueError, "epoch="),
        ({"text_keys": ["body"]}, ValueError, "no key 'body'.*text_keys="),
        ({"text_keys": {"text_a", "text_b"}}, TypeError, "is a set"),
        ({"text_b": "a"}, TypeError, "text_b was given beside a dict"),
        ({"features": {"text": "a"}}, ValueError, "no key 'text_a', only .'text'."),
        ({"features": {"text_a": "a", "input_mask": 1}}, ValueError, "also an output"),
        ({"features": (["a"] * 3, ["a", "b"])}, ValueError, r"\[3\] and .* \[2\].*same batch size"),
        ({"features": [["a", "b"]]}, ValueError, r"features has shape \[1, 2\]"),
        ({"features": ["a"], "text_b": [1]}, TypeError, "text_b"),
        ({"vocab": ["[UNK]", "[SEP]"]}, ValueError, "cls_token='.CLS.'"),
        ({"vocab": ["[UNK]", "[CLS]", "[SEP]"]}, ValueError, "mask_token='.MASK.'"),
    ],
)
def test_bad_argument_is_named(api, tiny, arguments, error, message):
    with pytest.raises(error, match=message):
        api.bert_pretrain_preprocess(**{"vocab": tiny, "features": PAIRS} | arguments)


@pytest.mark.parametrize("labels", ["b", ["b"], np.array(["b"]), tf.constant(["b"])])
def test_string_labels_are_refused_with_advice_on_pairs(api, tiny, labels):
    with pytest.raises(TypeError, match=r"\(\(a, b\), label\)"):
        api.bert_preprocess(tiny, ["a"], labels)


def test_vocabulary_without_unknown_token_builds_no_inputs(api):
    with pytest.warns(UserWarning, match="no '.UNK.'"):
        vocab = bp.Vocab(["[CLS]", "[SEP]"])
    with pytest.raises(ValueError, match="unk_token="):
        api.bert_preprocess(vocab, "a")
