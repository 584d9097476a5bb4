"""The graphs of BPE and Unigram give what the kernels give, from stock ops."""

import json
import random

import bare_exports
import numpy as np
import pytest
import small_encoders as small
import stock_rule
import strategies
import tensorflow as tf
from code_points import CHARACTERS, IS_EXHAUSTIVE
from helpers import seeds
from hub_models import ALBERT, BPE_AND_UNIGRAM, MODERN_BERT, ROBERTA, XLM_R
from portable_checks import as_bytes, assert_same, assert_same_rows
from processes import run_after_tensorflow

import tf_bertprep as bp
from tf_bertprep import _core
from tf_bertprep.ops.portable import bpe, viterbi

CONTEXTUAL = [
    *[
        "'",
        "s",
        "t",
        "re",
        "ll",
        "''",
        "``",
        "aba",
        "000",
        "▁",
        "<mask>",
        "[MASK]",
        "[unused1]",
        "＜unk＞",
        "［UNK］",
        "[UNK]",
    ],
    *["  ", "\r\n", "\t", "\u00a0", "\u0085"],
    *"\u1100\u1161\u11a8가©\u200d\u0600क\u094d\u093c\u0323\u0302\u0344\u0cc6\u0cc2\u0cd5ｶﾞﬁ\x10",
]
PARTS = as_bytes([*strategies.AWKWARD, *CONTEXTUAL, *strategies.INVALID_UTF8])
EXTRAS = ["offsets", "word_ids", "sequence_ids", "truncated"]


def mixtures(rng, parts, count, most=12):
    parts = as_bytes(parts)
    alphabets = (
        [b" ", *rng.sample(parts, rng.randint(1, min(7, len(parts))))] for _ in range(count)
    )
    return [b"".join(rng.choices(each, k=rng.randint(0, most))) for each in alphabets]


def known_texts(shared, corpus, thinning):
    cases = [shared / "cases" / name for name in ("tokenizer.jsonl", "bpe_and_unigram.jsonl")]
    lines = [json.loads(line) for path in cases for line in path.read_text().splitlines()]
    return [
        *(each.get("text", "") for each in lines),
        *corpus("english")[:: thinning**2],
        *corpus("multilingual")[::thinning],
        *(f"a{char}b {char}{char}\u0301" for char in CHARACTERS),
        *mixtures(random.Random(0), PARTS, 30_000 // thinning),
    ]


def assert_same_text(vocab, ids):
    for skips in (False, True):
        ours, kernels = (
            bp.detokenize(vocab, ids, skip_special_tokens=skips, portable=portable)
            for portable in (True, False)
        )
        assert ours.numpy().tolist() == kernels.numpy().tolist()


def assert_right_without_the_package(vocab, texts, folder):
    bare_exports.save(vocab, texts, folder)
    code = """
        sys.path.insert(0, os.path.dirname(sys.argv[1]))
        import pathlib, bare_exports
        print(bare_exports.check(pathlib.Path(sys.argv[2])))
    """
    assert run_after_tensorflow(code, bare_exports.__file__, folder) == "[]"


def random_vocab(seed, folder):
    """Returns it, and the parts of texts that show what it does."""
    rng = random.Random(seed)
    parts = [*rng.sample(strategies.AWKWARD, 4), *rng.sample(CONTEXTUAL, 8), *"aabé _"]
    steps = rng.sample(small.every_step(rng), rng.randint(0, 3))
    added, letters = small.random_added(rng, parts), "aaabbé'" + "".join(parts[:6])
    if seed % 2:
        merges = small.random_merges(rng, f"{letters} ", 300)
        vocab = small.bpe(folder, merges, steps, added, rng.random() < 0.5, rng.random() < 0.8)
    else:
        pieces = small.random_pieces(rng, letters, 300, is_exact=seed % 4 == 0)
        scheme = rng.choice(["always", "always", "never", "first"])
        options = {"prepend_scheme": scheme, "split": rng.random() < 0.8}
        if scheme == "first":  # The core runs it only where no step can move a text's start.
            steps, options = [{"type": "NFKC"}], options | {"drops_spaces": False}
        options = {"drops_spaces": rng.random() < 0.5, "falls_back": seed % 6 == 0} | options
        vocab = small.unigram(folder, pieces, steps, added, **options)
    keeps = rng.choice([True, True, False])
    description = vocab.description.with_options(keep_special_tokens=keeps)
    return bp.Vocab.of_description(description), [*parts, *added, *letters, "[MASK]", b"\xe2\x82"]


@pytest.mark.parametrize(
    "model",
    [
        MODERN_BERT,
        ALBERT,
        *(pytest.param(m, marks=pytest.mark.exhaustive) for m in (ROBERTA, XLM_R)),
    ],
)
@pytest.mark.usefixtures("untraced")
def test_corpora_cases_and_code_points(shared, corpus, model):
    vocab, texts = bp.Vocab.load(model), as_bytes(known_texts(shared, corpus, 16))
    assert_same(vocab, texts[:: 1 + len(texts) // 50_000])
    assert_same_text(vocab, bp.tokenize(vocab, texts[:3000])[:, 1:])


@pytest.mark.exhaustive
@pytest.mark.parametrize("model", BPE_AND_UNIGRAM)
def test_exports_of_the_hubs_models_on_all_text(shared, corpus, model, tmp_path):
    assert_right_without_the_package(bp.Vocab.load(model), known_texts(shared, corpus, 1), tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["bpe", "unigram"])
def test_export_keeps_the_rule_and_runs_without_the_package(kind, tmp_path):
    rng, added = random.Random(0), {"b a": {"normalized": True}}
    if kind == "bpe":
        vocab = small.bpe(tmp_path, small.random_merges(rng, "abé ", 99), [{"type": "NFC"}], added)
    else:
        steps = [small.replace('"', String="''"), small.character_map()]
        vocab = small.unigram(tmp_path, small.random_pieces(rng, "abé", 99), steps, falls_back=True)
    texts = [*mixtures(rng, [*PARTS, *"abé" * 9], 500), "ab" * 999, " " * 999 + "a"]
    assert_right_without_the_package(vocab, texts, tmp_path)
    assert bp.layers.BertPreprocessor(vocab).get_config()["portable"]

    def all_graphs(texts):
        ids, _, _ = bp.tokenize_with_offsets(vocab, texts, portable=True)
        return bp.detokenize(vocab, ids, portable=True)

    assert stock_rule.breaches_of(all_graphs, tf.TensorSpec([None], tf.string)) == []


@pytest.mark.parametrize("seed", seeds(60, always=[0, 1, 2, 25, 40]))
def test_random_steps_pieces_and_added_tokens(seed, tmp_path, monkeypatch):
    monkeypatch.setattr("tf_bertprep.ops.portable.tokenizer._traced", lambda body, *_: body)
    (vocab, parts), rng = random_vocab(seed, tmp_path), random.Random(seed)
    texts = mixtures(rng, parts, 2000)
    assert_same(vocab, texts)
    assert_same_text(
        vocab, tf.ragged.constant([rng.choices(range(len(vocab)), k=k % 7) for k in range(999)])
    )

    # Each row is filled near the first cut, or the second, by whatever lies across it.
    fillers = [b" ", b"\x10", "\u0301".encode(), "\U00013000".encode(), b"a", b"ab"]
    long = [
        start[: rng.randrange(5)] + rng.choice(fillers) * rng.randrange(120) + rest
        for start, rest in zip(texts, mixtures(rng, parts, 600, most=150), strict=False)
    ]
    options = {"max_seq_length": 9, "extras": EXTRAS, "offset_unit": "char"}
    assert_same_rows(vocab, tf.constant(long), **options)
    assert_same_rows(vocab, tf.constant(long), **options, prefix="a ", stride=1, max_windows=4)
    words = tf.ragged.constant([text.split(b"_") for text in long])
    assert_same_rows(vocab, words, **options, prefix="a ", is_split_into_words=True)


@pytest.mark.parametrize("kind", ["bpe", "exact scores", "rounded scores"])
@pytest.mark.usefixtures("untraced")
def test_long_words_whose_first_pieces_depend_on_their_ends(kind, tmp_path):
    rng = random.Random(0)
    if kind == "bpe":  # Each pair is merged before the pair on its left.
        letters = "abcdefghijklmnopqrstuvwxyz"
        merges = [list(letters[i : i + 2]) for i in range(24, -1, -1)]
        vocab = small.bpe(tmp_path, [*merges, ["a", "a"], ["aa", "aa"], ["aaaa", "aa"]])
        texts = ["a" * size + letters[:end] for size in range(150, 230, 3) for end in (25, 26)]
    else:
        pieces = small.random_pieces(rng, "ab", 60, is_exact=kind == "exact scores")
        vocab = small.unigram(tmp_path, pieces)
        texts = [part * size for part in ("a", "ab", "b") for size in range(200, 205)]
    texts += ["".join(rng.choices("ab", k=400)) for _ in range(9)]
    assert_same(vocab, texts)
    for length in (4, 60)[: 1 + IS_EXHAUSTIVE]:
        assert_same_rows(vocab, texts, max_seq_length=length)


def test_no_character_both_begins_and_ends_a_composition():
    """The graph composes all the starters of a text at once, which rests on this."""
    firsts, seconds = map(set, zip(*_core.compositions(), strict=True))
    assert "e" in firsts
    assert not firsts & seconds


@pytest.mark.parametrize(
    ("scores", "length"),
    [([-1.5, -0.25, 0.0], 2**31 - 1), ([-(2.0**30), -0.5], 2**22), ([-0.1, -8.0], 0)],
)
def test_sums_are_exact_while_they_fit_in_53_bits(scores, length):
    assert viterbi.exact_length(np.array(scores)) == length


@pytest.mark.usefixtures("untraced")
def test_work_past_a_limit_is_refused(tmp_path, monkeypatch):
    rounded = small.unigram(tmp_path, [["a", -0.1]])
    with pytest.raises(tf.errors.InvalidArgumentError, match="more than 262144 characters"):
        bp.tokenize(rounded, "a" * 2**18, portable=True)
    letters = "".join(map(chr, range(ord("A"), ord("Z") + 1))) + "abcdefghijklmnopqrstuvwxyz"
    chain = small.bpe(tmp_path, [[letters[:i], letters[i]] for i in range(1, len(letters))])
    assert len(bp.tokenize(chain, letters, portable=True)) == 1
    monkeypatch.setattr(bpe, "_MOST_VISITS", 0)
    monkeypatch.setattr("tf_bertprep.ops.portable.tokenizer._tokenizers", {})  # A trace keeps it.
    with pytest.raises(tf.errors.InvalidArgumentError, match="limit of the portable graph"):
        bp.tokenize(chain, letters, portable=True)


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (small.bpe_on_characters, "BPE on characters, such as mmBERT's"),
        (lambda at: small.bpe(at, [["ab", "c"], ["a", "b"]]), "a merge comes before another"),
        (lambda at: small.unigram(at, [["a" * 65, -1.0]]), "a piece of more than 64"),
        (lambda at: small.unigram(at, [["[UNK]a", -1.0]]), "holds its unknown token"),
    ],
)
def test_what_has_no_graph_is_refused_by_name(make, name, tmp_path):
    vocab = make(tmp_path)
    for call in (
        lambda: bp.tokenize(vocab, "a", portable=True),
        lambda: bp.layers.BertPreprocessor(vocab, portable=True),
        lambda: bp.export(vocab, tmp_path / "export"),
    ):
        with pytest.raises(ValueError, match=f"{name}.*; pass portable=False"):
            call()
    assert not bp.layers.BertPreprocessor(vocab).get_config()["portable"]
    assert_same_text(vocab, [list(range(len(vocab)))])
