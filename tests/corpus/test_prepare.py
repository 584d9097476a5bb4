"""`tf-bertprep prepare`, on threads and on Beam."""

import hashlib
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time

import corpora
import numpy as np
import pytest
import tensorflow as tf
from click.testing import CliRunner

import tf_bertprep as bp
from tf_bertprep.cli import main

PROGRAM = [sys.executable, "-c", "from tf_bertprep.cli import main; main()"]


@pytest.fixture(scope="module")
def command(tmp_path_factory, large):
    vocab = tmp_path_factory.mktemp("vocab")
    corpora.vocab().save(vocab)
    flags = ["--strategy=next_sentence", "--max-seq-length=16", "--epochs=3", "--seed=4"]
    return lambda output, *more: [
        *map(str, ["prepare", large(".txt"), "--vocab", vocab, "-o", output, *flags, *more])
    ]


def run(arguments, exit_code=0):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def contents(folder):
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def prepared(tmp_path_factory, command):
    folder = tmp_path_factory.mktemp("prepared")
    run(command(folder, "--workers", 1))
    return folder


def streamed(large, layout):
    options = {"strategy": "next_sentence", "epochs": 3, "seed": 4, "layout": layout}
    return corpora.gathered(corpora.dataset(large(".txt"), **options))


def test_tfrecords_are_what_googles_trainer_parses_and_the_dataset_gives(prepared, large):
    widths = dict.fromkeys(["input_ids", "input_mask", "segment_ids"], 16) | {
        "masked_lm_positions": 3,
        "masked_lm_ids": 3,
        "next_sentence_labels": 1,
    }
    spec = {name: tf.io.FixedLenFeature([width], tf.int64) for name, width in widths.items()}
    spec["masked_lm_weights"] = tf.io.FixedLenFeature([3], tf.float32)
    records = tf.data.TFRecordDataset(sorted(prepared.glob("*.tfrecord"))).batch(4096)
    expected = streamed(large, "google")
    expected["next_sentence_labels"] = expected["next_sentence_labels"][:, None]
    np.testing.assert_equal(
        corpora.gathered(tf.io.parse_example(r, spec) for r in records), expected
    )


def test_parquet_loads_in_hugging_face_datasets(tmp_path, command, large):
    import datasets

    run(command(tmp_path / "out", "--format", "parquet"))
    loaded = datasets.load_dataset(str(tmp_path / "out"), cache_dir=tmp_path / "cache")["train"]
    np.testing.assert_equal(loaded.with_format("numpy")[:], streamed(large, "huggingface"))


def test_manifest_and_vocabulary_describe_the_shards(prepared, all_ids):
    manifest = json.loads((prepared / "manifest.json").read_text())
    checksums = {shard["name"]: shard["sha256"] for shard in manifest["shards"]}
    assert checksums == {k: v for k, v in contents(prepared).items() if k.endswith(".tfrecord")}
    assert len(checksums) == 9
    assert (manifest["tf_bertprep_shards"], manifest["options"]["seed"]) == (3, 4)
    assert manifest["totals"]["tokens"] == 3 * len(all_ids)
    records = tf.data.TFRecordDataset([prepared / name for name in checksums])
    assert manifest["totals"]["examples"] == sum(map(len, records.batch(4096)))
    assert bp.Vocab.load(prepared) == corpora.vocab()


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_output_is_the_same_for_any_workers(tmp_path, command, prepared, scheme):
    result = run(command(f"{scheme}{tmp_path}", "--workers", 4))
    assert contents(tmp_path) == contents(prepared)
    assert "9 shard(s)" in result.stdout
    assert result.stderr.count(" examples\n") == 9


@pytest.mark.slow
def test_beam_writes_the_same_shards(tmp_path, command, prepared):
    runner = "--runner=FnApiRunner --direct_running_mode=multi_processing --direct_num_workers 2"
    arguments = command(tmp_path, "--beam", "--", *runner.split())
    result = subprocess.run([*PROGRAM, *arguments], capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    assert contents(tmp_path) == contents(prepared)


def test_same_command_finishes_after_kill_9(tmp_path, command, prepared):
    with subprocess.Popen([*PROGRAM, *command(tmp_path, "--workers", 1)]) as process:
        while process.poll() is None and len(list(tmp_path.glob("*.tfrecord"))) < 2:
            time.sleep(0.001)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert not (tmp_path / "manifest.json").exists()
    times = {path: path.stat().st_mtime_ns for path in tmp_path.glob("*.tfrecord")}
    assert "seed=4, not 5" in run(command(tmp_path, "--seed", 5), exit_code=1).stderr
    run(command(tmp_path))
    assert contents(tmp_path) == contents(prepared)
    assert times == {path: path.stat().st_mtime_ns for path in times}


def test_same_command_finishes_after_a_full_disk(tmp_path, command):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, limits[1]))  # Enough for the vocabulary.
    arguments = command(
        tmp_path, "--max-seq-length", 4096, "--epochs", 1, "--strategy", "doc_sentences"
    )
    try:
        message = run(arguments, exit_code=1).stderr
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "File too large" in message
    assert not [*tmp_path.glob("*.tfrecord"), *tmp_path.glob("**/*.partial")]
    assert "3 shard(s)" in run(arguments).stdout


def test_lost_and_damaged_shards_are_written_again(tmp_path, command, prepared):
    shutil.copytree(prepared, tmp_path, dirs_exist_ok=True)
    lost, damaged, *_ = sorted(tmp_path.glob("*.tfrecord"))
    lost.unlink()
    damaged.write_bytes(damaged.read_bytes()[::-1])
    assert "Keeping 7" in run(command(tmp_path)).stderr
    assert contents(tmp_path) == contents(prepared)


@pytest.mark.parametrize(
    ("flags", "edit", "message"),
    [
        (["--whole-word"], {}, "whole_word=False, not True"),
        (["--format", "parquet"], {}, "format='tfrecord'"),
        (["--vocab", "google-bert/bert-base-uncased"], {}, "another vocabulary"),
        ([], {"corpus": []}, "other files"),
        ([], {"tf_bertprep_shards": 4}, "upgrade"),
        ([], {"tf_bertprep_shards": None}, "another tool"),
        ([], {"shards": [{"name": 1}]}, "damaged"),
    ],
)
def test_another_job_is_refused_and_changes_nothing(
    tmp_path, command, prepared, flags, edit, message
):
    shutil.copytree(prepared, tmp_path, dirs_exist_ok=True)
    manifest = tmp_path / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | edit))
    before = contents(tmp_path)
    assert message in run(command(tmp_path, *flags), exit_code=1).stderr
    assert contents(tmp_path) == before


def test_folder_with_other_files_is_refused(tmp_path, command):
    (tmp_path / "vocab.txt").write_text("mine")
    assert "other files" in run(command(tmp_path), exit_code=1).stderr
    assert os.listdir(tmp_path) == ["vocab.txt"]


def test_output_inside_the_corpus_is_not_read_as_text(tmp_path):
    (tmp_path / "c.txt").write_text("Tea time.")
    for _ in range(2):
        result = run(["prepare", str(tmp_path), "-o", str(tmp_path / "out")])
        assert result.stdout.startswith("1 examples from 3 tokens")
    assert "files of the corpus" in run(["prepare", str(tmp_path), "-o", str(tmp_path)], 1).stderr


@pytest.mark.parametrize("stray", ["--epochs=2", "more.txt"])
def test_our_own_argument_among_beams_is_refused(tmp_path, command, stray):
    arguments = command(tmp_path, "--beam", "--", "--runner=FnApiRunner", stray)
    assert f"{stray} is not Beam's" in run(arguments, exit_code=2).stderr


@pytest.mark.slow
def test_bad_input_on_beam_names_its_place(tmp_path, large):
    (tmp_path / "c.jsonl").write_bytes(large(".jsonl").read_bytes() + b"{")
    arguments = [str(tmp_path / "c.jsonl"), "-o", str(tmp_path / "out")]
    message = run(["prepare", *arguments, "--beam", "--", "--runner=FnApiRunner"], 1).stderr
    assert "c.jsonl, line 401" in message.splitlines()[-1]
