"""Exported models beside TF Text's and keras-hub's, in TensorFlow's C API as a server runs them."""

import functools
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks import costs, inputs
from benchmarks.inputs import Model

ROOT = Path(__file__).parents[1]
LENGTH = 128
EMOJI = " 🙂"
EXAMPLE = b"\n\x0f\n\r\n\x04text\x12\x05\n\x03\n\x01a"  # A tf.Example whose "text" is "a".
FIRST_REQUESTS = {
    "serving_default": [f"text=Café{EMOJI}".encode()],
    "sentences": [b"sentences=a"],
    "pair": [b"text_a=a", b"text_b=b"],
    "examples": [b"examples=" + EXAMPLE],
}

# Writes a model into a folder, and returns the op libraries that it needs.
Export = Callable[[Model, Path], list[Path]]


def ours(model: Model, folder: Path) -> list[Path]:
    import tf_bertprep as bp

    bp.export(model.file("vocab.txt"), folder)
    return []


def tf_text(model: Model, folder: Path, is_fast: bool) -> list[Path]:
    import tensorflow as tf
    import tensorflow_text as text

    module = tf.Module()
    if is_fast:
        module.tokenizer = text.FastBertTokenizer(model.tokens(), lower_case_nfd_strip_accents=True)
        steps = costs.tf_text_steps(module.tokenizer.tokenize)
        names = ["fast_bert_normalizer", "fast_wordpiece_tokenizer", "trimmer_ops"]
    else:
        module.tokenizer = text.BertTokenizer(model.file("vocab.txt"), lower_case=True)
        steps = costs.tf_text_steps(lambda x: module.tokenizer.tokenize(x).merge_dims(-2, -1))
        names = ["normalize_ops", "regex_split_ops", "wordpiece_tokenizer", "trimmer_ops"]
    signature = tf.function(steps, [tf.TensorSpec([None], tf.string, "text")], autograph=False)
    tf.saved_model.save(module, str(folder), signature)
    return [Path(text.__file__).parent / f"python/ops/_{name}.so" for name in names]


CONTESTANTS: dict[str, Export] = {
    "tf_bertprep, portable": ours,
    "TF Text BertTokenizer": functools.partial(tf_text, is_fast=False),
    "TF Text FastBertTokenizer": functools.partial(tf_text, is_fast=True),
}


def ours_by_name(model: Model, folder: Path) -> list[Path]:
    import tf_bertprep as bp

    bp.export(model.name, folder, max_seq_length=LENGTH)
    return []


def keras_hubs(model: Model, folder: Path) -> list[Path]:
    """Its tokenizer alone, which adds no special tokens and makes no mask."""
    inputs.import_tokenizers_below_1()  # Its BPE needs that.
    import keras
    import tensorflow as tf
    import tensorflow_text as text
    from keras_hub import models

    if "xlm" in model.name:
        library, proto = "sentencepiece_tokenizer", model.file("sentencepiece.bpe.model")
        tokenizer = models.XLMRobertaTokenizer(proto)
    else:
        library, files = "regex_split_ops", map(model.file, ["vocab.json", "merges.txt"])
        tokenizer = models.RobertaTokenizer(*files)
    tokenizer([inputs.WARM_UP])  # Builds it.
    archive = keras.export.ExportArchive()
    archive.track(tokenizer)
    archive.add_endpoint(
        "serve",
        lambda text: tokenizer(text).to_tensor(shape=[None, LENGTH]),
        [tf.TensorSpec([None], tf.string, "text")],
    )
    archive.write_out(str(folder), verbose=False)
    return [Path(text.__file__).parent / f"python/ops/_{library}.so"]


ENCODER_CONTESTANTS: dict[str, Export] = {
    "tf_bertprep, portable": ours_by_name,
    "keras-hub's tokenizer": keras_hubs,
}


def runner() -> Path:
    """Compiles it, since that of `make test-serving` has the sanitizers."""
    import tensorflow as tf

    source, program = ROOT / "cc/tools/run_saved_model.cc", ROOT / "build/run_saved_model"
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        program.parent.mkdir(exist_ok=True)
        folder = tf.sysconfig.get_lib()
        flags = ["-std=c++20", "-O2", f"-I{tf.sysconfig.get_include()}", f"-L{folder}"]
        flags += [f"-Wl,-rpath,{folder},--no-as-needed,--allow-shlib-undefined"]
        flags += ["-l:libtensorflow_cc.so.2", "-l:libtensorflow_framework.so.2"]
        subprocess.run(["g++", source, "-o", program, *flags], check=True)
    return program


def signatures(folder: Path) -> list[str]:
    from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

    [graph] = SavedModel.FromString((folder / "saved_model.pb").read_bytes()).meta_graphs
    return [name for name in FIRST_REQUESTS if name in graph.signature_def]


def figures(
    export: Export, model: Model, english: list[str], others: list[str], has_long_text: bool = True
) -> dict[str, Any]:
    def spread(lines: list[str], size: int) -> list[list[str]]:
        return [lines[start :: len(lines) // size][:size] for start in range(101)]

    cases = {
        "a sentence, ms": [[line] for line in english[:: len(english) // 301]],
        "32 sentences, ms": spread(english, 32),
        "32 sentences, one with an emoji, ms": [[a + EMOJI, *b] for a, *b in spread(english, 32)],
        "32 sentences in many languages, ms": spread(others, 32),
    }
    if has_long_text:
        cases["one text of 10 MB, ms"] = [[" ".join(english)[: 10**7]]] * 3
    later = [
        [b"serving_default", *(b"text=" + text.encode() for text in batch)]
        for batches in cases.values()
        for batch in batches
    ]
    with tempfile.TemporaryDirectory() as scratch:
        libraries = [
            flag for each in export(model, Path(scratch)) for flag in ("--load", str(each))
        ]
        first = [[name.encode(), *FIRST_REQUESTS[name]] for name in signatures(Path(scratch))]
        size = sum(file.stat().st_size for file in Path(scratch).rglob("*") if file.is_file())
        requests = b"\x1e".join(b"\x1f".join(fields) for fields in first + later)
        printed = subprocess.check_output([str(runner()), *libraries, scratch], input=requests)
    times, resident = zip(*(map(float, line.split()) for line in printed.splitlines()), strict=True)
    ready = 2 + len(first)
    rest = iter(times[ready:])
    return {
        "on disk, MB": size / 1e6,
        "loading, and a first request to each signature, ms": sum(times[:ready]),
        "memory added, MiB": resident[ready - 1] - resident[0],
        **{name: statistics.median(next(rest) for _ in each) for name, each in cases.items()},
    }
