"""Records that can only be read from their file's start are shuffled in memory, if they fit."""

import itertools

import corpora
import pytest

from tf_bertprep.corpus.sources import held_streams

pytestmark = pytest.mark.usefixtures("tiny_blocks")
DOCUMENTS = [[[id_]] for id_ in range(5, 405)]
SPACES = 200  # The documents then fill five groups.


def order(path, **options):
    return corpora.text_ids(corpora.unmasked_rows(path, strategy="lines", **options))


@pytest.mark.parametrize("suffix", [".jsonl.gz", ".csv", ".tfrecord", ".parquet"])
def test_sorted_records_are_mixed_from_the_start_and_come_once(tmp_path, suffix):
    path = corpora.write(tmp_path / f"c{suffix}", DOCUMENTS, SPACES)
    found = order(path)
    assert sorted(found) == list(range(5, 405))
    assert 10 < sum(id_ > 205 for id_ in found[:50]) < 40
    for rank in range(3):
        own = order(path, shard=(rank, 3), shuffle=False)
        assert sorted(order(path, shard=(rank, 3))) == own


def test_a_state_resumes_among_them(tmp_path):
    path = corpora.write(tmp_path / "c.jsonl.gz", DOCUMENTS, SPACES)
    dataset, resumed = (
        corpora.dataset(path, batch_size=4, epochs=2, mask_rate=0) for _ in range(2)
    )
    batches = iter(dataset)
    assert len(list(itertools.islice(batches, 7))) == 7
    state = dataset.state_dict()
    resumed.load_state_dict(state)
    corpora.assert_same_batches(resumed, batches)
    with pytest.warns(UserWarning, match="epoch 0 begins again"):
        resumed.load_state_dict(state | {"tf_bertprep_state": 2})
    assert sorted(corpora.text_ids(corpora.rows(resumed))) == sorted([*range(5, 405)] * 2)


def test_past_the_limit_they_are_streamed_with_a_warning(tmp_path, monkeypatch):
    monkeypatch.setattr(held_streams, "MAX_GROUPS", 4)
    with pytest.warns(UserWarning, match="can only be read from the start"):
        found = order(corpora.write(tmp_path / "c.jsonl.gz", DOCUMENTS, SPACES))
    assert max(found[:50]) < 205


def test_records_that_outgrow_their_stated_size_all_come(tmp_path):
    documents = [[[id_]] for id_ in range(5, 4005)]  # Each counts for more than its bytes.
    path = corpora.write(tmp_path / "c.csv", documents, spaces=5)
    assert sorted(order(path)) == list(range(5, 4005))
