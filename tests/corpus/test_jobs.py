"""One job owns a folder, its steps can be run twice, and processes end as they should."""

import os

import corpora
import pytest
from processes import run_after_tensorflow, run_python

import tf_bertprep as bp
from tf_bertprep.corpus.prepare import worker
from tf_bertprep.corpus.prepare.preparing import new_job
from tf_bertprep.corpus.sources import shards

SETUP = """
import itertools, os, resource, sys, threading
import numpy as np
import tf_bertprep as bp
vocab = ["[UNK]", "[CLS]", "[SEP]", "[MASK]", "a"]
"""


@pytest.mark.parametrize("has_written_its_name", [True, False])
def test_second_of_two_jobs_that_start_at_once_is_refused(small, tmp_path, has_written_its_name):
    first, second = (new_job(small, corpora.vocab(), tmp_path, seed=seed) for seed in (1, 2))
    if has_written_its_name:
        first.begin()
    else:
        first.claim()
    with pytest.raises(ValueError, match=r"begun (with seed=1|by another job)"):
        second.begin()
    assert bp.prepare(small, corpora.vocab(), tmp_path, seed=1)["options"]["seed"] == 1


@pytest.mark.parametrize("format_", ["tfrecord", "tokens"])
def test_a_unit_and_the_last_step_can_be_run_again(small, tmp_path, format_):
    job = new_job(small, corpora.vocab(), tmp_path, format_)
    _, units = job.begin()
    written = [*worker.write(job, units), *worker.write(job, units)]
    manifest = job.finish(written)
    names = sorted(os.listdir(tmp_path))
    list(worker.write(job, units))
    assert (job.finish(written), sorted(os.listdir(tmp_path))) == (manifest, names)
    assert manifest == bp.prepare(small, corpora.vocab(), tmp_path / "once", format=format_)


def test_shards_with_only_mask_tokens_open(small, tmp_path):
    bp.prepare(small, corpora.vocab(), tmp_path, mask_token_rate=1.0, random_token_rate=0)
    assert corpora.MASK in next(iter(bp.numpy.load_shards(tmp_path)))["input_ids"]


@pytest.mark.parametrize("format_", ["tfrecord", "parquet"])
def test_large_shard_is_read_a_stretch_at_a_time(small, tmp_path, monkeypatch, format_):
    options = {"max_seq_length": 16, "strategy": "lines", "layout": "tf"}
    bp.prepare(small, corpora.vocab(), tmp_path, format=format_, **options)
    monkeypatch.setattr(shards, "_GROUP_VALUES", 16 * 37)
    expected = corpora.rows(corpora.dataset(small, **options))
    assert corpora.rows(bp.numpy.load_shards(tmp_path, shuffle=False)) == expected
    parts = [corpora.rows(bp.numpy.load_shards(tmp_path, shard=(i, 3))) for i in range(3)]
    assert sorted(corpora.flat(parts)) == sorted(expected)


def test_store_that_lost_its_vocabulary_gets_it_back_and_one_rewritten_is_refused(small, tmp_path):
    bp.prepare(small, corpora.vocab(), tmp_path, format="tokens")
    (tmp_path / "vocab.txt").unlink()
    bp.prepare(small, corpora.vocab(), tmp_path, format="tokens")
    batches = corpora.dataset(tmp_path)
    assert (tmp_path / "vocab.txt").exists()
    with open(tmp_path / "ids.npy", "r+b") as file:
        file.seek(200)
        file.write(b"\7\0")
    with pytest.raises(ValueError, match=r"ids\.npy has changed"):
        list(batches)


def test_stores_hold_no_file_open(tmp_path):
    code = """
resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
bp.prepare(np.array(["a"]), vocab, sys.argv[1], format="tokens")
print(len(next(iter(bp.numpy.pretraining_dataset([(sys.argv[1], 1)] * 300, vocab)))["input_mask"]))
"""
    assert run_python(SETUP + code, tmp_path) == "256"


def test_script_ends_well_while_a_daemon_thread_reads():
    code = """
batches = bp.numpy.pretraining_dataset(np.array(["a " * 99] * 9999), vocab, epochs=None)
begun = threading.Event()
threading.Thread(target=lambda: [begun.set() for _ in batches], daemon=True).start()
begun.wait()
"""
    for _ in range(4):
        run_python(SETUP + code)


def test_iterator_with_threads_says_that_a_fork_cannot_use_it(large):
    code = """
batches = iter(bp.numpy.pretraining_dataset(sys.argv[1], vocab, epochs=None, threads=3))
next(batches)
if os.fork():
    os.wait()
else:
    try:
        all(batches)
    except RuntimeError as error:
        print(error, flush=True)
    os._exit(0)
"""
    assert "a fork does not copy" in run_python(SETUP + code, large(".txt"))


def test_ctrl_c_stops_a_large_start_step_in_tf_data():
    code = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
make = bp.pretraining_dataset
threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    next(iter(make(np.array(["a"] * 999), vocab, epochs=None, seed=0, start_step=2**40)))
except KeyboardInterrupt:
    print("stopped")
"""
    assert run_after_tensorflow(SETUP + code) == "stopped"
