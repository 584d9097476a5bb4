"""The portable graph gives what the kernels give, from stock ops."""

import itertools
import json
import random
import unicodedata

import google_bert
import numpy as np
import pytest
import strategies
import tensorflow as tf
from code_points import CHARACTERS, IS_EXHAUSTIVE
from helpers import as_lists, described, seeds
from portable_checks import assert_same, assert_same_rows
from processes import run_after_tensorflow

import tf_bertprep as bp
from tf_bertprep.ops import tokenizing
from tf_bertprep.ops.portable import hashing, prefixes
from tf_bertprep.vocab.added_tokens import Flags
from tf_bertprep.vocab.description import Description
from tf_bertprep.vocab.template import Template
from tf_bertprep.vocab.token_table import TokenTable

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
PARTS = [part.encode() for part in strategies.AWKWARD] + strategies.INVALID_UTF8
THINNING = 1 if IS_EXHAUSTIVE else 8  # Of the texts in a long sweep.


def spelling(chars, **options):
    """A vocabulary with every character, so that no [UNK] hides a wrong normalization."""
    chars = sorted({*chars, *unicodedata.normalize("NFD", chars.lower() + "ς"), *chars.lower()})
    chars = [char for char in chars if char.isprintable() and not char.isspace()]
    return bp.Vocab([*SPECIAL, *chars, *(f"##{char}" for char in chars)], **options)


def sample(corpus):
    return [*corpus("english")[:: THINNING**2], *corpus("multilingual")[::THINNING]]


@pytest.mark.parametrize("model", google_bert.MODELS)
def test_corpora_and_cases(shared, corpus, model, request):
    if model != "bert-base-uncased":
        request.getfixturevalue("untraced")
    cases = map(json.loads, (shared / "cases/tokenizer.jsonl").read_text().splitlines())
    texts = [*sample(corpus), *(case["text"] for case in cases)]
    assert_same(google_bert.vocab(model), texts)


@pytest.mark.filterwarnings("ignore:The vocabulary is cased")
@pytest.mark.parametrize("lower_case", [True, False])
@pytest.mark.parametrize(
    ("rules", "form"), [("google", "{0} a{0}b {0}Σ aΣ{0}"), ("huggingface", "a{0}b")]
)
@pytest.mark.usefixtures("untraced")
def test_every_code_point(lower_case, rules, form):
    vocab = spelling("".join(CHARACTERS), lower_case=lower_case, rules=rules)
    for start in range(0, len(CHARACTERS), 2**17):
        assert_same(vocab, map(form.format, CHARACTERS[start : start + 2**17]))


@pytest.mark.parametrize(
    "model", ["google-bert/bert-base-cased", "sentence-transformers/all-mpnet-base-v2"]
)
@pytest.mark.usefixtures("untraced")
def test_corpora_under_huggingfaces_rules(corpus, model):
    texts = [*sample(corpus), "a  <mask> <UNK>[SEP]"]
    assert_same(bp.Vocab.load(model, rules="huggingface"), texts)


@pytest.mark.parametrize("seed", seeds(8, always=[0, 1, 2, 5]))
@pytest.mark.usefixtures("untraced")
def test_random_added_tokens(seed):
    rng = random.Random(seed)
    parts = [*rng.sample(strategies.AWKWARD, 12), *"aAbΣ_ -中文한하"]
    tokens = {"".join(rng.choices(parts, k=rng.randint(1, 3))).strip("\r\n") for _ in range(12)}
    tokens = sorted(token for token in tokens if token.strip() and not {"\r", "\n"} & set(token))
    options = {"rules": ["google", "huggingface"][seed % 2], "lower_case": seed % 4 < 2}
    base = spelling("".join(parts), keep_special_tokens=seed % 3 > 0, **options)
    tokens = [token for token in tokens if token not in base]
    added = {
        id_: Flags(*(rng.random() < share for share in (0.2, 0.7, 0.25, 0.25, 0.25)))
        for id_, _ in enumerate(tokens, len(base))
    }
    template = Template(trim_offsets=seed in (1, 3))
    table = TokenTable((*base.tokens, *tokens), base.description.table.special, added, template)
    model = base.model.with_traits(
        wordpiece_size=len(base), clean_text=seed != 5, strip_marks=seed == 1
    )
    vocab = bp.Vocab.of_description(Description(table, model))
    alphabets = (rng.sample([*parts, *tokens, "[SEP]"], rng.randint(2, 8)) for _ in range(3000))
    assert_same(vocab, ["".join(rng.choices(each, k=rng.randint(0, 12))) for each in alphabets])


@pytest.mark.parametrize(
    "options",
    [
        {"lower_case": True},
        {"lower_case": False},
        {"lower_case": True, "strip_accents": False, "split_cjk": False},
        {"lower_case": False, "strip_accents": True, "max_chars_per_word": 3},
        {"lower_case": True, "keep_special_tokens": True},
        {"lower_case": True, "rules": "huggingface"},
    ],
    ids=str,
)
@pytest.mark.usefixtures("untraced")
def test_random_mixtures_of_awkward_characters_and_invalid_bytes(options):
    rng = random.Random(0)
    parts = [*PARTS, b"[SEP]", b"[", b"\x01", b"\x06", b"\x0e", "\u0cc0\uffff".encode()]
    alphabets = (rng.sample(parts, rng.randint(2, 8)) for _ in range(20_000 // THINNING))
    texts = [b"".join(rng.choices(alphabet, k=rng.randint(0, 12))) for alphabet in alphabets]
    assert_same(spelling("".join(strategies.AWKWARD) + "\u0cc0\ufffd", **options), texts)


@pytest.mark.usefixtures("untraced")
def test_whole_words_have_the_same_ids_beside_any_others(uncased):
    rng = random.Random(0)
    parts = [*map(chr, range(0x80)), *"’“—…é🙂Σ中\u0301", "un", "ing", "the ", "a" * 99]
    parts += ["ZQ-", "Źq-", "[SEP]", "‘x", "Typed"]
    texts = ["".join(rng.choices(parts, k=rng.randint(0, 12))) for _ in range(5000)]
    added = bp.Vocab(uncased.tokens, rules="huggingface").extend(["zq-", "‘x"])
    typed = bp.Vocab([*SPECIAL, *"adept", "##y", "##ped"]).extend(["typed"], special=True)
    short = bp.Vocab(["[UNK]", "a", "##a", "un", "ing", "é", "a-", "\x01"], max_chars_per_word=2)
    for vocab in (uncased, added, typed, short):
        for each in (texts, ["un"]):
            ours, kernels = (
                tokenizing.run_kernel_or_graph(vocab, each, portable, with_words=True)
                for portable in (True, False)
            )
            assert as_lists(ours) == as_lists(kernels)


@pytest.mark.usefixtures("untraced")
def test_tokens_of_every_length_are_found_among_many_characters():
    """So many characters leave room for only three in a step of the trie."""
    letters = [*"ab", *map(chr, range(0xAC00, 0xAC00 + 9000))]
    rng = random.Random(0)
    words = sorted({"".join(rng.choices(letters[:3], k=rng.randint(2, 30))) for _ in range(200)})
    tokens = [*letters, *words[::2], *(f"##{each}" for each in [*letters[:2], *words[1::2]])]
    texts = ["".join(rng.choices([*words, "a", " "], k=rng.randint(1, 4))) for _ in range(2000)]
    assert_same(bp.Vocab(["[UNK]", *tokens], lower_case=False), texts)


@pytest.mark.parametrize("rules", ["google", "huggingface"])
def test_rows_are_the_same_wherever_reading_stops(rules, request):
    """Awkward text lies across each cut, after few enough pieces that the row needs it."""
    if rules == "huggingface":
        request.getfixturevalue("untraced")
    base = spelling("".join(strategies.AWKWARD), lower_case=True, max_chars_per_word=4, rules=rules)
    vocab, rng, texts = base.extend(["a b", "中b"]), random.Random(0), []
    parts = [*PARTS, b"[SEP]", b"a b", "中b".encode(), "aΣ".encode() + b"." * 200]
    first_cut = prefixes.BYTES_A_PIECE * (6 + 1 + 4 + 4 * len("[MASK]"))
    for _ in range(4000 // THINNING):
        filler, start = (
            rng.choice([b" ", b"\x01", "\u0301".encode()]),
            rng.choice([b"", b"a", b"a a a a "]),
        )
        before = start + filler * (
            (first_cut * 4 ** rng.randrange(3) - rng.randrange(40)) // len(filler)
        )
        alphabet = rng.sample(parts, 3)
        texts.append(before + b"".join(rng.choices(alphabet, k=rng.randrange(60))))
    texts += [
        "aΣ".encode() + b"." * size + end for size in range(0, 1200, 7) for end in (b"a", b" ")
    ]
    for options in ({}, {"extras": ["offsets", "word_ids"]}):
        assert_same_rows(vocab, tf.constant(texts), max_seq_length=8, **options)


@pytest.mark.parametrize("rules", ["google", "huggingface"])
@pytest.mark.usefixtures("untraced")
def test_words_far_over_the_limit_keep_their_offsets_and_their_neighbours(rules):
    vocab = spelling("abé中жΣʰ.", lower_case=True, rules=rules).extend(["bé"])
    rng, size = random.Random(0), 9000
    runs = [char.encode() * size for char in "aéжb中ʰ\u0301\U00010400"] + [b"\x80" * size]
    parts = [*runs, *runs[:3], *(each.encode() for each in [" ", ".", "bé", "aΣ", "a"])]
    texts = [b"".join(rng.choices(parts, k=rng.randint(0, 8))) for _ in range(40)]
    assert_same(vocab, texts)
    options = {"max_seq_length": 8, "extras": ["offsets"], "offset_unit": "char"}
    assert_same_rows(vocab, tf.constant(texts), **options)


@pytest.mark.usefixtures("untraced")
def test_split_words_are_read_only_until_the_row_is_full(tiny):
    rng = random.Random(0)
    words = ["ab", "", " " * 900, "c d " * 300, "e" * 2000, "\x01"]
    rows = [rng.choices(rng.sample(words, 2), k=rng.choice([0, 2, 40, 700])) for _ in range(40)]
    options = {"is_split_into_words": True, "extras": ["offsets", "word_ids", "truncated"]}
    assert_same_rows(tiny, (rows, rows[::-1]), max_seq_length=9, **options)


@pytest.mark.filterwarnings("ignore:The vocabulary has no")
@pytest.mark.parametrize("text", ["ab", ["", "x ab"], [["a"], ["b"]], tf.zeros([0], tf.string)])
def test_shapes_and_a_missing_unknown_token(text):
    vocab = bp.Vocab(["a", "##b"])
    assert described(bp.tokenize(vocab, text, portable=True)) == described(bp.tokenize(vocab, text))


@pytest.mark.parametrize("trim", ["round_robin", "waterfall", "shrink_longest"])
@pytest.mark.parametrize(("count", "length"), [(1, 2), (1, 5), (2, 3), (2, 8), (3, 9), (3, 12)])
def test_rows_are_trimmed_alike(tiny, trim, count, length):
    texts = [" ".join("abcdeabc"[:size]) for size in range(8)]
    segments = tuple(map(list, zip(*itertools.product(texts, repeat=count), strict=True)))
    ours, kernels = (
        bp.bert_preprocess(tiny, segments, max_seq_length=length, trim=trim, portable=portable)
        for portable in (True, False)
    )
    assert described(ours) == described(kernels)


@pytest.mark.parametrize("layout", ["google", "keras_hub"])
@pytest.mark.parametrize("shape", [[], [2], [2, 1], [0]])
def test_layouts_and_batch_shapes_in_a_graph_of_stock_ops(tiny, layout, shape):
    def traced(portable):
        function = tf.function(
            lambda a: bp.bert_preprocess(tiny, (a, a), layout=layout, portable=portable)
        )
        return function.get_concrete_function(tf.TensorSpec([None] * len(shape), tf.string))

    ours, kernels, text = traced(True), traced(False), tf.fill(shape, "ab c")
    assert described(ours(text)) == described(kernels(text))
    assert ours.output_shapes == kernels.output_shapes
    assert b"Bertprep" in kernels.graph.as_graph_def().SerializeToString()
    assert b"Bertprep" not in ours.graph.as_graph_def().SerializeToString()


def test_segments_of_different_batch_sizes_are_refused_at_run_time(tiny):
    function = tf.function(
        lambda a, b: bp.bert_preprocess(tiny, (a, b), portable=True),
        input_signature=[tf.TensorSpec([None], tf.string)] * 2,
    )
    with pytest.raises(tf.errors.InvalidArgumentError):
        function(["a", "b", "c"], ["a", "b"])


def test_output_past_the_limit_is_refused(tiny):
    with pytest.raises(tf.errors.InvalidArgumentError, match=str(2**31)):
        bp.bert_preprocess(tiny, [""] * 2049, max_seq_length=2**20, portable=True)


def test_keys_that_all_fall_into_one_bucket_still_get_their_own_slots():
    keys = np.arange(40) * 23  # 23 is the first number of buckets for so many.
    table = hashing.PerfectHash(keys)
    assert table.owners[table.slots_of(tf.constant(keys))].tolist() == list(range(40))


def test_tf1_graph_is_refused():
    with tf.Graph().as_default(), pytest.raises(ValueError, match=r"tf\.function"):
        bp.tokenize(["[UNK]"], ["a"], portable=True)


def test_graph_needs_only_one_thread_and_works_with_numpy_behaviour():
    code = """
        import faulthandler, tensorflow as tf, tf_bertprep as bp
        faulthandler.dump_traceback_later(200, exit=True)
        tf.config.threading.set_inter_op_parallelism_threads(1)
        tf.experimental.numpy.experimental_enable_numpy_behavior()
        vocab = bp.Vocab(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "a", "##b"])
        run = tf.function(lambda x: bp.bert_preprocess(vocab, x, max_seq_length=4, portable=True))
        print([run(tf.constant(text))["input_word_ids"].numpy().tolist() for text in ("ab", "áb")])
        print(bp.tokenize(vocab, ["Ab"], portable=True).to_list())
    """
    assert run_after_tensorflow(code) == f"{[[2, 4, 5, 3]] * 2}\n[[4, 5]]"
