"""The format versions that release 0.3.0 added, and what it made of RoBERTa and ALBERT.

As a script, it stores them in a zip file. The hub's files are cut out there, and `unpack` puts
them back.
"""

import itertools
import json
import os
import pickle
import shutil
import sys
import tempfile
from pathlib import Path

import checkpoint_files
import huggingface_hub
import keras
import seeded_passes
import stored_files
import tensorflow as tf

import tf_bertprep as bp

MODELS = {"roberta": "FacebookAI/roberta-base", "albert": "albert/albert-base-v2"}
TEXT = f"The café's 12 crabs left!\nA <mask> and a [MASK] stay text.\n\n{stored_files.TEXT}"
TEXTS = ["The [MASK] crabs crossed the sand, and the cat left.", "Tea"]
ROWS = {"max_seq_length": 16, "seed": 7}

STATES = {
    "default": {},
    "words": {"whole_word": True, "strategy": "sentence_order"},
    "packed": {"strategy": "packed", "layout": "huggingface"},
}
JOBS = {"shards": {"epochs": 4, "whole_word": True, **ROWS}, "store": {"format": "tokens"}}
ELASTIC = {"elastic": True, "epochs": None, "shard": (1, 2)}
MIXTURE = {"a.txt": 1, "store": 2}
# Seeded passes of kinds that this release added or changed.
PASSES = {
    "part of a store": ("store", {"shard": (1, 2)}),
    "elastic": ("store", ELASTIC),
    "mixture": (MIXTURE, {"strategy": "packed"}),
    "segmented": ("a.txt", {"whole_word": True, "segmented": True}),
    "validation": ("store", {"split": "validation", "validation_rate": 0.5}),
    "start_step": ("a.txt", {"start_step": 3}),
}


def dataset(corpus, vocab="vocab", **options):
    options = {"batch_size": 2, "epochs": 3, **ROWS} | options
    return checkpoint_files.in_any_layout(corpus, vocab, **options)


def prepare(model, job, output):
    return bp.prepare("a.txt", MODELS[model], output, workers=1, **JOBS[job])


def _write_checkpoint():
    """A small model that states its length and positions, and keeps a typed [MASK]."""
    Path("checkpoint").mkdir()
    Path("checkpoint/vocab.txt").write_text("\n".join(stored_files.TOKENS))
    config = {"model_type": "distilbert", "max_position_embeddings": 12}
    Path("checkpoint/config.json").write_text(json.dumps(config))


def _write_small_bpe():
    """A tokenizer that is not WordPiece, and is small enough to be pickled whole."""
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    tokens = [*special, *map(chr, range(33, 127)), "Ġ", "he", "Ġt", "Ġthe"]
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    description = {
        "version": "1.0",
        "added_tokens": [
            {"id": id_, "content": token, "special": True, **flags}
            for id_, token in enumerate(special)
        ],
        "normalizer": None,
        "pre_tokenizer": byte_level,
        "post_processor": {**byte_level, "type": "RobertaProcessing"}
        | {"cls": ["<s>", 0], "sep": ["</s>", 2]},
        "decoder": byte_level,
        "model": {
            "type": "BPE",
            "vocab": {token: id_ for id_, token in enumerate(tokens)},
            "merges": ["h e", "Ġ t", "Ġt he"],
        },
    }
    Path("bpe.json").write_text(json.dumps(description))


def _store_layers_and_exports(vocab):
    text = keras.Input((), dtype="string")
    windows = {"stride": 1, "max_query_length": 2, "extras": ["offsets", "truncated"]}
    reader = bp.layers.BertPreprocessor(vocab, label_type="span", **windows)
    masker = bp.layers.MaskedLMPreprocessor(vocab, 16, seed=5, mask_rate=0.5)
    for name, layer in {"reader": reader, "masker": masker}.items():
        Path(f"{name}.json").write_text(json.dumps(keras.saving.serialize_keras_object(layer)))
    layer = bp.layers.BertPreprocessor(vocab, layout="keras_hub")
    keras.Model(text, layer(text)).save("m.keras")
    bp.export(vocab, "portable", stride=1, max_query_length=2)
    bp.export(vocab, "custom_ops", portable=False, **windows)


def store():
    Path("a.txt").write_text(TEXT, "utf-8")
    Path("plain.txt").write_text(stored_files.TEXT)
    _write_checkpoint()
    vocab = bp.Vocab.load("checkpoint").extend(["[E1]"], special=True)
    vocab.save("vocab")
    _write_small_bpe()
    bp.Vocab.load("bpe.json").save("bpe")
    for name, each in {"vocab": vocab, "bpe": bp.Vocab.load("bpe.json")}.items():
        Path(f"{name}.pickle").write_bytes(pickle.dumps(each))
    bp.Vocab.of_ids(99, cls_id=0, pad_id=1, sep_id=2, mask_id=98, special_ids=[50]).save("ids")
    _store_layers_and_exports(vocab)
    shutil.rmtree("checkpoint")

    bp.prepare("a.txt", vocab, "store", format="tokens")
    bp.prepare("a.txt", vocab, "shards", format="parquet", strategy="packed", workers=1, **ROWS)
    checkpoint_files.save_state(dataset("store", **ELASTIC), "elastic")
    checkpoint_files.save_state(dataset(MIXTURE), "mixture")
    for model, source in MODELS.items():
        for job in JOBS:
            prepare(model, job, f"{model}-{job}")
            checkpoint_files.in_part(prepare, model, job, f"{model}-{job}-unfinished")
        for name, options in STATES.items():
            checkpoint_files.save_state(dataset("a.txt", source, **options), f"{model}-{name}")
        checkpoint_files.save_state(dataset(f"{model}-store", source), f"{model}-store")


def _layer(name):
    return keras.saving.deserialize_keras_object(json.loads(Path(f"{name}.json").read_text()))


def results():
    """Of the files in the current folder."""
    resumed, texts = checkpoint_files.resumed, tf.constant(TEXTS)
    found = {name: dataset(corpus, **options) for name, (corpus, options) in PASSES.items()}
    found["elastic, resumed"] = resumed(dataset("store", **ELASTIC), "elastic")
    found["mixture, resumed"] = resumed(dataset(MIXTURE), "mixture")
    found["shards"] = bp.numpy.load_shards("shards", seed=1)
    for model, source in MODELS.items():
        for name, options in STATES.items():
            batches = dataset("a.txt", source, **options)
            found[f"{model}, {name}"] = resumed(batches, f"{model}-{name}")
        folder = f"{model}-store"
        found[f"{model}, store"] = dataset(folder, source, whole_word=True)
        found[f"{model}, store by its folder"] = dataset(folder, folder)
        found[f"{model}, store, resumed"] = resumed(dataset(folder, source), folder)
        found[f"{model}, shards"] = bp.numpy.load_shards(f"{model}-shards", seed=1)

    vocab, bpe = (pickle.loads(Path(f"{name}.pickle").read_bytes()) for name in ("vocab", "bpe"))
    found["vocab"] = [bp.numpy.bert_preprocess("vocab", (TEXTS, TEXTS), layout="keras_hub")]
    found["vocab, pickled"] = [bp.numpy.bert_preprocess(vocab, (TEXTS, TEXTS))]
    found["bpe"] = dataset("plain.txt", "bpe", whole_word=True)
    found["bpe, pickled"] = dataset("plain.txt", bpe, strategy="packed")
    found["ids"] = [bp.numpy.mask("ids", [[0, 50, 60, 70, 2]], seed=1, mask_rate=0.9)]

    rows, spans = _layer("reader")((texts[::-1], texts), tf.constant([[11, 16], [0, 3]]))
    found["reader"] = [rows, {"spans": spans}]
    found["masker"] = [_layer("masker")(texts)]
    found["model"] = [keras.saving.load_model("m.keras")(texts)]
    for name in ("portable", "custom_ops"):
        model = tf.saved_model.load(name)
        found[name] = [model(texts), model.signatures["pair"](text_a=texts[::-1], text_b=texts)]
    return {
        name: seeded_passes.digest(itertools.islice(batches, 40)) for name, batches in found.items()
    }


def _stand_ins():
    """Yields a mark, and the text that it stands for in the zip file."""
    for name, source in MODELS.items():
        text = Path(huggingface_hub.hf_hub_download(source, "tokenizer.json")).read_text("utf-8")
        description = json.loads(text)
        yield f'"@{name}\'s model@"', json.dumps(description["model"])
        for step in (description["normalizer"] or {}).get("normalizers", []):
            if table := step.get("precompiled_charsmap"):
                yield f"@{name}'s character map@", table


def unpack(archive):
    """Into the current folder."""
    shutil.unpack_archive(archive)
    checkpoint_files.replace_everywhere(list(_stand_ins()))


if __name__ == "__main__":
    archive = os.path.abspath(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        store()
        Path("results.json").write_text(json.dumps(results(), indent=2))
        marks = [(os.getcwd(), "/stored"), *(pair[::-1] for pair in _stand_ins())]
        checkpoint_files.replace_everywhere(marks)
        shutil.make_archive(archive.removesuffix(".zip"), "zip", scratch)
