"""The formats and seeded results that release 0.2.0 added. As a script, it stores them in a zip."""

import json
import os
import pickle
import shutil
import sys
import tempfile
from pathlib import Path

import keras
import seeded_passes
import stored_files
import tensorflow as tf

import tf_bertprep as bp

TEXTS = ["The [E1] crabs at Highwater [MASK]", "Tea"]
PASSES = {
    "packed": {"strategy": "packed", "first_position": 2},
    "sentence order": {"strategy": "sentence_order", "shard": (1, 2)},
    "pairs": {"strategy": "next_sentence", "split": "train", "validation_rate": 0.3},
    "spans": {"span_lengths": [3, 2, 1], "whole_word": True},
}


def dataset(corpus, **options):
    options |= {"max_seq_length": 16, "batch_size": 2, "epochs": 3, "seed": 7}
    return bp.numpy.pretraining_dataset(corpus, stored_files.TOKENS, **options)


def store():
    texts = (f"{text} {'.' * i}" for i in range(9) for text in stored_files.TEXT.split("\n\n"))
    Path("a.txt").write_text("\n\n".join(text.replace("\n ", " ") for text in texts))
    bp.prepare("a.txt", stored_files.TOKENS, "store", format="tokens")
    manifest = Path("store/manifest.json")
    manifest.write_text(manifest.read_text().replace(os.getcwd(), "/stored"))
    for corpus in ("a.txt", "store"):
        next(iter(batches := dataset(corpus)))
        Path(f"{corpus}.state").write_text(json.dumps(batches.state_dict()))

    vocab = bp.Vocab(stored_files.TOKENS, rules="huggingface").extend(["highwater"])
    vocab = vocab.extend(["[E1]"], special=True)
    vocab.save("vocab")
    Path("vocab.pickle").write_bytes(pickle.dumps(vocab))
    bp.Vocab.of_ids(99, cls_id=0, pad_id=1, sep_id=2, mask_id=98).save("ids")
    options = {"max_seq_length": 6, "stride": 1, "extras": ["offsets", "word_ids"]}
    text = keras.Input((), dtype="string")
    keras.Model(text, bp.layers.BertPreprocessor(vocab, **options)(text)).save("m.keras")
    bp.export(vocab, "custom_ops", portable=False, **options)


def results():
    """Of the files in the current folder."""
    found = {}
    for corpus in ("a.txt", "store"):
        found |= {f"{corpus}, {name}": dataset(corpus, **each) for name, each in PASSES.items()}
        found[f"{corpus}, resumed"] = batches = dataset(corpus)
        batches.load_state_dict(json.loads(Path(f"{corpus}.state").read_text()))
    # That release's parts of a store took turns, as those that go on from its states still do.
    state = (batches := found["store, sentence order"]).state_dict()
    batches.load_state_dict(state | {"place": state["place"] | {"is_elastic": True}})
    found["mixture"] = dataset({"a.txt": 1, "store": 2})
    found["vocab"] = [bp.numpy.bert_preprocess("vocab", TEXTS)]
    found["pickle"] = [
        bp.numpy.bert_preprocess(pickle.loads(Path("vocab.pickle").read_bytes()), TEXTS)
    ]
    found["ids"] = [bp.numpy.mask("ids", [[0, 50, 60, 2]], seed=1)]
    found["layer"] = [keras.saving.load_model("m.keras")(tf.constant(TEXTS))]
    found["export"] = [tf.saved_model.load("custom_ops")(tf.constant(TEXTS))]
    return {name: seeded_passes.digest(batches) for name, batches in found.items()}


if __name__ == "__main__":
    archive = os.path.abspath(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        store()
        Path("results.json").write_text(json.dumps(results(), indent=2))
        shutil.make_archive(archive.removesuffix(".zip"), "zip", scratch)
