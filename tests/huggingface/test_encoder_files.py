"""The files and settings of BPE and Unigram checkpoints, beside AutoTokenizer."""

import json
import pickle
import shutil

import huggingface_hub
import pytest
import sentencepiece
import transformers

import tf_bertprep as bp

ROBERTA, MODERN = "FacebookAI/roberta-base", "answerdotai/ModernBERT-base"
XLM, ALBERT = "FacebookAI/xlm-roberta-base", "albert/albert-base-v2"
TEXTS = [
    "The tide",
    " Café  ``crème'' ﬁn,  don't\tstop\n",
    "a <mask> b [MASK] c</s>[SEP] <s>NOTUSED",
    "海边 螃蟹 😀",
]
PAIR = ["The tide went out."], ["Crabs left."]
their = transformers.AutoTokenizer.from_pretrained


def folder_of(folder, model, *names, **files):
    for name in names:
        shutil.copyfile(huggingface_hub.hf_hub_download(model, name), folder / name)
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder


def edit(path, key, **changes):
    description = json.loads(path.read_text("utf-8"))
    path.write_text(json.dumps(description | {key: description[key] | changes}))


def ids(vocab, text):
    return bp.numpy.tokenize(vocab, text).ids.tolist()


def assert_same(vocab, tokenizer):
    assert len(vocab) == len(tokenizer)
    expected = tokenizer(TEXTS, add_special_tokens=False)["input_ids"]
    assert bp.numpy.tokenize(vocab, TEXTS).to_list() == expected
    rows = bp.numpy.bert_preprocess(vocab, PAIR, layout="huggingface", padding="longest")
    assert {key: each.tolist() for key, each in rows.items()} == tokenizer(*PAIR)
    assert (vocab.mask_id, vocab.pad_id) == (tokenizer.mask_token_id, tokenizer.pad_token_id)


@pytest.mark.parametrize(
    ("model", "algorithm"),
    [(ROBERTA, "bpe"), (MODERN, "bpe"), (XLM, "unigram"), (ALBERT, "unigram")],
)
def test_model_is_saved_extended_and_pickled_with_transformers_ids(model, algorithm, tmp_path):
    tokenizer, vocab = their(model), bp.Vocab.load(model)
    assert vocab.algorithm == algorithm
    assert bp.Vocab.load(tokenizer).encoded.data == vocab.encoded.data
    tokenizer.add_tokens(["ide", "Crème"])
    tokenizer.add_tokens(["<s>NOTUSED"], special_tokens=True)
    vocab = vocab.extend(["ide", "Crème"]).extend(["<s>NOTUSED"], special=True)
    assert_same(vocab, tokenizer)
    vocab.save(tmp_path)
    assert bp.Vocab.load(tmp_path) == vocab == pickle.loads(pickle.dumps(vocab))
    assert_same(vocab, their(tmp_path))


@pytest.mark.parametrize(
    ("model", "names"),
    [
        (ROBERTA, ["vocab.json", "merges.txt"]),
        (XLM, ["sentencepiece.bpe.model"]),
        (ALBERT, ["spiece.model"]),
    ],
)
def test_checkpoint_without_a_tokenizer_json(model, names, tmp_path):
    vocab = bp.Vocab.load(folder_of(tmp_path, model, "config.json", *names))
    assert_same(vocab, their(tmp_path))
    assert bp.Vocab.load(tmp_path / names[0]) == vocab
    (tmp_path / "config.json").unlink()
    if model == XLM:  # CamemBERT's file looks the same, and is numbered otherwise.
        with pytest.raises(ValueError, match="'xlm-roberta' or 'camembert'"):
            bp.Vocab.load(tmp_path)
    else:
        assert bp.Vocab.load(tmp_path).encoded.data == vocab.encoded.data


@pytest.mark.parametrize(
    ("model_type", "name", "config"),
    [
        ("deberta-v2", "spm.model", {}),
        ("deberta-v2", "spm.model", {"do_lower_case": True, "add_prefix_space": False}),
        ("camembert", "sentencepiece.bpe.model", {}),
    ],
)
def test_trained_sentencepiece_model(model_type, name, config, tmp_path):
    debertas = {"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3, "pad_piece": "[PAD]"}
    debertas |= {"bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"}
    with (tmp_path / name).open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([*TEXTS[:2], *PAIR[0], *PAIR[1]] * 5),
            model_writer=file,
            vocab_size=40,
            hard_vocab_limit=False,
            minloglevel=2,
            **(debertas if name == "spm.model" else {}),
        )
    folder_of(tmp_path, None, config={"model_type": model_type}, tokenizer_config=config)
    tokenizer = their(tmp_path)
    assert_same(bp.Vocab.load(tmp_path), tokenizer)
    tokenizer.save_pretrained(tmp_path / "saved")
    assert_same(bp.Vocab.load(tmp_path / "saved"), their(tmp_path / "saved"))


def test_first_deberta_has_its_own_template(tmp_path):
    tokens = json.loads(
        folder_of(tmp_path, ROBERTA, "vocab.json", "merges.txt")
        .joinpath("vocab.json")
        .read_text("utf-8")
    )
    names = {
        "<s>": "[PAD]",
        "<pad>": "[CLS]",
        "</s>": "[SEP]",
        "<unk>": "[UNK]",
        "<mask>": "[MASK]",
    }
    vocab = {names.get(token, token): id_ for token, id_ in tokens.items()}
    folder_of(tmp_path, None, vocab=vocab, config={"model_type": "deberta"})
    assert_same(bp.Vocab.load(tmp_path), their(tmp_path))


@pytest.mark.filterwarnings("ignore:.*leaves unused its add_prefix_space")
@pytest.mark.parametrize("tokenizer_class", ["RobertaTokenizer", "PreTrainedTokenizerFast"])
@pytest.mark.parametrize("is_in_config", [False, True])
def test_prefix_space_in_only_one_file(tmp_path, tokenizer_class, is_in_config):
    config = {"tokenizer_class": tokenizer_class} | (
        {"add_prefix_space": True} if is_in_config else {}
    )
    folder_of(tmp_path, ROBERTA, "tokenizer.json", "config.json", tokenizer_config=config)
    edit(tmp_path / "tokenizer.json", "pre_tokenizer", add_prefix_space=not is_in_config)
    expected = their(tmp_path)("The tide", add_special_tokens=False)["input_ids"]
    has_space = is_in_config == (tokenizer_class == "RobertaTokenizer")
    assert ids(tmp_path, "The tide") == expected == [20 if has_space else 133, 13260]


def test_albert_keeps_accents_if_its_config_says_so(tmp_path):
    config = {"keep_accents": True}
    folder_of(tmp_path, ALBERT, "tokenizer.json", "config.json", tokenizer_config=config)
    with pytest.warns(UserWarning, match="leaves unused its strip_accents"):
        vocab = bp.Vocab.load(tmp_path)
    assert (ids(vocab, "café"), vocab.lower_case, vocab.strip_accents) == (
        [1658, 410, 1],
        True,
        False,
    )
    assert_same(vocab, their(tmp_path))


def test_dropout_is_off(tmp_path):
    edit(folder_of(tmp_path, ROBERTA, "tokenizer.json") / "tokenizer.json", "model", dropout=0.5)
    text = "Unwatchable seaweed covered everything. " * 20
    assert ids(tmp_path, text) == their(ROBERTA)(text, add_special_tokens=False)["input_ids"]


def test_sentence_transformers_lower_case_comes_before_bpe(tmp_path):
    lower = {"do_lower_case": True}
    folder_of(tmp_path, ROBERTA, "tokenizer.json", "config.json", sentence_bert_config=lower)
    assert ids(tmp_path, "Hello") == [42891]
    assert bp.huggingface.AutoTokenizer.from_pretrained(tmp_path)("Hello")["input_ids"][1] == 42891


@pytest.mark.parametrize(
    ("merges", "message"),
    [("#version: 0.2\nĠ t\nĠ qqqq\n", "line 3: .*different models"), ("#version: 0.2\n", "empty")],
)
def test_merges_that_do_not_fit_are_refused(tmp_path, merges, message):
    (folder_of(tmp_path, ROBERTA, "vocab.json") / "merges.txt").write_text(merges, "utf-8")
    with pytest.raises(ValueError, match=message):
        bp.Vocab.load(tmp_path)


def test_options_of_wordpiece_are_refused_by_name():
    with pytest.raises(TypeError, match=r"is BPE.*drop lower_case="):
        bp.Vocab.load(ROBERTA, lower_case=True)
    with pytest.raises(ValueError, match="rules='google' are for WordPiece"):
        bp.Vocab.load(MODERN, rules="google")
