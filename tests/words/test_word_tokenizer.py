"""`bp.words.Tokenizer` beside the one that Keras keeps for TensorFlow."""

import json
import pickle

import numpy as np
import pytest
import tensorflow as tf
from code_points import CHARACTERS
from helpers import as_lists
from hypothesis import given, settings
from hypothesis import strategies as st
from processes import run_after_tensorflow
from tensorflow.keras.preprocessing import text as keras_text

import tf_bertprep as bp

PARTS = [*"abAB  ,.-\t\n\\'#\0", "--", "oov", "ΑΣ", *"Σςİẞǅé\u0301\u00ad\u3000\uffff😀𐐀"]
TEXTS = st.lists(st.lists(st.sampled_from(PARTS), max_size=12).map("".join), max_size=5)
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "num_words": st.integers(0, 6),
        "filters": st.sampled_from(["", "-", "a\\]^", "ς\0😀"]),
        "lower": st.booleans(),
        "split": st.sampled_from([",", "--", "\\", "é", None]),
        "char_level": st.booleans(),
        "oov_token": st.sampled_from(["<OOV>", "oov", "a"]),
    },
)
ATTRIBUTES = ["word_index", "index_word", "word_counts", "word_docs", "index_docs"]
FITTED = ["Life is so beautiful", "Hope keeps us going", "Let us celebrate life!"]
UNSEEN = ["Our life is to celebrate", "Hoping for the best!", "Let peace prevail everywhere"]
IDS = [[1, 2, 4, 1, 11], [1, 1, 1, 1], [10, 1, 1, 1]]

any_oov_id = pytest.mark.filterwarnings("ignore:oov_token=")


def fitted(*corpora, kind=bp.words.Tokenizer, **options):
    tokenizer = kind(**options)
    for texts in corpora:
        tokenizer.fit_on_texts(texts)
    return tokenizer


def state(tokenizer):
    tables = [dict(getattr(tokenizer, name)) for name in ATTRIBUTES]
    return tables, list(tokenizer.word_counts), list(tokenizer.word_index), tokenizer.document_count


def test_known_example():
    tokenizer = fitted(FITTED, oov_token="<OOV>")
    words = "<OOV> life us is so beautiful hope keeps going let celebrate"
    assert tokenizer.word_index == dict(zip(words.split(), range(1, 12), strict=True))
    assert tokenizer.texts_to_sequences(UNSEEN) == tokenizer.tokenize(UNSEEN).to_list() == IDS


@any_oov_id
@settings(max_examples=300)
@given(OPTIONS, TEXTS, TEXTS, TEXTS, st.sampled_from([None, None, str.split]), st.booleans())
def test_every_method_agrees_with_keras(options, first, second, others, analyzer, as_words):
    second = [text.split(" ") for text in second] if as_words else second
    ours, theirs = (
        fitted(first, second, kind=kind, analyzer=analyzer, **options)
        for kind in (bp.words.Tokenizer, keras_text.Tokenizer)
    )
    assert state(ours) == state(theirs)
    sequences = theirs.texts_to_sequences(first + others)
    assert list(ours.texts_to_sequences_generator(first + others)) == sequences
    sequences.append([0, 1, 2, 2, 7, 99])
    assert ours.sequences_to_texts(sequences) == theirs.sequences_to_texts(sequences)
    ours.fit_on_sequences(sequences)
    theirs.fit_on_sequences(sequences)
    assert state(ours) == state(theirs)
    for mode in ["binary", "count", "freq", "tfidf"] if theirs.word_index else []:
        for method, rows in [("texts_to_matrix", others), ("sequences_to_matrix", sequences)]:
            found, expected = (getattr(each, method)(rows, mode) for each in (ours, theirs))
            np.testing.assert_array_equal(found, expected, strict=True)


@given(OPTIONS, TEXTS, TEXTS)
def test_json_goes_both_ways_and_fits_further(options, first, second):
    ours, theirs = fitted(first, **options), fitted(first, kind=keras_text.Tokenizer, **options)
    assert ours.to_json(indent=1) == theirs.to_json(indent=1)
    assert state(keras_text.tokenizer_from_json(ours.to_json())) == state(theirs)
    loaded = bp.words.tokenizer_from_json(theirs.to_json())
    loaded.fit_on_texts(second)
    theirs.fit_on_texts(second)
    assert state(loaded) == state(theirs)


@any_oov_id
@given(OPTIONS, TEXTS, TEXTS)
def test_tokenize_agrees_with_keras(options, texts, others):
    texts = [*texts, "z"]
    expected = fitted(texts, kind=keras_text.Tokenizer, **options).texts_to_sequences(
        texts + others
    )
    assert as_lists(fitted(texts, **options).tokenize(texts + others)) == expected


def test_tokenize_lowers_every_character_as_python_does():
    from tf_bertprep.words import characters

    every = [char for char in CHARACTERS if not 0xD800 <= ord(char) <= 0xDFFF]
    texts = [" ".join(f"{c}Σ aΣ{c}a" for c in every[i::64]) for i in range(64)]
    found = characters.lower(tf.constant(texts)).numpy()
    assert [a.decode() == b.lower() for a, b in zip(found, texts, strict=True)] == [True] * 64


@pytest.mark.parametrize("name", ["english", "multilingual"])
def test_tokenize_agrees_with_keras_on_a_corpus(corpus, name):
    lines, options = corpus(name)[::4], {"num_words": 5000, "oov_token": "<OOV>"}
    expected = fitted(lines, kind=keras_text.Tokenizer, **options).texts_to_sequences(lines)
    assert as_lists(fitted(lines, **options).tokenize(lines)) == expected


def test_tokenize_keeps_any_shape_in_a_map():
    tokenizer = fitted(FITTED, oov_token="<OOV>")
    texts = tf.data.Dataset.from_tensor_slices(UNSEEN)
    assert as_lists(list(texts.map(tokenizer.tokenize))) == IDS
    assert as_lists(list(texts.batch(1).batch(3).map(tokenizer.tokenize))) == [[[x] for x in IDS]]
    assert as_lists(tokenizer.tokenize(tf.ragged.constant([UNSEEN, []]))) == [IDS, []]


def test_saved_model_runs_without_this_package(tmp_path):
    module = tf.Module()
    spec = tf.TensorSpec([None], tf.string)
    module.ids = tf.function(fitted(["οδός élan"]).tokenize, input_signature=[spec])
    tf.saved_model.save(module, tmp_path)
    code = """
        import sys, tensorflow as tf
        print(tf.saved_model.load(sys.argv[1]).ids(["ÉLAN, ΟΔΌΣ!"]).to_list())
    """
    assert run_after_tensorflow(code, tmp_path) == "[[2, 1]]"


def test_tokenize_follows_later_changes_and_survives_pickling():
    tokenizer = fitted(["a b"])
    assert as_lists(tokenizer.tokenize("a b c")) == [1, 2]
    tokenizer.word_index["c"] = 0
    assert as_lists(tokenizer.tokenize("a b c")) == [1, 2, 0]
    tokenizer.num_words = 2
    assert as_lists(pickle.loads(pickle.dumps(tokenizer)).tokenize("a b c")) == [1, 0]


@pytest.mark.parametrize("num_words", range(2, 14))
def test_ids_stay_below_num_words(num_words):
    tokenizer = fitted(FITTED, num_words=num_words, oov_token="<OOV>")
    assert max(map(max, tokenizer.texts_to_sequences(FITTED))) == min(num_words - 1, 11)
    assert max(tokenizer.tokenize(FITTED).values) == min(num_words - 1, 11)


def test_oov_token_that_passes_num_words_is_warned_of():
    tokenizer = fitted(["a a b b unk"], num_words=3, oov_token="unk")
    with pytest.warns(UserWarning, match="has the id 4"):
        assert tokenizer.texts_to_sequences(["a c"]) == [[2, 4]]


def test_index_made_by_hand_needs_no_oov_token_until_a_word_is_unknown():
    tokenizer = bp.words.Tokenizer(oov_token="?")
    tokenizer.word_index = {"a": 1}
    assert tokenizer.texts_to_sequences(["a"]) == [[1]]
    with pytest.raises(ValueError, match="add it to word_index"):
        tokenizer.texts_to_sequences(["b"])


def test_keras_input_is_sent_to_a_layer():
    text = tf.keras.Input(shape=(), dtype="string")
    for use in (fitted(FITTED).tokenize, bp.words.pad_sequences):
        with pytest.raises(TypeError, match=r"KerasTensor.*layer"):
            use(text)


def test_analyzer_is_refused_in_a_graph_and_not_lost_silently():
    tokenizer = fitted(["a b"], analyzer=str.split)
    with pytest.raises(ValueError, match="analyzer="):
        tokenizer.tokenize(["a"])
    with pytest.warns(UserWarning, match="analyzer is not saved"):
        tokenizer.to_json()


def test_bad_text_is_named_and_changes_nothing():
    tokenizer = fitted(FITTED)
    with pytest.raises(TypeError, match=r"texts\[1\]=nan"):
        tokenizer.fit_on_texts(["new words", float("nan")])
    assert state(tokenizer) == state(fitted(FITTED))


def test_use_before_fitting_says_what_to_do():
    for use in (
        lambda: bp.words.Tokenizer().texts_to_matrix(["a"]),
        lambda: bp.words.Tokenizer(5).texts_to_matrix(["a"], "tfidf"),
        lambda: bp.words.Tokenizer().tokenize(["a"]),
        lambda: bp.words.Tokenizer(oov_token="?").texts_to_sequences(["a"]),
    ):
        with pytest.raises(ValueError, match="fit_on_texts"):
            use()
    with pytest.raises(ValueError, match="'tfidf'"):
        fitted(FITTED).texts_to_matrix([], "tf-idf")


@pytest.mark.parametrize("oov_token", ["<OOV>", True, 1])
def test_json_as_people_save_it(oov_token):
    saved = fitted(FITTED, oov_token=oov_token).to_json(indent=2)
    for text in (f"\ufeff{saved}\n", saved.replace("\n", "\r\n"), saved.encode("utf-8-sig")):
        assert bp.words.tokenizer_from_json(text).texts_to_sequences(UNSEEN) == IDS


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda saved: saved[:-9], "not JSON"),
        (json.dumps, "json.loads"),
        (lambda _: '{"model": {}}', "Vocab.load"),
        (lambda saved: saved.replace('"word_docs"', '"x"'), "word_docs is missing"),
        (lambda saved: saved.replace('"lower": true', '"lower": "no"'), "'lower': 'no'"),
        (lambda saved: '{"tf_bertprep_format": 2, ' + saved[1:], "upgrade"),
    ],
)
def test_other_json_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        bp.words.tokenizer_from_json(change(fitted(FITTED).to_json()))
