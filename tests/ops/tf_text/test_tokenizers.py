import random
import sys
import unicodedata

import google_bert
import pytest
import strategies
import tensorflow as tf
import tensorflow_text
from helpers import as_lists, described, lookup_table
from tensorflow_text.python.ops import bert_tokenizer

import tf_bertprep as text

WORDPIECES = "[PAD] a ##b [UNK] ab ##c abc ##é é ##bca A . 中 [unused1] @@a @@bc ba ##a c"
TOKENS = [*WORDPIECES.split(), " "]
FORMS = ["NFC", "NFD", "NFKC", "NFKD"]


def random_texts(parts, count=300):
    rng = random.Random(0)
    return ["".join(rng.choices(parts, k=rng.randrange(9))) for _ in range(count)]


WORDS = random_texts([*"aabbcé.x#", "abc"])
SENTENCES = random_texts([*"aabbcA.!x中   \t", "abc", "[unused1]", "[unused]"])
TABLE_OPTIONS = [
    {},
    {"suffix_indicator": "@@"},
    {"suffix_indicator": ""},
    {"max_chars_per_token": 2},
    {"unknown_token": None},
    {"unknown_token": "<absent>"},
    {"split_unknown_characters": True},
    {"split_unknown_characters": True, "unknown_token": None},
    {"max_bytes_per_word": 4, "unknown_token": None},
]
out_types = pytest.mark.parametrize("dtype", [tf.int64, tf.int32, tf.string])


def assert_same(name, vocab, inputs, method="tokenize_with_offsets", **options):
    ours, theirs = (getattr(m, name)(vocab, **options) for m in (text, tensorflow_text))
    assert described(getattr(ours, method)(inputs)) == described(getattr(theirs, method)(inputs))


@out_types
@pytest.mark.parametrize("buckets", [0, 3])
@pytest.mark.parametrize("options", TABLE_OPTIONS, ids=str)
def test_wordpiece_tokenizer(options, buckets, dtype):
    table = lookup_table(TOKENS, buckets)
    assert_same("WordpieceTokenizer", table, WORDS, token_out_type=dtype, **options)


@out_types
@pytest.mark.parametrize(
    "options",
    [
        *TABLE_OPTIONS,
        {"lower_case": True},
        {"keep_whitespace": True},
        {"keep_whitespace": True, "unknown_token": None},
        {"preserve_unused_token": True},
        {"preserve_unused_token": True, "lower_case": True},
        {
            "basic_tokenizer_class": bert_tokenizer.AccentPreservingBasicTokenizer,
            "lower_case": True,
        },
    ],
    ids=str,
)
def test_bert_tokenizer(options, dtype):
    assert_same("BertTokenizer", lookup_table(TOKENS), SENTENCES, token_out_type=dtype, **options)


@out_types
@pytest.mark.parametrize(
    "options", [{}, {"max_bytes_per_word": 4}, {"suffix_indicator": "@@"}], ids=str
)
def test_fast_tokenizers(options, dtype):
    tokens = WORDPIECES.split()  # TF Text's take a leading space for the token " ".
    options = {"token_out_type": dtype, **options}
    controls = random_texts("aabcé. \x01\x0b\x85\u200b\xa0\u2028\ufffd")
    assert_same("FastWordpieceTokenizer", tokens, SENTENCES + controls, **options)
    assert_same("FastWordpieceTokenizer", tokens, WORDS, no_pretokenization=True, **options)
    for lower_case in (False, True):
        assert_same(
            "FastBertTokenizer",
            tokens,
            SENTENCES,
            lower_case_nfd_strip_accents=lower_case,
            **options,
        )


@pytest.mark.parametrize("method", ["tokenize", "split"])
@pytest.mark.parametrize(
    "inputs", ["abc", [b"abc"], [["abc", "a"]], tf.ragged.constant([["abc", ""], []])], ids=repr
)
def test_shapes(inputs, method):
    assert_same("BertTokenizer", lookup_table(TOKENS), inputs, method)
    assert_same("WordpieceTokenizer", lookup_table(TOKENS), inputs, method)
    assert_same("FastWordpieceTokenizer", TOKENS, inputs, method)


@pytest.mark.parametrize("unknown_token", ["[UNK]", "<absent>", None])
def test_vocabulary_file(tmp_path, unknown_token):
    (path := tmp_path / "v.txt").write_text("\n".join(TOKENS[:-1]), "utf-8")
    for vocab in (str(path), tf.constant(str(path))):
        assert_same(
            "BertTokenizer", vocab, SENTENCES, "split_with_offsets", unknown_token=unknown_token
        )
    assert (
        text.WordpieceTokenizer(path).vocab_size()
        == tensorflow_text.WordpieceTokenizer(str(path)).vocab_size()
    )


def test_detokenize():
    rng = random.Random(0)
    rows = [rng.choices(range(len(TOKENS)), k=rng.randrange(6)) for _ in range(200)]
    rows = tf.ragged.constant(rows)
    for ids in (rows, tf.RaggedTensor.from_row_lengths(rows, [150, 0, 50]), rows.to_tensor()):
        assert_same("WordpieceTokenizer", lookup_table(TOKENS), ids + 2, "detokenize")
        assert_same("BertTokenizer", lookup_table(TOKENS), ids, "detokenize")
        assert_same(
            "FastWordpieceTokenizer", TOKENS, ids, "detokenize", support_detokenization=True
        )


@pytest.mark.parametrize("form", FORMS)
def test_normalization_form_as_in_tf_text(form):
    texts = random_texts([*"aeéﬁ½…한 ", "e\u0301", "\u0323", "\u1112\u1161"])
    options = {"normalization_form": form, "unknown_token": None, "token_out_type": tf.string}
    assert_same("BertTokenizer", lookup_table(["A"]), texts, "tokenize", **options)


@google_bert.needs_unicode_14
@pytest.mark.parametrize("form", FORMS)
def test_normalization_form_is_pythons(form):
    chars = [c for c in map(chr, range(sys.maxunicode)) if unicodedata.normalize("NFKD", c) != c]
    parts = [
        part for part in strategies.AWKWARD if unicodedata.category(part[0]) not in ("Cc", "Cf")
    ]
    texts = chars + [unicodedata.normalize("NFD", c) for c in chars] + random_texts(parts, 3000)
    texts = [each.replace("\ufffd", "") for each in texts]
    tokenizer = text.BertTokenizer(
        ["\ue123"],
        normalization_form=form,
        unknown_token=None,
        token_out_type=tf.string,
        lower_case=False,
    )
    ours = tf.strings.reduce_join(tokenizer.tokenize(texts).merge_dims(1, 2), axis=1).numpy()
    expected = ["".join(unicodedata.normalize(form, each).split()).encode() for each in texts]
    assert [t for t, a, b in zip(texts, ours, expected, strict=True) if a != b][:5] == []


@pytest.mark.parametrize("model", google_bert.MODELS)
def test_ids_and_offsets_are_googles(corpus, model):
    vocab, lines = google_bert.vocab(model), corpus("multilingual")
    expected = text.tokenize_with_offsets(vocab, lines)
    by_path = text.BertTokenizer(
        google_bert.vocab_file(model), lower_case=vocab.lower_case, max_bytes_per_word=800
    )
    for tokenizer in (text.BertTokenizer(vocab), text.FastBertTokenizer(vocab), by_path):
        found = [x.merge_dims(1, -1) for x in tokenizer.tokenize_with_offsets(lines)]
        assert as_lists(found) == as_lists(list(expected))


def test_over_long_word_spans_its_own_bytes():
    tokenizer = text.WordpieceTokenizer(TOKENS, max_bytes_per_word=2)
    assert as_lists(tokenizer.tokenize_with_offsets(["abcabcabc"])) == ([[3]], [[0]], [[9]])


def test_uncased_vocabulary_without_lower_case_warns():
    for make in (text.BertTokenizer, text.FastBertTokenizer):
        with pytest.warns(UserWarning, match="looks uncased"):
            tokenizer = make(["[UNK]", "a"])
        assert tokenizer.tokenize(["A"]).flat_values.numpy().tolist() == [0]
    text.BertTokenizer(["[UNK]", "a"], lower_case=False)


def test_subclass_of_tokenizer_splits_by_tokenizing():
    class Commas(text.Tokenizer):
        def tokenize(self, input):
            return tf.strings.split(input, ",")

    assert Commas().split(["a,b"]).to_list() == [[b"a", b"b"]]


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (text.BertTokenizer, {"token_out_type": tf.float32}),
        (text.BertTokenizer, {"normalization_form": "NFX"}),
        (text.BertTokenizer, {"normalization_form": "NFC", "lower_case": True}),
        (text.WordpieceTokenizer, {"max_bytes_per_word": 0}),
        (text.WordpieceTokenizer, {"max_chars_per_token": -1}),
        (text.FastWordpieceTokenizer, {"unknown_token": "<absent>"}),
        (text.FastWordpieceTokenizer, {"model_buffer": b"x"}),
        (text.FastBertTokenizer, {"fast_bert_normalizer_model_buffer": b"x"}),
    ],
)
def test_option_that_cannot_be_honoured_raises(make, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        make(TOKENS, **options)


def test_folder_brings_its_settings_and_an_odd_file_warns(tmp_path):
    text.Vocab(["[UNK]", "A", "tea"], lower_case=True).save(tmp_path)
    assert text.BertTokenizer(tmp_path).tokenize(["TEA"]).to_list() == [[[2]]]
    (tmp_path / "odd.txt").write_text("[UNK]\nA\nA\n")
    with pytest.warns(UserWarning, match="repeats 'A'"):
        text.BertTokenizer(tmp_path / "odd.txt")


@pytest.mark.parametrize("module", [text, tensorflow_text])
def test_unknown_rank_and_a_limit_in_a_tensor(module):
    tokenizer = module.BertTokenizer(lookup_table(TOKENS))
    traced = tf.function(tokenizer.tokenize, [tf.TensorSpec(None, tf.string)])
    assert traced(tf.constant(["abb A"])).to_list() == [[[4, 2], [10]]]
    limited = module.WordpieceTokenizer(lookup_table(TOKENS), max_bytes_per_word=tf.constant(2))
    assert limited.tokenize(["abc"]).to_list() == [[3]]


@pytest.mark.parametrize("module", [text, tensorflow_text])
def test_override_of_tokenize_with_offsets_governs_tokenize(module):
    class Lowering(module.WordpieceTokenizer):
        def tokenize_with_offsets(self, input):
            return super().tokenize_with_offsets(tf.strings.lower(input))

    assert Lowering(lookup_table(TOKENS)).tokenize(["A"]).to_list() == [[1]]


def test_token_file_in_the_home_folder_keeps_tf_texts_defaults(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "v.txt").write_text("[UNK]\na\n##a\nB\n")
    long_word = ["a" * 101]  # Past TF Text's limit, and within a Vocab's.
    assert as_lists(text.BertTokenizer("~/v.txt").tokenize(long_word)) == [[[0]]]


@pytest.mark.parametrize("portable", [False, True])
def test_an_id_that_a_table_lacks_is_not_detokenized(portable):
    entries = tf.lookup.KeyValueTensorInitializer(
        ["", "[UNK]", "a"], [0, 1, 4], value_dtype=tf.int64
    )
    tokenizer = text.WordpieceTokenizer(tf.lookup.StaticHashTable(entries, -1), portable=portable)
    assert tokenizer.detokenize([[4, 0]]).to_list() == [[b"a"]]
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"(?s)no token for the ids.*3"):
        tokenizer.detokenize([[4, 3]])


@pytest.mark.parametrize("portable", [False, True])
def test_a_table_with_gaps_detokenizes_in_a_tf1_graph(portable):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        entries = tf.lookup.KeyValueTensorInitializer(
            ["[UNK]", "a", "##b"], [0, 5, 9], value_dtype=tf.int64
        )
        table = tf.lookup.StaticHashTable(entries, -1)
        words = text.WordpieceTokenizer(table, portable=portable).detokenize([[9, 5, 9, 0]])
        assert session.run(words).to_list() == [[b"##b", b"ab", b"[UNK]"]]
