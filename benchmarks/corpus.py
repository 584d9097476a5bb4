"""From files to batches and to shards: speed and memory."""

import contextlib
import gzip
import importlib
import json
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks import inputs, pipelines
from benchmarks.inputs import Model


@contextlib.contextmanager
def _written(text: bytes, megabytes: int, suffix: str = ".txt") -> Iterator[Path]:
    """Gives a file of about that size, which repeats `text` or holds its first lines."""
    if suffix == ".jsonl":
        documents = text.decode().split("\n\n")
        text = "".join(json.dumps({"text": each}) + "\n" for each in documents).encode()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"corpus{suffix}")
        with gzip.open(path, "wb", 4) if suffix == ".txt.gz" else path.open("wb") as file:
            for left in range(megabytes * 10**6, 0, -len(text)):
                file.write(text[: text.rfind(b"\n", 0, left) + 1])
        yield path


def _prepare(model: Model, path: Path, *flags: str) -> None:
    from tf_bertprep.cli import main

    files = [str(path), "--vocab", model.file("vocab.txt"), "-o", f"{path}.out"]
    main(["prepare", *files, "--strategy=next_sentence", *flags], standalone_mode=False)


def our_preparation(model: Model, text: bytes, *flags: str) -> float:
    """Returns MB/s. It leaves out imports, but not checking the corpus and tracing."""
    importlib.import_module("tf_bertprep.corpus.shards.worker")
    with _written(text, 300) as path:
        start = time.perf_counter()
        _prepare(model, path, *flags)
        return path.stat().st_size / 1e6 / (time.perf_counter() - start)


def googles_preparation(model: Model, text: bytes) -> float:
    """Returns MB/s, on less text: the script is slow, and holds all its output in memory."""
    import tensorflow as tf

    sys.modules["tensorflow"] = tf.compat.v1  # The script was written for TensorFlow 1.
    from bert import create_pretraining_data as script

    with _written(text, 3) as path:
        files = [f"--input_file={path}", f"--output_file={path}.out"]
        script.FLAGS(["", *files, f"--vocab_file={model.file('vocab.txt')}", "--dupe_factor=1"])
        start = time.perf_counter()
        script.main(None)
        return path.stat().st_size / 1e6 / (time.perf_counter() - start)


PREPARE_CONTESTANTS: dict[str, Callable[[Model, bytes], float]] = {
    "tf_bertprep": our_preparation,
    "tf_bertprep, Parquet": lambda model, text: our_preparation(model, text, "--format=parquet"),
    "create_pretraining_data.py": googles_preparation,
}


def _dataset(model: Model, path: Path, **options: Any) -> Any:
    import tf_bertprep as bp

    return bp.pretraining_dataset(path, model.file("vocab.txt"), **options)


def _streaming(suffix: str, strategy: str) -> Callable[[Model, bytes], float]:
    def examples_per_second(model: Model, text: bytes) -> float:
        with _written(text, 100, suffix) as path:
            dataset = _dataset(model, path, strategy=strategy, epochs=None)
            # So many batches that what was made ahead, before the clock starts, hardly counts.
            return pipelines.drawer(dataset)(2000)

    return examples_per_second


def _in_memory(model: Model, text: bytes) -> float:
    preprocess = pipelines.ours(model, 128)
    return pipelines.examples_per_second(preprocess, inputs.lines_of(text), passes=20)


DATASET_CONTESTANTS = {
    "tf_bertprep full_sentences": _streaming(".txt", "full_sentences"),
    "tf_bertprep next_sentence": _streaming(".txt", "next_sentence"),
    "tf_bertprep full_sentences, gzip": _streaming(".txt.gz", "full_sentences"),
    "tf_bertprep full_sentences, JSON Lines": _streaming(".jsonl", "full_sentences"),
    "bert_pretrain_preprocess, text in memory": _in_memory,
}


def _peak_mebibytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10


def _stream_once(model: Model, path: Path) -> None:
    _dataset(model, path).reduce(0, lambda count, _: count + 1)


def _memory(
    job: Callable[[Model, Path], None], megabytes: int, blank_lines: bool = True
) -> Callable[[Model, bytes], float]:
    def mebibytes_above_idle(model: Model, text: bytes) -> float:
        with _written(text if blank_lines else text.replace(b"\n\n", b"\n"), megabytes) as path:
            import tensorflow as tf

            tf.constant(1) + 1
            idle = _peak_mebibytes()
            job(model, path)
            return _peak_mebibytes() - idle

    return mebibytes_above_idle


MEMORY_CONTESTANTS = {
    "tf_bertprep dataset, 100 MB": _memory(_stream_once, 100),
    "tf_bertprep dataset, 1 GB": _memory(_stream_once, 1000),
    "tf_bertprep dataset, 100 MB, no blank line": _memory(_stream_once, 100, blank_lines=False),
    "tf_bertprep dataset, 1 GB, no blank line": _memory(_stream_once, 1000, blank_lines=False),
    "tf_bertprep prepare, 100 MB": _memory(_prepare, 100),
    "tf_bertprep prepare, 1 GB": _memory(_prepare, 1000),
}
