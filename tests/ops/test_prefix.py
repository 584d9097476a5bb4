"""`prefix=`. tests/huggingface holds its ids to those of sentence-transformers."""

import functools
import json

import keras
import pytest
import tensorflow as tf
from helpers import as_lists
from hub_models import ROBERTA

import tf_bertprep as bp

EXTRAS = ["offsets", "word_ids", "sequence_ids"]
ERRORS = ValueError, tf.errors.InvalidArgumentError
DOORS = {
    "numpy": bp.numpy.bert_preprocess,
    "kernel": bp.bert_preprocess,
    "portable": functools.partial(bp.bert_preprocess, portable=True),
}
CLS, SEP, A, B, C, D, E = 2, 3, 5, 6, 7, 8, 9

roberta = functools.cache(functools.partial(bp.Vocab.load, ROBERTA))


@pytest.fixture(params=DOORS)
def preprocess(request, tiny, untraced):
    return lambda *given, **options: as_lists(DOORS[request.param](tiny, *given, **options))


@pytest.mark.parametrize("prefix", ["e: ", "e d", "é" * 9 + " "])
def test_ids_are_those_of_the_joined_text(preprocess, prefix):
    firsts, seconds = ["a b", "", "c " * 20], ["b", "a", "d"]
    joined = [prefix + text for text in firsts]
    assert preprocess((firsts, seconds), prefix=prefix, max_seq_length=12) == preprocess(
        (joined, seconds), max_seq_length=12
    )


@pytest.mark.parametrize(
    ("unit", "offsets"), [("char", [[0, 2], [3, 4]]), ("byte", [[0, 3], [4, 5]])]
)
def test_offsets_and_word_ids_index_the_text_alone(preprocess, unit, offsets):
    options = {"max_seq_length": 9, "extras": EXTRAS, "offset_unit": unit}
    rows = preprocess(("ßx b", "c"), prefix="é d ", **options)
    assert rows["input_word_ids"] == [CLS, E, D, 1, B, SEP, C, SEP, 0]
    assert rows["offsets"] == [[0, 0]] * 3 + offsets + [[0, 0], [0, 1], [0, 0], [0, 0]]
    assert rows["word_ids"] == [-1, -1, -1, 0, 1, -1, 0, -1, -1]
    assert rows["sequence_ids"] == [-1, -1, -1, 0, 0, -1, 1, -1, -1]


def test_a_word_that_the_prefix_begins_is_the_texts_first(preprocess):
    rows = preprocess("b c", prefix="e a", max_seq_length=6, extras=EXTRAS)
    assert rows["input_word_ids"] == [CLS, E, A, 11, C, SEP]
    assert rows["word_ids"] == [-1, -1, -1, 0, 1, -1]
    assert rows["offsets"][3:5] == [[0, 1], [2, 3]]


def test_every_window_begins_with_the_prefix(preprocess):
    options = {"prefix": "e ", "max_seq_length": 6, "stride": 1, "label_type": "span"}
    rows, spans = preprocess(["a b c d a b", ""], [[6, 9], [0, 0]], **options)
    assert rows["input_word_ids"] == [
        [CLS, E, A, B, C, SEP],
        [CLS, E, C, D, A, SEP],
        [CLS, E, A, B, SEP, 0],
        [CLS, E, SEP, 0, 0, 0],
    ]
    assert spans == [[0, 0], [3, 4], [0, 0], [0, 0]]


def test_a_question_has_the_prefix_beside_every_window(preprocess):
    rows = preprocess(("a", "b c d"), prefix="e ", max_seq_length=7, stride=0)
    assert rows["input_word_ids"] == [[CLS, E, A, SEP, B, C, SEP], [CLS, E, A, SEP, D, SEP, 0]]


def test_split_words_keep_their_numbers_and_labels(preprocess):
    options = {"is_split_into_words": True, "label_type": "word", "extras": EXTRAS, "stride": 0}
    words, tags = [["a", "b", "c"], []], [[1, 2, 3], []]
    rows, labels, _ = preprocess(words, tags, prefix="e d", max_seq_length=6, **options)
    assert rows["input_word_ids"] == [
        [CLS, E, D, A, B, SEP],
        [CLS, E, D, C, SEP, 0],
        [CLS, E, D, SEP, 0, 0],
    ]
    assert [row[1:5] for row in rows["word_ids"]] == [[-1, -1, 0, 1], [-1, -1, 2, -1], [-1] * 4]
    assert labels == [[0, 0, 0, 1, 2, 0], [0, 0, 0, 3, 0, 0], [0] * 6]


def test_a_prefix_that_leaves_windows_no_room_is_refused(preprocess):
    with pytest.raises(ERRORS, match="would never move on"):
        preprocess("a b c", prefix="e e e ", max_seq_length=6, stride=1)
    with pytest.raises(ERRORS, match="would never move on"):
        preprocess("", prefix="e " * 9, max_seq_length=6, stride=0)
    with pytest.raises(ValueError, match="the limit is 16384"):
        preprocess("a", prefix="e" * 16385)


def test_a_long_text_is_not_shortened_past_what_its_row_needs(tiny):
    """Alone, the first word is 150 pieces. With the prefix it is too long, and so one."""
    text = "é" * 150 + " " * 20_000 + "b" + " " * 30_000
    rows = bp.numpy.bert_preprocess(tiny, text, prefix="a" * 100, max_seq_length=5)
    assert rows["input_word_ids"].tolist() == [CLS, 1, B, SEP, 0]


def test_a_saved_layer_keeps_its_prefix(tiny):
    layer = bp.layers.BertPreprocessor(tiny, 4, prefix="e ", portable=False)
    restored = keras.layers.deserialize(keras.layers.serialize(layer))
    assert as_lists(restored(["a"]))["input_word_ids"] == [[CLS, E, A, SEP]]


def test_the_default_is_the_models_prompt_and_an_empty_prefix_is_none(tiny, tmp_path):
    files = {
        "tokenizer_config": {"tokenizer_class": "BertTokenizer", "model_max_length": 4},
        "config_sentence_transformers": {"prompts": {"q": "e "}, "default_prompt_name": "q"},
    }
    for name, content in files.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(content))
    tiny.save(tmp_path / "vocab.txt")
    vocab = bp.Vocab.load(tmp_path)
    for given, row in [({}, [CLS, E, A, SEP]), ({"prefix": ""}, [CLS, A, SEP, 0])]:
        options = {"portable": False, "padding": "max_length", **given}
        layer = keras.layers.serialize(bp.layers.BertPreprocessor(vocab, **options))
        bp.export(vocab, tmp_path / "export", **options)
        for run in (
            functools.partial(bp.bert_preprocess, vocab, **options),
            keras.layers.deserialize(layer),
            tf.saved_model.load(str(tmp_path / "export")),
        ):
            assert as_lists(run(["a"]))["input_word_ids"] == [row]


def test_no_question_can_fail_an_export_that_has_a_prefix_and_windows(tiny, tmp_path):
    options = {"max_seq_length": 12, "stride": 1, "trim": "only_first", "portable": False}
    bp.export(tiny, tmp_path, prefix="e e e e ", **options)
    pair = tf.saved_model.load(str(tmp_path)).signatures["pair"]
    reply = pair(text_a=tf.constant(["a b c"]), text_b=tf.constant(["d " * 50]))
    assert as_lists(reply["input_word_ids"]) == [
        [[CLS, E, E, E, E, *text, SEP, D, D, D, SEP] for text in ([A, B], [B, C])]
    ]


@pytest.mark.parametrize("door", DOORS)
def test_an_empty_text_gets_no_piece_of_its_prefix(door, untraced):
    """RoBERTa makes a piece of the prefix's last space, unless a word follows that takes it in."""
    options = {"prefix": "query: ", "max_seq_length": 6, "extras": EXTRAS}
    rows = as_lists(DOORS[door](roberta(), ["", "tea"], layout="tf", **options))
    assert rows["input_mask"] == [[1, 1, 1, 1, 1, 0]] * 2
    assert rows["word_ids"] == rows["sequence_ids"] == [[-1] * 6, [-1, -1, -1, 0, -1, -1]]
