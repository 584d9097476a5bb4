import json

import pytest
import tensorflow as tf
from helpers import as_lists
from processes import importing

import tf_bertprep as bp

TEXTS = ["a b c d e ab cd", ""]


@pytest.fixture(scope="module")
def saved(tiny, tmp_path_factory):
    """A model whose vocabulary file is gone, and what it gave before saving."""
    folder = tmp_path_factory.mktemp("saved")
    tiny.save(vocab := folder / "v.txt")

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
    def serve(text):
        ids, starts, _ = bp.tokenize_with_offsets(vocab, text)
        return bp.bert_pretrain_preprocess(vocab, text, seed=5) | {
            "plain": bp.bert_preprocess(vocab, text)["input_word_ids"],
            "fresh_count": bp.bert_pretrain_preprocess(vocab, text)["masked_lm_weights"],
            "ids": ids.values,
            "starts": starts.values,
        }

    model = tf.Module()
    model.serve = serve
    tf.saved_model.save(model, folder / "model", signatures=serve)
    expected = as_lists(serve(TEXTS))
    vocab.unlink()
    return folder / "model", expected


@pytest.mark.parametrize("imports", ["tf_bertprep, tensorflow", "tensorflow, tf_bertprep"])
def test_bare_import_is_enough_to_load(saved, imports):
    code = f"""
        import json, sys, {imports}
        outputs = tensorflow.saved_model.load(sys.argv[1]).serve({TEXTS})
        print(json.dumps({{key: value.numpy().tolist() for key, value in outputs.items()}}))
    """
    assert json.loads(importing(imports)(code, saved[0])) == saved[1]


def test_loaded_model_saves_again_and_keeps_its_shapes(saved, tmp_path):
    loaded = tf.saved_model.load(saved[0])
    tf.saved_model.save(loaded, tmp_path, signatures=loaded.signatures)
    signature = tf.saved_model.load(tmp_path).signatures["serving_default"]
    assert as_lists(signature(text=tf.constant(TEXTS))) == saved[1]
    assert signature.structured_outputs["masked_lm_ids"].shape.as_list() == [None, 20]
