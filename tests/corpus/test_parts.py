"""Whose a sentence is, and on which side of the split, depends on the corpus alone."""

import collections
import itertools
import random

import corpora
import numpy as np
import pytest
from corpora import AsWorker, loaded

import tf_bertprep as bp

SPLIT = {"validation_rate": 0.3}


def sentences(batches):
    return collections.Counter(map(tuple, corpora.rows(batches)))


def lines(corpus, **options):
    return corpora.dataset(corpus, strategy="lines", mask_rate=0, **options)


def random_source(rng, folder, documents, spaces):
    """Files of one or two formats, or their store. The text is the same by every route."""
    folder.mkdir()
    suffixes = rng.sample([".txt", ".txt.gz", ".jsonl", ".jsonl.zst", ".parquet", ".csv"], 2)
    count = rng.choice([1, 1, 3])
    for i in range(count):
        corpora.write(folder / f"{i}{suffixes[i % 2]}", documents[i::count], spaces)
    files = tuple(sorted(folder.iterdir()))
    reading = {"documents": "blank_line"} if any(folder.glob("*.txt*")) else {}
    if rng.random() < 0.4:
        reading["split_sentences"] = False
        bp.prepare(files, corpora.vocab(), folder.with_suffix(".store"), format="tokens", **reading)
        return folder.with_suffix(".store"), {}
    return files, reading


@pytest.mark.filterwarnings("ignore:This shard")
@pytest.mark.parametrize("seed", range(12))
def test_each_sentence_comes_once_and_on_one_side_only(tmp_path, seed):
    """A sentence takes 1 KB, so the longest documents have up to 3 MB."""
    rng = random.Random(seed)
    lengths = [rng.choice([1, 2, 9, 40, 70]) for _ in range(40)] + [rng.randint(300, 3000), 300]
    documents = corpora.numbered(rng.sample(lengths, len(lengths)))
    halves = [documents[::2], documents[1::2]] if rng.random() < 0.4 else [documents]
    held = sentences(
        lines(np.array(list(map(corpora.spelled, documents)), object), split="validation", **SPLIT)
    )
    assert 0 < len(held) < len(corpora.flat(documents))

    def side(name, split, ranks):
        sources = [
            random_source(rng, tmp_path / f"{name}{i}", each, 1000) for i, each in enumerate(halves)
        ]
        reading = {k: v for _, its in sources for k, v in its.items()}
        found = collections.Counter()
        # A mixture repeats a short source in training, so there each is read alone.
        for corpus, own in (
            [([(s, 1 + i) for i, (s, _) in enumerate(sources)], reading)]
            if split == "validation"
            else sources
        ):
            for rank in range(ranks):
                options = {"split": split, "shard": (rank, ranks), "seed": rng.randrange(99)}
                data, count = lines(corpus, **options, **SPLIT, **own), rng.randint(1, 2)
                workers = [AsWorker(data, index, count) for index in range(count)]
                if rng.random() < 0.5:
                    next(loaded(workers), None)
                    [iter(each) for each in workers if not each._iterations]
                found += sentences(loaded(workers))
        return found

    assert side("v", "validation", rng.choice([1, 3])) == held
    rest = collections.Counter(map(tuple, corpora.flat(documents))) - held
    assert side("t", "train", rng.choice([1, 2, 5, 16])) == rest


@pytest.mark.parametrize("ends", ["line", "file"])
@pytest.mark.usefixtures("tiny_blocks")
def test_long_lines_and_files_have_one_side_in_text_and_in_a_sharded_store(tmp_path, ends):
    documents = corpora.numbered([400] * 12)
    texts = [corpora.spelled(each, 200) for each in documents]
    (folder := tmp_path / "text").mkdir()
    if ends == "line":
        (folder / "c.txt").write_text("\n".join(text.replace("\n", " ") for text in texts))
    for i, text in enumerate(texts if ends == "file" else ()):
        (folder / f"{i}.txt").write_text(text)

    def held(corpus, **options):
        options |= {"split": "validation", "strategy": "blocks", **SPLIT}
        return corpora.text_ids(corpora.unmasked_rows(corpus, **options))

    for i in range(3):
        bp.prepare(
            folder,
            corpora.vocab(),
            tmp_path / str(i),
            format="tokens",
            documents=ends,
            shard=(i, 3),
        )
    expected = sorted(held(np.array(texts, object)))
    assert (
        sorted(corpora.flat(held(folder, documents=ends, shard=(i, 5)) for i in range(5)))
        == expected
    )
    assert sorted(held([(tmp_path / str(i), 1) for i in range(3)])) == expected


def test_one_large_and_many_small_packed_files_give_parts_of_like_size(
    tmp_path, documents, all_ids
):
    corpora.write(tmp_path / "0.jsonl.gz", documents[:338])
    for i in range(31):
        corpora.write(tmp_path / f"{i + 1}.jsonl.gz", documents[338 + i :: 31])
    parts = [corpora.text_ids(corpora.rows(lines(tmp_path, shard=(i, 8)))) for i in range(8)]
    assert sorted(corpora.flat(parts)) == all_ids
    assert max(map(len, parts)) < 1.2 * min(map(len, parts))


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    folder, documents = tmp_path_factory.mktemp("stores"), corpora.numbered([1] * 1333)
    for name, part in [("a", documents[:1000]), ("b", documents[1000:])]:
        text = corpora.write(folder / f"{name}.txt", part)
        bp.prepare(text, corpora.vocab(), folder / name, format="tokens")
    return {folder / "a": 3, folder / "b": 1}


@pytest.mark.parametrize("elastic", [False, True])
def test_no_row_of_a_mixture_of_stores_is_on_two_ranks_in_a_step(stores, elastic):
    options = {"epochs": None, "batch_size": 8, "elastic": elastic}
    ranks = [lines(stores, shard=(i, 4), **options) for i in range(4)]
    for step in itertools.islice(zip(*ranks, strict=True), 40):
        assert max(sentences(step).values()) == 1


def test_elastic_state_goes_on_with_another_number_of_ranks(stores):
    def ranks(count):
        options = {"epochs": None, "elastic": True, "batch_size": 24 // count}
        schedule = {"mask_rate": lambda step: 0.9 if step % 2 else 0.1, "max_predictions": 16}
        return [
            corpora.dataset(stores, shard=(i, count), **options, **schedule) for i in range(count)
        ]

    def steps(datasets, count):
        return [
            sorted(corpora.rows(step))
            for step in itertools.islice(zip(*datasets, strict=True), count)
        ]

    whole, before, after = steps(ranks(1), 30), ranks(4), ranks(3)
    assert steps(before, 11) == whole[:11]
    for each in after:
        each.load_state_dict(before[2].state_dict())
    assert steps(after, 19) == whole[11:]


@pytest.mark.parametrize("api", [bp.numpy, bp], ids=["numpy", "tf"])
def test_a_look_does_not_spend_start_step_and_an_end_does(small, api):
    whole, resumed = (corpora.dataset(small, api, batch_size=8, start_step=n) for n in (0, 12))
    for each in (whole, resumed):
        next(iter(each))
    corpora.assert_same_batches(resumed, list(whole)[12:])
    corpora.assert_same_batches(resumed, whole)


def test_source_with_no_example_is_an_error_where_it_would_be_repeated(small):
    tokens, options = np.array(["w5", "w6"]), {"strategy": "sentence_order"}
    assert list(corpora.dataset(tokens, epochs=2**31, **options)) == []
    for corpus, epochs in [(tokens, None), ([(tokens, 1), (small, 1)], 1)]:
        with pytest.raises(ValueError, match="no example"):
            list(corpora.dataset(corpus, epochs=epochs, **options))


def test_state_of_the_first_format_repeats_a_pass_whose_order_was_corrected(tmp_path, documents):
    path = corpora.write(tmp_path / "c.txt", documents)
    batches = lines(path, split="train", epochs=2)
    state = batches.state_dict()
    del state["place"]
    state |= {
        "tf_bertprep_state": 1,
        "position": [0, 1, 2, 9000, 0, 99, 0, 0, 99, 7, 0],
        "rows": 256,
    }
    state |= {"iteration": 0, "worker": 0, "workers": 1, "has_ended": False}
    with pytest.warns(UserWarning, match="epoch 1 begins again"):
        batches.load_state_dict(state)
    corpora.assert_same_batches(batches, lines(path, split="train", first_epoch=1))
