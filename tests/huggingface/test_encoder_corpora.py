"""Corpora and masks of BPE and Unigram, in the core and in the library, beside AutoTokenizer."""

import functools
import itertools
import json
import pickle

import numpy as np
import pytest
import transformers
from click.testing import CliRunner
from hub_models import ALBERT, MODERN_BERT, ROBERTA, XLM_R
from tokenizers import Regex, normalizers

import tf_bertprep as bp
from tf_bertprep.cli import main
from tf_bertprep.vocab.models.library import Library

our = functools.cache(bp.Vocab.load)
their = functools.cache(transformers.AutoTokenizer.from_pretrained)

ROLES = ("cls", "sep", "mask", "pad", "unk")
TEXTS = [
    "The tide went out. Crabs crossed it!\nDr. Who didn't (in the U.S.) pay $1,200.50.",
    "  Two  spaces.  And a break:\n\n\tthen “quotes” — and Zoë’s café 😀.\n",
    "海边有螃蟹。它们在散步。Really.",
    "a\r\nb",
    "\ufeffA mark. And two ends.\r\n\r\n",
]


@pytest.fixture(scope="module")
def source_of(tmp_path_factory):
    """Takes a name on the hub, or one of two changed RoBERTas."""

    @functools.cache
    def saved(name):
        if "/" in name:
            return name
        folder = tmp_path_factory.mktemp(name)
        roberta = transformers.AutoTokenizer.from_pretrained(
            ROBERTA, add_prefix_space=name == "prefix_space"
        )
        backend = roberta.backend_tokenizer
        if name == "library":
            backend.normalizer = normalizers.Replace(Regex("(?<=q)qq+"), "q")
        roles = {f"{role}_token": getattr(roberta, f"{role}_token") for role in ROLES}
        fast = transformers.PreTrainedTokenizerFast(
            tokenizer_object=backend,
            model_max_length=512,
            add_prefix_space=name == "prefix_space",
            model_input_names=["input_ids", "attention_mask"],
            **roles,
        )
        fast.save_pretrained(folder)
        assert (our(folder).algorithm is None) == (name == "library")
        return folder

    return saved


@pytest.fixture
def model(request, source_of):
    return source_of(request.param)


def models(*names):
    return pytest.mark.parametrize("model", names, indirect=True)


every_model = models(ROBERTA, MODERN_BERT, XLM_R, ALBERT, "prefix_space", "library")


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


@models("library")
def test_first_look_tokenizes_little_and_still_checks_all(model, monkeypatch):
    encoder, counts = Library.encoder, []

    def counting(*arguments):
        return lambda texts: counts.append(len(texts)) or encoder(*arguments)(texts)

    monkeypatch.setattr(Library, "encoder", counting)
    texts = [b" "] * 2000 + [b"Tea is ready."] * 5000
    bp.numpy.pretraining_dataset(np.array(texts, object), our(model))
    assert 0 < sum(counts) < 1000
    assert len(rows_of(np.array(texts, object), our(model))) == 5000
    with pytest.raises(ValueError, match="UTF-8"):
        bp.numpy.pretraining_dataset(np.array([*texts, b"\xff"], object), our(model))


@every_model
def test_bytes_that_are_skipped_leave_no_token(model):
    with pytest.warns(UserWarning, match="UTF-8"):
        rows = rows_of(np.array([b"Tea\xff is hot."], object), our(model), on_bad="skip")
    assert rows == [their(model)("Tea is hot.")["input_ids"]]


@every_model
def test_blocks_keep_documents_apart(model):
    texts = ["I like tea", "Crabs walk"]
    first, second = their(model)(texts)["input_ids"]
    # The others put a space before a text.
    runs_together = "teaCrabs" in their(model).decode(first[1:-1] + second[1:-1])
    expected = first + second[1:] if runs_together else first[:-1] + second[1:]
    assert rows_of(np.array(texts), our(model), strategy="blocks") == [expected]


@models(ROBERTA, MODERN_BERT, XLM_R, "library")
@pytest.mark.parametrize("language", range(12))
def test_whole_words_mask_the_asked_share_of_any_script(model, corpus, language):
    documents = "\n".join(corpus("multilingual")).split("\n\n")[language::12]
    options = {"whole_word": True, "mask_token_rate": 1, "seed": 1, "layout": "huggingface"}
    [batch] = bp.numpy.pretraining_dataset(
        np.array(documents[:6], object), our(model), batch_size=2000, **options
    )
    is_masked = batch["labels"] >= 0
    assert 0.13 < is_masked.sum() / batch["attention_mask"].sum() < 0.16
    assert is_masked.any(1).mean() > 0.98
    # A cut between sentences is never inside a character, but one in a long sentence may be.
    is_whole = batch["attention_mask"].sum(1) < 128
    ids = np.where(is_masked, batch["labels"], batch["input_ids"])
    for own, flags in zip(ids[is_whole], is_masked[is_whole], strict=True):
        if "\ufffd" not in their(model).decode(own):
            assert "\ufffd" not in their(model).decode(own[flags])


@models(XLM_R, ROBERTA)
@pytest.mark.parametrize(
    "text",
    [
        "今日は天気がとても良いので海辺を散歩してから家に帰ってお茶を飲みました。",
        "退潮以后螃蟹们慢慢地穿过了潮湿的沙滩然后消失在岩石之间。",
        "เมื่อน้ำลงปูก็เดินข้ามหาดทรายที่เปียกแล้วหายไประหว่างก้อนหิน",
    ],
)
def test_a_clause_without_spaces_is_not_one_word(model, text):
    rows = bp.numpy.bert_pretrain_preprocess(our(model), [text] * 100, whole_word=True)
    shares = rows["masked_lm_weights"].sum(1) / rows["input_mask"].sum(1)
    assert 0.08 < shares.min() <= shares.max() < 0.2


@models(ROBERTA, MODERN_BERT, XLM_R)
def test_segmented_words_are_masked_whole(model):
    words, options = ["海边", "螃蟹", "沙滩", "散步"], {"whole_word": True, "segmented": True}
    rows = bp.numpy.bert_pretrain_preprocess(
        our(model),
        [" ".join(words)] * 200,
        mask_rate=0.01,
        layout="huggingface",
        max_predictions=9,
        **options,
    )
    assert {their(model).decode(row[row >= 0]).strip() for row in rows["labels"]} == set(words)


@models(ROBERTA, XLM_R)
def test_the_collator_masks_a_share_of_a_sentence_without_spaces(model):
    encoded = their(model)("退潮以后螃蟹们慢慢地穿过了潮湿的沙滩然后消失在岩石之间。")
    batch = bp.torch.MaskingCollator(our(model), whole_word=True, seed=1)([dict(encoded)] * 50)
    assert 0.1 < (batch["labels"] >= 0).float().mean() < 0.18


@models(ROBERTA, XLM_R, "library")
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


@models(ROBERTA, XLM_R, "library")
def test_special_tokens_template_positions_and_decoding(model):
    vocab, tokenizer, text = our(model), their(model), "a <mask> b</s>"
    assert [getattr(vocab, f"{role}_id") for role in ROLES] == [
        getattr(tokenizer, f"{role}_token_id") for role in ROLES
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
        np.array([text]), vocab, strategy="packed", layout="google"
    )
    assert batch["position_ids"][0, 0] == 2
    [batch] = bp.numpy.pretraining_dataset(np.array([text]), vocab, layout="huggingface")
    assert "token_type_ids" not in batch


@models("library")
def test_what_tokenizes_by_itself_refuses_the_library_and_the_commands_work(model, tmp_path):
    for call in (bp.numpy.tokenize, bp.numpy.bert_preprocess, bp.numpy.bert_pretrain_preprocess):
        with pytest.raises(ValueError, match=r"only the tokenizers library.*AutoTokenizer"):
            call(our(model), "Tea")
    (tmp_path / "c.txt").write_text("Unwatchable tea")
    printed = [
        CliRunner().invoke(main, [*command, "--vocab", str(model)], catch_exceptions=False).stdout
        for command in (
            ["tokenize", "Tea", "--json"],
            ["stats", str(tmp_path), "--json"],
            ["show", str(tmp_path)],
        )
    ]
    assert json.loads(printed[0])["ids"] == their(ROBERTA)("Tea")["input_ids"][1:-1]
    assert json.loads(printed[1])["tokens"] == 4
    assert "tea" in printed[2]
