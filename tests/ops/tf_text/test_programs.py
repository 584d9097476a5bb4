"""What real programs for TF Text do, with only the import changed."""

import keras
import pytest
import tensorflow as tf
import tensorflow_text
from helpers import as_lists, described, lookup_table
from tensorflow_text.python.ops import bert_tokenizer, item_selector_ops

import tf_bertprep as bp

TOKENS = ["[UNK]", "ta", "##cos", "!"]


def in_both(run, peer=tensorflow_text):
    assert described(run(bp)) == described(run(peer))


@pytest.fixture(params=["hash", "buckets", "values"])
def make_table(request, tmp_path):
    (tmp_path / "v.txt").write_text("\n".join(TOKENS))
    index = tf.lookup.TextFileIndex

    def make():
        if request.param == "values":
            return lookup_table(TOKENS)
        file = tf.lookup.TextFileInitializer(
            str(tmp_path / "v.txt"), tf.string, index.WHOLE_LINE, tf.int64, index.LINE_NUMBER
        )
        return (
            tf.lookup.StaticHashTable(file, -1)
            if request.param == "hash"
            else tf.lookup.StaticVocabularyTable(file, 1)
        )

    return make


def test_table_made_while_tracing_in_a_layer_or_in_a_tf1_graph(make_table):
    def tokenize(texts):
        return bp.BertTokenizer(make_table(), lower_case=True).tokenize(texts).flat_values

    class Layer(keras.layers.Layer):
        def build(self, _):
            self.tokenizer = bp.BertTokenizer(make_table(), lower_case=True)

        def call(self, texts):
            return self.tokenizer.tokenize(texts).flat_values

    text, texts = keras.Input((), dtype="string"), ["Tacos! x"]
    found = [tf.function(tokenize)(texts), keras.Model(text, Layer()(text))(tf.constant(texts))]
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        found.append(session.run(tokenize(texts)))
    assert as_lists(found) == [[1, 2, 3, 0]] * 3


@pytest.mark.parametrize(
    "options", [{}, {"lower_case": True}, {"keep_whitespace": True, "preserve_unused_token": True}]
)
def test_basic_tokenizer(options):
    texts = tf.constant(["Tacos, U.S. [unused1] 北京", ""])
    in_both(
        lambda text: text.BasicTokenizer(**options).tokenize_with_offsets(texts), bert_tokenizer
    )


def test_base_classes():
    for name in ("TokenizerWithOffsets", "SplitterWithOffsets", "Detokenizer"):
        assert issubclass(tensorflow_text.BertTokenizer, getattr(tensorflow_text, name))
        assert issubclass(bp.BertTokenizer, getattr(bp, name))


@pytest.mark.parametrize("axis", [1, 2])
def test_nothing_selector(axis):
    ids = tf.ragged.constant([[[1, 2], [3]], [[4]]])
    ours, theirs = (
        text.NothingSelector().get_selection_mask(ids, axis) for text in (bp, item_selector_ops)
    )
    assert as_lists(ours) == as_lists(theirs)


def test_odd_arguments_that_tf_text_takes():
    ids = tf.ragged.constant([[1, 2, 3, 4], [5, 6, 7, 8]])
    value = tf.compat.v1.ragged.constant_value([[1, 2, 3], [4]])
    in_both(lambda text: text.pad_model_inputs(ids, 3.0))
    in_both(lambda text: text.WaterfallTrimmer(2).trim([value]))
    for rates in ([0.25, 0.75], tf.constant([0.25, 0.75])):
        chosen = bp.RandomItemSelector(9, rates).get_selection_mask(ids, 1)
        assert list(map(sum, as_lists(chosen))) == [1, 3]
    with pytest.raises(tf.errors.InvalidArgumentError, match="3 values"):
        bp.RandomItemSelector(9, [0.1] * 3).get_selection_mask(ids, 1)


def test_vocabulary_is_learned_with_the_tutorials_arguments():
    dataset, reserved = (
        tf.data.Dataset.from_tensor_slices(["Tea, tea and tea.", "A date."]),
        ["[PAD]", "[UNK]", "[START]", "[END]"],
    )
    arguments = {
        "vocab_size": 17,
        "reserved_tokens": reserved,
        "bert_tokenizer_params": {"lower_case": True},
    }
    tokens = bp.bert_vocab_from_dataset(
        dataset.batch(1000).prefetch(2), **arguments, learn_params={}
    )
    assert (tokens[:4], len(tokens), "tea" in tokens) == (reserved, 17, True)
    with pytest.raises(ValueError, match="slack_ratio"):
        bp.bert_vocab_from_dataset(dataset, **arguments, learn_params={"slack_ratio": 0.1})
    with pytest.raises(TypeError, match="pass size="):
        bp.learn_vocab(dataset, vocab_size=800)
