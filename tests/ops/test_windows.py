"""Rows for fine-tuning. tests/huggingface holds NumPy's to those of transformers."""

import functools
import json
import random
import re

import keras
import numpy as np
import pandas
import pytest
import strategies
import tensorflow as tf
from helpers import as_lists, described, seeds

import tf_bertprep as bp
from tf_bertprep._rows.trimming import Trim

S = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
EXTRAS = ["offsets", "word_ids", "sequence_ids"]
ERRORS = ValueError, tf.errors.InvalidArgumentError
REFUSAL = re.compile(r"\brow (\d) .*(no room for its text \d|stride=\d would never move on)")
DOORS = {
    "numpy": bp.numpy.bert_preprocess,
    "kernel": bp.bert_preprocess,
    "portable": functools.partial(bp.bert_preprocess, portable=True),
}


@pytest.fixture(params=DOORS)
def preprocess(request):
    return lambda *arguments, **options: as_lists(DOORS[request.param](*arguments, **options))


def test_longest_first_gives_the_odd_piece_to_the_longer_text(preprocess, tiny):
    pairs = ["a " * 9, "a " * 20, "a " * 9, "a " * 900], ["b " * 20, "b " * 9, "b " * 9, "b " * 899]
    rows = preprocess(tiny, pairs, max_seq_length=12, trim="longest_first")["input_word_ids"]
    assert [(row.count(5), row.count(6)) for row in rows] == [(4, 5), (5, 4), (4, 5), (5, 4)]


def test_stride_makes_windows_and_repeats_the_labels(preprocess):
    vocab = bp.Vocab([*S, *"abcdefghq"])
    features = {"text_a": "q", "text_b": ["a b c d e f g", "h"], "id": ["x", "y"]}
    inputs, labels = preprocess(vocab, features, np.array([7, 9]), max_seq_length=8, stride=1)
    assert inputs["input_word_ids"] == [
        [2, 13, 3, 5, 6, 7, 8, 3],
        [2, 13, 3, 8, 9, 10, 11, 3],
        [2, 13, 3, 12, 3, 0, 0, 0],
    ]
    assert (inputs["example_index"], labels) == ([0, 0, 1], [7, 7, 9])
    assert np.array(inputs["id"], "S").tolist() == [b"x", b"x", b"y"]
    inputs, labels = preprocess(vocab, "a b c", 4, max_seq_length=4, stride=0)
    assert (inputs["input_word_ids"], labels) == ([[2, 5, 6, 3], [2, 7, 3, 0]], [4, 4])


def test_split_words_keep_their_numbers(preprocess):
    vocab = bp.Vocab([*S, "ann", "sail", "##ed", "u", "s", ".", "boats"])
    words = ["Ann", "\n", "sailed", "U.S."]
    inputs = preprocess(vocab, words, max_seq_length=10, is_split_into_words=True, extras=EXTRAS)
    assert inputs["word_ids"] == [-1, 0, 2, 2, 3, 3, 3, 3, -1, -1]
    assert inputs["offsets"][:5] == [[0, 0], [0, 3], [0, 4], [4, 6], [0, 1]]


def test_split_words_are_masked_whole():
    vocab, words = bp.Vocab([*S, *"海边螃蟹沙滩散步"]), ["海边", "螃蟹", "沙滩", "散步"]
    rows = bp.bert_preprocess(vocab, [words] * 50, is_split_into_words=True, extras=["word_ids"])
    chosen = as_lists(
        bp.mask(vocab, rows, whole_word=True, max_predictions=2)["masked_lm_positions"]
    )
    assert set(map(tuple, chosen)) == {(1, 2), (3, 4), (5, 6), (7, 8)}


def test_offsets_count_what_was_passed_unless_told(tiny):
    def end(door, text, **options):
        return as_lists(DOORS[door](tiny, text, extras="offsets", **options)["offsets"])[1][1]

    assert [end("numpy", "é"), end("numpy", "é".encode()), end("kernel", "é")] == [1, 2, 2]
    assert [end(door, "é".encode(), offset_unit="char") for door in DOORS] == [1, 1, 1]
    assert end("numpy", "é", offset_unit="byte") == 2
    with pytest.raises(ValueError, match="pass offset_unit"):
        end("numpy", ["é", b"a"])


@pytest.mark.parametrize("seed", seeds(24, always=range(10)))
def test_all_doors_agree(tiny, seed):
    rng = random.Random(seed)
    vocab = bp.Vocab.load("sentence-transformers/all-mpnet-base-v2") if seed % 8 == 7 else tiny
    count, is_split = rng.choice([1, 2, 2, 3]), seed % 3 == 0
    options = {
        "max_seq_length": rng.choice([12, 16] if seed % 2 else [11, 12]),
        "trim": rng.choice([each for each in Trim.__args__ if count > 1 or each != "only_second"]),
        "padding": rng.choice(["max_length", "longest"]),
        "pad_to_multiple_of": 4 if seed % 2 else None,
        "stride": rng.choice([None, None, 0, 2]),
        "is_split_into_words": is_split,
        "extras": [*EXTRAS, "truncated"][: 3 + seed // 4 % 2],
        "offset_unit": rng.choice(["byte", "char"]),
        "layout": rng.choice(["tf", "huggingface", "keras_hub"]),
    }
    if options["stride"] is not None:
        options["max_query_length"] = rng.choice([None, None, 2])
    options["prefix"] = [None, "é: ", "b"][seed // 2 % 3]
    parts = [b"a", b"ab ", b" ", b"c.", "é ".encode(), "中".encode(), *strategies.INVALID_UTF8[:3]]
    spec = (
        tf.RaggedTensorSpec([None, None], tf.string)
        if is_split
        else tf.TensorSpec([None], tf.string)
    )
    graphs = [
        tf.function(
            functools.partial(DOORS[door], vocab, **options),
            autograph=False,
            input_signature=[(spec,) * count],
        )
        for door in ("kernel", "portable")
    ]

    def text(longest):
        words = rng.choices(parts, k=rng.randint(0, longest))
        return words if is_split else b"".join(words)

    def outcome(run, texts):
        """Returns the rows, or the number of a refused row and the reason."""
        try:
            return as_lists(run(texts))
        except ERRORS as error:
            row, reason = REFUSAL.search(str(error)).groups()
            return int(row), reason

    in_numpy, outcomes = functools.partial(DOORS["numpy"], vocab, **options), []
    for _ in range(30):
        texts = tuple([text(rng.choice([2, 2, 20])) for _ in range(2)] for _ in range(count))
        tensors = tuple(
            tf.ragged.constant(each, tf.string, ragged_rank=int(is_split)) for each in texts
        )
        expected = outcome(in_numpy, texts)
        for found in (outcome(graph, tensors) for graph in graphs):
            if isinstance(expected, dict):
                assert found == expected
                continue
            # If both rows are refused, a door may name either, but with that row's own reason.
            row, reason = found
            alone = tuple(each[row : row + 1] for each in texts)
            assert outcome(in_numpy, alone) == (0, reason)
        outcomes.append(type(expected))
    assert dict in outcomes


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ((["a", "a a a a a"], "b"), {"trim": "only_second"}, "row 1 has no room for its text 2"),
        (
            (["a", "a a a a a"], "b"),
            {"stride": 0, "max_query_length": 5},
            "row 1 has no room for its text 2",
        ),
        ((["", "a a a"], "b b b"), {"stride": 2}, "row 1 .* stride=2 would never move on"),
        ("a", {"trim": "only_second"}, "needs a pair"),
        ("a", {"pad_to_multiple_of": 3}, "no multiple of pad_to_multiple_of=3"),
        ("a", {"padding": True}, "padding=True is unknown"),
        ("a", {"extras": ["words"]}, "extras='words' is unknown"),
        ("a", {"offset_unit": "char"}, "does nothing alone"),
        ((["a", "a a a a a"], "b"), {"trim": "only_second", "extras": "truncated"}, "row 1 has no"),
        ("a", {"max_query_length": 2}, "give a stride"),
        ("a", {"stride": -1}, "stride=-1"),
        ("a", {"is_split_into_words": True}, "not split into words"),
        (["a", None], {}, r"features\[1\] .* Drop missing values"),
        (["a", float("nan")], {}, r"features\[1\] .* Drop missing values"),
        ([("a", "b"), ("c", "d")], {}, r"tuple\(zip\(\*pairs\)\)"),
        ({"text_a": ["a", "b"], "id": [1]}, {"stride": 0}, "cannot be repeated"),
    ],
)
def test_what_cannot_be_made_is_named(preprocess, tiny, texts, options, message):
    with pytest.raises((*ERRORS, TypeError), match=message):
        preprocess(tiny, texts, max_seq_length=8, **options)


def test_empty_batch_has_no_rows(preprocess, tiny):
    inputs = preprocess(tiny, np.array([], object), padding="longest", stride=1, extras=EXTRAS)
    assert list(inputs.values()) == [[]] * 7


@pytest.mark.parametrize("texts", [("a", "b"), ("a", "b", "c")])
def test_unzipped_batch_is_refused_and_one_example_can_be_spelled_out(preprocess, tiny, texts):
    with pytest.raises(TypeError, match="pass a list"):
        preprocess(tiny, texts, (0,) * len(texts), max_seq_length=8)
    inputs = preprocess(tiny, tuple([text] for text in texts), max_seq_length=8)
    assert inputs["input_word_ids"][0][:5] == [2, 5, 3, 6, 3]


def test_a_frame_of_one_column_gives_its_values(tiny):
    frame = pandas.DataFrame({"a": ["b", "c d"], "e": ["", ""]})
    assert bp.numpy.tokenize(tiny, frame[["a"]]).to_list() == [[6], [7, 8]]
    with pytest.raises(ValueError, match="2 columns"):
        bp.numpy.tokenize(tiny, frame)


@pytest.mark.parametrize("layout", ["tf", "huggingface"])
def test_masked_rows_are_padded_to_the_longest(tiny, layout):
    options = {"layout": layout, "seed": 1, "max_seq_length": 16}
    texts = "a", ["b c", ""]
    full = as_lists(bp.bert_pretrain_preprocess(tiny, texts, **options))
    options |= {"padding": "longest", "pad_to_multiple_of": 4}
    first_call = bp.layers.MaskedLMPreprocessor(tiny, **options)(texts)
    for found in (api.bert_pretrain_preprocess(tiny, texts, **options) for api in (bp, bp.numpy)):
        assert as_lists(found) == as_lists(first_call)
        assert as_lists(found) == {key: [row[:8] for row in rows] for key, rows in full.items()}


@pytest.mark.parametrize(
    "tail", ["." * 9000 + "a", " " * 9000 + "<mask>", "\u200b" * 9000 + "b"], ids=range(3)
)
def test_a_long_str_gives_the_row_of_its_bytes(tail):
    vocab = bp.Vocab([*S, "a", "##σ", "##ς", "##b", "."], keep_special_tokens=True).extend(
        ["<mask>"], special=True
    )
    texts = [start + tail * 4 for start in ("aΣ", "é", "é a a a a ")]
    ours, theirs = (
        bp.numpy.bert_preprocess(
            vocab, each, max_seq_length=4, extras=["offsets"], offset_unit="char"
        )
        for each in (texts, [text.encode() for text in texts])
    )
    assert as_lists(ours) == as_lists(theirs)


@pytest.mark.parametrize("portable", [False, True])
def test_layer_knows_its_shapes_and_is_saved_with_its_options(tiny, tmp_path, portable):
    options = {"padding": "longest", "stride": 1, "is_split_into_words": True, "extras": EXTRAS}
    words = keras.Input((None,), dtype="string")
    outputs = bp.layers.BertPreprocessor(tiny, 5, portable=portable, **options)(words)
    assert (outputs["offsets"].shape, outputs["example_index"].shape) == ((None, None, 2), (None,))
    keras.Model(words, outputs).save(tmp_path / "m.keras")
    batch = tf.constant([["ab", "c", "dd"], ["e", "", ""]])
    found = keras.saving.load_model(tmp_path / "m.keras")(batch)
    assert described(dict(found)) == described(
        bp.bert_preprocess(tiny, batch, max_seq_length=5, **options)
    )
    plain = json.loads(json.dumps(bp.layers.BertPreprocessor(tiny).get_config()))
    assert {key: plain[key] for key in options if key in plain} == {"padding": "max_length"}


def test_a_long_question_is_cut_to_half_the_row_only_where_it_must_be(preprocess, tiny):
    pair = ["a " * 300, "a " * 300, "a " * 252, "a " * 900], ["b " * 400, "b", "b " * 130, ""]
    inputs = preprocess(tiny, pair, max_seq_length=384, stride=128, extras=["truncated"])
    rows = zip(inputs["example_index"], inputs["input_word_ids"], inputs["truncated"], strict=True)
    assert [(example, ids.count(5), ids.count(6), cut) for example, ids, cut in rows] == [
        *[(0, 192, 189, 1)] * 4,
        (0, 192, 156, 1),
        (1, 300, 1, 0),
        *[(2, 252, 129, 0)] * 2,
        (3, 192, 0, 1),
    ]


def test_max_query_length_always_cuts(preprocess, tiny):
    options = {"max_seq_length": 8, "stride": 0, "max_query_length": 2, "extras": "truncated"}
    inputs = preprocess(tiny, ("c", ["a b a", "a b"]), trim="only_first", **options)
    assert inputs["input_word_ids"] == [[2, 7, 3, 5, 6, 3, 0, 0]] * 2
    assert inputs["truncated"] == [1, 0]


def test_truncated_says_whether_text_was_lost(preprocess, tiny):
    options = {"max_seq_length": 4, "extras": ["truncated"]}
    assert preprocess(tiny, ["a b", "a b \x01 ", "abc", ""], **options)["truncated"] == [0, 0, 1, 0]
    assert preprocess(tiny, ("a", "b"), **options)["truncated"] == 1


def test_one_text_beside_a_batch_is_repeated(tiny, preprocess):
    assert preprocess(tiny, ("a", ["b", "c d"])) == preprocess(tiny, (["a", "a"], ["b", "c d"]))
