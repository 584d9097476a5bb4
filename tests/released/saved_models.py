"""Saves small models, or checks those saved elsewhere: `save FOLDER`, `check FOLDER...`."""

import gc
import pickle
import sys
import tempfile
from pathlib import Path

import keras
import tensorflow as tf

import tf_bertprep as bp

TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "tea", "##s", "!", "ας"]
TEXTS = ["Téas!", b"\xff" + "ΑΣ 北".encode()]
ROWS = [[2, 5, 6, 7, 3, 0], [2, 8, 1, 3, 0, 0]]
MASKED_PAIRS = [[2, 5, 6, 4, 3, 4, 4, 4, 3], [2, 4, 1, 3, 4, 1, 3, 0, 0]]


def save(folder):
    vocab = bp.Vocab(TOKENS)
    bp.export(vocab, folder / "portable", max_seq_length=6)
    bp.export(vocab, folder / "custom_ops", max_seq_length=6, portable=False)
    text = keras.Input(shape=(), dtype="string")
    cased = bp.Vocab(TOKENS, lower_case=False, split_cjk=False, unk_token="!")
    named = {"text_keys": ["q", "p"], "trim": "waterfall", "layout": "huggingface"}
    masking = {"mask_rate": 0.5, "mask_token_rate": 1, "random_token_rate": 0, "whole_word": True}
    outputs = [
        bp.layers.BertPreprocessor(vocab, 6)(text)["input_word_ids"],
        bp.layers.BertPreprocessor(cased, 6, portable=False, **named)({"p": text, "q": text})[
            "input_ids"
        ],
        bp.layers.MaskedLMPreprocessor(vocab, 9, seed=5, **masking)([text, text])["input_word_ids"],
    ]
    keras.Model(text, outputs).save(folder / "m.keras")
    vocab.save(folder / "vocab")
    save_words(folder)


def save_words(folder):
    tokenizer = bp.words.Tokenizer(oov_token="?")
    tokenizer.fit_on_texts(["ας téas téas"])
    (folder / "words.json").write_text(tokenizer.to_json())
    (folder / "both.pickle").write_bytes(pickle.dumps((bp.Vocab(TOKENS), tokenizer)))
    module = tf.Module()
    module.ids = tf.function(
        lambda text: bp.words.pad_sequences(tokenizer.tokenize(text), 3),
        input_signature=[tf.TensorSpec([None], tf.string)],
    )
    tf.saved_model.save(module, str(folder / "words"))


def check(folder):
    texts = tf.constant(TEXTS)
    for name in ("portable", "custom_ops"):
        check_export(tf.saved_model.load(str(folder / name)), texts)
    plain, cased, masked = keras.saving.load_model(folder / "m.keras")(texts)
    assert plain.numpy().tolist() == ROWS
    assert cased.numpy().tolist() == [[2, 7, 7, 3, 7, 3], [2, 7, 7, 3, 7, 3]]
    assert masked.numpy().tolist() == MASKED_PAIRS
    vocab, unpickled = pickle.loads((folder / "both.pickle").read_bytes())
    assert vocab == bp.Vocab.load(folder / "vocab") == bp.Vocab(TOKENS)
    sentences = ["TÉAS!", "ΑΣ tea"]
    tokenizer = bp.words.tokenizer_from_json((folder / "words.json").read_text())
    for each in (tokenizer, unpickled):
        assert each.texts_to_sequences(sentences) == [[2], [3, 1]]
    padded = tf.saved_model.load(str(folder / "words")).ids(sentences)
    assert padded.numpy().tolist() == [[0, 0, 2], [0, 3, 1]]


def check_export(model, texts):
    words = model.tokenize(texts)
    assert words.to_list() == [[[5, 6], [7]], [[8], [1]]]
    _, starts, ends = model.tokenize_with_offsets(texts, training=False)
    assert starts.flat_values.numpy().tolist() == [0, 4, 5, 1, 6]
    assert ends.flat_values.numpy().tolist() == [4, 5, 6, 5, 9]
    assert {name: int(id_) for name, id_ in model.tokenize.get_special_tokens_dict().items()} == {
        "start_of_sequence_id": 2,
        "end_of_segment_id": 3,
        "padding_id": 0,
        "mask_id": 4,
        "vocab_size": 9,
    }
    served = model.signatures["serving_default"](text=texts)
    for outputs in (model(texts), served, model.bert_pack_inputs([words])):
        assert outputs["input_word_ids"].numpy().tolist() == ROWS
        assert outputs["input_mask"].numpy().tolist() == [[1, 1, 1, 1, 1, 0], [1, 1, 1, 1, 0, 0]]
    pair = model.signatures["pair"](text_a=texts, text_b=texts)
    assert pair["input_word_ids"].numpy().tolist() == [[2, 5, 6, 3, 5, 3], [2, 8, 1, 3, 8, 3]]
    assert pair["input_type_ids"].numpy().tolist() == [[0, 0, 0, 0, 1, 1]] * 2
    packed = model.bert_pack_inputs([words, words], seq_length=5)
    assert packed["input_word_ids"].numpy().tolist() == [[2, 5, 3, 5, 3], [2, 8, 3, 8, 3]]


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
    gc.disable()  # Tracing makes many objects, and this process is short.
    for argument in sys.argv[2:]:
        {"save": save, "check": check}[sys.argv[1]](Path(argument))
    with tempfile.TemporaryDirectory() as scratch:
        check_iterator_resumes(Path(scratch))
    print(f"Python {sys.version.split()[0]}, TensorFlow {tf.__version__}:", *sys.argv[1:])
