import io
import itertools
import shutil

import corpora
import numpy as np
import pytest
from helpers import as_lists

import tf_bertprep as bp
from tf_bertprep.corpus import examples
from tf_bertprep.corpus.engine import Engine
from tf_bertprep.corpus.formats import shards
from tf_bertprep.corpus.iterator import Batches
from tf_bertprep.corpus.options import Options

FORMATS = ["tfrecord", "parquet"]


@pytest.fixture
def corpus(tmp_path, tiny_blocks, documents):
    return corpora.write(tmp_path / "c.txt", documents[:150])


def prepared(corpus, format_, **options):
    folder = corpus.with_name("shards")
    manifest = bp.prepare(
        corpus, corpora.vocab(), folder, format=format_, max_seq_length=16, **options
    )
    assert len(manifest["shards"]) > 2
    return folder


@pytest.mark.parametrize("format_", FORMATS)
@pytest.mark.parametrize("strategy", ["next_sentence", "packed"])
def test_shards_give_the_datasets_batches_in_any_layout(corpus, format_, strategy):
    folder = prepared(corpus, format_, strategy=strategy)
    own = {"tfrecord": "google", "parquet": "huggingface"}[format_]
    other = "huggingface_flat" if strategy == "packed" else "keras_hub"
    for layout in (None, "tf", "huggingface", other):
        options = Options(strategy=strategy, layout=layout or own, max_seq_length=16, seed=0)
        expected = as_lists(list(Batches(Engine.of_corpus(corpus, corpora.vocab(), options))))
        for api in (bp, bp.numpy):
            assert as_lists(list(api.load_shards(folder, layout=layout, shuffle=False))) == expected


def test_parts_are_even_and_passes_are_shuffled_and_resume(corpus):
    folder = prepared(corpus, "tfrecord", layout="tf")
    whole = corpora.rows(corpora.dataset(corpus))
    parts = [corpora.rows(bp.numpy.load_shards(folder, shard=(i, 7))) for i in range(7)]
    assert sorted(corpora.flat(parts)) == sorted(whole)
    assert max(map(len, parts)) - min(map(len, parts)) <= 1

    first, again = (bp.numpy.load_shards(folder, seed=1, batch_size=50) for _ in range(2))
    assert whole != corpora.rows(first) == corpora.rows(again) != corpora.rows(again)
    batches = iter(first)
    next(itertools.islice(batches, 9, None))
    again.load_state_dict(first.state_dict())
    corpora.assert_same_batches(again, batches)


@pytest.mark.parametrize("format_", FORMATS)
def test_damaged_lost_and_unfinished_shards_are_refused(corpus, format_):
    folder = prepared(corpus, format_)
    shard = max(folder.glob(f"*.{format_}"))
    shard.write_bytes(shard.read_bytes()[::-1])
    with pytest.raises(ValueError, match=f"{shard.name} is missing, cut or damaged"):
        list(bp.numpy.load_shards(folder))
    shard.unlink()
    with pytest.raises(ValueError, match=shard.name):
        bp.numpy.load_shards(folder)
    shutil.rmtree(folder)
    with pytest.raises((ValueError, FileNotFoundError), match="shards"):
        bp.numpy.load_shards(folder)


@pytest.mark.parametrize("format_", FORMATS)
def test_large_shard_is_read_in_stretches(corpus, monkeypatch, format_):
    monkeypatch.setattr(examples, "_MASKED_VALUES", 16 * 30)  # The rows of a Parquet row group.
    folder = prepared(corpus, format_, layout="tf")
    whole = corpora.rows(bp.numpy.load_shards(folder, shuffle=False))
    monkeypatch.setattr("tf_bertprep.corpus.sources.shards._GROUP_VALUES", 16 * 47)
    monkeypatch.setattr(shards, "_READ_BYTES", 100)
    assert corpora.rows(bp.numpy.load_shards(folder, shuffle=False)) == whole


def random_column(rng, shape, dtype):
    """Returns values with long repeats and with noise, of any number of bits."""
    bits = int(rng.integers(1, 8 * np.dtype(dtype).itemsize - 1))
    noise = rng.integers(-rng.integers(2) << bits, 1 << bits, shape)
    return np.where(rng.random(shape) < rng.choice([0, 0.02, 0.15, 1]), noise, 7).astype(dtype)


@pytest.mark.parametrize("format_", FORMATS)
@pytest.mark.parametrize("count", [30, pytest.param(1000, marks=pytest.mark.exhaustive)])
def test_any_values_are_read_back_in_any_order(monkeypatch, format_, count):
    """With Parquet, this checks the core's decoder against pyarrow's encoder."""
    rng, shard_format = np.random.default_rng(count), shards.named(format_)
    for _ in range(count):
        for limit in ("data_page_size", "dictionary_pagesize_limit", "write_batch_size"):
            monkeypatch.setitem(shards._PARQUET_SETTINGS, limit, rng.choice([50, 2**20]).item())
        shapes = [(90, rng.integers(200)), (90, rng.integers(4)), (90,)]
        batch = {
            f"{dtype} {number}": random_column(rng, shape, dtype)
            for dtype in ("int32", "int64", "float32")
            for number, shape in enumerate(shapes)
        }
        parts = [{k: v[rows] for k, v in batch.items()} for rows in np.s_[:0, :40, 40:]]
        shard_format.write(file := io.BytesIO(), parts[1:])
        file.seek(0)
        stretches = [range(25), range(25, 90)]
        for number, (decode, first) in enumerate(shard_format.read(file, stretches, parts[0])):
            order = rng.permutation(len(rows := stretches[number]))
            read = bp._core.gather_shard_rows([(decode(), first + order)], None)
            assert as_lists(read) == as_lists({k: v[rows][order] for k, v in batch.items()})
        assert rows is stretches[-1]
