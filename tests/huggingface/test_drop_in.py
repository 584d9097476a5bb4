"""The calls of our AutoTokenizer for WordPiece, beside transformers' own."""

import inspect
import itertools
import pickle
import random
from unittest import mock

import pytest
from drop_in import MPNET, TEXT, UNCASED, our, outcome, random_texts, their

import tf_bertprep as bp
from tf_bertprep.huggingface import AutoTokenizer


@pytest.mark.parametrize("model", [UNCASED, MPNET, "distilbert/distilbert-base-uncased"])
@pytest.mark.parametrize("count", [1, 2])
def test_all_combinations(model, count, capfd, monkeypatch):
    # Where two rows fail in different ways, tokenizers' threads race to say which.
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "false")
    choices = {
        "padding": [False, "longest", "max_length"],
        "truncation": [False, "longest_first", "only_first", "only_second"],
        "max_length": [12, 15],
        "stride": [0, 2],
        "return_overflowing_tokens": [False, True],
        "is_split_into_words": [False, True],
        "return_offsets_mapping": [False, True],
        "add_special_tokens": [True, False],
    }
    rng, plain = random.Random(0), type(their(model))
    counts, ours = {"ours": 0, "theirs": 0}, our(model)
    for values in itertools.product(*choices.values()):
        options = dict(zip(choices, values, strict=True))
        options |= {
            name: rng.random() < 0.3
            for name in ("return_special_tokens_mask", "return_length", "split_special_tokens")
        }
        options |= {
            "pad_to_multiple_of": rng.choice([None, None, 3]),
            "return_tensors": rng.choice([None, None, "np", "pt"]),
        }
        texts = random_texts(rng, count, options["is_split_into_words"])
        texts = [each[0] for each in texts] if rng.random() < 0.2 else texts
        expected = outcome(their(model), *texts, **options)
        with mock.patch.object(
            plain, "_encode_plus", autospec=True, side_effect=plain._encode_plus
        ) as left:
            assert outcome(ours, *texts, **options) == expected, (texts, options)
        has_windows = options["truncation"] and options["return_overflowing_tokens"]
        over_both = has_windows and count == 2 and options["truncation"] == "longest_first"
        if (
            not isinstance(expected, str)
            and not over_both
            and (has_windows or not options["stride"])
        ):
            counts["theirs" if left.called else "ours"] += 1
    capfd.readouterr()
    # An option that cannot hold, such as "only_second" for one text, is transformers' to judge.
    assert counts["ours"] > 3 * counts["theirs"]


@pytest.mark.parametrize("with_offsets", [False, True])
def test_encodings_outlast_changes_to_the_texts_and_the_tensors(with_offsets):
    texts = [TEXT, "Tacos"]
    options = {"padding": True, "return_tensors": "pt", "return_offsets_mapping": with_offsets}
    ours, theirs = (each(UNCASED)(texts, **options) for each in (our, their))
    texts[0] = "Another text"
    ours["input_ids"].zero_()
    assert (ours.tokens(0), ours.word_ids(0)) == (theirs.tokens(0), theirs.word_ids(0))


def test_lookups_of_an_encoding_survive_pickling():
    pairs = [("Tacos in the café", "U.S. 北京"), ("a", "b")]
    ours, theirs = (
        pickle.loads(pickle.dumps(each(UNCASED)(pairs, padding=True))) for each in (our, their)
    )
    assert type(ours.encodings) is not list
    for row, place in itertools.product(range(2), range(18)):
        for method in ("token_to_sequence", "token_to_word", "token_to_chars"):
            assert getattr(ours, method)(row, place) == getattr(theirs, method)(row, place)
        for method, side in itertools.product(
            ("char_to_token", "char_to_word", "word_to_tokens"), range(2)
        ):
            assert getattr(ours, method)(row, place, side) == getattr(theirs, method)(
                row, place, side
            )
    assert ours.word_to_chars(0, 0) == theirs.word_to_chars(0, 0)
    for name in ("ids", "tokens", "offsets", "type_ids", "attention_mask", "special_tokens_mask"):
        assert getattr(ours[-1], name) == getattr(theirs[-1], name)


@pytest.mark.filterwarnings("ignore:`max_length` is ignored")
@pytest.mark.parametrize("texts", [TEXT, [TEXT, "a"], [("a", TEXT)], None, 5])
def test_calls_with_only_the_common_options(texts):
    choices = {
        "padding": [True, "max_length", "no such"],
        "truncation": [True, False],
        "max_length": [8],
        "return_tensors": ["pt", "np"],
    }
    for values in itertools.product(*([None, *each] for each in choices.values())):
        options = {name: x for name, x in zip(choices, values, strict=True) if x is not None}
        assert outcome(our(UNCASED), texts, **options) == outcome(their(UNCASED), texts, **options)
    assert inspect.signature(our(UNCASED)) == inspect.signature(their(UNCASED))


def test_tokenize_is_not_cut_or_padded_by_an_earlier_call():
    for options in (
        {},
        {"add_special_tokens": True},
        {"pair": "b"},
        {"split_special_tokens": True},
    ):
        for each in (our, their):
            each(MPNET)(
                TEXT, padding="max_length", truncation=True, max_length=4, padding_side="left"
            )
        for text in (TEXT, "a  <mask>"):
            assert our(MPNET).tokenize(text, **options) == their(MPNET).tokenize(text, **options)


@pytest.mark.parametrize("texts", [[""], [[]], [["", ""]], ["", ""], ["a", ""], [[("a", "")]]])
def test_empty_texts(texts):
    for special, padding, tensors in itertools.product([True, False], [True, False], [None, "pt"]):
        options = {"add_special_tokens": special, "padding": padding, "return_tensors": tensors}
        assert outcome(our(UNCASED), *texts, **options) == outcome(
            their(UNCASED), *texts, **options
        )


def test_advice_on_case_is_in_transformers_names():
    with pytest.warns(UserWarning, match="do_lower_case=True, and add tokens with add_tokens"):
        AutoTokenizer.from_pretrained(UNCASED, do_lower_case=False)


def test_sentence_berts_lower_case_is_honoured(tmp_path):
    their("google-bert/bert-base-cased").save_pretrained(tmp_path)
    (tmp_path / "sentence_bert_config.json").write_text('{"do_lower_case": true}')
    ids = AutoTokenizer.from_pretrained(tmp_path)("Low Tide", add_special_tokens=False)["input_ids"]
    assert ids == bp.numpy.tokenize(tmp_path, "Low Tide").ids.tolist() == [1822, 12600]
