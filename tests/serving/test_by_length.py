"""`by_length`, in NumPy, in TensorFlow and as a layer."""

import collections
import os

import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import as_lists
from processes import run_python
from serving import Server

import tf_bertprep as bp

LENGTHS = [30, 3, 60, 8, 9, 25, 4]
TEXTS = [" ".join("abcde"[(i + j) % 5] for j in range(n - 2)) for i, n in enumerate(LENGTHS)]
Pair = collections.namedtuple("Pair", "first second")


def in_graph(model, rows, **options):
    """No size is known as it is traced."""
    specs = {
        key: tf.TensorSpec([None] * min(2, x.ndim) + list(x.shape[2:]), x.dtype)
        for key, x in rows.items()
    }
    return tf.function(lambda rows: bp.by_length(model, rows, **options), [specs])(rows)


@pytest.fixture(
    params=[bp.numpy.by_length, bp.by_length, in_graph], ids=["numpy", "eager", "graph"]
)
def by_length(request):
    return request.param


def rows_of(vocab, texts=TEXTS, **options):
    return bp.numpy.bert_preprocess(vocab, texts, max_seq_length=60, **options)


def group_shape(group):
    mask = group["input_mask"]
    return tf.tile(tf.shape(mask)[None], [tf.shape(mask)[0], 1])


def test_each_row_runs_in_its_bucket_and_comes_back_in_its_place(by_length, tiny):
    def model(group):
        return tf.ensure_shape(group_shape(group), [None, 2])

    found = np.array(by_length(model, rows_of(tiny))).tolist()
    assert found == [[2, 30], [3, 8], [1, 60], [3, 8], [1, 9], [2, 30], [3, 8]]
    found = np.array(by_length(model, rows_of(tiny), max_tokens=16)).tolist()
    assert found == [[1, 30], [2, 4], [1, 60], [1, 8], [1, 9], [1, 25], [2, 4]]


@pytest.mark.parametrize("layout", ["tf", "google", "keras_hub", "huggingface"])
def test_outputs_are_those_of_the_whole_batch(by_length, tiny, layout):
    rows = rows_of(tiny, layout=layout, extras=["offsets", "truncated"])
    rows["weight"] = np.arange(len(TEXTS), dtype=np.int64)
    ids_key, mask_key = list(rows)[:2]

    def model(group):
        ids, mask = (tf.cast(group[key], tf.int64) for key in (ids_key, mask_key))
        total = tf.reduce_sum(ids, 1) * group["weight"]
        pairs = Pair(mask[:, None] * ids[:, :, None], group["offsets"])
        return {"total": total, "by token": [ids, pairs], "none": None}

    found, expected = by_length(model, rows), model(rows)
    tf.nest.assert_same_structure(found, expected)
    for ours, theirs in zip(tf.nest.flatten(found), tf.nest.flatten(expected), strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("width", [2, 8, 16])
def test_classes_as_many_as_the_only_group_is_wide_are_not_padded(by_length, tiny, width):
    def model(group):
        return tf.one_hot(group["input_word_ids"][:, 1], width), group["input_mask"]

    classes, mask = by_length(model, rows_of(tiny, ["a " * (width - 2)] * 2))
    assert (classes.shape, mask.shape) == ((2, width), (2, 60))


def test_a_lone_row_no_rows_and_padding_on_the_left(by_length, tiny):
    def ids(group):
        return group["input_word_ids"]

    for texts in ("a b", np.array([], object)):
        rows = rows_of(tiny, texts)
        np.testing.assert_array_equal(by_length(ids, rows), rows["input_word_ids"], strict=True)
    flipped = {key: each[:, ::-1] for key, each in rows_of(tiny).items()}
    np.testing.assert_array_equal(by_length(ids, flipped), flipped["input_word_ids"])


def test_what_has_no_value_for_each_row_is_refused(by_length, tiny):
    rows, errors = rows_of(tiny), (ValueError, tf.errors.InvalidArgumentError)
    for model in (lambda x: tf.reduce_sum(x["input_mask"]), lambda x: x["input_mask"][:1]):
        with pytest.raises(errors, match="a value for each row"):
            by_length(model, rows)
    with pytest.raises(errors, match="a value for each row"):
        by_length(group_shape, rows | {"other": np.zeros(9)})
    with pytest.raises(ValueError, match="no key 'input_mask'"):
        by_length(group_shape, {"input_word_ids": rows["input_word_ids"]})
    with pytest.raises(ValueError, match="max_tokens=0"):
        by_length(group_shape, rows, max_tokens=0)


def attending(size, width=None):
    """A model whose every token depends on all the others of its row, and on no padding."""
    keras.utils.set_random_seed(0)
    keys = ("input_word_ids", "input_mask")
    rows = {key: keras.Input((width,), dtype="int32", name=key) for key in keys}
    states = keras.layers.Embedding(size, 4)(rows["input_word_ids"]) * 20
    mask = keras.ops.cast(rows["input_mask"], "bool")
    states = keras.layers.MultiHeadAttention(1, 4)(states, states, attention_mask=mask[:, None])
    tokens = states * keras.ops.cast(mask[..., None], "float32")
    return keras.Model(rows, {"first": states[:, 0], "tokens": tokens})


@pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "graph"])
def test_gradients_are_those_of_the_whole_batch(tiny, wrap):
    model, rows = attending(len(tiny)), rows_of(tiny)

    def gradients(run):
        with tf.GradientTape() as tape:
            loss = sum(tf.reduce_sum(each**2) for each in run().values())
        return list(map(tf.convert_to_tensor, tape.gradient(loss, model.trainable_variables)))

    expected = gradients(lambda: model({key: rows[key] for key in model.input}))
    found = wrap(lambda: gradients(lambda: bp.by_length(model, rows)))()
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-4)


def test_the_layer_is_saved_with_its_model(tiny, tmp_path):
    inner, text = attending(len(tiny)), keras.Input((), dtype="string")
    rows = bp.layers.BertPreprocessor(tiny, 60, portable=False, extras=["offsets"])(text)
    outputs = bp.by_length(inner, rows, max_tokens=64)
    assert [each.shape for each in outputs.values()] == [(None, 4), (None, 60, 4)]
    keras.Model(text, outputs).save(tmp_path / "m.keras")
    loaded = keras.saving.load_model(tmp_path / "m.keras")
    assert (loaded.layers[-1].max_tokens, loaded.layers[-1].supports_jit) == (64, False)
    expected = inner({key: rows_of(tiny)[key] for key in inner.input})
    for key, found in loaded.predict(tf.constant(TEXTS), verbose=0).items():
        np.testing.assert_allclose(found, expected[key], atol=1e-5)


def test_a_model_trains_through_the_layer_and_is_served_at_one_width(of_model, tmp_path):
    inner, text = attending(len(of_model)), keras.Input((), dtype="string", name="text")
    rows = bp.layers.BertPreprocessor(of_model, portable=False)(text)
    model = keras.Model(text, bp.layers.ByLength(inner)(rows))
    model.compile(keras.optimizers.Adam(0.03), {"first": "mse"})
    batches = tf.data.Dataset.from_tensors((TEXTS, {"first": np.ones((len(TEXTS), 4))}))
    first, *_, last = model.fit(batches, epochs=30, shuffle=False, verbose=0).history["loss"]
    assert last < first / 4
    bp.export_model(model, tmp_path, portable=False)
    server = Server(tmp_path)
    assert server.predict("serving_default", text=["a"])["tokens"].shape == (1, 100, 4)
    server.assert_batching_changes_nothing("serving_default", [{"text": [x]} for x in TEXTS[:3]])


def test_the_layer_hands_training_on(tiny):
    ids = {"input_word_ids": keras.Input((None,), name="input_word_ids")}
    layer = bp.layers.ByLength(keras.Model(ids, keras.layers.Dropout(0.5)(ids["input_word_ids"])))
    rows = rows_of(tiny)
    for call in (layer, tf.function(layer)):
        assert as_lists(call(rows)) == rows["input_word_ids"].tolist()
        assert np.array(call(rows, training=True)).max() == 2 * rows["input_word_ids"].max()


def test_the_layer_refuses_a_model_of_one_width_and_a_function(tiny):
    rows = bp.layers.BertPreprocessor(tiny, 60)(keras.Input((), dtype="string"))
    with pytest.raises(ValueError, match=r"give its Input the shape \(None,\)"):
        bp.layers.ByLength(attending(len(tiny), 60))(rows)
    with pytest.raises(TypeError, match="not a Keras model"):
        bp.by_length(group_shape, rows)


ON_JAX = """
import dataclasses, jax, keras, numpy as np, tensorflow as tf, tf_bertprep as bp
vocab = bp.Vocab(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "a"])
vocab = bp.Vocab.of_description(
    vocab.description.with_spec(dataclasses.replace(vocab.spec, max_seq_length=512))
)
keys = ("input_word_ids", "input_mask", "input_type_ids")
rows = {key: keras.Input((None,), dtype="int32", name=key) for key in keys}
states = keras.layers.Embedding(9, 1)(sum(rows.values()))
model = keras.Model(rows, keras.ops.sum(states[..., 0] * rows["input_mask"], 1))
model.compile("adam", "mse", jit_compile=True)

compiled = []
def note(event, seconds, fun_name="", **_):
    compiled.append(event.endswith("backend_compile_duration") and "train_step" in fun_name)
jax.monitoring.register_event_duration_secs_listener(note)
texts = ["a " * size for size in range(600)]
dataset = tf.data.Dataset.from_tensor_slices((texts, [1.0] * 600)).batch(2)
dataset = dataset.map(bp.layers.BertPreprocessor(vocab, portable=False))
model.fit(dataset, epochs=2, shuffle=False, verbose=0)

rows = bp.numpy.bert_preprocess(vocab, texts[:40:13])
print(sum(compiled), np.allclose(bp.layers.ByLength(model)(rows), model(rows), atol=1e-5))
"""


@pytest.mark.slow
def test_training_on_jax_compiles_a_dozen_times_for_texts_of_every_length():
    assert run_python(ON_JAX, env=os.environ | {"KERAS_BACKEND": "jax"}) == "12 True"
