"""rules="huggingface" beside AutoTokenizer. test_portable.py holds the graphs to the same ids."""

import functools
import itertools
import json
import random
import shutil
import unicodedata

import code_points
import hub_models
import huggingface_hub
import pytest
import strategies
import transformers
from tokenizers import AddedToken
from tokenizers.normalizers import StripAccents

import tf_bertprep as bp

UNCASED, CASED = "google-bert/bert-base-uncased", "google-bert/bert-base-cased"
MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
MPNET = "sentence-transformers/all-mpnet-base-v2"
# Each model, and the first that has the same tokenizer.
MODELS = {name: name for name in (UNCASED, CASED, MULTILINGUAL, MPNET)} | {
    "distilbert/distilbert-base-uncased": UNCASED,
    "sentence-transformers/all-MiniLM-L6-v2": UNCASED,
    "cross-encoder/ms-marco-MiniLM-L6-v2": UNCASED,
    "dslim/bert-base-NER": CASED,
}
CHARACTERS = [char for char in code_points.CHARACTERS if not 0xD800 <= ord(char) < 0xE000]
TYPED = ["[SEP]", "[mask]", "<mask>", "<UNK>", "</s>", "_", "\uf0b7", "a" * 101, "\x85"]
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]

their = functools.cache(transformers.AutoTokenizer.from_pretrained)
our = functools.cache(functools.partial(bp.Vocab.load, rules="huggingface"))


def assert_same(vocab, tokenizer, texts):
    assert len(vocab) == len(tokenizer)
    expected = tokenizer(
        texts, add_special_tokens=False, return_offsets_mapping=True, verbose=False
    )
    tokens = bp.numpy.tokenize(vocab, texts, offsets=True)
    assert bp.numpy.tokenize(vocab, texts).ids.tolist() == tokens.ids.tolist()
    offsets = list(zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True))
    rows = (offsets[a:b] for a, b in itertools.pairwise(tokens.row_splits))
    ours = zip(tokens.to_list(), rows, strict=True)
    theirs = zip(expected["input_ids"], expected["offset_mapping"], strict=True)
    wrong = [each for each in zip(texts, ours, theirs, strict=True) if each[1] != each[2]]
    assert not wrong, ascii(min(wrong, key=lambda each: len(each[0])))


def mixtures(rng, parts, count):
    alphabets = (rng.sample(parts, rng.randint(2, 8)) for _ in range(count))
    return ["".join(rng.choices(alphabet, k=rng.randint(0, 12))) for alphabet in alphabets]


def write(folder, tokens=None, **files):
    folder.mkdir(exist_ok=True)
    if tokens:
        (folder / "vocab.txt").write_text("\n".join(tokens) + "\n")
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder


@pytest.mark.parametrize("model", MODELS)
def test_texts_and_pairs_of_each_model(model, tmp_path):
    vocab, tokenizer = our(model), their(model)
    assert vocab.encoded.data == our(MODELS[model]).encoded.data
    texts = mixtures(random.Random(0), [*strategies.AWKWARD, *TYPED], 2000)
    assert_same(vocab, tokenizer, texts)
    pairs = texts[:100], texts[100:200]
    expected = tokenizer(*pairs, padding="max_length", max_length=256)
    ours = bp.numpy.bert_preprocess(vocab, pairs, max_seq_length=256, layout="huggingface")
    assert {key: rows.tolist() for key, rows in ours.items()} == dict(expected)
    tokenizer.save_pretrained(tmp_path)
    assert our(tmp_path).encoded.data == vocab.encoded.data


@pytest.mark.parametrize("model", sorted(set(MODELS.values())))
def test_corpora(corpus, model):
    assert_same(our(model), their(model), corpus("multilingual") + corpus("english")[::8])


@pytest.mark.parametrize("lower_case", [True, False])
def test_every_code_point(tmp_path, lower_case):
    """The models differ in their tokens, and in this option alone."""
    tried = "".join([*CHARACTERS, "\u302e\u0334"])
    forms = sorted({*tried, *unicodedata.normalize("NFD", tried.lower())})
    chars = [char for char in forms if char.isprintable() and not char.isspace()]
    tokens = [*SPECIAL, *chars, *(f"##{char}" for char in chars)]
    config = {"tokenizer_class": "BertTokenizer", "do_lower_case": lower_case}
    write(tmp_path, tokens, tokenizer_config=config)
    texts = [f"a{char}b" for char in CHARACTERS]
    texts = [" ".join(texts[i : i + 100]) for i in range(0, len(texts), 100)]
    texts += [f"{char} a\u302e{char}\u0334" for char in chars]
    assert_same(our(tmp_path), their(tmp_path), texts)


def with_normalizer(folder, normalizer):
    """Makes transformers follow tokenizer.json."""
    description = json.loads((folder / "tokenizer.json").read_text()) | {"normalizer": normalizer}
    config = json.loads((folder / "tokenizer_config.json").read_text())
    config["tokenizer_class"] = "PreTrainedTokenizerFast"
    write(folder, tokenizer=description, tokenizer_config=config)


@pytest.mark.parametrize("seed", [*range(21), 44, 65, 86])
def test_random_added_tokens(tmp_path, seed):
    rng = random.Random(seed)
    parts = [*rng.sample(strategies.AWKWARD, 12), *"aAb_ -中文", "é", "한", "하"]
    chars = sorted(
        {*"".join(parts), *"eᄒ\u1161\u11ab"}
        - {c for c in map(chr, range(0x3001)) if not c.isprintable() or c.isspace()}
    )
    tokens = [*SPECIAL, "<s>", "</s>", "<pad>", "<mask>", *chars, *(f"##{c}" for c in chars)]
    kind = transformers.MPNetTokenizer if seed % 3 == 0 else transformers.BertTokenizer
    tokenizer = kind({token: i for i, token in enumerate(tokens)}, do_lower_case=seed % 2 == 0)
    normalize, added = tokenizer.backend_tokenizer.normalizer.normalize_str, {}
    while len(added) < 10:
        token = "".join(rng.choices(parts, k=rng.randint(1, 3)))
        # tokenizers fills the memory if a token normalizes to nothing.
        if StripAccents().normalize_str(normalize(token)).strip() and not {"\n", "\r"} & set(token):
            flags = {
                name: rng.random() < 0.25 for name in ("special", "single_word", "lstrip", "rstrip")
            }
            added[normalize(token).lower()] = AddedToken(
                token, normalized=rng.random() < 0.7, **flags
            )
    tokenizer.add_tokens(list(added.values()))
    tokenizer.save_pretrained(tmp_path / "a")
    if seed % 4 == 1:
        steps = [{"type": kind} for kind in ("NFD", "Lowercase", "StripAccents")]
        with_normalizer(
            tmp_path / "a", {"type": "Sequence", "normalizers": steps} if seed % 8 == 1 else None
        )

    texts = mixtures(rng, [*parts, *(each.content for each in added.values()), " <mask>"], 1000)
    for keeps in (True, False):
        vocab = our(tmp_path / "a", keep_special_tokens=keeps)
        assert_same(vocab, their(tmp_path / "a", split_special_tokens=not keeps), texts)
        vocab.save(saved := tmp_path / str(keeps))
        assert bp.Vocab.load(saved) == vocab
        assert_same(vocab, their(saved), texts[:200])


DECODER = {"7": {"content": "Kelp", "single_word": True}, "8": {"content": "[X]", "special": True}}


@pytest.mark.parametrize(
    "files",
    [
        {"added_tokens": {"[X]": 8, "Kelp": 7}},
        {"added_tokens": {"[X]": 7}, "tokenizer_config": {"additional_special_tokens": ["[X]"]}},
        {"added_tokens": {"[X]": 7}, "special_tokens_map": {"additional_special_tokens": ["[X]"]}},
        {"added_tokens": {"sea": 7}, "tokenizer_config": {"added_tokens_decoder": DECODER}},
        {"tokenizer_config": {"extra_special_tokens": {"image_token": "[X]"}, "bos_token": "Kelp"}},
        {"tokenizer_config": {"mask_token": "a"}, "special_tokens_map": {"mask_token": "[X]"}},
        {"special_tokens_map": {"mask_token": {"content": "[MASK]", "lstrip": True}}},
        {"config": {"model_type": "mpnet"}},
    ],
    ids=lambda files: "+".join(files),
)
def test_files_have_transformers_precedence(tmp_path, files):
    write(tmp_path, [*SPECIAL, "a", "##a"], **{"config": {"model_type": "bert"}} | files)
    vocab, tokenizer = our(tmp_path), their(tmp_path)
    assert_same(vocab, tokenizer, ["A kelp akelp [X][x] sea  [MASK] <mask> Kelp <s>"])
    assert (vocab.mask_id, vocab.pad_id) == (tokenizer.mask_token_id, tokenizer.pad_token_id)


@pytest.mark.parametrize("model", [UNCASED, MPNET])
@pytest.mark.parametrize("rules", ["google", "huggingface"])
def test_transformers_reads_an_extended_vocabulary_saved_over_its_own(tmp_path, model, rules):
    transformers.AutoTokenizer.from_pretrained(CASED).save_pretrained(tmp_path)
    vocab = bp.Vocab.load(model, rules=rules, keep_special_tokens=True)
    vocab = vocab.extend(["COVID-19", "Émoji", "中文"]).extend(["[E1]", "[unused1]"], special=True)
    vocab.save(tmp_path)
    assert bp.Vocab.load(tmp_path) == vocab
    texts = ["The [E1] COVID-19 [unused1] emojis 中文", "Tea"]
    rows = bp.numpy.bert_preprocess(vocab, tuple(texts), max_seq_length=16)["input_word_ids"]
    assert (
        rows.tolist() == their(tmp_path)(*texts, padding="max_length", max_length=16)["input_ids"]
    )


def test_a_bare_tokenizer_json_is_read_as_tokenizers_reads_it(tmp_path):
    alone = shutil.copy(huggingface_hub.hf_hub_download(MPNET, "tokenizer.json"), tmp_path)
    assert our(alone).encoded.data == our(MPNET).encoded.data


@pytest.mark.parametrize(("model", "length"), hub_models.LENGTHS.items())
def test_rows_with_no_option_are_those_of_the_models_own_tool(model, length):
    vocab, pair = bp.Vocab.load(model), (hub_models.texts(0), hub_models.texts(1))
    for texts in (pair[:1], pair):
        expected = their(model)(*texts, truncation=True, padding="max_length", max_length=length)
        ours = bp.numpy.bert_preprocess(vocab, texts, layout="huggingface", padding="max_length")
        assert {key: rows.tolist() for key, rows in ours.items()} == dict(expected)


@pytest.mark.filterwarnings("ignore:The corpus allows only")
def test_learned_vocabulary_gives_the_same_ids_in_transformers(tmp_path):
    texts = ["ภาษาไทย" * 20, "má mà Bạn"]
    vocab = bp.learn_vocab(["ภาษา ไทย", texts[1]], 40)
    vocab.save(tmp_path)
    expected = their(tmp_path)(texts, add_special_tokens=False)["input_ids"]
    assert bp.numpy.tokenize(vocab, texts).to_list() == expected
    assert vocab.unk_id not in expected[0]
