"""Saves small models, or checks those saved elsewhere: `save FOLDER`, `check FOLDER...`."""

import sys
import tempfile
from pathlib import Path

import keras
import tensorflow as tf

import tf_bertprep as bp

TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "tea", "##s", "!", "ας"]
TEXTS = ["Téas!", b"\xff" + "ΑΣ 北".encode()]
ROWS = [[2, 5, 6, 7, 3, 0], [2, 8, 1, 3, 0, 0]]


def save(folder):
    vocab = bp.Vocab(TOKENS)
    bp.export(vocab, folder / "portable", max_seq_length=6)
    bp.export(vocab, folder / "custom_ops", max_seq_length=6, portable=False)
    text = keras.Input(shape=(), dtype="string")
    masking = {"mask_rate": 1, "mask_token_rate": 1, "random_token_rate": 0}
    layers = [
        bp.layers.BertPreprocessor(vocab, 6),
        bp.layers.MaskedLMPreprocessor(vocab, 6, **masking),
    ]
    keras.Model(text, [layer(text)["input_word_ids"] for layer in layers]).save(folder / "m.keras")


def check(folder):
    texts = tf.constant(TEXTS)
    for name in ("portable", "custom_ops"):
        model = tf.saved_model.load(str(folder / name))
        words = model.tokenize(texts)
        assert words.to_list() == [[[5, 6], [7]], [[8], [1]]]
        served = model.signatures["serving_default"](text=texts)
        for outputs in (model(texts), served, model.bert_pack_inputs([words])):
            assert outputs["input_word_ids"].numpy().tolist() == ROWS
    plain, masked = keras.saving.load_model(folder / "m.keras")(texts)
    assert plain.numpy().tolist() == ROWS
    assert masked.numpy().tolist() == [[2, 4, 4, 4, 3, 0], [2, 4, 1, 3, 0, 0]]


def check_iterator_resumes(folder):
    """It cannot be saved if this TensorFlow takes our ops to be stateful."""
    (folder / "corpus.txt").write_text("tea\nteas!\n")
    options = {"strategy": "lines", "batch_size": None, "shuffle": False}
    dataset = bp.pretraining_dataset(folder / "corpus.txt", TOKENS, **options)
    iterator, restored = iter(dataset), iter(dataset)
    next(iterator)
    tf.train.Checkpoint(restored).restore(tf.train.Checkpoint(iterator).save(str(folder / "data")))
    assert [example["input_mask"].numpy().sum() for example in restored] == [5]


if __name__ == "__main__":
    for argument in sys.argv[2:]:
        {"save": save, "check": check}[sys.argv[1]](Path(argument))
    with tempfile.TemporaryDirectory() as scratch:
        check_iterator_resumes(Path(scratch))
    print(f"Python {sys.version.split()[0]}, TensorFlow {tf.__version__}:", *sys.argv[1:])
