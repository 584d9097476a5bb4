"""Labels of words and spans. tests/huggingface holds NumPy's to those of transformers."""

import functools

import keras
import numpy as np
import pyarrow as pa
import pytest
import tensorflow as tf
from helpers import as_lists

import tf_bertprep as bp

S = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
WORDS = {"is_split_into_words": True, "label_type": "word"}
ERRORS = ValueError, TypeError, tf.errors.InvalidArgumentError


@pytest.fixture(params=[bp.numpy, bp], ids=["numpy", "tensorflow"])
def preprocess(request, tiny):
    return lambda *given, **options: as_lists(
        request.param.bert_preprocess(tiny, *given, **options)
    )


def test_only_a_words_first_piece_has_its_label(preprocess):
    words, tags = ["a.b.", "\n", "cde", "e"], [1, 2, 3, 4]
    inputs, labels, weights = preprocess(words, tags, max_seq_length=11, **WORDS)
    assert list(inputs) == ["input_word_ids", "input_mask", "input_type_ids"]
    assert labels == [0, 1, 0, 0, 0, 3, 0, 0, 4, 0, 0]
    assert weights == [0, 1, 0, 0, 0, 1, 0, 0, 1, 0, 0]
    _, labels, _ = preprocess(
        [words, []], [tags, []], max_seq_length=4, layout="huggingface", **WORDS
    )
    assert labels == [[-100, 1, -100, -100], [-100] * 4]


def test_a_window_that_begins_inside_a_word_gives_it_no_weight(preprocess):
    words, tags = [["a", "bcd", "e", "ab"], ["cc"]], [[1, 2, 3, 4], [5]]
    _, labels, weights = preprocess(words, tags, [2, 3], max_seq_length=5, stride=1, **WORDS)
    assert labels == [[0, 1, 2, 0, 0], [0, 0, 0, 3, 0], [0, 3, 4, 0, 0], [0, 5, 0, 0, 0]]
    assert weights == [[0, 2, 2, 0, 0], [0, 0, 0, 2, 0], [0, 2, 2, 0, 0], [0, 3, 0, 0, 0]]


def test_words_and_labels_may_be_padded_and_belong_to_the_last_text(preprocess):
    pair = ["e"], np.array([["ab", "c"], ["d", ""]], object)
    for tags in ([[1, 2], [3]], np.array([[1, 2, -1], [3, -1, -1]])):
        labels = preprocess(pair, tags, max_seq_length=7, **WORDS)[1]
        assert labels == [[0, 0, 0, 1, 0, 2, 0], [0, 0, 0, 3, 0, 0, 0]]


@pytest.mark.parametrize("extras", [[], ["offsets"]])
def test_spans_count_characters_whatever_the_offsets_do(preprocess, extras):
    context, options = "é é a bc d e".encode(), {"max_seq_length": 8, "label_type": "span"}
    spans = [[4, 8], [5, 11], [0, 0]]  # "a bc", " bc d " and no answer.
    inputs, labels = preprocess((b"a", [context] * 3), spans, stride=2, extras=extras, **options)
    assert labels == [[0, 0], [3, 5], [0, 0], [0, 0], [4, 6], [0, 0], [0, 0], [0, 0], [0, 0]]
    assert inputs == preprocess((b"a", [context] * 3), stride=2, extras=extras, **options)
    assert preprocess(context, [4, 8], **options)[1] == [3, 5]
    assert preprocess(context, [9, 12], **options)[1] == [0, 0]  # Its end is cut off.


@pytest.mark.parametrize(
    ("texts", "labels", "options", "message"),
    [
        ([["a"], ["a", "b"]], [[1], [1]], WORDS, "row 1 has another number of labels"),
        ([["a"], ["a"]], [[1, 2], [1]], WORDS, "row 0 has another number of labels"),
        ([["a"], ["a"]], [1, 2], WORDS, "not a list of labels for each"),
        ([["a"], ["a"]], [[1]], WORDS, "not a list of labels for each"),
        ([["a"]], [["O"]], WORDS, "number the tags"),
        (["a"], [[1]], {"label_type": "word"}, "is_split_into_words=True"),
        ([["a"]], [[0, 1]], WORDS | {"label_type": "span"}, "join the words"),
        (["a", "a b"], [[0, 1], [2, 1]], {"label_type": "span"}, "row 1 .* not a length"),
        (["a", "b"], [0, 1], {"label_type": "span"}, r"as \[batch, 2\]"),
        (["a", "b"], [[0, 1]], {"label_type": "span"}, r"as \[batch, 2\]"),
        (["a"], [1], {"label_type": "token"}, "label_type='token' is unknown"),
    ],
)
def test_labels_that_do_not_suit_the_texts_are_refused(preprocess, texts, labels, options, message):
    with pytest.raises(ERRORS, match=message):
        preprocess(texts, labels, **options)


def test_spans_in_a_graph_of_stock_ops_are_numpys(tiny):
    texts, spans = ["é a b c d e a b c", "ab", ""], [[4, 9], [0, 2], [0, 0]]
    options = {"max_seq_length": 6, "stride": 2, "label_type": "span", "layout": "huggingface"}
    preprocess = functools.partial(bp.bert_preprocess, tiny, portable=True, **options)
    dataset = tf.data.Dataset.from_tensor_slices((texts, spans)).batch(3).map(preprocess)
    assert dataset.element_spec[1].shape.as_list() == [None, 2]
    expected = bp.numpy.bert_preprocess(tiny, texts, spans, **options)
    assert as_lists(next(iter(dataset))) == as_lists(expected)


def test_a_tagger_trains_in_keras_with_one_label_a_word():
    vocab = bp.Vocab([*S, "in", "u", "s", "."])
    layer = bp.layers.BertPreprocessor(vocab, 8, portable=False, **WORDS)
    layer = type(layer).from_config(layer.get_config())
    words, tags = tf.ragged.constant([["in", "U.S."], ["in"]]), tf.ragged.constant([[0, 1], [0]])
    dataset = tf.data.Dataset.from_tensor_slices((words, tags)).batch(2).map(layer)
    rows, labels, weights = next(iter(dataset))
    assert as_lists(labels)[0] == [0, 0, 1, 0, 0, 0, 0, 0]
    symbolic = layer(keras.Input((None,), dtype="string"), keras.Input((None,), dtype="int32"))
    assert [(x.shape[1:], x.dtype) for x in symbolic[1:]] == [((8,), "int32"), ((8,), "float32")]

    ids = keras.Input((8,), dtype="int32")
    model = keras.Model(ids, keras.layers.Embedding(len(vocab), 2, "zeros")(ids))
    model.compile(keras.optimizers.SGD(1.0), keras.losses.SparseCategoricalCrossentropy(True))
    model.fit(
        dataset.map(lambda x, *others: (x["input_word_ids"], *others)), verbose=0, shuffle=False
    )
    assert as_lists(np.argmax(model(rows["input_word_ids"]), -1)[weights > 0]) == [0, 1, 0]


@pytest.mark.parametrize(("layout", "none"), [("tf", 0), ("huggingface", -100)])
def test_a_negative_label_has_no_weight(preprocess, layout, none):
    words, tags = ["a", "b", "cd", "e"], [1, -100, 2, -1]
    _, labels, weights = preprocess(words, tags, max_seq_length=7, layout=layout, **WORDS)
    assert labels == [none, 1, none, 2, none, none, none]
    assert weights == [0, 1, 0, 1, 0, 0, 0]


def test_a_span_cannot_start_before_its_text(preprocess):
    pair, options = ("a", ["b c d"] * 3), {"label_type": "span", "max_seq_length": 6, "stride": 0}
    assert preprocess(pair, [[-1, -1], [0, 0], [0, 1]], **options)[1] == [[0, 0]] * 4 + [
        [3, 3],
        [0, 0],
    ]
    for span in ([-1, 5], [-3, -1]):
        with pytest.raises(ERRORS, match="row 2 has a span that starts before its text"):
            preprocess(pair, [[0, 1], [0, 1], span], **options)


@pytest.mark.parametrize("text", ["é a ", "é a ".encode()])
def test_a_span_cannot_end_after_its_text(preprocess, text):
    pair, options = ("a b c d e", [text] * 2), {"label_type": "span", "max_seq_length": 12}
    assert preprocess(pair, [[2, 3], [2, 4]], **options)[1] == [[8, 8], [8, 8]]
    for span in ([2, 5], [7, 9]):
        with pytest.raises(ERRORS, match="row 1 has a span that ends after its last text"):
            preprocess(pair, [[2, 3], span], **options)


def test_a_span_cannot_end_after_a_text_of_an_arrow_column(tiny):
    with pytest.raises(ValueError, match="row 1 has a span that ends after its last text"):
        bp.numpy.bert_preprocess(tiny, pa.array(["é a", "é"]), [[2, 3], [0, 2]], label_type="span")
