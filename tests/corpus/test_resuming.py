"""Whatever stops `prepare`, the same command ends with the bytes of an undisturbed run."""

import gzip
import hashlib
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import corpora
import numpy as np
import pytest
from processes import run_python

import tf_bertprep as bp
from tf_bertprep.corpus import manifest

PROGRAM = [sys.executable, "-c", "from tf_bertprep.cli import main; main()", "prepare"]
TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "w", *(f"##{i}" for i in range(10))]


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def prepare(corpus, output, **options):
    return bp.prepare(corpus, TOKENS, output, max_seq_length=16, **options)


def prepare_until(shard_count, corpus, output, monkeypatch, **options):
    """Stops as the next shard is about to appear."""
    replace = os.replace

    def stopping(source, target):
        if target.endswith(".tfrecord") and len(list(output.glob("*.tfrecord"))) == shard_count:
            raise KeyboardInterrupt
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", stopping)
        with pytest.raises(KeyboardInterrupt):
            prepare(corpus, output, workers=1, **options)


def in_two_members(path, documents):
    data = corpora.write(path.with_suffix(""), documents).read_bytes()
    path.with_suffix("").unlink()
    middle = len(data) // 3
    path.write_bytes(gzip.compress(data[:middle]) + gzip.compress(data[middle:]))
    return path


@pytest.mark.usefixtures("tiny_blocks")
def test_resuming_without_verify_keeps_the_plan(tmp_path, documents, monkeypatch):
    paths = [in_two_members(tmp_path / f"{i}.jsonl.gz", documents[i::48]) for i in range(48)]
    prepare(paths, tmp_path / "whole")
    prepare_until(2, paths, tmp_path / "out", monkeypatch)
    prepare(paths, tmp_path / "out", verify=False)
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


@pytest.mark.usefixtures("tiny_blocks")
def test_plan_that_rested_on_a_wrong_size_is_written_again(tmp_path, documents, monkeypatch):
    path = in_two_members(tmp_path / "c.txt.gz", documents)
    prepare(path, tmp_path / "whole")
    prepare_until(1, path, tmp_path / "out", monkeypatch, verify=False)
    with pytest.warns(UserWarning, match="written again whole"):
        prepare(path, tmp_path / "out")
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


def test_cut_shard_of_an_unfinished_unit_is_written_again(tmp_path, large, monkeypatch):
    prepare(large(".txt.gz"), tmp_path / "whole")
    prepare_until(2, large(".txt.gz"), tmp_path / "out", monkeypatch)
    cut, kept = sorted((tmp_path / "out").glob("*.tfrecord"))
    cut.write_bytes(cut.read_bytes()[:1000])
    before = kept.stat().st_ino
    prepare(large(".txt.gz"), tmp_path / "out")
    assert (contents(tmp_path / "out"), kept.stat().st_ino) == (
        contents(tmp_path / "whole"),
        before,
    )


def test_copied_corpus_resumes_and_one_changed_byte_does_not(tmp_path, documents, monkeypatch):
    (tmp_path / "a").mkdir()
    path = corpora.write(tmp_path / "a/c.txt", documents)
    shutil.copytree(tmp_path / "a", tmp_path / "copy", copy_function=shutil.copy)
    whole = prepare(tmp_path / "a", tmp_path / "whole", epochs=3)
    prepare_until(1, tmp_path / "a", tmp_path / "out", monkeypatch, epochs=3)
    path.write_text(path.read_text().replace("w9000", "w9001"))
    with pytest.raises(ValueError, match=r"c\.txt is new, gone or changed"):
        prepare(tmp_path / "a", tmp_path / "out", epochs=3)
    assert prepare(tmp_path / "copy", tmp_path / "out", epochs=3)["shards"] == whole["shards"]


def test_texts_in_memory_resume_and_others_do_not(tmp_path, monkeypatch):
    prepare_until(1, np.array(["w5 w6", "w7"]), tmp_path, monkeypatch, epochs=2)
    with pytest.raises(ValueError, match="changed"):
        prepare(np.array(["w5 w6", "w8"]), tmp_path, epochs=2)
    assert prepare(np.array(["w5 w6", "w7"]), tmp_path, epochs=2)["totals"]["tokens"] == 12


def test_what_was_skipped_is_told_by_the_run_that_finishes(tmp_path, monkeypatch):
    (tmp_path / "c.jsonl").write_text('{"text": "w5"}\n{\n')
    options = {"on_bad": "skip", "epochs": 3}
    prepare_until(2, tmp_path / "c.jsonl", tmp_path / "out", monkeypatch, **options)
    with pytest.warns(UserWarning, match="Skipped 1 .*line 2"):
        prepare(tmp_path / "c.jsonl", tmp_path / "out", **options)


def test_resuming_and_refusing_take_little_memory(tmp_path, small):
    code = """
        import resource, sys
        import tf_bertprep as bp

        resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
        vocab = ["[UNK]", "[CLS]", "[SEP]", "[MASK]"]
        for _ in range(2):
            print(len(bp.prepare(sys.argv[1], vocab, sys.argv[2])["shards"]))
        for attempt in [
            lambda: bp.prepare(sys.argv[1], vocab, sys.argv[2], epochs=2**31),
            lambda: bp.numpy.pretraining_dataset("", vocab, batch_size=4096, max_seq_length=2**20),
        ]:
            try:
                attempt()
            except ValueError as error:
                print("limit" in str(error))
    """
    assert run_python(code, small, tmp_path).split() == ["1", "1", "True", "True"]


def disturbed(command, output, seed):
    """Runs as the root of a mount namespace of its own. Prints the faults and the result."""
    rng, faults = random.Random(seed), []

    def mount(*arguments):
        subprocess.run(["mount", *arguments, output], check=True)

    mount("-t", "tmpfs", "tmpfs")
    while not (output / "manifest.json").exists() or (output / ".unfinished").exists():
        room = rng.randint(50_000, 500_000) if len(faults) % 3 == 1 else 10**9
        mount("-o", f"remount,size={shutil.disk_usage(output).used + room}")
        begun, workers = time.time_ns(), f"--workers={rng.randint(1, 3)}"
        with subprocess.Popen([*command, workers], stderr=subprocess.PIPE, text=True) as process:
            # Starting takes longer than the work, so the moment counts from the first write.
            while process.poll() is None and not touched_since(output, begun):
                time.sleep(0.002)
            time.sleep(rng.random() * 0.05 * (1 + len(faults)) ** 2)
            if room == 10**9:
                process.kill()
            errors = process.stderr.read()
        faults.append("full" if "No space left" in errors else process.returncode)
        shards = sorted(output.glob("train-*"))
        if shards and process.returncode and rng.random() < 0.5:
            os.truncate(rng.choice(shards), 100)
    subprocess.run(command, check=True, capture_output=True)
    print(json.dumps([faults, contents(output)]))


def touched_since(folder, time_ns):
    try:
        return (folder / ".unfinished/job.json").stat().st_mtime_ns > time_ns - 10**7
    except FileNotFoundError:
        return False


@pytest.mark.parametrize(
    ("seed", "suffix"), [(0, ".txt"), pytest.param(1, ".jsonl.gz", marks=pytest.mark.exhaustive)]
)
@pytest.mark.slow
def test_kills_at_random_moments_and_a_full_disk_change_no_byte(tmp_path, large, seed, suffix):
    namespace = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*namespace, "true"]).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs a mount namespace")
    bp.Vocab(TOKENS).save(tmp_path / "v")
    (tmp_path / "out").mkdir()
    command = [*PROGRAM, large(suffix), "--vocab", tmp_path / "v", "--epochs=3", "-o"]
    subprocess.run([*command, tmp_path / "whole"], check=True, capture_output=True)
    script = [sys.executable, __file__, str(seed), *command, tmp_path / "out"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    printed = subprocess.check_output([*namespace, *script], env=environment, timeout=300)
    faults, found = json.loads(printed.splitlines()[-1])
    assert {"full", -signal.SIGKILL} <= set(faults) <= {"full", -signal.SIGKILL, 0}
    assert found == contents(tmp_path / "whole")


if __name__ == "__main__":
    disturbed(sys.argv[2:], Path(sys.argv[-1]), int(sys.argv[1]))


def test_job_of_an_earlier_release_that_read_other_files_is_written_again(
    tmp_path, documents, monkeypatch
):
    """Release 0.3.0 read a folder's config.json as records, as a list of its files does today."""
    (folder := tmp_path / "corpus").mkdir()
    files = [corpora.write(folder / "a.jsonl", documents[:9]), folder / "config.json"]
    files[1].write_text('{"text": "w1"}\n')
    prepare_until(1, files, tmp_path / "out", monkeypatch, epochs=3)
    job = json.loads((path := tmp_path / "out" / manifest.JOB_FILE).read_text())
    path.write_text(json.dumps(job | {manifest.SHARDS: 2}))
    with pytest.warns(UserWarning, match="written again whole"):
        prepare(folder, tmp_path / "out", epochs=3)
    prepare(folder, tmp_path / "fresh", epochs=3)
    assert contents(tmp_path / "out") == contents(tmp_path / "fresh")


def test_split_all_continues_what_began_with_no_split(tmp_path, small, monkeypatch):
    prepare_until(1, small, tmp_path / "out", monkeypatch, epochs=3)
    prepare(small, tmp_path / "out", epochs=3, split="all")
    prepare(small, tmp_path / "whole", epochs=3)
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")

    first = bp.numpy.pretraining_dataset(small, TOKENS, batch_size=1, seed=1)
    next(batches := iter(first))
    second = bp.numpy.pretraining_dataset(small, TOKENS, batch_size=1, seed=1, split="all")
    second.load_state_dict(first.state_dict())
    np.testing.assert_equal(next(iter(second)), next(batches))
