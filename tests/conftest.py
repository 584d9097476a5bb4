import dataclasses
import functools
import gc
import gzip
import os
from pathlib import Path

import corpora
import hypothesis
import pytest

import tf_bertprep as bp
from tf_bertprep.corpus import groups
from tf_bertprep.corpus.formats import file as files
from tf_bertprep.corpus.sources import held_streams

# These have an environment with PyTorch and no TensorFlow, which `make test-torch` sets up.
NEED_TORCH = ["huggingface", "pytorch"]
collect_ignore = ["proof", "support", *NEED_TORCH]

# TensorFlow is millions of objects, and walking them for garbage took a third of the tests' time.
gc.set_threshold(100_000)
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, in every new process.

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


def pytest_collection_modifyitems(config, items):
    for item in items:
        if "shared" in getattr(item, "fixturenames", ()):
            item.add_marker("shared")
        if item.path.parent.name in NEED_TORCH:
            item.add_marker("torch")
    if not os.environ.get("EXHAUSTIVE"):
        long = [item for item in items if item.get_closest_marker("exhaustive")]
        config.hook.pytest_deselected(items=long)
        items[:] = [item for item in items if not item.get_closest_marker("exhaustive")]


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data: corpora and known results."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "corpora").is_dir():
        reason = "needs the corpora and cases in ../shared, which are not part of the repository"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return folder


@pytest.fixture(scope="session")
def corpus(shared):
    @functools.cache
    def lines(name):
        with gzip.open(shared / "corpora" / f"{name}.txt.gz") as file:
            return file.read().decode().split("\n")

    return lines


@pytest.fixture(scope="session")
def uncased():
    return bp.Vocab.load()


@pytest.fixture(scope="session")
def tiny():
    """Ids: the five special tokens from 0, then a to e from 5, then ##a to ##e from 10."""
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    return bp.Vocab([*special, *"abcde", *(f"##{letter}" for letter in "abcde")])


@pytest.fixture(scope="session")
def of_model(tiny):
    """`tiny`, as that of a checkpoint whose model takes 100 positions."""
    spec = dataclasses.replace(tiny.spec, max_seq_length=100)
    return bp.Vocab.of_description(tiny.description.with_spec(spec))


@pytest.fixture(scope="session")
def documents():
    return corpora.numbered([20] * 400)


@pytest.fixture(scope="session")
def all_ids(documents):
    return corpora.flat(corpora.flat(documents))


@pytest.fixture(scope="session")
def large(tmp_path_factory, documents):
    """Gives `documents` as a file of 20 MB, in the format of the suffix."""
    folder = tmp_path_factory.mktemp("large")
    return functools.cache(
        lambda suffix: corpora.write(folder / f"corpus{suffix}", documents, corpora.LARGE)
    )


@pytest.fixture(scope="session")
def small(tmp_path_factory, documents):
    return corpora.write(tmp_path_factory.mktemp("small") / "corpus.txt", documents[:20])


@pytest.fixture
def untraced(monkeypatch):
    """Runs the portable tokenizer's ops one by one, since tracing takes seconds a vocabulary.

    With EXHAUSTIVE=1 they are traced.
    """
    if not os.environ.get("EXHAUSTIVE"):
        monkeypatch.setattr("tf_bertprep.ops.portable.tokenizer._tokenizers", {})
        monkeypatch.setattr("tf_bertprep.ops.portable.tokenizer._traced", lambda body, *_: body)


@pytest.fixture
def streamed(monkeypatch):
    """Treats gzip files of several blocks as it does those of many groups."""
    monkeypatch.setattr(files, "_MAX_REREAD_BYTES", 0)
    monkeypatch.setattr(held_streams, "MAX_GROUPS", 0)


@pytest.fixture
def tiny_blocks(monkeypatch):
    """Makes a few dozen KiB as many blocks, groups and units as a few dozen MiB would be."""
    monkeypatch.setattr(groups, "BLOCK_BYTES", 2**9)
    monkeypatch.setattr(groups, "GROUP_BYTES", 2**14)
    monkeypatch.setattr(files, "_SMALL_FILE_BYTES", 2**9)
    monkeypatch.setattr(files, "_MAX_REREAD_BYTES", 2**15)
