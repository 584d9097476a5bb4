"""What `prepare` and a NumPy dataset gain from many cores, and the memory that threads take."""

import collections
import contextlib
import functools
import itertools
import os
import shutil
import time
import warnings
from collections.abc import Callable, Iterator
from multiprocessing import get_context
from pathlib import Path
from unittest import mock

import tf_bertprep as bp
from benchmarks import cpu_samples
from benchmarks.corpus import written
from benchmarks.inputs import Model

# Takes a corpus and a number of threads, and returns the task that is measured.
Target = Callable[[Path, bp.Vocab, int], Callable[[], object]]

_CORES = 16
_FILE_MEGABYTES = 8
_FILES = 64
_SUFFIXES = {"text": ".txt", "JSON Lines": ".jsonl", "zstd": ".jsonl.zst", "Parquet": ".parquet"}
_BATCHES = 4000  # About one pass.


def _preparing(format: str, corpus: Path, vocab: bp.Vocab, threads: int) -> Callable[[], object]:
    """The whole call counts, with its checks of the corpus and its manifest, but no import."""
    output = corpus.with_name("output")
    shutil.rmtree(output, ignore_errors=True)
    return functools.partial(bp.prepare, corpus, vocab, output, format=format, workers=threads)  # type: ignore[arg-type]


def _drawing(corpus: Path, vocab: bp.Vocab, threads: int) -> Callable[[], object]:
    """Opening the corpus does not count, since a run does that once."""
    batches = bp.numpy.pretraining_dataset(corpus, vocab, threads=threads, epochs=None, seed=0)
    return lambda: collections.deque(itertools.islice(batches, _BATCHES), maxlen=0)


def _drawing_from_store(corpus: Path, vocab: bp.Vocab, threads: int) -> Callable[[], object]:
    bp.prepare(corpus, vocab, store := corpus.with_name("store"), format="tokens")
    return _drawing(store, vocab, threads)


TARGETS: dict[str, Target] = {
    "tf_bertprep prepare, to a store": functools.partial(_preparing, "tokens"),
    "tf_bertprep prepare, to TFRecords": functools.partial(_preparing, "tfrecord"),
    "tf_bertprep NumPy": _drawing,
}


@contextlib.contextmanager
def _corpus(text: bytes, suffix: str, files: int) -> Iterator[Path]:
    """Gives so many files of 8 MB, or one of 512 MB. They are links to one, which saves writing."""
    megabytes = _FILE_MEGABYTES * (_FILES if files == 1 else 1)
    with written(text, megabytes, suffix) as path, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # That large compressed files are hardly shuffled.
        (folder := path.with_name("files")).mkdir()
        for number in range(files):
            os.link(path, folder / f"{number}{suffix}")
        yield folder


def _cases(
    target: Target, text: bytes, files: int, sources: list[str]
) -> Iterator[tuple[str, Target, Path]]:
    for name in sources:
        with _corpus(text, _SUFFIXES[name], files) as corpus:
            yield name, target, corpus
            if target is _drawing and name == "text" and files > 1:
                yield "a store", _drawing_from_store, corpus


def _shares(target: Target, model: Model, text: bytes, files: int) -> dict[str, float]:
    vocab, found = bp.Vocab.load(model.name), {}
    sources = ["text", "zstd"] if files == 1 else list(_SUFFIXES)
    for name, own, corpus in _cases(target, text, files, sources):
        # The checks of a corpus start a thread for each core that they see.
        with mock.patch("os.sched_getaffinity", return_value=range(_CORES)):
            shares = cpu_samples.shares(own(corpus, vocab, _CORES), _CORES)
        found[f"{name}: holds the GIL"] = shares.with_gil
        found[f"{name}: holds the GIL or is serial"] = shares.serial
        found[f"{name}: projected time on {_CORES} cores"] = shares.on_cores
    return found


shares_of_many_files = functools.partial(_shares, files=_FILES)
shares_of_large_corpus = functools.partial(_shares, files=4 * _FILES)
shares_of_one_file = functools.partial(_shares, files=1)


def gains(target: Target, model: Model, text: bytes) -> dict[str, float]:
    """Returns the time with one thread on one core, over that with a thread on every core."""
    vocab, cores = bp.Vocab.load(model.name), sorted(os.sched_getaffinity(0))

    def seconds(target: Target, corpus: Path, count: int) -> float:
        task = target(corpus, vocab, count)
        os.sched_setaffinity(0, cores[:count])
        start = time.perf_counter()
        task()
        os.sched_setaffinity(0, cores)
        return time.perf_counter() - start

    def gain(target: Target, corpus: Path) -> float:
        # A first run also pays for memory that is new to the process, so the best of three counts.
        turns = [[seconds(target, corpus, count) for count in (1, len(cores))] for _ in range(3)]
        return min(on_one for on_one, _ in turns) / min(on_all for _, on_all in turns)

    return {
        f"{name}, on {len(cores)} cores": gain(own, path)
        for name, own, path in _cases(target, text, _FILES, ["text", "zstd"])
    }


def peak_memory(target: Target, model: Model, text: bytes) -> dict[str, float]:
    """Each figure is from a new process, which has a peak of its own."""
    found = {}
    for name in ("text", "zstd"):
        with _corpus(text, _SUFFIXES[name], _FILES) as corpus:
            for threads in (1, _CORES):
                with get_context("spawn").Pool(1) as pool:
                    peak = pool.apply(_peak_mebibytes, (target, corpus, model, threads))
                found[f"{name}, {threads} thread(s)"] = peak
    return found


def _peak_mebibytes(target: Target, corpus: Path, model: Model, threads: int) -> float:
    warnings.simplefilter("ignore")
    target(corpus, bp.Vocab.load(model.name), threads)()
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 2**10
