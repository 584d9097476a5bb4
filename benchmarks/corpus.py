"""From files to batches and to shards: speed and memory."""

import collections
import contextlib
import functools
import gzip
import importlib
import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from backports import zstd

from benchmarks import pipelines
from benchmarks.inputs import Model

Sources = dict[str, tuple[str, str, dict[str, Any]]]  # A suffix, what ends a record, and options.

_OPENERS: dict[str, Any] = {".gz": functools.partial(gzip.open, compresslevel=4), ".zst": zstd.open}


@contextlib.contextmanager
def written(
    text: bytes, megabytes: int, suffix: str = ".txt", separator: str = "\n\n"
) -> Iterator[Path]:
    """Gives a file of about that size, which repeats `text` or holds its first lines."""
    documents = text.decode().split(separator) if suffix != ".txt" else []
    if suffix.startswith(".jsonl"):
        text = "".join(json.dumps({"text": each}) + "\n" for each in documents).encode()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"corpus{suffix}")
        if suffix.startswith(".tfrecord"):
            _write_tfrecords(path, documents * round(megabytes * 10**6 / len(text)))
        elif suffix == ".parquet":
            arrow, parquet = map(importlib.import_module, ["pyarrow", "pyarrow.parquet"])
            table = arrow.table({"text": documents})
            with parquet.ParquetWriter(path, table.schema) as writer:
                for _ in range(round(megabytes * 10**6 / len(text))):
                    writer.write_table(table)
        else:
            with _OPENERS.get(path.suffix, open)(path, "wb") as file:
                for left in range(megabytes * 10**6, 0, -len(text)):
                    file.write(text[: text.rfind(b"\n", 0, left) + 1])
        yield path


def _write_tfrecords(path: Path, documents: list[str]) -> None:
    import tensorflow as tf

    @functools.cache
    def example(document: str) -> Any:
        made = tf.train.Example()
        made.features.feature["text"].bytes_list.value.append(document.encode())
        return made.SerializeToString()

    options = tf.io.TFRecordOptions("GZIP" if path.suffix == ".gz" else "", compression_level=4)
    with tf.io.TFRecordWriter(str(path), options) as writer:
        for document in documents:
            writer.write(example(document))


def _prepare(model: Model, path: Path, *flags: str) -> None:
    from tf_bertprep.cli import main

    files = [str(path), "--vocab", model.file("vocab.txt"), "-o", f"{path}.out"]
    main(["prepare", *files, "--strategy=next_sentence", *flags], standalone_mode=False)


def our_preparation(model: Model, text: bytes, *flags: str) -> float:
    """Returns MB/s. It leaves out imports, but not checking the corpus."""
    importlib.import_module("tf_bertprep.cli")
    with written(text, 300) as path:
        start = time.perf_counter()
        _prepare(model, path, *flags)
        return path.stat().st_size / 1e6 / (time.perf_counter() - start)


def googles_preparation(model: Model, text: bytes) -> float:
    """Returns MB/s, on less text: the script is slow, and holds all its output in memory."""
    import tensorflow as tf

    sys.modules["tensorflow"] = tf.compat.v1  # The script was written for TensorFlow 1.
    from bert import create_pretraining_data as script

    with written(text, 3) as path:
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


def _dataset(model: Model, path: Path, in_numpy: bool, **options: Any) -> Any:
    import tf_bertprep as bp

    make = bp.numpy.pretraining_dataset if in_numpy else bp.pretraining_dataset
    return make(path, model.file("vocab.txt"), **options)


_SOURCES: Sources = {
    "plain text": (".txt", "", {}),
    "plain text, next_sentence": (".txt", "", {"strategy": "next_sentence"}),
    "gzip text": (".txt.gz", "\n\n", {}),
    "JSON Lines": (".jsonl", "\n\n", {}),
    "zstd JSON Lines": (".jsonl.zst", "\n\n", {}),
    "Parquet": (".parquet", "\n\n", {}),
    "JSON Lines, a sentence to a record": (".jsonl", "\n", {}),
}
_TFRECORD_SOURCES: Sources = {
    "JSON Lines": (".jsonl", "\n\n", {}),
    "TFRecords": (".tfrecord", "\n\n", {}),
    "gzip TFRecords": (".tfrecord.gz", "\n\n", {}),
}
_TURNS = 7
_TURN_BATCHES = 1000  # So many that what was made ahead of a turn hardly counts.


def _speeds_to_the_first(
    sources: Sources, in_numpy: bool, model: Model, text: bytes
) -> dict[str, float]:
    """The sources take turns, and each gives the median of its ratios."""
    with contextlib.ExitStack() as files, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # That one large packed file is hardly shuffled.
        drawers = {}
        for name, (suffix, separator, options) in sources.items():
            path = files.enter_context(written(text, 100, suffix, separator))
            drawers[name] = drawer(
                _dataset(model, path, in_numpy, epochs=None, **options), in_numpy
            )
        turns = [{name: turn(draw) for name, draw in drawers.items()} for _ in range(_TURNS)]
    first, *others = sources
    ratios = {
        name: statistics.median(each[name] / each[first] for each in turns) for name in others
    }
    return {f"{first}, examples/s": statistics.median(each[first] for each in turns), **ratios}


def turn(draw: Callable[[int], float]) -> float:
    time.sleep(0.3)  # The source before it may still be reading ahead.
    return draw(_TURN_BATCHES)


def drawer(dataset: Any, in_numpy: bool) -> Callable[[int], float]:
    """Returns a function that draws so many batches, and gives examples per second."""
    if not in_numpy:
        return pipelines.drawer(dataset)
    batches = iter(dataset)

    def draw(count: int) -> float:
        start = time.perf_counter()
        rows = sum(len(batch["input_mask"]) for batch in itertools.islice(batches, count))
        return rows / (time.perf_counter() - start)

    return draw


def _in_numpy_and_tf_data(sources: Sources) -> dict[str, Callable[..., dict[str, float]]]:
    return {
        "tf_bertprep NumPy": functools.partial(_speeds_to_the_first, sources, True),
        "tf_bertprep tf.data": functools.partial(_speeds_to_the_first, sources, False),
    }


DATASET_CONTESTANTS = _in_numpy_and_tf_data(_SOURCES)
TFRECORD_CONTESTANTS = _in_numpy_and_tf_data(_TFRECORD_SOURCES)


def _stream_once(model: Model, path: Path) -> None:
    _dataset(model, path, in_numpy=False).reduce(0, lambda count, _: count + 1)


def _stream_numpy_once(model: Model, path: Path, **options: Any) -> None:
    collections.deque(_dataset(model, path, in_numpy=True, **options), maxlen=0)


def _load_shards_once(model: Model, path: Path) -> None:
    import tf_bertprep as bp

    command = [sys.executable, "-c", "from tf_bertprep.cli import main; main()", "prepare"]
    subprocess.run([*command, path, "-o", f"{path}.out"], check=True, capture_output=True)
    collections.deque(bp.numpy.load_shards(f"{path}.out"), maxlen=0)


def _memory(
    job: Callable[[Model, Path], None], suffix: str = ".txt", blank_lines: bool = True
) -> Callable[[Model, bytes], dict[str, float]]:
    def peaks(model: Model, text: bytes) -> dict[str, float]:
        """Each in a process that has not written the corpus, and so has a peak of its own."""
        found = {}
        for name, megabytes in [("100 MB", 100), ("1 GB", 1000)]:
            whole = text if blank_lines else text.replace(b"\n\n", b"\n")
            with written(whole, megabytes, suffix) as path, get_context("spawn").Pool(1) as pool:
                found[name] = pool.apply(_peak_mebibytes, (job, model, path))
        return found

    return peaks


def _peak_mebibytes(job: Callable[[Model, Path], None], model: Model, path: Path) -> float:
    job(model, path)
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 2**10


MEMORY_CONTESTANTS = {
    "tf_bertprep NumPy": _memory(_stream_numpy_once),
    "tf_bertprep NumPy, no blank line": _memory(
        functools.partial(_stream_numpy_once, documents="blank_line"), blank_lines=False
    ),
    "tf_bertprep NumPy, zstd JSON Lines": _memory(_stream_numpy_once, ".jsonl.zst"),
    "tf_bertprep NumPy, Parquet": _memory(_stream_numpy_once, ".parquet"),
    "tf_bertprep prepare": _memory(_prepare),
    "tf_bertprep load_shards": _memory(_load_shards_once),
    "tf_bertprep tf.data, with TensorFlow": _memory(_stream_once),
}
