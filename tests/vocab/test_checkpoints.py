"""Added tokens, special tokens and templates from a model's files, and adding tokens."""

import json
import os
import pickle
import shutil

import huggingface_hub
import numpy as np
import pytest
import tensorflow as tf
from helpers import as_lists
from processes import run_python

import tf_bertprep as bp

S = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
MPNET = "sentence-transformers/all-mpnet-base-v2"
LOWER = {"type": "BertNormalizer", "lowercase": True}

pytestmark = pytest.mark.usefixtures("untraced")
both_rules = pytest.mark.parametrize("rules", ["google", "huggingface"])


def write(folder, tokens=None, **files):
    if tokens:
        (folder / "vocab.txt").write_text("\n".join(tokens) + "\n")
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder


def described(tokens, added=(), normalizer=LOWER, **others):
    return {
        "model": {"type": "WordPiece", "vocab": {token: i for i, token in enumerate(tokens)}},
        "added_tokens": [{"id": i, **each} for i, each in enumerate(added, len(tokens))],
        "normalizer": normalizer,
        "pre_tokenizer": {"type": "BertPreTokenizer"},
    } | others


def ids(vocab, text):
    """By every door."""
    found = bp.numpy.tokenize(vocab, text).ids.tolist()
    for portable in (False, True):
        assert as_lists(bp.tokenize(vocab, text, portable=portable)) == found
    return found


@pytest.fixture(scope="module")
def mpnet():
    return bp.Vocab.load(MPNET)


@both_rules
def test_special_markers_are_kept_on_request_and_never_masked(tmp_path, rules):
    tokens = [*S, "the", "crab", "hid", "[", "]", "/", "e1", "kelp", "##ware"]
    markers = [{"content": token, "special": True} for token in ("[E1]", "[/E1]")]
    write(tmp_path, tokenizer=described(tokens, markers))
    vocab = bp.Vocab.load(tmp_path, rules=rules, keep_special_tokens=True)
    assert (ids(vocab, "The [E1] crab [/E1] hid"), len(vocab)) == ([5, 14, 6, 15, 7], 16)
    assert ids(bp.Vocab.load(tmp_path, rules=rules, keep_special_tokens=False), "[E1]") == [
        8,
        11,
        9,
    ]
    options = {"mask_rate": 1, "mask_token_rate": 0, "random_token_rate": 1, "max_seq_length": 5}
    rows = bp.numpy.bert_pretrain_preprocess(vocab, ["[E1] crab [/E1]"] * 300, **options)
    columns = [set(column) for column in rows["input_word_ids"].T]
    assert columns == [{2}, {14}, set(range(5, 14)), {15}, {3}]


@both_rules
@pytest.mark.parametrize(
    "files",
    [
        {"added_tokens": {"Kelp": 7}},
        {"tokenizer_config": {"added_tokens_decoder": {"7": {"content": "Kelp"}}}},
        {"tokenizer": described([*S, "a", "##a"], [{"content": "Kelp"}])},
    ],
    ids=lambda files: next(iter(files)),
)
def test_added_tokens_beside_a_vocab_txt_are_matched(tmp_path, files, rules):
    vocab = bp.Vocab.load(write(tmp_path, [*S, "a", "##a"], **files), rules=rules)
    assert (ids(vocab, "aKELPaa"), len(vocab)) == ([5, 7, 5, 6], 8)
    (tmp_path / "c.txt").write_text("aKELPaa")
    for api in (bp, bp.numpy):
        (batch,) = api.pretraining_dataset(tmp_path / "c.txt", vocab, max_seq_length=6, mask_rate=0)
        assert as_lists(batch["input_word_ids"]) == [[2, 5, 7, 5, 6, 3]]


def test_additional_special_token_keeps_its_id(tmp_path):
    config = {"additional_special_tokens": ["[unused1]"]}
    write(tmp_path, [*S, "[unused1]", "see", "it"], tokenizer_config=config)
    vocab = bp.Vocab.load(tmp_path, keep_special_tokens=True)
    assert ids(vocab, "see [unused1] it") == [6, 5, 7]
    assert as_lists(bp.BertTokenizer(vocab).tokenize(["[unused1]it"])) == [[[5], [7]]]


def test_mpnet_has_its_own_special_tokens_and_template(mpnet, tmp_path):
    alone = shutil.copy(huggingface_hub.hf_hub_download(MPNET, "tokenizer.json"), tmp_path)
    row = bp.numpy.bert_preprocess(alone, "hello world", max_seq_length=5)["input_word_ids"]
    assert row.tolist() == [0, 7596, 2092, 2, 1]
    pair, expected = ("Low tide", "Wet sand"), [0, 2663, 10405, 2, 2, 4958, 5476, 2]
    for portable in (False, True):
        inputs = as_lists(bp.bert_preprocess(mpnet, pair, max_seq_length=8, portable=portable))
        assert (inputs["input_word_ids"], inputs["input_type_ids"]) == (expected, [0] * 8)
    assert not bp.numpy.mask(mpnet, [expected])["input_type_ids"].any()
    with pytest.raises(ValueError, match="use 4 or more"):
        bp.bert_preprocess(mpnet, pair, max_seq_length=3)

    (tmp_path / "c.txt").write_text("Low tide now\nWet sand here\n\nCrabs hide well\n")
    for api in (bp, bp.numpy):
        options = {
            "strategy": "next_sentence",
            "max_seq_length": 8,
            "mask_rate": 0,
            "short_seq_rate": 0,
        }
        (batch,) = api.pretraining_dataset(tmp_path / "c.txt", mpnet, **options)
        assert {(row[0], row[3], row[4], row[7]) for row in as_lists(batch["input_word_ids"])} == {
            (0, 2, 2, 2)
        }


def test_strip_accents_of_tokenizer_json_drops_every_mark_under_its_own_rules(tmp_path):
    steps = {"type": "Sequence", "normalizers": [{"type": "NFD"}, {"type": "StripAccents"}]}
    write(tmp_path, tokenizer=described([*S, "कल", "काल"], normalizer=steps))
    assert ids(bp.Vocab.load(tmp_path, rules="google"), "काल") == [6]
    assert ids(bp.Vocab.load(tmp_path, rules="huggingface"), "काल") == [5]


def test_clean_text_is_honoured_or_warned_of(tmp_path):
    write(tmp_path, tokenizer=described([*S, "ab"], normalizer=LOWER | {"clean_text": False}))
    assert ids(bp.Vocab.load(tmp_path, rules="huggingface"), "a\u200bb ab\vab") == [1, 5, 5]
    with pytest.warns(UserWarning, match="clean_text"):
        assert ids(bp.Vocab.load(tmp_path, rules="google"), "a\u200bb") == [5]
    write(tmp_path, tokenizer_config={"tokenizer_class": "BertTokenizerFast"})
    with pytest.warns(UserWarning, match="transformers .* leaves unused its clean_text"):
        assert ids(bp.Vocab.load(tmp_path, rules="huggingface"), "a\u200bb") == [5]


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({"tokenizer_config": {"tokenizer_class": "EsmTokenizer"}}, "EsmTokenizer"),
        ({"config": {"model_type": "roformer"}}, "roformer"),
        ({"tokenizer": described(S, pre_tokenizer={"type": "Whitespace"})}, "Whitespace"),
        ({"tokenizer": described(S, post_processor={"type": "ByteLevel"})}, "ByteLevel"),
        ({"tokenizer": described(S, normalizer={"type": "NFKC"})}, "NFKC"),
        ({"added_tokens": {"a\nb": 5}}, "line break"),
    ],
)
def test_what_cannot_be_honoured_is_refused_or_warned_of_by_name(tmp_path, files, name):
    write(tmp_path, S, **files)
    with pytest.raises(ValueError, match=name):
        bp.Vocab.load(tmp_path, rules="huggingface")
    with pytest.warns(UserWarning, match=name):
        assert bp.Vocab.load(tmp_path, rules="google").tokens[:5] == tuple(S)


def test_a_case_that_the_tokens_contradict_is_warned_of(uncased):
    with pytest.warns(UserWarning, match="lower_case is False"):
        bp.Vocab(uncased.tokens, lower_case=False)
    with pytest.warns(UserWarning, match="is cased, but lower_case is True"):
        assert bp.Vocab.load("google-bert/bert-base-multilingual-cased", lower_case=True).lower_case


def test_extend_keeps_old_ids_and_the_case(uncased):
    vocab = uncased.extend(["COVID", "covid", "The", "New York", "[CLS]", "[unused1]"])
    assert vocab.tokens == (*uncased.tokens, "covid", "new york")
    assert vocab.pieces(ids(vocab, "Other Covids in NEW\tYORK [unused1]")) == [
        "other",
        "covid",
        "s",
        "in",
        "new york",
        "[unused1]",
    ]
    assert uncased.extend([]) == uncased.extend(["the"]) == uncased
    assert vocab.extend(["[E1]"], special=True).id("[E1]") == len(vocab)
    for token in ("\u200b", "##ware2"):
        with pytest.warns(UserWarning, match="can never match"):
            uncased.extend([token])
    with pytest.raises(TypeError, match="wrap it"):
        uncased.extend("covid")
    with pytest.raises(ValueError, match="1024 bytes"):
        uncased.extend(["a" * 1025])


def test_decode_takes_batches_labels_and_skips_special_tokens(tiny):
    vocab = tiny.extend(["[E1]"], special=True)
    rows = [[2, 5, 11, 15, -100, 1, 3], [10, 7, 0, 0, 0, 0, 0]]
    for batch in (rows, np.array(rows), tf.constant(rows), tf.ragged.constant(rows)):
        assert vocab.decode(batch, skip_special_tokens=True) == ["ab", "##a c"]
        assert vocab.decode(batch[0]) == "[CLS] ab [E1] [UNK] [SEP]"
    assert vocab.decode(bp.numpy.tokenize(vocab, ["ab", ""])) == ["ab", ""]
    lone = bp.Vocab(["[UNK]", "a", "##"])
    joined = bp.FastWordpieceTokenizer(lone).detokenize([1, 2, 1]).numpy().decode()
    assert lone.decode([1, 2, 1]) == joined == "a ## a"


@both_rules
def test_what_is_new_is_stored_everywhere(tiny, tmp_path, rules):
    vocab = bp.Vocab(tiny.tokens, rules=rules).extend(["a-b"]).extend(["<x>"], special=True)
    vocab.save(tmp_path)
    layer = bp.layers.BertPreprocessor(vocab)
    config = json.loads(json.dumps(layer.get_config()))
    copies = [
        bp.Vocab.load(tmp_path),
        pickle.loads(pickle.dumps(vocab)),
        type(layer).from_config(config).vocab,
    ]
    assert copies == [vocab] * 3
    assert vocab.rules == rules
    stored = json.loads((tmp_path / "tokenizer_config.json").read_text())
    assert stored["tf_bertprep_format"] == config["tf_bertprep_format"] == 4
    with pytest.raises(ValueError, match="save to a folder"):
        vocab.save(tmp_path / "alone.txt")


def test_serialized_form_leaves_out_defaults_so_that_stored_digests_hold(uncased):
    assert uncased == bp.Vocab(uncased.tokens)
    assert uncased.encoded.data.startswith(
        b"bertprep-vocab 1\nlower_case 1\nstrip_accents 1\nsplit_cjk 1\nkeep_special_tokens 0\n"
        b"max_chars_per_word 200\nunk_id 100\ncls_id 101\nsep_id 102\nmask_id 103\npad_id 0\n\n"
    )


def test_subfolder_and_revision(tiny, uncased, tmp_path):
    tiny.save(tmp_path / "inner")
    assert bp.Vocab.load(tmp_path, subfolder="inner") == tiny
    assert bp.Vocab.load(revision="main") == uncased
    with pytest.raises(ValueError, match="revision='v1' is for the hub"):
        bp.Vocab.load(tmp_path / "inner", revision="v1")
    with pytest.raises(ValueError, match="rules='hf' is unknown"):
        bp.Vocab.load(rules="hf")


def test_offline_cache_with_only_a_tokenizer_json_in_a_subfolder_of_a_revision(tmp_path):
    commit = "1" * 40
    folder = tmp_path / f"models--owner--name/snapshots/{commit}/inner"
    folder.mkdir(parents=True)
    write(folder, tokenizer=described([*S, "a"]))
    code = f"""
        import warnings, tf_bertprep as bp
        warnings.simplefilter("error", UserWarning)
        print(len(bp.Vocab.load("owner/name", revision="{commit}", subfolder="inner")))
    """
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    assert run_python(code, env=os.environ | offline) == "6"


def test_learning_on_a_base_keeps_its_ids_and_saves_tokens(uncased, corpus):
    base, lines = (
        bp.Vocab(uncased.tokens, rules="huggingface").extend(["<x>"], special=True),
        corpus("wide_english"),
    )
    vocab = bp.learn_vocab(iter(lines[:20_000:2]), len(base) + 1000, base=base)
    assert (vocab.tokens[: len(base)], len(set(vocab.tokens))) == (base.tokens, len(base) + 1000)
    assert (vocab.rules, ids(vocab, "<x>")) == ("huggingface", [len(uncased)])
    before, after = (len(bp.numpy.tokenize(each, lines[1:20_000:2]).ids) for each in (base, vocab))
    assert after < 0.98 * before
    with pytest.raises(TypeError, match="drop lower_case="):
        bp.learn_vocab(["a"], 40_000, base=base, lower_case=True)
