"""Unigram models beside AutoTokenizer: XLM-R, ALBERT, and trained ones of DeBERTa 3's kind."""

import base64
import functools
import json
import random

import numpy as np
import pytest
import strategies
import tokenizer_pairs as pairs
import tokenizers
import transformers
from tokenizer_pairs import CHARACTERS, ROUNDS
from tokenizers import AddedToken, Regex, decoders, normalizers, pre_tokenizers, processors

import tf_bertprep as bp
from tf_bertprep.vocab.models.pipeline import steps_of

XLM_R, ALBERT = "FacebookAI/xlm-roberta-base", "albert/albert-base-v2"
AWKWARD = [
    *strategies.AWKWARD,
    *["  ", "\r\n", "▁", "``", "''", "<s>", "<mask>", "<unk>", "[SEP]", "[UNK]", "%", "\x10"],
    *"ﬁ´…ﷺ㍿ªำ，\uff76\uff9e\u0302\u0309\u0600\u094d\u1100\u1161\u11a8©™𓀀",
    *["e", "tide", "Möwen", "潮汐", " the "],
]
SPECIAL = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]"]
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]


class Pair(pairs.Pair):
    algorithm = "unigram"

    @functools.cached_property
    def _has_map(self):
        normalizer = json.loads(self.theirs.backend_tokenizer.to_str())["normalizer"]
        return any(step["type"] == "Precompiled" for step in steps_of(normalizer, "normalizers"))

    def has_sound_offsets(self, text):
        return not (self._has_map and deleted_by_map() & set(text))


hub_pair = functools.cache(Pair)


@functools.cache
def character_map():
    description = json.loads(hub_pair(XLM_R).theirs.backend_tokenizer.to_str())
    return base64.b64decode(description["normalizer"]["precompiled_charsmap"])


@functools.cache
def deleted_by_map():
    normalize = normalizers.Precompiled(character_map()).normalize_str
    return {char for char in map(chr, range(0xA0)) if not normalize(char)}


def mixtures(seed, count, parts=AWKWARD):
    return pairs.mixtures(seed, count, parts)


@pytest.fixture(scope="module")
def pieces(corpus):
    """Trained pieces, with the scores as doubles."""
    learner = tokenizers.Tokenizer(tokenizers.models.Unigram())
    learner.pre_tokenizer = pre_tokenizers.Metaspace()
    trainer = tokenizers.trainers.UnigramTrainer(vocab_size=3000, show_progress=False)
    learner.train_from_iterator(corpus("multilingual")[::40], trainer)
    learned = json.loads(learner.to_str())["model"]["vocab"]
    return [(token, 0.0) for token in SPECIAL] + [tuple(each) for each in learned]


def as_floats(pieces):
    """SentencePiece's scores have 32 bits."""
    return [(piece, float(np.float32(score))) for piece, score in pieces]


@pytest.mark.filterwarnings("ignore:.*builds this tokenizer from tokenizer_config")
def test_known_cases(shared, tmp_path):
    pairs.assert_known_cases(
        shared, tmp_path, {model: hub_pair(model) for model in (XLM_R, ALBERT)}
    )


@pytest.mark.parametrize("model", [XLM_R, ALBERT])
def test_awkward_texts(model):
    hub_pair(model).assert_same(mixtures(0, 5000))
    hub_pair(model).assert_same_words_and_text(mixtures(1, 500))


@pytest.mark.parametrize("model", [XLM_R, ALBERT])
def test_every_code_point(model):
    texts = [f"a{char}b {char}\u0301 {char}" for char in CHARACTERS]
    hub_pair(model).assert_same(texts[:256])
    hub_pair(model).assert_same([" ".join(texts[i : i + 50]) for i in range(256, len(texts), 50)])


@pytest.mark.parametrize("model", [XLM_R, ALBERT])
@pytest.mark.parametrize("step", [16, pytest.param(1, marks=pytest.mark.exhaustive)])
def test_corpora(corpus, model, step):
    hub_pair(model).assert_same_on_corpora(corpus, step)


@pytest.mark.parametrize("model", [XLM_R, ALBERT])
def test_every_piece_as_a_word(model):
    """Some are not their own best path."""
    pair = hub_pair(model)
    words = [token[1:] for token in pair.ours.tokens if token.startswith("▁")]
    pair.assert_same([" ".join(words[i : i + 100]) for i in range(0, len(words), 100)])


@pytest.mark.parametrize("model", [XLM_R, ALBERT])
def test_long_words(corpus, model):
    unspaced = "".join("".join(corpus("multilingual")[::100]).split())
    hub_pair(model).assert_same([unspaced, "a" * 20001, "ab" * 9000, "𓀀" * 3000, "ﷺ" * 3000])


@pytest.mark.parametrize(
    ("text", "sources"),
    [("\x10\x10salt marsh", ["salt", "mars", "h"]), ("ﬁ\x10 salt", ["ﬁ", "salt"])],
)
def test_offsets_pass_over_deleted_characters_where_transformers_does_not(text, sources):
    pair = hub_pair(XLM_R)
    tokens = bp.numpy.tokenize(pair.ours, text, offsets=True)
    assert [text[a:b] for a, b in zip(tokens.starts, tokens.ends, strict=True)] == sources
    theirs = pair.theirs(text, add_special_tokens=False, return_offsets_mapping=True)
    assert [text[a:b] for a, b in theirs["offset_mapping"]] != sources


@pytest.mark.parametrize("has_map", [True, False])
@pytest.mark.parametrize(
    "options", [{}, {"do_lower_case": True}, {"add_prefix_space": False}], ids=str
)
def test_deberta_3s_kind(corpus, pieces, tmp_path, has_map, options):
    options = options | {"_spm_precompiled_charsmap": character_map() if has_map else None}
    pair = Pair.saved(transformers.DebertaV2Tokenizer(as_floats(pieces), **options), tmp_path)
    lines = corpus("multilingual")[::30]
    pair.assert_same([*mixtures(2, 3000), *lines, "\n".join(lines), "  ".join(lines)])
    pair.assert_same_words_and_text(mixtures(3, 300))


def of_parts(pieces, steps, splitters, byte_fallback=False):
    """A tokenizer whose file transformers follows as it stands."""
    model = tokenizers.models.Unigram(pieces, SPECIAL.index("[UNK]"), byte_fallback)
    tokenizer = tokenizers.Tokenizer(model)
    tokenizer.normalizer = normalizers.Sequence(steps)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(splitters)
    tokenizer.decoder = decoders.Metaspace()
    if byte_fallback:
        joiners = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
        tokenizer.decoder = decoders.Sequence([*joiners, decoders.Strip(" ", 1, 0)])
    tokenizer.post_processor = processors.TemplateProcessing(
        "[CLS] $A [SEP]", "[CLS] $A [SEP] $B:1 [SEP]:1", [("[CLS]", 1), ("[SEP]", 2)]
    )
    roles = {f"{token[1:-1].lower()}_token": token for token in SPECIAL}
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **roles)


@pytest.mark.parametrize("seed", range(12 * ROUNDS))
def test_random_pipelines_and_added_tokens(pieces, tmp_path, seed):
    rng = random.Random(seed)
    every_step = [
        rng.choice([normalizers.NFC, normalizers.NFD, normalizers.NFKC, normalizers.NFKD])(),
        normalizers.Precompiled(character_map()),
        normalizers.Lowercase(),
        normalizers.StripAccents(),
        normalizers.Strip(rng.random() < 0.5, rng.random() < 0.5),
        normalizers.Replace(Regex(" {2,}"), rng.choice(" ▁")),
        normalizers.Replace(Regex(r"\s{2,}|[\n\r\t]"), " "),
        normalizers.Replace(*rng.choice([("''", '"'), ("the", "A"), (" ", "▁")])),
        normalizers.Prepend("▁"),
    ]
    scheme = rng.choice(["always", "always", "never"])
    metaspace = pre_tokenizers.Metaspace(prepend_scheme=scheme, split=rng.random() < 0.9)
    byte_fallback = seed % 3 == 0
    scored = pieces + [(token, 0.0) for token in BYTES] * byte_fallback
    tokenizer = of_parts(
        scored if seed % 4 == 0 else as_floats(scored),
        rng.sample(every_step, rng.randint(0, 3)),
        [pre_tokenizers.WhitespaceSplit(), metaspace] if seed % 2 else [metaspace],
        byte_fallback,
    )
    added = rng.sample(["tidepool", "Möwen", "潮汐", "low tide", "a.", "<x>"], seed % 5)
    flags = ["single_word", "lstrip", "rstrip", "normalized"]
    tokenizer.add_tokens(
        [AddedToken(token, **{flag: rng.random() < 0.5 for flag in flags}) for token in added]
    )
    pair = Pair.saved(tokenizer, tmp_path)
    parts = [*AWKWARD, *added * 10]
    pair.assert_same(mixtures(seed, 1500 // ROUNDS, parts))
    pair.assert_same_words_and_text(mixtures(seed + 1, 200 // ROUNDS, parts))


def test_pipeline_that_the_core_does_not_run_is_left_to_the_library(pieces, tmp_path):
    transformers.DebertaV2Tokenizer(pieces, split_by_punct=True).save_pretrained(tmp_path)
    assert bp.Vocab.load(tmp_path).algorithm is None
