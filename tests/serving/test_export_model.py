"""`bp.export_model`."""

import keras
import numpy as np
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
    with pytest.raises(ValueError, match="one row for each text"):
        bp.export_model(Lengths(tiny, stride=1), tmp_path, portable=False, sample=["a", "b"])
    for given in (keras.Input((3,), 2), keras.Input((3,), sparse=True)):
        with pytest.raises(ValueError, match=r"a dense tensor of the shape \[None, ...\]"):
            bp.export_model(keras.Model(given, keras.layers.Identity()(given)), tmp_path)
    with pytest.raises(ValueError, match="nothing to serve"):
        bp.export_model(tf.Module(), tmp_path)
    with pytest.raises(TypeError, match="not a Keras model"):
        bp.export_model(len, tmp_path)


class Module(tf.Module):
    def __init__(self, function, *specs):
        self.serve = tf.function(function, specs, autograph=False)


def exported(model, folder, **options):
    bp.export_model(model, folder, portable=False, **options)
    server = Server(folder)
    for name, inputs in server.warm_up_requests():
        server.predict(name, **inputs)
    return server


def reply_of(server, **inputs):
    return server.predict("serving_default", **inputs)["output_0"].tolist()


def test_text_may_stand_beside_numbers(tiny, tmp_path):
    text, extra = keras.Input((), dtype="string", name="text"), keras.Input((3,), name="extra")
    ids = bp.layers.BertPreprocessor(tiny, 3, portable=False)(text)["input_word_ids"]
    server = exported(keras.Model([text, extra], ids + extra), tmp_path)
    assert reply_of(server, text=["a"], extra=[[0.5, 0, 1]]) == [[2.5, 5, 4]]
    loaded = tf.saved_model.load(tmp_path)
    assert as_lists(loaded(["b"], [[0.0, 0, 0]])) == {"output_0": [[2, 6, 3]]}


def test_a_model_that_fails_on_our_sample_asks_for_one_and_is_warmed_up_with_it(tiny, tmp_path):
    def serve(examples):
        text = tf.io.parse_example(examples, {"t": tf.io.FixedLenFeature([], tf.string)})["t"]
        return bp.tokenize(tiny, text).row_lengths()

    feature = {"t": {"bytes_list": {"value": [b"a b"]}}}
    example = tf.train.Example(features={"feature": feature}).SerializeToString()
    with pytest.raises(ValueError, match="pass real inputs as sample="):
        exported(Module(serve, TEXTS), tmp_path)
    with pytest.raises(ValueError, match="fails on sample"):
        exported(Module(serve, TEXTS), tmp_path, sample=[example, b"tea"])
    server = exported(Module(serve, TEXTS), tmp_path, sample=[example] * 40)
    assert reply_of(server, examples=[example]) == [2]
    assert [as_lists(x) for _, x in server.warm_up_requests()] == [{"examples": [example]}] * 32


def test_a_sample_is_by_name_or_by_position_and_may_leave_inputs_out(tiny, tmp_path):
    texts = [keras.Input((), dtype="string", name=name) for name in ("text", "shop")]
    ids = bp.layers.BertPreprocessor(tiny, 3, portable=False)(texts[0])["input_word_ids"]
    shops = keras.layers.StringLookup(vocabulary=["x", "y"], num_oov_indices=0)(texts[1])
    model = keras.Model(texts, ids[:, 1] + 10 * keras.ops.cast(shops, "int32"))
    for sample in ({"shop": ["x"]}, (["a", "b"], np.array(["y"]))):
        server = exported(model, tmp_path, sample=sample)
        assert reply_of(server, text=["a", "b"], shop=["y", "x"]) == [15, 6]
    for sample, message in [
        (None, "pass real inputs as sample="),
        ({"shops": ["x"]}, r"the model's inputs are \['shop', 'text'\]"),
        (["a", "b", "c"], "not a batch for each of the inputs"),
        ({"shop": "x"}, r"has the shape \(\) for 'shop'"),
        ({"shop": [1]}, "of dtype string"),
        ({"shop": ["x"] * 2, "text": ["a"] * 3}, "give each the same"),
    ]:
        with pytest.raises(ValueError, match=message):
            exported(model, tmp_path, sample=sample)


def test_a_sample_describes_the_inputs_that_the_model_does_not(tiny, tmp_path):
    class Weighted(tf.Module):
        def __call__(self, text, weights):
            return tf.cast(bp.tokenize(tiny, text).row_lengths(), tf.float32)[:, None] * weights

    server = exported(Weighted(), tmp_path, sample={"weights": np.ones((1, 2))})
    assert reply_of(server, text=["a b"], weights=[[1, 0.5]]) == [[2, 1]]


@pytest.mark.parametrize("portable", [False, True])
def test_a_long_question_is_cut_and_a_query_is_sent_once(tiny, tmp_path, portable):
    def serve(question, context):
        options = {"max_seq_length": 1024, "trim": "only_second", "portable": portable}
        rows = bp.bert_preprocess(tiny, (question, context), **options)
        return tf.stack([tf.reduce_sum(rows[key], 1) for key in list(rows)[1:]], 1)

    module = Module(serve, TEXTS, TEXTS)
    with pytest.raises(tf.errors.InvalidArgumentError, match="no room"):
        module.serve(["a " * 2000], ["b"])
    server = exported(module, tmp_path)
    questions = ["a " * 2000, "a " * 1020, "a"]
    lengths = reply_of(server, question=questions, context=["b " * 2000] * 3)
    assert lengths == [[1024, 510], [1024, 2], [1024, 1021]]
    assert reply_of(server, question=["a"], context=["b", "b b"]) == [[5, 2], [6, 3]]


def test_rows_that_an_earlier_trace_left_able_to_fail_are_refused(tiny, tmp_path):
    @tf.function
    def inner(text):
        return bp.bert_preprocess(tiny, (text, text), max_seq_length=1024, trim="only_first")

    inner.get_concrete_function(TEXTS)
    with pytest.raises(ValueError, match="traced before the export"):
        exported(Module(lambda text: inner(text), TEXTS), tmp_path)


def test_default_buckets_stay_unless_they_would_widen_a_reply(of_model, tmp_path):
    def served(outputs_of, **options):
        def serve(text):
            mask = bp.bert_preprocess(of_model, text, **options)["input_mask"]
            return tf.fill(tf.shape(text), tf.shape(mask)[1]), outputs_of(mask)

        reply = exported(Module(serve, TEXTS), tmp_path).predict("serving_default", text=["a"])
        return reply["output_0"][0], reply["output_1"].shape

    def tokens_alone(mask):
        return tf.ragged.boolean_mask(mask, mask > 0).to_tensor()

    assert served(lambda mask: mask[:, 0]) == (8, (1,))
    assert served(lambda mask: mask) == (100, (1, 100))
    assert served(lambda mask: mask, padding="bucket") == (8, (1, 8))
    assert served(tokens_alone) == (8, (1, 3))


@pytest.mark.filterwarnings("ignore:::keras")
def test_a_task_of_keras_hub_is_served_from_text(of_model, tmp_path):
    import keras_hub

    backbone = keras_hub.models.BertBackbone(len(of_model), 1, 1, 4, 4, max_sequence_length=100)
    layer = bp.layers.BertPreprocessor(of_model, layout="keras_hub", portable=False)
    task = keras_hub.models.BertTextClassifier(backbone, 2, preprocessor=layer)
    task.set_weights([np.random.default_rng(0).normal(size=x.shape) for x in task.weights])
    server, texts = exported(task, tmp_path / "1"), ["a b", "c " * 40, "d"]
    np.testing.assert_allclose(reply_of(server, text=texts), task(layer(texts)), atol=1e-4)
    pairs = server.predict("pair", text_a=["e"], text_b=texts)["output_0"]
    np.testing.assert_allclose(pairs, task(layer(("e", texts))), atol=1e-4)
    task.save_to_preset(tmp_path / "preset")
    assert bp.Vocab.load(tmp_path / "preset").max_seq_length == 100
    task.preprocessor = keras.layers.Identity()
    with pytest.raises(TypeError, match=r"set it to a bp\.layers\.BertPreprocessor"):
        bp.export_model(task, tmp_path / "1")
