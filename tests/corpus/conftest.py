import functools

import corpora
import pytest

from tf_bertprep.corpus.read import files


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
