"""A checkpoint's settings are honoured or refused, and never lost."""

import json
import pickle
import shutil

import huggingface_hub
import keras_hub
import numpy as np
import pytest

import tf_bertprep as bp

S = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
ROBERTA, ALBERT = "FacebookAI/roberta-base", "albert/albert-base-v2"
XLM = "FacebookAI/xlm-roberta-base"


def write(folder, **files):
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder


def checkpoint(folder, tokens=(*S, "a"), **files):
    (write(folder, **files) / "vocab.txt").write_text("\n".join(tokens))
    return folder


def copied(folder, model, *names):
    for name in names:
        shutil.copy(huggingface_hub.hf_hub_download(model, name), folder / name)
    return folder


def pieces(vocab, text):
    return vocab.pieces(bp.numpy.tokenize(vocab, text).ids)


def test_googles_chinese_model_is_lower_cased():
    vocab = bp.Vocab.load("google-bert/bert-base-chinese")
    assert pieces(vocab, "Apple 手机 CPU") == ["apple", "手", "机", "cpu"]


def test_a_few_edited_tokens_do_not_turn_lower_casing_off(uncased, tmp_path):
    (tmp_path / "vocab.txt").write_text("\n".join(uncased.tokens).replace("[unused7]", "COVID"))
    with pytest.warns(UserWarning, match="'COVID' can never match"):
        vocab = bp.Vocab.load(tmp_path / "vocab.txt")
    assert pieces(vocab, "The Tide went") == ["the", "tide", "went"]


@pytest.mark.parametrize("tokens", [["a", "A"], [*"abcdefghij", "the", "tide", "I"]])
def test_a_small_vocabulary_with_capitals_is_cased(tokens):
    assert not bp.Vocab(["[UNK]", *tokens]).lower_case


def test_a_length_that_was_changed_after_saving_wins(tiny, tmp_path):
    tiny.save(tmp_path)
    config = json.loads((tmp_path / "tokenizer_config.json").read_text())
    write(tmp_path, tokenizer_config=config | {"model_max_length": 300})
    vocab = bp.Vocab.load(tmp_path)
    assert (vocab.max_seq_length, vocab.rules) == (300, "google")


def test_a_model_that_is_saved_beside_a_vocabulary_gives_its_rows(tiny, tmp_path):
    tiny.save(tmp_path)
    write(tmp_path, config={"model_type": "distilbert", "max_position_embeddings": 300})
    rows = bp.numpy.bert_preprocess(tmp_path, "a " * 400, layout="keras_hub")
    assert (set(rows), rows["token_ids"].shape) == ({"token_ids", "padding_mask"}, (300,))


@pytest.mark.parametrize(
    ("model_type", "first"),
    [
        *((name, 2) for name in ("xlm-roberta-xl", "data2vec-text", "luke", "ibert", "novel")),
        ("bart", 0),  # It adds its own offset to the positions that it is given.
    ],
)
def test_first_position_of_each_model_with_robertas_tokenizer(tmp_path, model_type, first):
    config = {"model_type": model_type, "max_position_embeddings": 514}
    vocab = bp.Vocab.load(write(copied(tmp_path, ROBERTA, "tokenizer.json"), config=config))
    [batch] = bp.numpy.pretraining_dataset(np.array(["tea"]), vocab, strategy="packed")
    assert (batch["position_ids"][0, 0], vocab.max_seq_length) == (first, 514 - first)


def test_sentence_transformers_files_of_any_name_and_the_default_prompt_are_read(tmp_path):
    checkpoint(
        tmp_path,
        [*S, "query", ":", "tea"],
        tokenizer_config={"do_lower_case": False},
        sentence_roberta_config={"max_seq_length": 6, "do_lower_case": True},
        config_sentence_transformers={"prompts": {"q": "query: "}, "default_prompt_name": "q"},
    )
    vocab = bp.Vocab.load(tmp_path)
    vocab.save(tmp_path / "saved")
    for each in (vocab, tmp_path / "saved", pickle.loads(pickle.dumps(vocab))):
        assert bp.numpy.bert_preprocess(each, "Tea")["input_word_ids"].tolist() == [
            2,
            5,
            6,
            7,
            3,
            0,
        ]
    write(tmp_path, config_sentence_transformers={"default_prompt_name": "passage"})
    with pytest.raises(ValueError, match="'passage', and no such prompt"):
        bp.Vocab.load(tmp_path)


def test_sentence_transformers_arguments_take_the_place_of_the_configs(tmp_path):
    sentence = {"tokenizer_args": {"model_max_length": 9}}
    checkpoint(tmp_path, tokenizer_config={"model_max_length": 64}, sentence_bert_config=sentence)
    assert bp.Vocab.load(tmp_path).max_seq_length == 9


@pytest.mark.parametrize(
    ("change", "place"),
    [
        ({"normalizer": {"type": None}}, r"got `null` - at `\$.normalizer.type`"),
        ({"normalizer": {"lowercase": True}}, r"field `type` - at `\$.normalizer`"),
        (
            {"normalizer": {"type": "Sequence", "normalizers": [{"type": "NFD"}, {}]}},
            r"at `\$.normalizer.normalizers\[1\]`",
        ),
        ({"added_tokens": [{"id": 1}]}, r"field `content` - at `\$.added_tokens\[0\]`"),
        ({"post_processor": {"type": "BertProcessing", "cls": 1}}, r"\$.post_processor.cls"),
        ({"model": {"type": "WordPiece"}}, r"field `vocab` - at `\$.model`"),
    ],
)
def test_fault_in_a_tokenizer_json_is_named_by_its_place(tmp_path, change, place):
    described = {"model": {"type": "WordPiece", "vocab": {"[UNK]": 0}}} | change
    with pytest.raises(ValueError, match=rf"tokenizer\.json .*{place}"):
        bp.Vocab.load(write(tmp_path, tokenizer=described))


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("tokenizer_config", {"model_max_length": "512"}, "model_max_length"),
        ("tokenizer_config", {"added_tokens_decoder": {"x": {}}}, "added_tokens_decoder"),
        ("config", {"pad_token_id": "1"}, "pad_token_id"),
        ("sentence_bert_config", {"do_lower_case": "no"}, "do_lower_case"),
    ],
)
def test_fault_in_a_config_is_named_by_its_key(tmp_path, name, content, place):
    with pytest.raises(ValueError, match=rf"{name}\.json .*{place}"):
        bp.Vocab.load(checkpoint(tmp_path, **{name: content}))


def test_tokenizer_of_keras_hub_is_a_vocabulary():
    tokenizer = keras_hub.models.BertTokenizer([*S, "cafe", "café"], lowercase=True)
    assert bp.tokenize(tokenizer, "Café").numpy().tolist() == list(tokenizer("Café")) == [6]


class TestStores:
    @pytest.fixture
    def stores(self, tiny, tmp_path):
        for name, vocab in {"a": tiny, "b": tiny, "other": tiny.extend(["zz"])}.items():
            bp.prepare(np.array(["a b c"]), vocab, tmp_path / name, format="tokens", workers=1)
        return tmp_path

    @pytest.mark.parametrize("api", [bp, bp.numpy], ids=["tf", "numpy"])
    def test_vocab_may_be_left_out(self, api, stores):
        for corpus in (stores / "a", {stores / "a": 1, stores / "b": 1}):
            batch = next(iter(api.pretraining_dataset(corpus, max_seq_length=5, mask_rate=0)))
            assert np.array(batch["input_word_ids"])[0].tolist() == [2, 5, 6, 7, 3]
        assert bp.count_batches(stores / "a") == 1

    def test_stores_of_two_vocabularies_are_not_mixed(self, stores):
        with pytest.raises(ValueError, match="other was tokenized with another vocabulary"):
            bp.numpy.pretraining_dataset({stores / "a": 1, stores / "other": 1})

    def test_text_needs_a_vocabulary(self, stores):
        with pytest.raises(TypeError, match="vocab is missing"):
            bp.numpy.pretraining_dataset({stores / "a": 1, "corpus.txt": 1})

    def test_store_of_another_encoder_is_refused_as_such(self, tmp_path):
        bp.prepare(np.array(["Tea"]), ROBERTA, tmp_path, format="tokens", workers=1)
        with pytest.raises(ValueError, match="tokenized with another vocabulary"):
            bp.numpy.pretraining_dataset(tmp_path, "answerdotai/ModernBERT-base")


def test_state_names_the_case_that_it_was_saved_with():
    chinese, corpus = "google-bert/bert-base-chinese", np.array(["手机"])
    with pytest.warns(UserWarning, match="cannot spell most capitals"):
        cased = bp.Vocab.load(chinese, lower_case=False)
    state = bp.numpy.pretraining_dataset(corpus, cased).state_dict()
    with pytest.raises(ValueError, match="with lower_case=False"):
        bp.numpy.pretraining_dataset(corpus, chinese).load_state_dict(state)


@pytest.mark.parametrize(
    ("model", "kind", "names"),
    [
        (ROBERTA, "Roberta", ["vocab.json", "merges.txt"]),
        (ALBERT, "Albert", ["spiece.model"]),
        (XLM, "XLMRoberta", ["sentencepiece.bpe.model"]),
    ],
)
def test_preset_of_keras_hub_has_the_checkpoints_ids(model, kind, names, tmp_path):
    """Its BPE does not run beside this release of tokenizers, so the preset is written here."""
    (assets := tmp_path / "assets/tokenizer").mkdir(parents=True)
    for name in names:
        own = {"vocab.json": "vocabulary.json", "merges.txt": name}.get(name, "vocabulary.spm")
        shutil.copyfile(huggingface_hub.hf_hub_download(model, name), assets / own)
    tokenizer = {"class_name": f"{kind}Tokenizer", "config": {}}
    write(tmp_path, tokenizer=tokenizer, preprocessor={"config": {"sequence_length": 12}})
    text = "The Café's tide went out."
    rows = bp.numpy.bert_preprocess(tmp_path, text, layout="keras_hub")
    expected = bp.numpy.bert_preprocess(model, text, max_seq_length=12, layout="keras_hub")
    assert {k: v.tolist() for k, v in rows.items()} == {k: v.tolist() for k, v in expected.items()}


def test_sentencepiece_tokenizer_of_keras_hub_is_a_vocabulary():
    proto = huggingface_hub.hf_hub_download(ALBERT, "spiece.model")
    tokenizer = keras_hub.models.AlbertTokenizer(proto)
    assert bp.numpy.tokenize(tokenizer, "the tide").ids.tolist() == list(tokenizer("the tide"))
