"""What release 0.2.0 made of models on the hub, and its graphs, jobs and parts of a store.

Under that release, this was the script that stored them in a zip file. The models' tokens are cut
out of the files there, and `unpack` puts them back from the hub.
"""

import functools
import itertools
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from unittest import mock

import huggingface_hub
import keras
import seeded_passes
import stored_files
import tensorflow as tf

import tf_bertprep as bp
from tf_bertprep.corpus.engine import Engine
from tf_bertprep.corpus.iterator import Batches
from tf_bertprep.corpus.options import Options

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
MPNET = "sentence-transformers/all-mpnet-base-v2"
# The two rules disagree on the first line's bullet, its typed token and its long word.
TEXT = f"\uf0b7Great [SEP] tide {'ab' * 60}.\nThe crabs left.\n\n{stored_files.TEXT}"
TEXTS = TEXT.split("\n\n")
ROWS = {"max_seq_length": 16, "seed": 7}

# Each is a vocabulary's source and rules, and the options of a dataset.
STATES = {
    "sst2": (SST2, None, {}),
    "sst2-own-rules": (SST2, "huggingface", {}),
    "mpnet": (MPNET, None, {"strategy": "packed", "layout": "huggingface"}),
}
JOBS = {
    "shards": (SST2, {"epochs": 4, **ROWS}),
    "packed": (MPNET, {"epochs": 4, "strategy": "packed", "layout": "huggingface", **ROWS}),
    "store": (SST2, {"format": "tokens"}),
}


def in_any_layout(corpus, vocab, **options):
    """Packed rows for transformers now come only through `bp.torch`, which wraps these batches."""
    if (options.get("strategy"), options.get("layout")) == ("packed", "huggingface"):
        return Batches(Engine.of_corpus(corpus, vocab, Options.of(options)))
    return bp.numpy.pretraining_dataset(corpus, vocab, **options)


def vocab_of(source, rules=None):
    return bp.Vocab.load(source, rules=rules) if rules else source


def dataset(corpus, vocab, **options):
    return in_any_layout(corpus, vocab, batch_size=2, epochs=2, **ROWS, **options)


def prepare(job, output, **changes):
    source, options = JOBS[job]
    return bp.prepare(
        **{"corpus": "a.txt", "vocab": source, "output": output, "workers": 1} | options | changes
    )


def in_part(prepare, *arguments):
    """Stops a job at the third receipt of a unit, or else just before the manifest."""
    replace, receipts = os.replace, []

    def replace_or_stop(source, target):
        receipts.extend([target] * target.endswith(".receipt"))
        if len(receipts) > 2 or target.endswith("manifest.json"):
            raise InterruptedError
        replace(source, target)

    with mock.patch("os.replace", replace_or_stop):
        try:
            prepare(*arguments)
        except InterruptedError:
            return
    raise AssertionError(f"{arguments} was not stopped")


def _steps(vocab, text):
    """Every op behind TF Text's names."""
    tokenizer = bp.BertTokenizer(vocab)
    words, starts, _ = tokenizer.tokenize_with_offsets(text)
    pieces = words.merge_dims(-2, -1)
    outputs = {"starts": starts.flat_values, "words": tokenizer.detokenize(pieces).flat_values}
    for trimmer in (bp.RoundRobinTrimmer, bp.WaterfallTrimmer, bp.ShrinkLongestTrimmer):
        segments = trimmer(9).trim([pieces, pieces[:, 1:]])
        outputs[trimmer.__name__] = tf.concat(segments, 1).flat_values
    rows, outputs["segments"] = bp.combine_segments(segments, vocab.cls_id, vocab.sep_id)
    outputs["joined"] = bp.concatenate_segments(segments)[0]
    chooser = bp.MaskValuesChooser(len(vocab), vocab.mask_id, seed=3)
    for selector in (
        bp.RandomItemSelector(3, 0.3, [vocab.cls_id, vocab.sep_id], seed=3),
        bp.FirstNItemSelector(2, [vocab.cls_id]),
        bp.LastNItemSelector(2),
    ):
        masked, positions, _ = bp.mask_language_model(rows, selector, chooser)
        name = type(selector).__name__
        outputs[name] = bp.pad_model_inputs(masked, 14)[0]
        outputs[f"{name} positions"] = positions
    outputs["fast"] = bp.FastBertTokenizer(vocab).tokenize(text)
    outputs["basic"] = bp.BasicTokenizer(lower_case=True).tokenize(text)
    flat = {k: getattr(v, "flat_values", v) for k, v in outputs.items()}
    return {k: tf.strings.length(v) if v.dtype == tf.string else v for k, v in flat.items()}


def _save_graphs(path):
    vocab = bp.Vocab(stored_files.TOKENS)
    fused = functools.partial(bp.bert_pretrain_preprocess, vocab, **ROWS)
    functions = {
        "fused": lambda text: fused((text, text), whole_word=True),
        "spans": lambda text: fused(text, span_lengths=[1, 2], layout="huggingface"),
        "mask": lambda text: bp.mask(vocab, bp.bert_preprocess(vocab, text), seed=7),
        "fresh": lambda text: {"mask": fused(text, seed=None)["input_mask"]},
        "steps": lambda text: _steps(vocab, text),
    }
    module, spec = tf.Module(), [tf.TensorSpec([None], tf.string)]
    signatures = {k: tf.function(v, spec, autograph=False) for k, v in functions.items()}
    tf.saved_model.save(module, path, signatures)


def save_state(batches, name):
    list(itertools.islice(batches, 2))
    Path(f"{name}.state").write_text(json.dumps(batches.state_dict()))


def resumed(batches, name):
    batches.load_state_dict(json.loads(Path(f"{name}.state").read_text()))
    return batches


def store():
    Path("a.txt").write_text(TEXT, "utf-8")
    _save_graphs("graphs")
    layer = bp.layers.BertPreprocessor(SST2, layout="keras_hub")
    Path("layer.json").write_text(json.dumps(keras.saving.serialize_keras_object(layer)))
    for job in JOBS:
        prepare(job, job)
        in_part(prepare, job, f"{job}-unfinished")
    bp.prepare("a.txt", vocab_of(SST2, "huggingface"), "store-own-rules", format="tokens")
    for name, (source, rules, options) in STATES.items():
        save_state(dataset("a.txt", vocab_of(source, rules), **options), name)
    save_state(dataset("store", SST2), "store")
    save_state(dataset("store", SST2, shard=(1, 2)), "part")


def results():
    """Of the files in the current folder."""
    texts, graphs = tf.constant(TEXTS), tf.saved_model.load("graphs")
    found = {f"graph, {name}": [call(texts)] for name, call in graphs.signatures.items()}
    layer = keras.saving.deserialize_keras_object(json.loads(Path("layer.json").read_text()))
    found["layer"] = [layer((texts, texts[::-1]))]
    found["saved vocabulary"] = [bp.numpy.bert_preprocess("store", (TEXTS, TEXTS[::-1]))]
    # That release read a hub name by Google's rules, and kept typed special tokens in a corpus.
    as_read_then = {
        "sst2": (bp.Vocab.load(SST2, rules="google"), {}),
        "sst2-own-rules": (bp.Vocab.load(SST2, keep_special_tokens=True), {}),
        "mpnet": ("packed", {"first_position": 0}),
    }
    for name, (vocab, more) in as_read_then.items():
        found[f"state, {name}"] = resumed(dataset("a.txt", vocab, **STATES[name][2], **more), name)
    found["store"] = dataset("store", None)
    found["store, own rules"] = dataset("store-own-rules", None)
    found["store, resumed"] = resumed(dataset("store", None), "store")
    found["part, resumed"] = resumed(dataset("store", None, shard=(1, 2)), "part")
    found |= {name: bp.numpy.load_shards(name, seed=1) for name in ("shards", "packed")}
    return {name: seeded_passes.digest(batches) for name, batches in found.items()}


def _stand_ins():
    """Yields a mark, and the text that it stands for in the zip file."""
    for number, source in enumerate((SST2, MPNET)):
        lines = Path(huggingface_hub.hf_hub_download(source, "vocab.txt")).read_bytes().decode()
        tokens = lines.removesuffix("\n").split("\n")
        entries = (f"{json.dumps(token)}: {id_}" for id_, token in enumerate(tokens))
        yield f"@lines {number}@", "\n".join(tokens)
        yield f"@string {number}@", json.dumps("\n".join(tokens))
        yield f"@entries {number}@", ",\n      ".join(entries)


def replace_everywhere(pairs):
    for path in [*Path().rglob("*.json"), *Path().rglob("vocab.txt")]:
        data = path.read_bytes()
        for old, new in pairs:
            data = data.replace(old.encode(), new.encode())
        path.write_bytes(data)


def unpack(archive):
    """Into the current folder."""
    shutil.unpack_archive(archive)
    replace_everywhere(list(_stand_ins()))


if __name__ == "__main__":
    archive = os.path.abspath(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        store()
        Path("results.json").write_text(json.dumps(results(), indent=2))
        replace_everywhere([(os.getcwd(), "/stored"), *(pair[::-1] for pair in _stand_ins())])
        shutil.make_archive(archive.removesuffix(".zip"), "zip", scratch)
