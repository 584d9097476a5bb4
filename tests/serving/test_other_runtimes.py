"""keras-hub's tasks and presets, and TFLite."""

import keras
import keras_hub
import numpy as np
import pytest
import tensorflow as tf
from helpers import as_lists

import tf_bertprep as bp


@pytest.mark.filterwarnings("ignore:::keras")  # It warns of the task's own pooler and optimizer.
@pytest.mark.slow
def test_keras_hubs_task_trains_with_the_layer_and_is_saved(tiny, tmp_path):
    backbone = keras_hub.models.BertBackbone(len(tiny), 1, 1, 4, 4, max_sequence_length=8)
    layer = bp.layers.MaskedLMPreprocessor(tiny, 8, layout="keras_hub")
    task = keras_hub.models.BertMaskedLM(backbone, preprocessor=layer)
    task.compile(jit_compile=False)
    assert np.isfinite(task.fit(["a b c", "d e"], shuffle=False, verbose=0).history["loss"]).all()
    task.save(tmp_path / "task.keras")
    assert keras.saving.load_model(tmp_path / "task.keras").preprocessor.vocab == tiny
    task.save_to_preset(str(tmp_path / "preset"))
    loaded = bp.Vocab.load(tmp_path / "preset")
    assert (loaded.tokens, loaded.lower_case, loaded.max_seq_length) == (tiny.tokens, True, 8)


def test_a_presets_folder_is_a_vocabulary(tiny, tmp_path):
    keras_hub.models.BertTokenizer(list(tiny.tokens), lowercase=False).save_to_preset(str(tmp_path))
    assert bp.Vocab.load(tmp_path) == bp.Vocab(tiny.tokens, lower_case=False)


@pytest.mark.slow
def test_export_takes_sentences_packs_four_segments_and_converts_to_tflite(tiny, tmp_path):
    bp.export(tiny, tmp_path, max_seq_length=10)
    model, texts = tf.saved_model.load(str(tmp_path)), tf.constant(["ab c", "d"])
    assert as_lists(model.signatures["sentences"](sentences=texts)) == as_lists(model(texts))
    for count in range(1, 5):
        packed = model.bert_pack_inputs([model.tokenize(texts)] * count)
        assert as_lists(packed) == as_lists(
            bp.bert_preprocess(tiny, (texts,) * count, max_seq_length=10)
        )

    converter = tf.lite.TFLiteConverter.from_saved_model(str(tmp_path), ["serving_default"])
    converter.target_spec.supported_ops = [
        tf.lite.OpsSet.TFLITE_BUILTINS,
        tf.lite.OpsSet.SELECT_TF_OPS,
    ]
    assert b"FlexUpperBound" in converter.convert()
