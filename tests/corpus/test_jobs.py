"""One job owns a folder, its steps can be run twice, and processes end as they should."""

import json
import os
import re
import shutil

import corpora
import pytest
from click.testing import CliRunner
from processes import run_after_tensorflow, run_python

import tf_bertprep as bp
from tf_bertprep.cli import main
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


@pytest.mark.parametrize("name", ["ids", "sentence_splits"])
def test_store_that_is_cut_or_copied_over_in_a_pass_is_an_error(tmp_path, name):
    """The last rounds change it from another thread, and so while the core is reading."""
    code = """
import random, shutil
folder, name, rng = sys.argv[1], sys.argv[2], random.Random(0)
bp.prepare(np.array(["a a a\\n" * 20] * 3000), vocab, folder, format="tokens")
path = f"{folder}/{name}.npy"
shutil.copy(path, whole := f"{folder}.npy")
for trial in range(40):
    shutil.copy(whole, path)
    strategy = rng.choice(["full_sentences", "next_sentence", "sentence_order", "packed"])
    options = {"epochs": None, "strategy": strategy, "max_seq_length": 16}
    next(batches := iter(bp.numpy.pretraining_dataset(folder, vocab, **options)))
    change = [shutil.copy, (whole, path)] if trial % 2 else [os.truncate, (path, 200)]
    (timer := threading.Timer(rng.random() / 50, *change)).start()
    timer.join(None if trial < 4 else 0)
    try:
        all(batches)
    except ValueError as error:
        print(str(error).removeprefix(folder))
    timer.join()
"""
    errors = run_python(SETUP + code, tmp_path / "store", name).splitlines()
    assert [error.partition(";")[0] for error in errors] == [
        f"/{name}.npy has changed while it was read"
    ] * 40


def test_bus_error_of_another_mapping_still_ends_the_process(tmp_path):
    code = """
import mmap, signal
bp.prepare(np.array(["a"]), vocab, sys.argv[1], format="tokens")
batches = bp.numpy.pretraining_dataset(sys.argv[1])
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
if child := os.fork():
    print(signal.Signals(os.WTERMSIG(os.waitpid(child, 0)[1])).name)
else:
    with open(f"{sys.argv[1]}/other", "w+b") as file:
        file.truncate(9999)
        mapped = mmap.mmap(file.fileno(), 0)
        file.truncate(0)
        mapped[5000]
"""
    assert run_python(SETUP + code, tmp_path) == "SIGBUS"


@pytest.mark.parametrize("name", ["wiki.txt", "wiki.json"])
def test_output_with_the_name_of_a_file_is_a_folder(small, tmp_path, name):
    bp.prepare(small, corpora.vocab(), tmp_path / name, format="tokens")
    assert list(bp.numpy.pretraining_dataset(tmp_path / name))


def test_job_reaches_nothing_outside_its_folder(small, tmp_path):
    def prepare(name):
        bp.prepare(small, corpora.vocab(), tmp_path / name, format="tokens")

    (outside := tmp_path / "outside").mkdir()
    (outside / "mine.partial").write_text("kept")
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked/.unfinished").symlink_to(outside)
    with pytest.raises(ValueError, match=r"\.unfinished is a link"):
        prepare("linked")
    assert os.listdir(outside) == ["mine.partial"]

    prepare("listed")
    described = json.loads((path := tmp_path / "listed/manifest.json").read_text())
    described["files"]["../outside/mine.partial"] = {"bytes": 4, "sha256": ""}
    path.write_text(json.dumps(described))
    for call in (prepare, lambda name: corpora.dataset(tmp_path / name)):
        with pytest.raises(ValueError, match=r"manifest\.json is damaged.*outside"):
            call("listed")


def test_same_job_twice_at_once_is_refused_by_name(small, tmp_path):
    job = new_job(small, corpora.vocab(), tmp_path)
    with job.folder.alone(), pytest.raises(ValueError, match="filled by another run"):
        bp.prepare(small, corpora.vocab(), tmp_path)
    # Where there are no locks, the other run shows by what it removes.
    _, units = job.begin()
    shutil.rmtree(job.folder.scratch)
    with pytest.raises(ValueError, match="filled by another run"), job.folder.alone():
        list(worker.write(job, units))


@pytest.mark.parametrize("format_", ["tfrecord", "tokens"])
def test_damaged_manifest_is_named_and_a_cut_config_is_mended(small, tmp_path, format_):
    read = corpora.dataset if format_ == "tokens" else bp.numpy.load_shards
    whole = bp.prepare(small, corpora.vocab(), tmp_path, format=format_)
    config = (tmp_path / "tokenizer_config.json").read_text()
    (tmp_path / "tokenizer_config.json").write_text(config[:30])
    bp.prepare(small, corpora.vocab(), tmp_path, format=format_)
    assert (tmp_path / "tokenizer_config.json").read_text() == config
    for key in ("options", "vocab", "corpus", "totals"):
        (tmp_path / "manifest.json").write_text(json.dumps(whole | {key: None}))
        for call in (read, lambda to: bp.prepare(small, corpora.vocab(), to, format=format_)):
            with pytest.raises(ValueError, match=rf"manifest\.json is damaged.*{key}"):
                call(tmp_path)


def test_store_without_its_manifest_is_called_so(small, tmp_path):
    bp.prepare(small, corpora.vocab(), tmp_path, format="tokens")
    (tmp_path / "manifest.json").unlink()
    with pytest.raises(ValueError, match=r"token store whose manifest\.json is missing"):
        corpora.dataset(tmp_path)


def test_terminal_shows_a_count_and_a_rate(small, tmp_path):
    corpora.vocab().save(tmp_path / "v")
    command = ["prepare", str(small), f"--vocab={tmp_path}/v", f"-o{tmp_path}/out"]
    shown = CliRunner().invoke(main, command, env={"FORCE_COLOR": "1", "TERM": "xterm"})
    total = re.search(r"from ([\d,]+) tokens", shown.stdout)[1]
    assert re.search(rf"{total} tokens, [\d,]+ a second", shown.stderr)


def test_missing_corpus_gets_advice_for_where_it_was_typed():
    result = CliRunner().invoke(main, ["stats", "nope"])
    assert result.stderr == "Error: No file matches 'nope'; check the path.\n"
    with pytest.raises(FileNotFoundError, match=r"numpy\.array"):
        corpora.dataset("nope")


def test_escape_code_in_a_name_is_spelled_out(tmp_path):
    (path := tmp_path / "a\x1b[2J.jsonl").write_text('{"text": "w5"}\n{\n')
    with pytest.raises(ValueError, match=r"a\\x1b\[2J\.jsonl, line 2"):
        corpora.dataset(path)
    with pytest.warns(UserWarning, match=r"a\\x1b\[2J\.jsonl, line 2"):
        list(corpora.dataset(path, on_bad="skip"))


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
