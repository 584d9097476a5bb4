"""Sources with options and schedules of their own, and changes in the middle of a run."""

import itertools
import json

import corpora
import numpy as np
import pytest
from corpora import AsWorker, loaded

import tf_bertprep as bp
from tf_bertprep.corpus import groups


def test_each_source_is_read_in_its_own_way(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"body": "w5 w6"}\n')
    (tmp_path / "b.txt").write_text("w7\nw8\n")
    mixture = [
        bp.Source(tmp_path / "a.jsonl", text_field="body"),
        bp.Source(tmp_path / "b.txt", 2, documents="line"),
    ]
    assert sorted(corpora.by_document(mixture)) == [[5, 6], [7], [8]]
    with pytest.raises(TypeError, match="no option 'strategy'"):
        bp.Source("a", strategy="lines")
    with pytest.raises(ValueError, match=r"documents= is for text files, and .*a\.jsonl"):
        corpora.dataset([bp.Source(tmp_path / "a.jsonl", documents="line")])


@pytest.mark.parametrize("api", [bp.numpy, bp], ids=["numpy", "tf"])
def test_weights_follow_the_step_and_resume(api):
    def make(**options):
        mixture = [
            bp.Source(np.array(["w5"] * 99), lambda step: min(step, 8)),
            bp.Source(np.array(["w6"] * 99), lambda step: max(0, 8 - step)),
        ]
        options |= {"strategy": "lines", "mask_rate": 0, "batch_size": 16, "epochs": None}
        return corpora.dataset(mixture, api, **options)

    def counts(batches, count):
        return [corpora.rows([each]).count([5]) for each in itertools.islice(batches, count)]

    assert counts(make(), 12) == [0, 2, 4, 6, 8, 10, 12, 14, 16, 16, 16, 16]
    assert counts(make(start_step=5), 3) == [10, 12, 14]


def test_schedule_with_single_examples_is_refused(small):
    for corpus, rate in [(small, lambda step: 0.1), ([bp.Source(small, lambda step: 1)], 0.1)]:
        with pytest.raises(ValueError, match=r"batch_size.*trainer_inputs"):
            corpora.dataset(corpus, mask_rate=rate, max_predictions=2, batch_size=None)


@pytest.mark.parametrize("length", [16, 300])
@pytest.mark.parametrize("is_stored", [False, True])
@pytest.mark.usefixtures("tiny_blocks")
def test_new_weights_batch_size_masking_and_length_lose_nothing(
    tmp_path, documents, length, is_stored
):
    paths = [corpora.write(tmp_path / f"{i}.txt", documents[i::2]) for i in (0, 1)]
    if is_stored:
        bp.prepare(paths[0], corpora.vocab(), tmp_path / "store", format="tokens")
        paths[0] = tmp_path / "store"
    first = corpora.dataset(dict(zip(paths, [3, 1], strict=True)), batch_size=24, mask_rate=0)
    before = corpora.text_ids(corpora.rows(itertools.islice(first, 33)))
    changes = {
        "batch_size": 7,
        "max_seq_length": length,
        "mask_token_rate": 0,
        "random_token_rate": 0,
    }
    second = corpora.dataset(dict(zip(paths, [1, 2], strict=True)), **changes)
    second.load_state_dict(json.loads(json.dumps(first.state_dict())))
    after = corpora.text_ids(corpora.rows(second))

    for own in (set(corpora.flat(corpora.flat(documents[i::2]))) for i in (0, 1)):
        seen, repeats = set(), 0
        for id_ in filter(own.__contains__, before + after):
            repeats += id_ in seen and len(seen) < len(own)
            seen.add(id_)
        assert seen == own
        one_group = len(own) if is_stored else groups.GROUP_BYTES / 5
        assert repeats == 0 if length == 16 else repeats <= one_group


def test_schedule_goes_on_from_its_step_with_a_new_batch_size(small):
    def make(size):
        return corpora.dataset(
            small, batch_size=size, epochs=None, mask_rate=rate, max_predictions=2
        )

    def rate(step):
        steps.append(step)
        return 0.1

    steps = []
    first, second = make(4), make(64)
    list(itertools.islice(first, 7))
    second.load_state_dict(first.state_dict())
    steps.clear()
    next(iter(second))
    assert steps[0] == 7


def test_workers_that_took_turns_refuse_a_change_that_would_lose_text(small):
    def workers(size):
        data = corpora.dataset([(small, 1), (np.array(["w5"]), 1)], batch_size=size)
        return [AsWorker(data, index, 2) for index in range(2)]

    stopped = workers(4)
    list(itertools.islice(loaded(stopped), 3))
    with pytest.raises(ValueError, match="no place in common"):
        workers(8)[0].load_state_dict(stopped[0].state_dict())


@pytest.mark.parametrize(
    "options",
    [{}, {"drop_remainder": True, "shard": (1, 2)}, {"batch_size": None, "split": "train"}],
)
def test_count_batches_is_the_length_of_the_first_pass(small, options):
    options = {
        "batch_size": 7,
        "seed": 3,
        "strategy": "next_sentence",
        "max_seq_length": 16,
    } | options
    mixture = [(small, 5), (np.array(["w5 w6", "w7 w8"] * 9), 1)]
    count = bp.count_batches(mixture, corpora.vocab(), epochs=None, **options)
    assert count == len(list(corpora.dataset(mixture, **options))) > 0


@pytest.mark.filterwarnings("ignore:The corpus allows only")
def test_weights_decide_what_a_vocabulary_learns():
    large, small = np.array(["abab"] * 50), np.array(["cdcd"] * 2)
    reserved = {"reserved_tokens": ["[UNK]"], "size": 10}
    assert "abab" in bp.learn_vocab(np.concatenate([large, small]), **reserved)
    assert "cdcd" in bp.learn_vocab([(large, 1), (small, 9)], **reserved)
