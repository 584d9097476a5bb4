"""Vocabularies that are not WordPiece, beside AutoTokenizer."""

import functools
import itertools
import json
import pickle

import numpy as np
import pytest
import transformers
from click.testing import CliRunner

import tf_bertprep as bp
from tf_bertprep.cli import main
from tf_bertprep.vocab.models.library import Library

ROBERTA, XLM = "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"
every_model = pytest.mark.parametrize("model", [ROBERTA, XLM])
our = functools.cache(bp.Vocab.load)
their = functools.cache(transformers.AutoTokenizer.from_pretrained)

TEXTS = [
    "The tide went out. Crabs crossed it!\nDr. Who didn't (in the U.S.) pay $1,200.50.",
    "  Two  spaces.  And a break:\n\n\tthen “quotes” — and Zoë’s café 😀.\n",
    "海边有螃蟹。它们在散步。Really.",
]


def rows_of(corpus, vocab, **options):
    options = {"strategy": "doc_sentences", "shuffle": False, "mask_rate": 0} | options
    batches = bp.numpy.pretraining_dataset(corpus, vocab, layout="huggingface", **options)
    pairs = (zip(each["input_ids"], each["attention_mask"], strict=True) for each in batches)
    return [ids[mask > 0].tolist() for ids, mask in itertools.chain(*pairs)]


def paragraphs(corpus, name, count):
    return [
        " ".join(corpus(name)[i : i + 3]) + "\n" + corpus(name)[i + 3]
        for i in range(0, 9 * count, 9)
    ]


@every_model
def test_documents_get_the_ids_of_their_whole_text(model, corpus):
    texts = [
        *TEXTS,
        *paragraphs(corpus, "english", 300),
        *paragraphs(corpus, "multilingual", 900)[::3],
    ]
    texts = [text for text in texts if text.strip() and len(text.encode()) < 8190]  # One row.
    expected = their(model)(texts, verbose=False)["input_ids"]
    assert rows_of(np.array(texts, object), our(model), max_seq_length=8192) == expected
    first_row = rows_of(np.array(TEXTS[:1]), our(model), max_seq_length=11)[0]
    assert first_row == their(model)("The tide went out.")["input_ids"]


@every_model
def test_text_files_and_their_store_give_the_same(model, tmp_path):
    documents = ["One line.\nAnd another.", "Tea is ready."]
    (tmp_path / "c.txt").write_text("\ufeff" + "\n \n".join(documents) + "\n", newline="\r\n")
    bp.prepare(tmp_path / "c.txt", our(model), tmp_path / "store", format="tokens")
    stored = bp.Vocab.load(tmp_path / "store")
    assert stored == our(model) == pickle.loads(pickle.dumps(stored))
    for source in ("c.txt", "store"):
        assert rows_of(tmp_path / source, stored) == their(model)(documents)["input_ids"]
    lines = rows_of(tmp_path / "c.txt", stored, strategy="lines")
    assert lines == their(model)("\n".join(documents).split("\n"))["input_ids"]
    assert their(tmp_path / "store")(TEXTS)["input_ids"] == their(model)(TEXTS)["input_ids"]


def test_first_look_tokenizes_little_and_still_checks_all(monkeypatch):
    encoder, counts = Library.encoder, []

    def counting(*arguments):
        return lambda texts: counts.append(len(texts)) or encoder(*arguments)(texts)

    monkeypatch.setattr(Library, "encoder", counting)
    texts = [b" "] * 2000 + [b"Tea is ready."] * 5000
    bp.numpy.pretraining_dataset(np.array(texts, object), our(ROBERTA))
    assert 0 < sum(counts) < 1000
    assert len(rows_of(np.array(texts, object), our(ROBERTA))) == 5000
    with pytest.raises(ValueError, match="UTF-8"):
        bp.numpy.pretraining_dataset(np.array([*texts, b"\xff"], object), our(ROBERTA))


@every_model
def test_whole_words_are_those_of_word_ids(model, corpus):
    encoded = their(model)([*TEXTS[:2], *filter(None, corpus("english")[:3000])], verbose=False)
    rows = {"input_ids": encoded["input_ids"]}
    words = [encoded.word_ids(row) for row in range(len(rows["input_ids"]))]
    by_marks, by_ids = (
        bp.numpy.mask(our(model), rows | more, whole_word=True, seed=1)["labels"]
        for more in ({}, {"word_ids": words})
    )
    assert [
        their(model).decode(rows["input_ids"][i])
        for i in np.unique(np.nonzero(by_marks != by_ids)[0])
    ] == []


@every_model
def test_special_tokens_template_positions_and_decoding(model):
    vocab, tokenizer, text = our(model), their(model), "a <mask> b</s>"
    roles = ("cls", "sep", "mask", "pad", "unk")
    assert [getattr(vocab, f"{role}_id") for role in roles] == [
        getattr(tokenizer, f"{role}_token_id") for role in roles
    ]
    assert (len(vocab), vocab.max_seq_length) == (len(tokenizer), 512)
    [row] = rows_of(np.array([text]), vocab)
    assert not set(row[1:-1]) & set(tokenizer.all_special_ids)
    assert vocab.decode(row, skip_special_tokens=True) == text
    assert (
        vocab.mask_id in rows_of(np.array([text]), our(model, keep_special_tokens=("<mask>",)))[0]
    )
    [pair] = rows_of(np.array(["Tea is.\nSo hot."]), vocab, strategy="sentence_order")
    assert pair.count(vocab.sep_id) == 3
    [batch] = bp.numpy.pretraining_dataset(
        np.array([text]), vocab, strategy="packed", layout="huggingface"
    )
    assert batch["position_ids"][0, 0] == 2
    assert "token_type_ids" not in batch


def test_what_tokenizes_by_itself_refuses_by_name_and_the_commands_work(tmp_path):
    for call in (bp.numpy.tokenize, bp.numpy.bert_preprocess, bp.numpy.bert_pretrain_preprocess):
        with pytest.raises(ValueError, match=r"only the tokenizers library.*AutoTokenizer"):
            call(our(ROBERTA), "Tea")
    (tmp_path / "c.txt").write_text("Unwatchable tea")
    printed = [
        CliRunner().invoke(main, [*command, "--vocab", ROBERTA], catch_exceptions=False).stdout
        for command in (
            ["tokenize", "Tea", "--json"],
            ["stats", str(tmp_path), "--json"],
            ["show", str(tmp_path)],
        )
    ]
    assert json.loads(printed[0])["ids"] == their(ROBERTA)("Tea")["input_ids"][1:-1]
    assert json.loads(printed[1])["tokens"] == 4
    assert "Ġtea" in printed[2]
