import pickle

import google_bert
import numpy as np
import pytest

import tf_bertprep as bp


def test_googles_uncased_vocabulary(uncased):
    assert (len(uncased), uncased.id("ta"), uncased.lower_case) == (30522, 11937, True)
    special = [uncased.pad_id, uncased.unk_id, uncased.cls_id, uncased.sep_id, uncased.mask_id]
    assert special == [0, 100, 101, 102, 103]
    assert uncased.pieces(np.array([11937, 13186])) == ["ta", "##cos"]
    assert uncased.decode([1045, 2066, 11937, 13186]) == "i like tacos"
    assert uncased.max_chars_per_word == 200


@pytest.mark.parametrize("model", google_bert.MODELS)
def test_case_is_inferred_from_the_tokens(model):
    vocab = bp.Vocab(google_bert.vocab(model).tokens)
    assert vocab.lower_case == vocab.strip_accents == model.endswith("-uncased")


def test_compiled_vocabulary_is_under_4_mib(uncased):
    assert uncased.compiled.memory_bytes < 4 * 2**20


def test_what_is_not_there_raises(tiny):
    with pytest.raises(KeyError):
        tiny.id("z")
    for id_ in (-1, len(tiny)):
        with pytest.raises(IndexError, match=str(id_)):
            tiny.pieces([id_])


def test_is_immutable(tiny):
    with pytest.raises(AttributeError):
        tiny.lower_case = False
    with pytest.raises(TypeError):
        tiny.tokens[0] = "x"


def test_pickles_with_its_options_after_use():
    vocab = bp.Vocab([b"<u>", b"a"], lower_case=False, unk_token="<u>")
    bp.numpy.tokenize(vocab, "a")
    copy = pickle.loads(pickle.dumps(vocab))
    assert copy == vocab != bp.Vocab(vocab.tokens, unk_token="<u>")
    assert bp.numpy.tokenize(copy, "A a").to_list() == [[0, 1]]


def test_last_of_a_repeated_token_wins():
    with pytest.warns(UserWarning, match="Line 4 .* repeats 'a' from line 2") as caught:
        vocab = bp.Vocab(["[UNK]", "a", "b", "a"])
    assert caught[0].filename == __file__
    assert vocab.id("a") == 3
    assert bp.numpy.tokenize(vocab, "a á").to_list() == [[3, 3]]


@pytest.mark.parametrize(
    ("tokens", "options", "error", "message"),
    [
        ([], {}, ValueError, "empty"),
        ("vocab.txt", {}, TypeError, "Vocab.load"),
        ({"a", "b"}, {}, TypeError, "order"),
        ({"a": 1, "b": 0}, {}, TypeError, "mapping"),
        (["a", 1], {}, TypeError, r"tokens\[1\]=1"),
        (["a", b"\xff"], {}, ValueError, "not UTF-8"),
        (["a\n"], {}, ValueError, "line break"),
        (["a\r"], {}, ValueError, "line break"),
        (["a"], {"lower_case": "no"}, TypeError, "lower_case='no'"),
        (["a"], {"max_chars_per_word": 0}, ValueError, "max_chars_per_word=0"),
        (["a"], {"unk_token": ""}, ValueError, "unk_token=''"),
    ],
)
def test_bad_arguments_are_named(tokens, options, error, message):
    with pytest.raises(error, match=message):
        bp.Vocab(tokens, **options)
