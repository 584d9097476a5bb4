"""Weights of 0, lists of stores, sources that come and go, and what a dataset has seen."""

import collections
import itertools
import json
import pickle
import random

import corpora
import numpy as np
import pytest
import tensorflow as tf
from click.testing import CliRunner
from corpora import AsWorker, loaded

import tf_bertprep as bp
from tf_bertprep.cli import main

every_api = pytest.mark.parametrize("api", [bp.numpy, bp], ids=["numpy", "tf"])


def words(first, count):
    return np.array([f"w{i}" for i in range(first, first + count)], object)


def lines(corpus, api=bp.numpy, **options):
    options = {"strategy": "lines", "mask_rate": 0, "batch_size": 32} | options
    return corpora.dataset(corpus, api, **options)


def ids(batches, steps=None):
    return [row[0] for row in corpora.rows(itertools.islice(batches, steps))]


def within(found, first, count):
    return [id_ for id_ in found if first <= id_ < first + count]


def state_of(dataset):
    return json.loads(json.dumps(dataset.state_dict()))


@pytest.mark.parametrize("shuffle", [True, False])
@pytest.mark.parametrize(
    "weight",
    [lambda step: float(step >= 10), lambda step: step % 2, lambda step: float(step > 2000)],
    ids=["ten steps", "every other step", "long"],
)
def test_pass_waits_for_a_source_whose_weight_rises_again(weight, shuffle):
    found = ids(lines([(words(100, 100), 1), (words(1000, 3000), weight)], shuffle=shuffle))
    assert sorted(within(found, 1000, 3000)) == list(range(1000, 4000))


@pytest.mark.parametrize(
    "weight", [0, lambda step: 0, lambda step: [1, 1, 0][step] if step < 3 else 0]
)
def test_pass_ends_without_a_source_whose_weight_stays_0(weight):
    found = ids(lines([(words(100, 100), 1), (words(1000, 3000), weight)], epochs=2))
    assert collections.Counter(within(found, 100, 100)) == dict.fromkeys(range(100, 200), 2)
    with pytest.raises(ValueError, match="give one a weight above 0"):
        lines([(words(100, 100), 0)])


def test_source_keeps_its_place_through_passes_at_weight_0():
    def make(weight):
        return lines([(words(100, 50), 1), (words(1000, 500), weight)], epochs=None)

    first, resting, last = make(1), make(0), make(1)
    before = ids(first, 3)
    resting.load_state_dict(state_of(first))
    assert within(ids(resting, 20), 1000, 500) == []
    last.load_state_dict(state_of(resting))
    assert (
        within(before + ids(last, 30), 1000, 500)[:500] == within(ids(make(1), 40), 1000, 500)[:500]
    )


@every_api
def test_schedule_fails_only_at_a_step_that_is_drawn(small, api):
    options = {"mask_rate": lambda step: 0.5 - step / 50, "max_predictions": 8, "epochs": None}
    batches = iter(corpora.dataset(small, api, batch_size=4, **options))
    assert len(list(itertools.islice(batches, 26))) == 26
    with pytest.raises((ValueError, tf.errors.OpError), match=r"mask_rate\(26\)"):
        next(batches)


def test_validation_is_of_the_sources_that_have_any(small):
    options, tiny = {"split": "validation", "validation_rate": 0.25}, np.array(["w5"])
    with pytest.raises(ValueError, match="gets 0 document"):
        lines([(tiny, 1), (tiny, 1)], **options)
    for mixture in itertools.permutations([(small, 1), (tiny, 9)]):
        corpora.assert_same_batches(lines(mixture, **options), lines(small, **options))


def test_start_step_goes_on_with_the_first_order_of_a_dataset_that_shuffles_itself():
    def make(**options):
        corpus = tf.data.Dataset.from_tensor_slices(list(words(5, 6))).shuffle(6, seed=0)
        return lines(corpus, bp, batch_size=2, **options)

    assert ids(make(start_step=1)) == ids(make())[2:]
    looked_at = make(start_step=1)
    next(iter(looked_at))
    assert len(ids(looked_at)) == 4


def test_checkpoint_before_the_first_batch_has_the_seed(small, tmp_path):
    first, second = (iter(lines(small, bp, seed=None)) for _ in range(2))
    tf.train.Checkpoint(second).restore(tf.train.Checkpoint(first).save(tmp_path / "saved"))
    corpora.assert_same_batches(second, first)


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    """Of 100 tokens from the id 100, and of 1,600 from 1,000."""
    folder = tmp_path_factory.mktemp("stores")
    for name, texts in {"a": words(100, 100), "b": words(1000, 1600)}.items():
        options = {"format": "tokens", "split_sentences": False}
        bp.prepare(texts, corpora.vocab(), folder / name, **options)
    (folder / "README.md").write_text("Two stores.")
    return folder


@pytest.mark.parametrize(("temperature", "share"), [(1, 1 / 17), (0.5, 1 / 5), (0, 1 / 2)])
def test_stores_are_mixed_by_their_tokens(stores, temperature, share):
    options = {"strategy": "lines", "batch_size": 340, "temperature": temperature, "mask_rate": 0}
    for corpus in (stores, f"{stores}/[ab]", [stores / "a", stores / "b"], stores.glob("?")):
        found = ids(bp.numpy.pretraining_dataset(corpus, **options), 1)
        assert len(within(found, 100, 100)) == round(340 * share)


def test_stores_share_the_weight_of_their_folder(stores):
    mixture = [(stores, lambda step: 17), (words(5, 9), 3)]
    found = ids(pickle.loads(pickle.dumps(lines([(stores, 17), mixture[1]], batch_size=200))), 1)
    assert [len(within(found, *each)) for each in [(5, 9), (100, 100), (1000, 1600)]] == [
        30,
        10,
        160,
    ]
    assert sorted(ids(lines(mixture, batch_size=200), 1)) == sorted(found)


@pytest.mark.filterwarnings("ignore:.*have a random partner")
def test_commands_take_a_folder_of_stores(stores):
    result = CliRunner().invoke(main, ["stats", str(stores), "--temperature=0.5", "--json"])
    sources = json.loads(result.stdout)["sources"]
    assert [(each["tokens"], each["share"]) for each in sources] == [(100, 0.2), (1600, 0.8)]
    assert "/b, document" in CliRunner().invoke(main, ["show", str(stores)]).stdout


def test_stores_that_could_mean_two_things_are_refused(stores, small, tmp_path):
    for name, first in {"train": 5, "test": 50}.items():
        bp.prepare(words(first, 9), corpora.vocab(), tmp_path / name, format="tokens")
    for message, corpus, options in [
        ("test is held out", tmp_path, {}),
        ("the same text", [stores, stores / "a"], {}),
        ("temperature=0.3 weighs the token stores", small, {"temperature": 0.3}),
        ("pass 1 / T", stores, {"temperature": 3}),
    ]:
        with pytest.raises(ValueError, match=message):
            corpora.dataset(corpus, **options)


@pytest.mark.parametrize("seed", range(10))
def test_other_sources_go_on_from_their_places_when_some_are_added_or_dropped(seed, tmp_path):
    rng, firsts = random.Random(seed), [1000, 10_000, 20_000, 30_000]
    paths = {first: tmp_path / f"{first}.txt" for first in firsts}
    for first, path in paths.items():
        path.write_text("\n".join(words(first, 5000)))
    kept = rng.choice(firsts)
    mixes = [{kept, *rng.sample(firsts, rng.randint(0, 3))} for _ in range(2)]
    before, after = (
        lines({paths[each]: rng.randint(1, 3) for each in rng.sample(sorted(mix), len(mix))})
        for mix in mixes
    )
    found = ids(before, rng.randint(1, 100))
    after.load_state_dict(state_of(before))
    found += ids(after)
    for first in mixes[1]:
        assert within(found, first, 5000)[:5000] == ids(lines(paths[first]))


def test_source_with_other_text_is_not_taken_for_a_new_one(tmp_path):
    paths = [corpora.write(tmp_path / f"{i}.txt", [[[5 + i]]]) for i in range(2)]
    state = lines(dict.fromkeys(paths, 1)).state_dict()
    paths[1].write_text("w9 w9")
    with pytest.raises(ValueError, match="a source had other text"):
        lines(dict.fromkeys(paths, 1)).load_state_dict(state)
    with pytest.raises(ValueError, match="no place in common"):
        AsWorker(lines({paths[0]: 1, tmp_path / "1.txt": 1}), 0, 2).load_state_dict(
            AsWorker(lines(paths[0]), 0, 2).state_dict()
        )


@pytest.mark.parametrize(
    "damage",
    [
        lambda state: state.pop("place"),
        lambda state: state.pop("seed"),
        lambda state: state.update(made_with=[]),
        lambda state: state["made_with"].pop("corpus"),
        lambda state: state["place"].update(places=[]),
        lambda state: state["place"].update(turns=0),
        lambda state: state["place"].update(epoch="one"),
    ],
)
def test_damaged_state_is_called_so(small, damage):
    damage(state := state_of(lines(small)))
    with pytest.raises(ValueError, match="state is damaged"):
        lines(small).load_state_dict(state)


def counted(batches, border):
    """The examples and tokens of the sources below the id `border`, and from it on."""
    counts = np.zeros((2, 2), int)
    for batch in batches:
        for row, mask in zip(batch["input_word_ids"], batch["input_mask"], strict=True):
            counts[int(row[1] >= border)] += 1, mask.sum()
    return counts.tolist()


def tallies(dataset):
    return [[each["examples"], each["tokens"]] for each in dataset.seen()]


@pytest.mark.parametrize("strategy", ["full_sentences", "next_sentence", "packed", "lines"])
@pytest.mark.usefixtures("tiny_blocks")
def test_seen_counts_what_was_drawn_across_resumes(tmp_path, documents, strategy):
    paths = [
        corpora.write(tmp_path / f"{i}.txt", part)
        for i, part in enumerate([documents[:90], documents[90:94]])
    ]

    def make(**options):
        options |= {"strategy": strategy, "mask_rate": 0, "batch_size": 50, "epochs": 2}
        return corpora.dataset(dict(zip(paths, [3, 1], strict=True)), **options)

    dataset, drawn, border = make(), [], documents[90][0][0]
    assert tallies(dataset) == [[0, 0], [0, 0]]
    for step, batch in enumerate(dataset, 1):
        drawn.append(batch)
        assert tallies(dataset) == counted(drawn, border)
        if step == 7:
            (resumed := make()).load_state_dict(state_of(dataset))
            assert resumed.seen() == make(start_step=7).seen() == dataset.seen()
    list(resumed)
    assert resumed.seen() == dataset.seen()
    drawn += dataset
    assert tallies(dataset) == counted(drawn, border)
    assert (dataset.seen()[0]["source"], dataset.seen()[0]["passes"]) == (str(paths[0]), 4)


def test_seen_counts_passes_as_they_begin_and_goes_on_in_a_new_iteration():
    dataset = lines([(words(100, 64), 1), (words(1000, 16), 1)])
    passes = [
        [each["passes"] for each in dataset.seen()] for _ in itertools.chain(dataset, dataset)
    ]
    assert passes[:4] == [[1, 1], [1, 2], [1, 3], [1, 4]]
    assert passes[-1] == [2, 8]


def test_seen_of_an_elastic_rank_or_a_worker_is_of_the_whole_stream(stores):
    options = {"elastic": True, "epochs": None}
    whole, rank = (
        lines(stores, batch_size=12, **options),
        lines(stores, shard=(1, 3), batch_size=4, **options),
    )
    workers = [AsWorker(lines(stores, batch_size=12), index, 2) for index in range(2)]
    for step, _ in enumerate(itertools.islice(zip(whole, rank, loaded(workers), strict=True), 9)):
        assert whole.seen() == rank.seen() == workers[step % 2].seen()


def test_seen_counts_prepared_shards(small, tmp_path):
    bp.prepare(small, corpora.vocab(), tmp_path, max_seq_length=16, layout="tf")
    dataset = bp.numpy.load_shards(tmp_path, batch_size=9)
    assert counted(itertools.islice(dataset, 3), 2**20)[:1] == tallies(dataset)


def scheduled(weights, **options):
    """The last source is so small that it is repeated inside a slice."""
    sources = words(0, 100), words(100, 60), words(160, 3)
    return lines(list(zip(sources, weights, strict=True)), batch_size=4, epochs=3, **options)


SCHEDULE = lambda step: 1 + step % 3, lambda step: 2.0, lambda step: step / 50


def test_scheduled_weights_choose_the_source_that_is_due_first():
    due, expected = [0.0] * 3, []
    for step in range(50):
        weights, taken = [each(step) for each in SCHEDULE], [0] * 3
        for _ in range(4):
            times = [
                (d + 0.5 + n) / w if w else 1e9 for d, n, w in zip(due, taken, weights, strict=True)
            ]
            expected.append(source := times.index(min(times)))
            taken[source] += 1
        due = [d + n - w / sum(weights) * 4 for d, n, w in zip(due, taken, weights, strict=True)]
    assert [(id_ >= 100) + (id_ >= 160) for id_ in ids(scheduled(SCHEDULE), 50)] == expected


def test_state_after_any_batch_of_a_schedule_needs_no_earlier_weights():
    dataset, found, states = scheduled(SCHEDULE), [], []
    for batch in dataset:
        found += ids([batch])
        states.append(state_of(dataset))
    for step in range(1, len(states), 13):
        resumed = scheduled(
            [lambda at, w=w, step=step: w(at) if at >= step else 7 for w in SCHEDULE]
        )
        resumed.load_state_dict(states[step - 1])
        assert ids(resumed) == found[4 * step :]
