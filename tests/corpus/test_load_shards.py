import itertools
import shutil

import corpora
import pytest
from helpers import as_lists

import tf_bertprep as bp
from tf_bertprep.corpus.engine import Engine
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
