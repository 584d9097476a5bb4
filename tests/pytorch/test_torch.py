"""PyTorch's door, under real loaders."""

import itertools
import json
import multiprocessing
import os
import pickle
import re
import runpy
import subprocess
import sys
import time
from pathlib import Path

import corpora
import manual
import numpy as np
import pytest
import torch
import trainer_run
from click.testing import CliRunner
from torch.utils.data import DataLoader
from torchdata.stateful_dataloader import StatefulDataLoader

import tf_bertprep as bp

ROOT = Path(__file__).parents[2]
DOCUMENTS = corpora.numbered([8] * 40)

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:.*set_vital")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Three units of work."""
    return corpora.write(tmp_path_factory.mktemp("corpus") / "c.txt", DOCUMENTS, 60_000)


def make(corpus, **options):
    options = {"strategy": "lines", "max_seq_length": 8, "seed": 1, "batch_size": 16} | options
    return bp.torch.PretrainingDataset(corpus, corpora.vocab(), **options)


def listed(batches):
    return [batch["input_ids"].tolist() for batch in batches]


def examples(batches):
    return sorted(corpora.flat(listed(batches)))


def test_examples_are_numpys_as_tensors(corpus):
    options = {"strategy": "next_sentence", "seed": 1}
    ours = list(bp.torch.PretrainingDataset(corpus, corpora.vocab(), **options))
    assert {value.dtype for value in ours[0].values()} == {torch.int64}
    arrays = bp.numpy.pretraining_dataset(
        corpus, corpora.vocab(), layout="huggingface", batch_size=None, **options
    )
    corpora.assert_same_batches(ours, arrays)
    with pytest.raises(TypeError, match="no option 'sead'"):
        make(corpus, sead=1)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"persistent_workers": True},
        {"multiprocessing_context": "spawn", "persistent_workers": True},
    ],
    ids=["fork", "persistent", "spawn"],
)
def test_workers_share_a_pass_and_follow_iterations_and_set_epoch(corpus, settings):
    dataset, alone = make(corpus), make(corpus)
    loader = DataLoader(dataset, batch_size=None, num_workers=2, **settings)
    first, second = examples(loader), examples(loader)
    assert first == examples(alone) != second == examples(alone)
    dataset.set_epoch(5)
    assert examples(loader) == examples(loader) == examples(make(corpus, first_epoch=5))


@pytest.mark.parametrize("step", [3, 4, 16])
def test_start_step_under_workers(corpus, step):
    whole, resumed = (
        listed(DataLoader(make(corpus, start_step=n), batch_size=None, num_workers=2))
        for n in (0, step)
    )
    assert resumed == whole[step:] != []


@pytest.mark.parametrize(("workers", "batch_size"), [(0, None), (2, None), (2, 16)])
@pytest.mark.parametrize("is_mixture", [False, True])
def test_stateful_loader_resumes_on_exactly_the_next_batch(corpus, workers, batch_size, is_mixture):
    def loader():
        source = [(corpus, 3), (np.array(["w5 w6", "w7"]), 1)] if is_mixture else corpus
        dataset = make(source, batch_size=None if batch_size else 16)
        return StatefulDataLoader(dataset, batch_size, num_workers=workers)

    first, restored = loader(), loader()
    listed(first)
    batches = iter(first)
    listed(itertools.islice(batches, 5))
    restored.load_state_dict(pickle.loads(pickle.dumps(first.state_dict())))
    rest = list(batches)
    assert listed(restored) == listed(rest)
    assert listed(restored) == listed(first)


def test_state_of_one_process_is_not_taken_by_several_workers(corpus):
    dataset, restored = make(corpus), make(corpus)
    batches = iter(dataset)
    next(batches)
    restored.load_state_dict(dataset.state_dict())
    with pytest.raises(ValueError, match="workers=1, not 2"):
        list(DataLoader(restored, batch_size=None, num_workers=2))
    loader = DataLoader(restored, batch_size=None, num_workers=1)
    assert [listed(loader), listed(loader)] == [listed(batches), listed(dataset)]
    with pytest.raises(RuntimeError, match=r"workers have the place.*StatefulDataLoader"):
        restored.state_dict()


def test_late_worker_of_a_refused_loader_takes_no_iteration_from_the_next(corpus):
    dataset, restored, may_start = make(corpus), make(corpus), multiprocessing.Event()
    next(batches := iter(dataset))
    restored.load_state_dict(dataset.state_dict())

    def delay(worker):
        if worker == 1:
            may_start.wait()

    refused = iter(DataLoader(restored, batch_size=None, num_workers=2, worker_init_fn=delay))
    with pytest.raises(ValueError, match="workers=1, not 2"):
        next(refused)
    assert listed(restored) == listed(batches)
    may_start.set()
    with pytest.raises(ValueError, match="workers=1, not 2"):
        next(refused)
    assert listed(restored) == listed(dataset)


def test_workers_finish_a_pass_over_one_group_before_they_repeat_any_of_it(tmp_path):
    dataset = make(corpora.write(tmp_path / "c.txt", DOCUMENTS), epochs=None, mask_rate=0)
    count = sum(map(len, DOCUMENTS))
    loader = DataLoader(dataset, batch_size=None, num_workers=2)
    first_pass = corpora.flat(listed(itertools.islice(loader, count // 16)))
    assert len(set(map(tuple, first_pass))) == count


@pytest.mark.parametrize("workers", [0, 2])
def test_stateful_loader_from_the_end_of_a_pass_goes_on_with_the_next(corpus, workers):
    first, restored = (
        StatefulDataLoader(make(corpus), None, num_workers=workers) for _ in range(2)
    )
    listed(first)
    restored.load_state_dict(first.state_dict())
    assert listed(restored) == listed(first)


class Dividing(torch.utils.data.IterableDataset):
    def __iter__(self):
        info = torch.utils.data.get_worker_info()
        return iter(["w5 w6", "w7 w8"][info.id :: 2] if info else ["w5 w6", "w7 w8"])


def test_corpus_that_divides_itself_is_not_divided_twice():
    with pytest.raises(ValueError, match="divides itself"):
        list(DataLoader(make(Dividing()), num_workers=2))


def test_trainer_on_two_ranks_sees_each_example_once_and_resumes(tmp_path):
    (tmp_path / "corpus").mkdir()
    for i in range(2):  # Each is a group of its own, and so a worker's.
        corpora.write(tmp_path / f"corpus/{i}.txt", DOCUMENTS[i::2], 50_000)
    sentences = corpora.flat(DOCUMENTS)
    steps = len(sentences) // (2 * trainer_run.BATCH_SIZE) + 1
    launcher = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    command = [sys.executable, *launcher, "--nproc-per-node=2", trainer_run.__file__]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "GLOO_SOCKET_IFNAME": "lo"}
    subprocess.run([*command, tmp_path, str(steps)], env=environment, check=True, timeout=600)

    ranks = [json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(2)]
    for runs in zip(*ranks, strict=True):
        for whole, resumed in runs:
            assert resumed == whole[trainer_run.SAVED_STEP :] != []
        by_step = zip(*(whole for whole, _ in runs), strict=True)
        seen = [id_ for step in by_step for first_ids, _ in step for id_ in first_ids]
        assert sorted(seen[: len(sentences)]) == [sentence[0] for sentence in sentences]


def test_example_leaves_no_text_out():
    main = runpy.run_path(str(ROOT / "examples/pytorch_loader.py"))["main"]
    lines = CliRunner().invoke(main, catch_exceptions=False).stdout.splitlines()
    tokens = len(bp.numpy.tokenize(bp.Vocab.load(), (ROOT / "examples/sample.txt").read_text()).ids)
    rows = sum(int(re.match(r"0 \[(\d)", line)[1]) for line in lines if line.startswith("0"))
    assert rows * 30 >= tokens


@pytest.mark.filterwarnings("ignore:.*pin_memory")
@pytest.mark.parametrize("page", manual.pages(need_torch=True))
def test_code_in_the_manual_and_in_each_releases_runs(tmp_path, monkeypatch, page):
    monkeypatch.chdir(tmp_path)
    assert "vocab" in manual.run(page)


def start_late(worker):
    flag = Path(os.environ["LATE_FLAG"])
    if worker == 1 and not flag.exists():
        flag.touch()
        time.sleep(8)


def test_worker_that_misses_a_look_loses_nothing_of_the_next_pass(corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("LATE_FLAG", str(tmp_path / "flag"))
    monkeypatch.setattr(torch.utils.data._utils, "MP_STATUS_CHECK_INTERVAL", 0.5)
    loader = DataLoader(make(corpus, mask_rate=0), None, num_workers=2, worker_init_fn=start_late)
    next(iter(loader))
    assert examples(loader) == examples(make(corpus, mask_rate=0))


def test_worker_that_is_killed_under_a_reused_seed_loses_nothing_later(
    corpus, tmp_path, monkeypatch
):
    monkeypatch.setenv("LATE_FLAG", str(tmp_path / "flag"))
    monkeypatch.setattr(torch.utils.data._utils, "MP_STATUS_CHECK_INTERVAL", 0.2)
    dataset = make(corpus, mask_rate=0, batch_size=None)
    loader = DataLoader(dataset, 16, num_workers=2, worker_init_fn=start_late)
    torch.manual_seed(0)
    next(iter(loader))
    for _ in range(2):
        torch.manual_seed(0)
        assert examples(loader) == examples(make(corpus, mask_rate=0))


def test_a_look_under_workers_does_not_spend_start_step(corpus):
    loader = DataLoader(make(corpus, batch_size=4, start_step=20), None, num_workers=2)
    next(iter(loader))
    assert [len(examples(loader)) for _ in range(2)] == [320 - 80, 320]


def test_streaming_dataset_under_workers_gives_each_document_once():
    import datasets

    texts = datasets.Dataset.from_dict({"text": [f"w{i}" for i in range(5, 105)]})
    loader = DataLoader(make(texts.to_iterable_dataset(4), mask_rate=0), None, num_workers=2)
    assert [row[1] for row in examples(loader)] == list(range(5, 105))


@pytest.mark.parametrize("workers", [0, 2])
def test_accelerates_stateful_loader_resumed_in_the_second_pass_goes_on_to_the_third(
    corpus, workers
):
    from accelerate.data_loader import prepare_data_loader

    def loader():
        plain = DataLoader(make(corpus, batch_size=None), 16, num_workers=workers)
        return prepare_data_loader(plain, dispatch_batches=False, use_stateful_dataloader=True)

    first, restored = loader(), loader()
    listed(first)
    batches = iter(first)
    listed(itertools.islice(batches, 5))
    restored.load_state_dict(pickle.loads(pickle.dumps(first.state_dict())))
    rest, third = listed(batches), listed(first)
    assert listed(restored)[-3:] == rest[-3:]
    assert listed(restored) == third
