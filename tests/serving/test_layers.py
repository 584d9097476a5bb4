"""The Keras layers."""

import json
import os

import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import as_lists, described
from processes import importing, run_after_tensorflow, run_python

import tf_bertprep as bp

TEXTS = ["a b", "ab ab", "d e", "ed"]
LABELS = [0, 0, 1, 1]
LAYERS = [
    (bp.layers.BertPreprocessor, bp.bert_preprocess, {}),
    (bp.layers.BertPreprocessor, bp.bert_preprocess, {"portable": False, "layout": "keras_hub"}),
    (bp.layers.MaskedLMPreprocessor, bp.bert_pretrain_preprocess, {"seed": 1, "mask_rate": 0.5}),
    (
        bp.layers.MaskedLMPreprocessor,
        bp.bert_pretrain_preprocess,
        {"seed": 1, "layout": "keras_hub"},
    ),
]


def text_input(name=None):
    return keras.Input(shape=(), dtype="string", name=name)


@pytest.mark.parametrize(("kind", "function", "options"), LAYERS)
def test_layer_is_its_function_in_a_saved_model_and_a_map(tiny, tmp_path, kind, function, options):
    layer, inputs = kind(tiny, np.int64(8), **options), [text_input(), text_input()]
    keras.Model(inputs, layer(inputs)).save(tmp_path / "m.keras")
    model = keras.saving.load_model(tmp_path / "m.keras")
    pair = tf.constant(TEXTS), tf.constant(TEXTS[::-1])
    expected = function(tiny, pair, max_seq_length=8, **options)
    assert described(tf.nest.flatten(model(list(pair)))) == described(tf.nest.flatten(expected))
    mapped = tf.data.Dataset.from_tensors({"text_a": pair[0], "text_b": pair[1]}).map(layer)
    assert described(next(iter(mapped))) == described(expected)
    declared = [(x.shape[1], x.dtype) for x in tf.nest.flatten(layer(inputs))]
    assert declared == [(x.shape[1], x.dtype.name) for x in tf.nest.flatten(expected)]
    assert not layer.supports_jit


@pytest.fixture(scope="module")
def classifier(tiny, tmp_path_factory):
    """A folder with a trained model whose vocabulary file is gone, and the model's scores."""
    folder = tmp_path_factory.mktemp("classifier")
    tiny.save(folder / "v.txt")
    text = text_input("text")
    inputs = bp.layers.BertPreprocessor(folder / "v.txt", 6)(text)
    embedded = keras.layers.Embedding(len(tiny), 1, "zeros")(inputs["input_word_ids"])
    model = keras.Model(text, keras.layers.GlobalAveragePooling1D()(embedded))
    model.compile(keras.optimizers.SGD(5.0), keras.losses.BinaryCrossentropy(from_logits=True))
    model.fit(tf.data.Dataset.from_tensors((TEXTS, LABELS)).repeat(50), verbose=0, shuffle=False)
    scores = model.predict(tf.constant(TEXTS), verbose=0)
    assert (scores[:, 0] > 0).tolist() == LABELS
    model.save(folder / "m.keras")
    model.export(folder / "exported", verbose=False)
    (folder / "v.txt").unlink()
    return folder, scores


def test_exported_classifier_runs_without_this_package(classifier):
    code = f"""
        import sys, tensorflow as tf
        model = tf.saved_model.load(sys.argv[1])
        print(model.serve(tf.constant({TEXTS})).numpy().tolist())
        assert "tf_bertprep" not in sys.modules
    """
    folder, scores = classifier
    np.testing.assert_allclose(
        json.loads(run_after_tensorflow(code, folder / "exported")), scores, rtol=1e-6
    )


@pytest.mark.parametrize(
    "imports", ["tf_bertprep, tensorflow, keras", "keras, tensorflow, tf_bertprep"]
)
@pytest.mark.slow
def test_keras_file_loads_after_a_bare_import_and_saves_again(classifier, tmp_path, imports):
    code = f"""
        import sys, {imports}
        keras.saving.load_model(sys.argv[1]).save(sys.argv[2])
        print(keras.saving.load_model(sys.argv[2])(tensorflow.constant({TEXTS})).numpy().tolist())
    """
    folder, scores = classifier
    printed = importing(imports)(code, folder / "m.keras", tmp_path / "again.keras")
    np.testing.assert_allclose(json.loads(printed), scores, rtol=1e-6)


@pytest.mark.slow
def test_layers_run_in_a_map_under_another_back_end():
    code = """
        import jax, tensorflow as tf, tf_bertprep as bp
        vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "tea"]
        plain = bp.layers.BertPreprocessor(vocab, 4)
        masked = bp.layers.MaskedLMPreprocessor(vocab, 4)
        dataset = tf.data.Dataset.from_tensors(["tea"]).map(lambda x: (plain(x), masked(x)))
        first, second = next(dataset.as_numpy_iterator())
        print(first["input_word_ids"], second["masked_lm_ids"])
        eager = plain({"text_a": ["tea"], "id": tf.constant(2**40)})
        print(isinstance(eager["input_mask"], jax.Array), int(eager["id"]) == 2**40)
    """
    printed = run_python(code, env=os.environ | {"KERAS_BACKEND": "jax"})
    assert printed == "[[2 5 3 0]] [[5]]\nTrue True"


def test_seeded_layer_draws_new_masks_at_each_call_and_pass_unless_it_has_an_epoch(tiny):
    text = ["a b c d e " * 9]
    expected = [
        as_lists(bp.bert_pretrain_preprocess(tiny, text, seed=1, epoch=n)) for n in range(4)
    ]
    layer = bp.layers.MaskedLMPreprocessor(tiny, seed=1)
    mapped = tf.data.Dataset.from_tensors(text).map(layer)
    assert list(map(as_lists, [layer(text), layer(text), *mapped, *mapped])) == expected

    stored_by_0_3 = {k: v for k, v in layer.get_config().items() if k != "epoch"}
    old = type(layer).from_config(stored_by_0_3 | {"tf_bertprep_format": 3})
    fixed = bp.layers.MaskedLMPreprocessor(tiny, seed=1, epoch=2)
    for each, epoch in [(old, 0), (type(old).from_config(old.get_config()), 0), (fixed, 2)]:
        assert as_lists(each(text)) == as_lists(each(text)) == expected[epoch]


def test_epoch_changes_seeded_masks(tiny):
    layer, text = bp.layers.MaskedLMPreprocessor(tiny, seed=1), ["a b c d e " * 9]
    expected = bp.bert_pretrain_preprocess(tiny, text, seed=1, epoch=3)
    assert as_lists(layer(text, epoch=3)) == as_lists(expected) != as_lists(layer(text))


@pytest.mark.parametrize("name", ["sequence_length", "max_seq_length"])
def test_a_new_length_holds_and_is_saved(tiny, name):
    kinds = bp.layers.BertPreprocessor, bp.layers.MaskedLMPreprocessor
    for kind, options in zip(kinds, [{"portable": False}, {"seed": 1}], strict=True):
        layer, fresh = kind(tiny, name="a", **options), kind(tiny, 8, name="a", **options)
        setattr(layer, name, 8)
        assert as_lists(layer(TEXTS)) == as_lists(fresh(TEXTS))
        with pytest.raises(ValueError, match="no room"):
            setattr(layer, name, 1)
        assert layer.get_config() == fresh.get_config()


def test_bad_use_is_refused(tiny):
    with pytest.raises(ValueError, match="no room"):
        bp.layers.BertPreprocessor(tiny, 1)
    with pytest.raises(TypeError, match='dtype="string"'):
        bp.layers.BertPreprocessor(tiny)(keras.Input(shape=()))
    config = bp.layers.BertPreprocessor(tiny).get_config()
    with pytest.raises(ValueError, match="upgrade"):
        bp.layers.BertPreprocessor.from_config(config | {"tf_bertprep_format": 5})
    config["vocab"]["tokens"] = config["vocab"]["tokens"].replace("[MASK]\n", "")
    with pytest.raises(ValueError, match="damaged"):
        bp.layers.BertPreprocessor.from_config(config)


def test_list_of_tensors_is_a_pair_with_or_without_a_batch(tiny):
    layer = bp.layers.BertPreprocessor(tiny, 8, portable=False)
    pairs = tf.data.Dataset.from_tensor_slices((TEXTS, TEXTS[::-1]))
    expected = bp.bert_preprocess(tiny, (TEXTS, TEXTS[::-1]), max_seq_length=8)
    assert as_lists(next(iter(pairs.map(lambda a, b: layer([a, b])).batch(4)))) == as_lists(
        expected
    )


def test_map_unpacks_into_a_layer_as_into_its_function(tiny):
    labelled = tf.data.Dataset.from_tensors((TEXTS, LABELS))
    plain = bp.layers.BertPreprocessor(tiny, portable=False)
    inputs, labels = as_lists(next(iter(labelled.map(plain))))
    assert (inputs, labels) == (as_lists(bp.bert_preprocess(tiny, TEXTS)), LABELS)
    masked = bp.layers.MaskedLMPreprocessor(tiny, seed=1)
    pairs = tf.data.Dataset.from_tensors((TEXTS, TEXTS))
    expected = bp.bert_pretrain_preprocess(tiny, TEXTS, TEXTS, seed=1)
    assert as_lists(next(iter(pairs.map(masked)))) == as_lists(expected)
    with pytest.raises(TypeError, match="text_b has dtype int32"):
        labelled.map(masked)


def test_config_holds_plain_copies_of_the_settings(tiny):
    keys = ["p", "q"]
    layer = bp.layers.MaskedLMPreprocessor(tiny, 100, mask_rate=np.float32(0.15), text_keys=keys)
    keys.reverse()
    config = json.loads(json.dumps(layer.get_config()))
    assert (config["mask_rate"], config["max_predictions"]) == (0.15, 15)
    assert config["text_keys"] == ["p", "q"]
    assert (layer.max_seq_length, layer.vocab) == (100, tiny)


def test_nested_and_ragged_inputs_pass_through(tiny):
    other = {"ids": keras.Input(shape=(None,), dtype="int64", ragged=True)}
    outputs = bp.layers.BertPreprocessor(tiny)({"text_a": text_input(), "other": other})
    assert outputs["other"]["ids"].ragged
