"""`best_answers` and `tagged_spans`."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import as_lists

import tf_bertprep as bp

TAGS = ["O", "B-X", "I-X", "B-Y", "I-Y"]
FOR_TAGS = {"extras": ["offsets", "word_ids"], "offset_unit": "char"}
ERRORS = ValueError, tf.errors.InvalidArgumentError


@pytest.fixture(params=[bp.numpy, bp], ids=["numpy", "tensorflow"])
def door(request):
    return request.param


@pytest.mark.parametrize("layout", ["tf", "keras_hub", "huggingface"])
@pytest.mark.parametrize("stride", [None, 2])
def test_best_answer_is_the_best_of_every_span_in_every_window(door, tiny, layout, stride):
    contexts = ["é ab c " * 7, "", "d", "a b c d e " * 3]
    options = {"max_seq_length": 12, "stride": stride, "layout": layout}
    pair = ["a b", "a", "", "c"], contexts
    rows = bp.numpy.bert_preprocess(tiny, pair, extras=["offsets", "sequence_ids"], **options)
    is_text = rows.pop("sequence_ids") == 1
    logits = np.random.default_rng(0).normal(size=(2, *is_text.shape)) * 3
    odds = np.exp(logits) * (is_text | (np.arange(12) == 0))
    starts, ends = odds / odds.sum(2, keepdims=True)
    expected = [(0, 0, 0)] * len(contexts)
    for row, example in enumerate(rows.get("example_index", range(4))):
        for i in np.flatnonzero(is_text[row]):
            for j in (j for j in range(i, min(i + 3, 12)) if is_text[row, j]):
                span = rows["offsets"][row, i, 0], rows["offsets"][row, j, 1]
                expected[example] = max(expected[example], (starts[row, i] * ends[row, j], *span))
    found = door.best_answers(rows, *logits, max_answer_length=3)
    nothing, examples = starts[:, 0] * ends[:, 0], rows.get("example_index", np.arange(4))
    least = [nothing[examples == example].min() for example in range(4)]
    np.testing.assert_allclose(found["no_answer_score"], least, rtol=1e-4)
    found = np.transpose([found[key] for key in ("score", "start", "end")])
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def spans_of(texts, found):
    columns = found["starts"], found["ends"], np.array(found["types"], "S")
    rows = zip(texts, *as_lists(columns), strict=True)
    return [[(text[a:b], kind) for a, b, kind in zip(*row, strict=True)] for text, *row in rows]


@pytest.mark.parametrize(("length", "stride"), [(20, None), (5, 0), (5, 1), (6, 3), (3, 0)])
def test_spans_follow_the_tags_of_first_pieces_across_windows(door, tiny, length, stride):
    """A word's first letter says its tag, and its other pieces have wrong ones."""
    texts = ["é béeee ca cb a b b c e e d", "c", "", "a dcc"]
    rows = bp.bert_preprocess(tiny, texts, max_seq_length=length, stride=stride, **FOR_TAGS)
    tags = tf.gather([1] * 5 + [0, 1, 2, 3, 4] + [3] * 5, rows["input_word_ids"])
    nothing = ("", b"")
    assert spans_of(texts, door.tagged_spans(rows, tags, TAGS)) == [
        [
            ("é", b"Y"),
            ("béeee ca cb", b"X"),
            ("b", b"X"),
            ("b c", b"X"),
            ("e e", b"Y"),
            ("d", b"Y"),
        ],
        [("c", b"X"), *[nothing] * 5],
        [nothing] * 6,
        [("dcc", b"Y"), *[nothing] * 5],
    ]


@pytest.mark.parametrize("marks", ["BIES", "BILU"])
def test_end_and_single_tags_close_their_spans(door, tiny, marks):
    texts, names = ["a b c d e a b c d"], ["O", *(f"{mark}-X" for mark in marks)]
    rows = door.bert_preprocess(tiny, texts, max_seq_length=11, **FOR_TAGS)
    tags = [[0, 1, 2, 3, 4, 4, 2, 3, 3, 0, 0]]
    found = spans_of(texts, door.tagged_spans(rows, tags, names))
    assert [text for text, _ in found[0]] == ["a b c", "d", "e", "a b", "c"]


def test_no_answer_score_is_the_higher_where_cls_wins(door, tiny):
    rows = door.bert_preprocess(tiny, ("a", "b c"), max_seq_length=6, extras=["offsets"])
    logits = np.log([8.0, 1, 1, 1, 1, 1])
    found = door.best_answers(rows, logits, logits)
    np.testing.assert_allclose([found["no_answer_score"], found["score"]], [0.64, 0.01], rtol=1e-5)


def test_a_keras_model_that_was_saved_without_that_score_keeps_its_outputs(tiny):
    text = keras.Input((), dtype="string")
    rows = bp.layers.BertPreprocessor(tiny, 6, portable=False, extras=["offsets"])(text)
    logits = keras.ops.cast(rows["input_word_ids"], "float32")
    model = keras.Model(text, bp.best_answers(rows, logits, logits))
    config = model.get_config()
    del config["layers"][-1]["config"]["gives_no_answer_score"]
    name = config["layers"][-1]["name"]
    config["output_layers"] = {"end": [name, 0, 0], "score": [name, 0, 1], "start": [name, 0, 2]}
    texts = tf.constant(["a c b"])
    expected = as_lists(model(texts))
    assert 0 < expected.pop("no_answer_score")[0] < expected["score"][0]
    assert as_lists(keras.Model.from_config(config)(texts)) == expected


def test_labels_and_spans_work_in_a_tf1_graph(tiny):
    def run():
        options = {"max_seq_length": 6, "stride": 1}
        rows, span = bp.bert_preprocess(
            tiny, ["a b cd e a"], [[4, 6]], label_type="span", **options, **FOR_TAGS
        )
        ids = rows["input_word_ids"]
        words = {"is_split_into_words": True, "label_type": "word"}
        _, *labels = bp.bert_preprocess(tiny, [["a", "bcde", "e"]], [[1, 2, 3]], **options, **words)
        return span, labels, bp.best_answers(rows, ids, ids), bp.tagged_spans(rows, ids % 5, TAGS)

    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        found = session.run(run())
    assert as_lists(found) == as_lists(run())


def test_a_word_in_two_windows_has_the_tag_of_the_one_with_more_around_it(door, tiny):
    texts = ["a b c d e a"]
    rows = bp.bert_preprocess(tiny, ("e", texts), max_seq_length=8, stride=2, **FOR_TAGS)
    scores = tf.one_hot([[1] * 8, [3] * 8], len(TAGS))
    assert spans_of(texts, door.tagged_spans(rows, scores, TAGS)) == [
        list(zip("abcdea", [b"X"] * 3 + [b"Y"] * 3, strict=True))
    ]


def test_an_empty_batch_has_no_answers_and_no_spans(door, tiny):
    rows = bp.bert_preprocess(tiny, tf.zeros([0], tf.string), stride=1, **FOR_TAGS)
    zeros = rows["input_mask"]
    assert as_lists(door.best_answers(rows, zeros, zeros)) == {
        "start": [],
        "end": [],
        "score": [],
        "no_answer_score": [],
    }
    assert as_lists(door.tagged_spans(rows, zeros, TAGS)) == {"starts": [], "ends": [], "types": []}


def test_what_would_give_wrong_spans_is_refused(door, tiny):
    rows = bp.bert_preprocess(tiny, [["a", "b", "c"]], is_split_into_words=True, **FOR_TAGS)
    tags = rows["input_mask"]
    with pytest.raises(ERRORS, match="make the rows of raw text"):
        door.tagged_spans(rows, tags, TAGS)
    with pytest.raises(ERRORS, match="row 0 has a tag that is not from 0 to 4"):
        door.tagged_spans(rows, -tags, TAGS)
    with pytest.raises(ValueError, match="'PLACE' is not BIO"):
        door.tagged_spans(rows, tags, ["O", "PLACE"])
    with pytest.raises(TypeError, match="list the names"):
        door.tagged_spans(rows, tags, dict(enumerate(TAGS)))
    with pytest.raises(ValueError, match="a score for each name"):
        door.tagged_spans(rows, tf.one_hot(tags, 3), TAGS)
    with pytest.raises(ValueError, match="one value for each token"):
        door.best_answers(rows, tags[:, 1:], tags)
    with pytest.raises(ValueError, match=r"extras=\['offsets'\]"):
        door.best_answers(bp.bert_preprocess(tiny, ["a"]), tags, tags)
