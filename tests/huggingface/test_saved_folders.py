"""Folders that go back and forth between this package and transformers, and live tokenizers."""

import json

import pytest
import transformers

import tf_bertprep as bp

UNCASED, MPNET = "google-bert/bert-base-uncased", "sentence-transformers/all-mpnet-base-v2"
their = transformers.AutoTokenizer.from_pretrained


@pytest.mark.parametrize("version", [3, 4])
@pytest.mark.parametrize("is_in_place", [False, True])
def test_folder_that_transformers_saved_again_is_transformers(tmp_path, version, is_in_place):
    bp.Vocab.load(UNCASED).save(tmp_path)
    if version == 3:
        config = json.loads((tmp_path / "tokenizer_config.json").read_text())
        del config["tf_bertprep_seal"]
        (tmp_path / "tokenizer_config.json").write_text(
            json.dumps(config | {"tf_bertprep_format": 3})
        )
    folder = tmp_path if is_in_place else tmp_path / "model"
    their(tmp_path, model_max_length=512).save_pretrained(folder)
    transformers.BertConfig().save_pretrained(folder)
    text, vocab = "\uf0b7tide " * 300, bp.Vocab.load(folder)
    rows = bp.numpy.bert_preprocess(vocab, text, padding="longest")
    assert rows["input_word_ids"].tolist() == their(folder)(text)["input_ids"]
    assert (vocab.rules, len(rows["input_word_ids"])) == ("huggingface", 302)


@pytest.mark.parametrize("keeps", [False, True])
def test_transformers_gives_our_ids_for_typed_special_tokens(tmp_path, keeps):
    vocab = bp.Vocab.load(UNCASED, keep_special_tokens=keeps)
    vocab.save(tmp_path)
    ids = bp.numpy.tokenize(vocab, "a [SEP] b").ids.tolist()
    assert their(tmp_path)("a [SEP] b", add_special_tokens=False)["input_ids"] == ids
    assert (vocab.sep_id in ids) == keeps


@pytest.mark.parametrize("model", [UNCASED, MPNET, "distilbert/distilbert-base-uncased"])
def test_live_tokenizer_is_a_vocabulary_with_what_was_changed_in_it(model):
    tokenizer = their(model, model_max_length=12)
    tokenizer.add_tokens(["covid19"])
    tokenizer.add_special_tokens({"extra_special_tokens": ["[E1]"]})
    pair = ["The [E1] COVID19 tide went out again"], ["Crabs crossed the sand"]
    rows = bp.numpy.bert_preprocess(tokenizer, pair, layout="huggingface")
    assert {key: each.tolist() for key, each in rows.items()} == tokenizer(*pair, truncation=True)
    assert len(bp.Vocab.load(tokenizer)) == len(tokenizer)


@pytest.mark.parametrize("name", ["FacebookAI/roberta-base", "dslim/bert-base-NER"])
def test_a_models_name_and_its_tokenizer_give_equal_vocabularies(name):
    vocab, tokenizer = bp.Vocab.load(name), transformers.AutoTokenizer.from_pretrained(name)
    assert bp.Vocab.load(tokenizer) == vocab
    tokenizer.model_max_length = 64
    assert bp.Vocab.load(tokenizer) != vocab
