"""Mixing, weights, the validation split and resuming."""

import collections
import gc
import itertools
import json
import random
import shutil

import corpora
import keras
import numpy as np
import pytest
import tensorflow as tf
from corpora import AsWorker, loaded
from processes import run_after_tensorflow

import tf_bertprep as bp

every_api = pytest.mark.parametrize("api", [bp.numpy, bp], ids=["numpy", "tf"])


@pytest.fixture
def halves(tmp_path, documents):
    """Two files, and the first id of the second."""

    def write(first, second, spaces=0, count=200):
        paths = [tmp_path / f"a{first}", tmp_path / f"b{second}"]
        for path, part in zip(paths, [documents[:200], documents[200:][:count]], strict=True):
            corpora.write(path, part, spaces)
        return paths, documents[200][0][0]

    return write


@pytest.mark.parametrize(
    "suffixes", [(".jsonl", ".txt"), (".parquet", ".txt"), (".jsonl.zst", ".txt.gz")]
)
def test_files_of_different_kinds_are_mixed_in_every_batch(halves, all_ids, suffixes):
    paths, border = halves(*suffixes, spaces=5000)
    batches = [corpora.rows([batch]) for batch in corpora.dataset(paths, mask_rate=0)]
    assert sorted(corpora.text_ids(corpora.flat(batches))) == all_ids
    shares = [np.mean([row[0] < border for row in rows]) for rows in batches]
    assert np.mean([0.25 < share < 0.75 for share in shares]) > 0.8


@pytest.mark.parametrize("layout", ["keras_hub", "huggingface"])
def test_tf_data_gives_numpys_layouts(small, layout):
    options = {"strategy": "next_sentence", "layout": layout, "batch_size": None}
    ours, theirs = (next(iter(corpora.dataset(small, api, **options))) for api in (bp.numpy, bp))
    if layout == "keras_hub":
        ours[0]["padding_mask"] = ours[0]["padding_mask"].astype("int32")
    tf.nest.map_structure(
        lambda a, b: np.testing.assert_array_equal(a, b, strict=True), ours, theirs
    )


@pytest.mark.parametrize("suffix", [".txt.gz", ".parquet"])
@pytest.mark.parametrize("count", [1, 16])
@pytest.mark.usefixtures("streamed")
def test_files_that_cannot_be_mixed_well_are_warned_of(tmp_path, documents, suffix, count):
    for i in range(count):
        corpora.write(tmp_path / f"{i}{suffix}", documents[i:100:count], 10_000)
    with pytest.warns(UserWarning, match="only a few at a time.*--format tokens"):
        corpora.dataset(tmp_path)


@every_api
def test_weights_hold_in_every_batch_and_a_short_source_starts_again(halves, documents, api):
    (a, b), border = halves(".txt", ".jsonl", count=5)
    options = {"strategy": "lines", "batch_size": 50, "mask_rate": 0}
    batches = [corpora.rows([each]) for each in corpora.dataset({a: 0.9, b: 0.1}, api, **options)]
    assert {sum(row[0] < border for row in rows) for rows in batches[:-1]} == {45}
    rows = corpora.flat(batches)
    assert sorted(row for row in rows if row[0] < border) == corpora.flat(documents[:200])
    again = [row for row in rows if row[0] >= border]
    assert sorted(again[:100]) == sorted(again[100:200]) == corpora.flat(documents[200:205])
    assert again[:100] != again[100:200]


def test_mixture_goes_on_from_first_epoch_and_is_not_prepared(halves, tmp_path):
    (a, _), _ = halves(".txt", ".txt")
    mixture = [(np.array(["w5 w6", "w7"]), 1), (a, 30)]
    passes = [corpora.rows(corpora.dataset(mixture, first_epoch=epoch)) for epoch in (0, 1)]
    assert corpora.rows(corpora.dataset(mixture, epochs=2)) == corpora.flat(passes)
    with pytest.raises(TypeError, match="mixed as they are read"):
        bp.prepare(mixture, corpora.vocab(), tmp_path / "out")


def split_ids(corpus, split, **options):
    options = {"split": split, "validation_rate": 0.25, "strategy": "lines"} | options
    return set(corpora.text_ids(corpora.unmasked_rows(corpus, **options)))


@pytest.mark.usefixtures("tiny_blocks")
def test_split_is_of_whole_documents_whatever_the_seed_format_order_and_shard(
    tmp_path, documents, all_ids
):
    text = corpora.write(tmp_path / "c.txt", documents)
    held = split_ids(text, "validation")
    sides = [{id_ in held for id_ in corpora.flat(document)} for document in documents]
    assert {len(side) for side in sides} == {1}
    assert 70 < sides.count({True}) < 130
    assert split_ids(text, "train", seed=9) == set(all_ids) - held

    (tmp_path / "files").mkdir()
    for i, document in enumerate(documents):
        corpora.write(tmp_path / f"files/{i}.txt", [document[:10], document[10:]])
    (tmp_path / "lines.txt").write_text(
        "\ufeff" + "\r\n".join(corpora.spelled(each).replace("\n", "\t") for each in documents)
    )
    others = [corpora.write(tmp_path / f"c{s}", documents[::-1], 3) for s in (".csv", ".txt.zst")]
    others.append(tmp_path / "wide.txt")
    others[-1].write_text(text.read_text().replace("\n\n", "\n\u3000\n"))
    for corpus, options in [
        *((each, {}) for each in [text, *others]),
        (tmp_path / "files", {"documents": "file"}),
        (tmp_path / "lines.txt", {"documents": "line", "strategy": "blocks"}),
    ]:
        parts = [split_ids(corpus, "validation", shard=(i, 3), seed=i, **options) for i in range(3)]
        assert sorted(corpora.flat(parts)) == sorted(held)


def test_split_never_changes(small):
    assert sorted(split_ids(small, "validation"))[::60] == [73, 133, 807, 1096]


@every_api
def test_validation_keeps_its_partners_and_repeats_its_batches(small, api):
    options = {"split": "validation", "validation_rate": 0.25, "strategy": "next_sentence"}
    assert split_ids(small, api=api, **options) <= split_ids(small, "validation")
    batches = corpora.dataset(small, api, seed=None, **options)
    corpora.assert_same_batches(batches, batches)
    with pytest.raises(ValueError, match=r"gets 0 document.*change the rate"):
        corpora.dataset(small, api, split="validation", validation_rate=1e-9)
    with pytest.raises(ValueError, match="does nothing alone"):
        corpora.dataset(small, api, validation_rate=0.5)


@every_api
def test_start_step_gives_what_would_follow_and_later_iterations_whole(small, api):
    whole, resumed = (corpora.dataset(small, api, batch_size=8, start_step=n) for n in (0, 5))
    corpora.assert_same_batches(resumed, list(whole)[5:])
    corpora.assert_same_batches(resumed, whole)
    with pytest.warns(UserWarning, match="past the last batch"):
        assert list(corpora.dataset(small, api, start_step=99)) == []
    with pytest.raises(ValueError, match="needs the seed"):
        corpora.dataset(small, api, start_step=1, seed=None)


def test_keras_fit_resumes_on_exactly_the_next_batch(small):
    class Recorder(keras.Model):
        def train_step(self, batch):
            seen.append(batch["input_word_ids"].numpy().tolist())
            return {"loss": 0.0}

    def fit(epochs, steps, **options):
        model = Recorder()
        model.compile(run_eagerly=True)
        dataset = corpora.tf_dataset(small, batch_size=16, epochs=None, **options)
        model.fit(dataset, epochs=epochs, steps_per_epoch=steps, shuffle=False, verbose=0)

    seen = []
    fit(3, 6)
    fit(1, 10, start_step=8)
    assert seen[18:] == seen[8:18]


def test_state_resumes_without_a_seed_on_a_copy_and_refuses_anything_else(tmp_path, documents):
    def make(name, **options):
        return corpora.dataset(tmp_path / name, **{"seed": None, "batch_size": 8} | options)

    (tmp_path / "a").mkdir()
    path = corpora.write(tmp_path / "a/c.jsonl", documents[:20])
    shutil.copytree(tmp_path / "a", tmp_path / "copy", copy_function=shutil.copy)
    batches = make("a")
    list(batches)
    iterator = iter(batches)
    next(iterator)
    state = json.loads(json.dumps(batches.state_dict()))
    restored = make("copy")
    restored.load_state_dict(state)
    corpora.assert_same_batches([*restored, *restored], [*iterator, *batches])

    path.write_text(path.read_text().replace("w5", "w6"))
    for other, message in [
        (make("a"), "another corpus"),
        (make("copy", strategy="blocks"), "strategy='full_sentences', not 'blocks'"),
        (make("copy", shard=(0, 2)), "shard="),
        (make("copy", seed=1), "seed="),
        (AsWorker(make("copy"), 0, 2), "workers=1, not 2"),
    ]:
        with pytest.raises(ValueError, match=message):
            other.load_state_dict(state)
    with pytest.raises(ValueError, match="upgrade"):
        restored.load_state_dict(state | {"tf_bertprep_state": 4})


def test_state_from_the_end_of_a_pass_goes_on_with_the_next(small):
    batches, restored = corpora.dataset(small), corpora.dataset(small)
    list(batches)
    restored.load_state_dict(batches.state_dict())
    corpora.assert_same_batches(restored, batches)


@pytest.mark.parametrize("steps", [1, 100, 200])
def test_state_is_refused_if_the_documents_come_in_another_order(steps):
    corpus = tf.data.Dataset.from_tensor_slices([f"w{i}" for i in range(5, 5000)]).shuffle(5000)
    batches = corpora.dataset(corpus, max_seq_length=128, batch_size=4, strategy="lines")
    list(itertools.islice(batches, steps))
    batches.load_state_dict(batches.state_dict())
    with pytest.raises(ValueError, match="other text at the saved place"):
        list(batches)


@pytest.mark.parametrize(("suffix", "drawn"), [(".txt", 0), (".txt", 1), (".jsonl", 1)])
def test_checkpoint_of_another_corpus_is_refused(halves, tmp_path, suffix, drawn):
    first, second = (iter(corpora.tf_dataset(p, batch_size=4)) for p in halves(suffix, suffix)[0])
    gc.collect()  # The iterators alone must keep the engine alive.
    list(itertools.islice(first, drawn))
    path = tf.train.Checkpoint(first).save(tmp_path / "saved")

    def resume():
        tf.train.Checkpoint(second).restore(path)
        next(second)

    with pytest.raises(tf.errors.InvalidArgumentError, match="another corpus"):
        resume()


def test_script_that_stops_midway_through_records_exits(large):
    code = """
        import sys
        import tf_bertprep as bp

        vocab = ["[UNK]", "[CLS]", "[SEP]", "[MASK]"]
        dataset = bp.pretraining_dataset(sys.argv[1], vocab, epochs=None)
        iterators = [iter(dataset), iter(dataset.prefetch(100))]
        print([len(next(each)["input_mask"]) for each in iterators])
    """
    assert run_after_tensorflow(code, large(".jsonl")) == "[256, 256]"


def random_corpus(rng, folder, documents):
    """Deals the documents to files of random formats."""
    folder.mkdir()
    count, texts = rng.choice([1, 1, 2, 3, 9]), [".txt", ".jsonl", ".json", ".csv", ".tsv"]
    suffixes = [text + packing for text in texts for packing in ["", "", "", *corpora.PACKERS]]
    suffixes = rng.sample(suffixes + [".parquet", ".arrow", ".txt"] * 4, rng.randint(1, 3))
    for i in range(count):
        corpora.write(
            folder / f"{i}{rng.choice(suffixes)}", documents[i::count], rng.choice([0, 9])
        )
    if rng.random() < 0.15:
        return np.array(list(map(corpora.spelled, documents)), object)
    return tuple(sorted(folder.iterdir()))


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.usefixtures("tiny_blocks")
def test_each_sentence_comes_exactly_as_often_as_it_should(tmp_path, documents, seed):
    rng = random.Random(seed)
    parts = [documents[:150], documents[150 : rng.randint(200, 300)]][: rng.choice([1, 1, 2])]
    weights = [rng.randint(1, 4) for _ in parts]
    sources = [random_corpus(rng, tmp_path / str(i), part) for i, part in enumerate(parts)]
    ranks, workers, epochs = rng.randint(1, 3), rng.randint(1, 3), rng.randint(1, 2)
    options = {"strategy": "lines", "mask_rate": 0, "epochs": epochs, "seed": seed}
    options |= {"shuffle": rng.random() < 0.8, "batch_size": rng.choice([7, 64, 500])}
    options["verify"] = rng.random() < 0.5

    def make(corpus, rank, count=workers, **more):
        batches = corpora.dataset(corpus, shard=(rank, ranks), **options | more)
        return [AsWorker(batches, i, count) for i in range(count)]

    def counted(batches):
        return collections.Counter(map(tuple, corpora.rows(batches)))

    corpus, seen = list(zip(sources, weights, strict=True)), collections.Counter()
    for rank in range(ranks):
        whole = list(loaded(make(corpus, rank)))
        stop = rng.randint(0, len(whole))
        corpora.assert_same_batches(loaded(make(corpus, rank, start_step=stop)), whole[stop:])
        stopped, restored = make(corpus, rank), make(corpus, rank)
        before = list(itertools.islice(loaded(stopped), stop))
        for old, new in zip(stopped, restored, strict=True):
            new.load_state_dict(json.loads(json.dumps(old.state_dict())))
        found = counted([*before, *loaded(restored)])
        assert found == counted(whole)

        # A pass lasts as long as its slowest source, and the others go round meanwhile.
        own = [counted(loaded(make(source, rank, 1, epochs=1))) for source in sources]
        end = max(len(each) / weight for each, weight in zip(own, weights, strict=True))
        for sentences, weight in zip(own, weights, strict=True):
            times, rounds = [found[each] for each in sentences], end * weight / len(sentences)
            assert abs(sum(times) - epochs * end * weight) <= epochs * 2.5 * (len(parts) - 1) + 1e-6
            assert min(times) >= epochs * max(1, int(rounds - 0.02))
            assert max(times) <= epochs * (int(rounds + 0.02) + (len(parts) - 1))
            seen += sentences
        assert set(found) == set(corpora.flat(own))
    assert seen == collections.Counter(map(tuple, corpora.flat(corpora.flat(parts))))


def test_a_look_at_an_endless_schedule_is_no_restart(small):
    dataset = corpora.dataset(
        small, bp, mask_rate=lambda _: 0.2, epochs=None, batch_size=1, max_predictions=3
    )
    gc.collect()  # The dataset must keep its Python callbacks alive.
    next(iter(dataset))
    assert len(list(dataset.take(20))) == 20
    with pytest.warns(UserWarning, match="starts from its first step again"):
        next(iter(dataset))


@pytest.mark.parametrize("change", [{"max_predictions": 7}, {"layout": "google"}])
def test_checkpoint_of_other_outputs_is_refused(small, tmp_path, change):
    first, second = (iter(corpora.tf_dataset(small, batch_size=4, **o)) for o in ({}, change))
    next(first)
    path = tf.train.Checkpoint(first).save(tmp_path / "saved")
    with pytest.raises(
        tf.errors.InvalidArgumentError, match="another corpus, vocabulary or options"
    ):
        tf.train.Checkpoint(second).restore(path)
