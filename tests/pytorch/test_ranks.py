"""Ranks divide a dataset with no `shard=`: each document comes once, and they end together."""

import itertools
import json
import os
import random
import subprocess
import sys

import corpora
import numpy as np
import pytest
from torch.utils.data import DataLoader

import tf_bertprep as bp
from tf_bertprep.corpus import engine

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


@pytest.mark.parametrize(
    "launcher",
    [
        "torchrun",
        *(pytest.param(x, marks=pytest.mark.exhaustive) for x in ("ddp", "ddp_spawn", "ddp_fork")),
    ],
)
def test_two_processes_under_ddp_accelerate_and_lightning(tmp_path, launcher):
    torchrun = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    start = [*torchrun, "--nproc-per-node=2"] if launcher == "torchrun" else []
    script = os.path.join(os.path.dirname(__file__), "ranks_run.py")
    loopback = {"GLOO_SOCKET_IFNAME": "lo", "MASTER_ADDR": "127.0.0.1", "OMP_NUM_THREADS": "1"}
    environment = os.environ | loopback | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, *start, script, tmp_path, launcher]
    subprocess.run(command, env=environment, cwd=tmp_path, check=True, timeout=600)

    def of_ranks(name):
        return [json.loads((tmp_path / f"{name}-{rank}.json").read_text()) for rank in range(2)]

    counts = {"lightning": 25}
    if launcher == "torchrun":
        counts |= {"ddp": 25, "dispatched": 24, "picked": 24}
        assert all("would each divide" in message for message in of_ranks("refusal"))
    for name, count in counts.items():
        passes = list(zip(*of_ranks(name), strict=True))
        assert passes[0] != passes[1]
        for first, second in passes:
            assert len(first) == len(second) == 3
            assert sorted(corpora.flat(first + second)) == list(range(10, 10 + count))


@pytest.fixture
def as_rank(monkeypatch):
    def enter(rank, ranks):
        monkeypatch.setenv("RANK", str(rank))
        monkeypatch.setenv("WORLD_SIZE", str(ranks))

    return enter


def make(count, **options):
    texts = np.array([f"w{i}" for i in range(5, 5 + count)])
    options = {"strategy": "lines", "max_seq_length": 3, "mask_rate": 0, "batch_size": 2} | options
    return bp.torch.PretrainingDataset(texts, corpora.vocab(), **options)


def firsts(batches):
    return [batch["input_ids"][..., 1].tolist() for batch in batches]


@pytest.mark.parametrize(
    "seed", [*range(12), *(pytest.param(n, marks=pytest.mark.exhaustive) for n in range(12, 30))]
)
def test_any_number_of_ranks_and_workers_end_together_and_resume(as_rank, monkeypatch, seed):
    rng = random.Random(seed)
    ranks, size, workers = rng.randint(2, 4), rng.randint(1, 3), rng.choice([0, 0, 0, 2, 3])
    count = ranks * size * rng.randint(1, 6) + rng.randint(0, ranks)
    monkeypatch.setattr(engine, "_SLICE_VALUES", rng.choice([1, 6 * ranks * size, 2**16]))
    options = {"batch_size": size, "mask_rate": rng.choice([0, lambda _: 0])}
    parts = []
    for rank in range(ranks):
        as_rank(rank, ranks)
        parts.append(firsts(DataLoader(make(count, **options), None, num_workers=workers)))
        step, first, resumed = (
            rng.randint(0, len(parts[-1])),
            *(make(count, **options) for _ in "ab"),
        )
        before = firsts(itertools.islice(first, step))
        resumed.load_state_dict(first.state_dict())
        assert before + firsts(resumed) == parts[-1]
    assert len(set(map(len, parts))) == 1
    assert {len(batch) for batch in corpora.flat(parts)} <= set(range(1, size + 2))
    assert sorted(corpora.flat(corpora.flat(parts))) == list(range(5, 5 + count))


@pytest.mark.parametrize("epochs", [1, None])
def test_look_on_one_rank_leaves_the_ranks_in_one_pass(as_rank, epochs):
    passes = [[], []]
    for rank in range(2):
        as_rank(rank, 2)
        dataset = make(40, epochs=epochs)
        if rank == 0:
            next(iter(dataset))
        for seen in passes:
            seen += corpora.flat(firsts(itertools.islice(dataset, 10)))
    assert passes[0] != passes[1]
    assert sorted(passes[0]) == sorted(passes[1]) == list(range(5, 45))


def test_state_serves_another_number_of_ranks_and_a_later_pass(as_rank):
    as_rank(1, 2)
    dataset = make(24)
    list(dataset)
    batches = iter(dataset)
    next(batches)
    state, rest, third = dataset.state_dict(), firsts(batches), firsts(dataset)
    resumed = make(24)
    resumed.load_state_dict(state)
    assert [firsts(resumed), firsts(resumed)] == [rest, third]
    as_rank(0, 1)
    alone = make(24, batch_size=4)
    alone.load_state_dict(state)
    assert [batch[1::2] for batch in firsts(alone)] == rest


def test_single_examples_are_divided_or_refused_and_shard_takes_over(as_rank):
    seen = []
    for rank in range(2):
        as_rank(rank, 2)
        seen += firsts(itertools.islice(make(8, batch_size=None, epochs=None), 4))
    assert sorted(seen) == list(range(5, 13))
    assert len(firsts(make(9, batch_size=None, drop_remainder=True))) == 4
    assert len(firsts(make(9, batch_size=None, shard=(0, 1)))) == 9
    with pytest.raises(ValueError, match="give batch_size to the dataset"):
        iter(make(9, batch_size=None))
    with pytest.raises(ValueError, match="too few for 2 ranks"):
        list(make(1))
