"""`best_answers` and `tagged_spans`."""

import numpy as np
import pytest
import tensorflow as tf
from helpers import as_lists

import tf_bertprep as bp

TAGS = ["O", "B-X", "I-X", "B-Y", "I-Y"]
FOR_TAGS = {"extras": ["offsets", "word_ids"], "offset_unit": "char"}


@pytest.mark.parametrize("layout", ["tf", "keras_hub", "huggingface"])
@pytest.mark.parametrize("stride", [None, 2])
def test_best_answer_is_the_best_of_every_span_in_every_window(tiny, layout, stride):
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
    found = bp.best_answers(rows, *logits, max_answer_length=3)
    found = np.transpose([found[key] for key in ("score", "start", "end")])
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def spans_of(texts, found):
    rows = zip(texts, *as_lists([found[key] for key in ("starts", "ends", "types")]), strict=True)
    return [[(text[a:b], kind) for a, b, kind in zip(*row, strict=True)] for text, *row in rows]


@pytest.mark.parametrize(("length", "stride"), [(20, None), (5, 0), (5, 1), (6, 3), (3, 0)])
def test_spans_follow_the_tags_of_first_pieces_across_windows(tiny, length, stride):
    """A word's first letter says its tag, and its other pieces have wrong ones."""
    texts = ["é béeee ca cb a b b c e e d", "c", "", "a dcc"]
    rows = bp.bert_preprocess(tiny, texts, max_seq_length=length, stride=stride, **FOR_TAGS)
    tags = tf.gather([1] * 5 + [0, 1, 2, 3, 4] + [3] * 5, rows["input_word_ids"])
    nothing = ("", b"")
    assert spans_of(texts, bp.tagged_spans(rows, tags, TAGS)) == [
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


def test_a_word_in_two_windows_has_the_tag_of_the_one_with_more_around_it(tiny):
    texts = ["a b c d e a"]
    rows = bp.bert_preprocess(tiny, ("e", texts), max_seq_length=8, stride=2, **FOR_TAGS)
    scores = tf.one_hot([[1] * 8, [3] * 8], len(TAGS))
    assert spans_of(texts, bp.tagged_spans(rows, scores, TAGS)) == [
        list(zip("abcdea", [b"X"] * 3 + [b"Y"] * 3, strict=True))
    ]


def test_an_empty_batch_has_no_answers_and_no_spans(tiny):
    rows = bp.bert_preprocess(tiny, tf.zeros([0], tf.string), stride=1, **FOR_TAGS)
    zeros = rows["input_mask"]
    assert as_lists(bp.best_answers(rows, zeros, zeros)) == {"start": [], "end": [], "score": []}
    assert as_lists(bp.tagged_spans(rows, zeros, TAGS)) == {"starts": [], "ends": [], "types": []}


def test_what_would_give_wrong_spans_is_refused(tiny):
    rows = bp.bert_preprocess(tiny, [["a", "b", "c"]], is_split_into_words=True, **FOR_TAGS)
    tags = rows["input_mask"]
    with pytest.raises(tf.errors.InvalidArgumentError, match="make them of raw text"):
        bp.tagged_spans(rows, tags, TAGS)
    with pytest.raises(ValueError, match="'PLACE' is not BIO"):
        bp.tagged_spans(rows, tags, ["O", "PLACE"])
    with pytest.raises(TypeError, match="list the names"):
        bp.tagged_spans(rows, tags, dict(enumerate(TAGS)))
    with pytest.raises(ValueError, match="a score for each name"):
        bp.tagged_spans(rows, tf.one_hot(tags, 3), TAGS)
    with pytest.raises(ValueError, match="one value for each token"):
        bp.best_answers(rows, tags[:, 1:], tags)
    with pytest.raises(ValueError, match=r"extras=\['offsets'\]"):
        bp.best_answers(bp.bert_preprocess(tiny, ["a"]), tags, tags)
