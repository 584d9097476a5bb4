"""BPE models beside AutoTokenizer: RoBERTa, ModernBERT, and trained ones of mmBERT's kind."""

import functools
import json
import random

import pytest
import strategies
import tokenizer_pairs as pairs
import tokenizers
import transformers
from tokenizer_pairs import CHARACTERS, ROUNDS, assert_rows_equal
from tokenizers import AddedToken, decoders, normalizers, pre_tokenizers, processors

import tf_bertprep as bp

ROBERTA, MODERN_BERT = "FacebookAI/roberta-base", "answerdotai/ModernBERT-base"
AWKWARD = [
    *strategies.AWKWARD,
    *["  ", " " * 13, "\r\n", "\n", "'", "'s", "'ll", "'RE", "r", "e", "7", "²", "▁", "<", "|"],
    *["<s>", "<mask>", "[MASK]", "[SEP]", "[unused1]", "|||EMAIL_ADDRESS|||", "<|endoftext|>"],
    *"\x00\x1c\x85\xa0\u2003\u3000\u0338\u0323\u0e39\u0e48\u212a\u1100\u1161\u11a8🦀",
    *["tide", "Möwen", "潮汐", " the "],
]
SPECIAL = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]"]
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
ignore_rebuilding = pytest.mark.filterwarnings(
    "ignore:.*builds this tokenizer from tokenizer_config"
)


class Pair(pairs.Pair):
    algorithm = "bpe"

    @functools.cached_property
    def _trims_a_prefix(self):
        stated = json.loads(self.theirs.backend_tokenizer.to_str())
        is_trimmed = stated["post_processor"].get("trim_offsets")
        return is_trimmed and stated["pre_tokenizer"].get("add_prefix_space")

    def has_sound_offsets(self, text):
        added = self.theirs.get_added_vocab() if self._trims_a_prefix else ()
        return not any(token in text for token in added)


hub_pair = functools.cache(Pair)


def mixtures(seed, count, parts=AWKWARD):
    return pairs.mixtures(seed, count, parts)


@ignore_rebuilding
def test_known_cases(shared, tmp_path):
    models = {model: hub_pair(model) for model in (ROBERTA, MODERN_BERT)}
    pairs.assert_known_cases(shared, tmp_path, models)


@pytest.mark.parametrize("model", [ROBERTA, MODERN_BERT])
def test_awkward_texts(model):
    hub_pair(model).assert_same(mixtures(0, 5000))
    hub_pair(model).assert_same_words_and_text(mixtures(1, 500))


@ignore_rebuilding
@pytest.mark.parametrize("trim_offsets", [True, False])
@pytest.mark.parametrize("add_prefix_space", [True, False])
def test_robertas_options(tmp_path, add_prefix_space, trim_offsets):
    options = {"add_prefix_space": add_prefix_space, "trim_offsets": trim_offsets}
    pair = Pair.saved(hub_pair(ROBERTA).theirs, tmp_path, **options)
    pair.assert_same(mixtures(2, 3000))
    pair.assert_same_words_and_text(mixtures(3, 300))


@ignore_rebuilding
def test_offsets_do_not_trim_a_space_that_was_never_typed_as_transformers_does(tmp_path):
    pair, text = (
        Pair.saved(hub_pair(ROBERTA).theirs, tmp_path, add_prefix_space=True),
        "a<mask>pool",
    )
    tokens = bp.numpy.tokenize(pair.ours, text, offsets=True)
    assert text[tokens.starts[-1] : tokens.ends[-1]] == "pool"
    theirs = pair.theirs(text, add_special_tokens=False, return_offsets_mapping=True)
    assert text[slice(*theirs["offset_mapping"][-1])] == "ool"


@pytest.mark.parametrize("model", [ROBERTA, MODERN_BERT])
def test_every_code_point(model):
    texts = [f"a{char}b {char}\u0301 1{char}{char}'s  {char}" for char in CHARACTERS]
    hub_pair(model).assert_same(texts[:256])
    joined = [" ".join(texts[i : i + 50]) for i in range(256, len(texts), 50)]
    for first in range(0, len(joined), 100):  # All the offsets at once would take gigabytes.
        hub_pair(model).assert_same(joined[first : first + 100])


@pytest.mark.parametrize("model", [ROBERTA, MODERN_BERT])
@pytest.mark.parametrize("step", [16, pytest.param(1, marks=pytest.mark.exhaustive)])
def test_corpora(corpus, model, step):
    hub_pair(model).assert_same_on_corpora(corpus, step)


@pytest.mark.parametrize("model", [ROBERTA, MODERN_BERT])
def test_every_token_as_a_text(model):
    """Some are not what their own bytes merge into, and some are no whole characters."""
    pair = hub_pair(model)
    ids = range(len(pair.ours))
    texts = pair.theirs.backend_tokenizer.decode_batch([[i] for i in ids], False)
    assert_rows_equal(texts, [pair.ours.decode([id_]) for id_ in ids], texts)
    pair.assert_same(texts)


@pytest.mark.parametrize("model", [ROBERTA, MODERN_BERT])
def test_long_words(corpus, model):
    letters = "".join(filter(str.isalpha, "".join(corpus("english")[:200])))
    unspaced = "".join("".join(corpus("multilingual")[::100]).split())
    spaces = " " * 20000
    masks = [f"a{spaces}<mask>", f"a{spaces}[MASK]"]
    texts = [letters, unspaced, "a" * 20001, "=" * 9000, "🦀" * 3000, spaces, *masks]
    hub_pair(model).assert_same(texts)
    hub_pair(model).assert_same_words_and_text(texts)


def test_bytes_that_are_not_utf8_are_replacement_characters():
    pair = hub_pair(ROBERTA)
    ids = bp.numpy.tokenize(pair.ours, b"ti\xffde \xe2\x82").ids.tolist()
    assert ids == pair.theirs.encode("ti\ufffdde \ufffd\ufffd", add_special_tokens=False)


@pytest.fixture(scope="module")
def trained(corpus):
    """The tokens and merges of BPE on characters."""
    learner = tokenizers.Tokenizer(tokenizers.models.BPE())
    learner.pre_tokenizer = pre_tokenizers.Metaspace()
    options = {"special_tokens": SPECIAL + BYTES, "limit_alphabet": 600, "show_progress": False}
    trainer = tokenizers.trainers.BpeTrainer(vocab_size=4000, **options)
    learner.train_from_iterator(corpus("multilingual")[::20], trainer)
    model = json.loads(learner.to_str())["model"]
    return model["vocab"], [tuple(each) for each in model["merges"]]


def on_characters(trained, steps, splitter, **options):
    """A tokenizer whose file transformers follows as it stands."""
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(*trained, unk_token="[UNK]", **options))
    tokenizer.normalizer = normalizers.Sequence(steps)
    tokenizer.pre_tokenizer = splitter
    joiners = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    tokenizer.decoder = decoders.Sequence(joiners)
    tokenizer.post_processor = processors.TemplateProcessing(
        "[CLS] $A [SEP]", "[CLS] $A [SEP] $B:1 [SEP]:1", [("[CLS]", 1), ("[SEP]", 2)]
    )
    roles = {f"{token[1:-1].lower()}_token": token for token in SPECIAL}
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **roles)


def add_random_tokens(tokenizer, rng, count):
    added = rng.sample(["tidepool", "Möwen", "潮汐", "low tide", "a.", "<x>", "\n\n"], count)
    flags = ["single_word", "lstrip", "rstrip", "normalized"]
    tokenizer.add_tokens(
        [
            AddedToken(
                token, **{flag: rng.random() < 0.5 and not token.isspace() for flag in flags}
            )
            for token in added
        ]
    )
    return added


def test_mmberts_kind(corpus, trained, tmp_path):
    steps, splitter = [normalizers.Replace(" ", "▁")], pre_tokenizers.Metaspace()
    tokenizer = on_characters(trained, steps, splitter, byte_fallback=True, fuse_unk=True)
    tokenizer.add_tokens([AddedToken(each, normalized=False) for each in ["\n", "\n\n", "▁▁"]])
    pair = Pair.saved(tokenizer, tmp_path)
    lines = corpus("multilingual")[::30]
    pair.assert_same(
        [*mixtures(4, 3000), *lines, "\n".join(lines), "".join(lines).replace(" ", "")]
    )
    pair.assert_same([" ".join(CHARACTERS[i : i + 50]) for i in range(0, len(CHARACTERS), 50)])
    pair.assert_same_words_and_text(mixtures(5, 300))


@pytest.mark.parametrize("seed", range(8 * ROUNDS))
def test_random_pipelines_on_characters(trained, tmp_path, seed):
    rng = random.Random(seed)
    every_step = [
        rng.choice([normalizers.NFC, normalizers.NFD, normalizers.NFKC])(),
        normalizers.Lowercase(),
        normalizers.Replace(" ", "▁"),
        normalizers.Prepend("▁"),
    ]
    scheme = rng.choice(["always", "first", "never"])
    tokenizer = on_characters(
        trained,
        rng.sample(every_step, rng.randint(0, 2)),
        pre_tokenizers.Metaspace(prepend_scheme=scheme, split=rng.random() < 0.8),
        byte_fallback=seed % 2 == 0,
        fuse_unk=rng.random() < 0.5,
    )
    parts = [*AWKWARD, *add_random_tokens(tokenizer, rng, seed % 4) * 10]
    pair = Pair.saved(tokenizer, tmp_path)
    pair.assert_same(mixtures(seed, 1500 // ROUNDS, parts))
    pair.assert_same_words_and_text(mixtures(seed + 1, 200 // ROUNDS, parts))


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_random_added_tokens_on_bytes(tmp_path, seed):
    tokenizer = transformers.AutoTokenizer.from_pretrained([ROBERTA, MODERN_BERT][seed % 2])
    parts = [*AWKWARD, *add_random_tokens(tokenizer, random.Random(seed), 5) * 10]
    Pair.saved(tokenizer, tmp_path).assert_same(mixtures(seed, 3000 // ROUNDS, parts))


@pytest.mark.parametrize("normalized", [True, False])
def test_token_among_the_spaces_that_another_takes_in(tmp_path, normalized):
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODERN_BERT)
    tokenizer.add_tokens([AddedToken("<x>", rstrip=True, normalized=normalized)])
    Pair.saved(tokenizer, tmp_path).assert_same(["<x>  \n\n\n", "a<x>\t  \rb"])


def test_model_that_the_core_does_not_run_is_left_to_the_library(trained, tmp_path):
    tokenizer = on_characters(trained, [], pre_tokenizers.Metaspace(), ignore_merges=True)
    tokenizer.save_pretrained(tmp_path)
    assert bp.Vocab.load(tmp_path).algorithm is None
