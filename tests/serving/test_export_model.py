"""`bp.export_model`."""

import keras
import pytest
import tensorflow as tf
from helpers import as_lists
from serving import Server

import tf_bertprep as bp

TEXTS = tf.TensorSpec([None], tf.string)
LONG = "á a b " * 9 + "d e"
WINDOWS = {"stride": 1, "extras": ["offsets", "word_ids"], "offset_unit": "char"}


@pytest.fixture(scope="module")
def served(tiny, tmp_path_factory):
    """A Keras model whose answer is "d e", and which tags that too. It is saved and loaded."""
    folder = tmp_path_factory.mktemp("served")
    texts = {name: keras.Input((), dtype="string", name=name) for name in ("question", "context")}
    rows = bp.layers.BertPreprocessor(tiny, 12, padding="longest", **WINDOWS)(list(texts.values()))
    embedding = keras.layers.Embedding(len(tiny), 3)
    scores = embedding(rows["input_word_ids"])
    embedding.set_weights([20 * tf.one_hot([0] * 8 + [1, 2] + [0] * 5, 3)])
    outputs = bp.best_answers(rows, scores[..., 1], scores[..., 2], max_answer_length=2)
    outputs |= bp.tagged_spans(rows, scores, ["O", "B-X", "I-X"])
    keras.Model(texts, outputs).save(folder / "m.keras")
    bp.export_model(keras.saving.load_model(folder / "m.keras"), folder / "1")
    return Server(folder / "1")


def test_model_answers_in_characters_with_stock_ops(served):
    assert b"Bertprep" not in (served.folder / "saved_model.pb").read_bytes()
    reply = as_lists(served.predict("serving_default", question="a " * 30, context=LONG))
    assert reply == {
        "start": [54],
        "end": [57],
        "score": [pytest.approx(1)],
        "no_answer_score": [pytest.approx(0, abs=1e-9)],
        "starts": [[54]],
        "ends": [[57]],
        "types": [[b"X"]],
    }


def test_reply_depends_on_its_own_request_alone(served):
    requests = [
        {"question": ["a"], "context": [LONG]},
        {"question": ["", LONG], "context": ["d d", "c d e"]},
        {"question": ["b"], "context": [""]},
    ]
    served.assert_batching_changes_nothing("serving_default", requests)


def test_warm_up_runs(served):
    requests = list(served.warm_up_requests())
    assert {name for name, _ in requests} == set(served.signatures) == {"serving_default"}
    assert all(len(served.predict(name, **inputs)["score"]) == 1 for name, inputs in requests)


class Lengths(tf.Module):
    def __init__(self, vocab, **options):
        self.rows = lambda text: bp.bert_preprocess(vocab, text, max_seq_length=4, **options)
        self.scale = tf.Variable(2)
        self.names = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([3], ["3"]), "?")

    def __call__(self, text):
        return tf.reduce_sum(self.rows(text)["input_mask"], 1) * self.scale

    @tf.function(input_signature=[tf.TensorSpec([None, 1], tf.string)])
    def named(self, column):
        return {"name": self.names.lookup(self(column[:, 0]) // 2)}


def test_kernels_are_refused_by_name_unless_they_are_wanted(tiny, tmp_path):
    with pytest.raises(ValueError, match="give portable=True to bert_preprocess"):
        bp.export_model(Lengths(tiny), tmp_path / "1")
    assert not (tmp_path / "1").exists()
    bp.export_model(Lengths(tiny), tmp_path / "1", portable=False)
    loaded = tf.saved_model.load(tmp_path / "1")
    assert as_lists(loaded(["a", "a b"])) == {"output_0": [6, 8]}
    assert as_lists(loaded.named(["a", "a b"])) == {"name": [b"3", b"?"]}
    assert {name for name, _ in Server(tmp_path / "1").warm_up_requests()} == set(loaded.signatures)


def test_what_a_server_could_not_batch_is_refused(tiny, tmp_path):
    with pytest.raises(ValueError, match="one row for each text"):
        bp.export_model(Lengths(tiny, stride=1), tmp_path, portable=False)
    for given in (keras.Input((None,), dtype="string"), keras.Input((), dtype="int32")):
        with pytest.raises(ValueError, match="only one string for each example"):
            bp.export_model(keras.Model(given, keras.layers.Identity()(given)), tmp_path)
    with pytest.raises(ValueError, match="nothing to serve"):
        bp.export_model(tf.Module(), tmp_path)
    with pytest.raises(TypeError, match="not a Keras model"):
        bp.export_model(len, tmp_path)
