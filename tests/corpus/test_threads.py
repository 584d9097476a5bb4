"""Any number of threads gives the same batches, states and files."""

import gzip
import itertools
import sqlite3
import threading

import corpora
import pytest

import tf_bertprep as bp
from tf_bertprep.corpus import engine

DOCUMENTS = corpora.numbered([8] * 40)
pytestmark = pytest.mark.filterwarnings("ignore:.*can only be read from the start")


@pytest.fixture(params=["spans", "streams"])
def corpus(request, tmp_path, tiny_blocks, monkeypatch):
    monkeypatch.setattr(engine, "_SLICE_VALUES", 2**7)
    path = corpora.write(tmp_path / "c.txt", DOCUMENTS, 400)
    if request.param == "spans":
        return path
    (folder := tmp_path / "packed").mkdir()
    text = (tmp_path / "c.txt").read_bytes()
    for number in range(5):
        (folder / f"{number}.txt.gz").write_bytes(gzip.compress(text[: len(text) // 3]))
    return folder


def test_batches_tallies_and_states_do_not_depend_on_the_threads(corpus):
    def drawn(threads):
        dataset = corpora.dataset(corpus, bp.numpy, threads=threads, batch_size=8, epochs=2)
        return [
            (batch["input_word_ids"].tolist(), dataset.seen(), dataset.state_dict())
            for batch in dataset
        ]

    before = threading.active_count()
    assert drawn(5) == drawn(1)
    assert threading.active_count() <= before


@pytest.mark.parametrize("format", ["tokens", "tfrecord"])
def test_prepared_files_do_not_depend_on_the_threads(corpus, tmp_path, format):
    def written(workers):
        output = tmp_path / str(workers)
        bp.prepare(corpus, corpora.vocab(), output, format=format, workers=workers)
        return {path.name: path.read_bytes() for path in output.iterdir()}

    assert written(5) == written(1)


def test_iterable_of_the_user_is_read_on_the_calling_thread():
    """sqlite3 refuses any other thread."""
    database = sqlite3.connect(":memory:")

    class Texts:
        def __iter__(self):
            return (text for (text,) in database.execute("select 'w5 w6' union all select 'w7'"))

    dataset = corpora.dataset(Texts(), bp.numpy, threads=3, strategy="lines", mask_rate=0)
    assert sorted(corpora.rows(dataset)) == [[5, 6], [7]]
    database.close()


def test_batch_that_is_kept_is_not_overwritten_by_later_ones(corpus):
    dataset = corpora.dataset(corpus, bp.numpy, threads=2, batch_size=8, epochs=12)
    kept = [
        (b["input_word_ids"], b["input_word_ids"].tolist())
        for b in itertools.islice(dataset, 0, None, 9)
    ]
    assert len(kept) > 3
    assert all(ids.tolist() == then for ids, then in kept)
