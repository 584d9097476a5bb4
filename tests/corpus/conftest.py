import functools

import corpora
import pytest

from tf_bertprep.corpus.read import files, groups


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
def streamed(monkeypatch):
    """Treats gzip files of several blocks as it does those of many groups."""
    monkeypatch.setattr(files, "_MAX_REREAD_BYTES", 0)


@pytest.fixture
def tiny_blocks(monkeypatch):
    """Makes a few dozen KiB as many blocks, groups and units as a few dozen MiB would be."""
    monkeypatch.setattr(groups, "BLOCK_BYTES", 2**9)
    monkeypatch.setattr(groups, "GROUP_BYTES", 2**14)
    monkeypatch.setattr(files, "_SMALL_FILE_BYTES", 2**9)
    monkeypatch.setattr(files, "_MAX_REREAD_BYTES", 2**15)
