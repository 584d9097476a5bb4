"""The commands as real processes: their errors, their silence, closed pipes and Ctrl-C."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from processes import QUICK_START

COMMAND = [sys.executable, "-c", QUICK_START + "from tf_bertprep.cli import main; main()"]


@pytest.fixture
def start(tiny, tmp_path):
    tiny.save(tmp_path / "v")
    (tmp_path / "corpus.txt").write_text("a b c\nd e\n\nab cd\n")
    env = {name: value for name, value in os.environ.items() if not name.startswith("TF_CPP")}
    started = []

    def run(line):
        vocab = [] if line.startswith("learn-vocab") else ["--vocab", "v"]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = subprocess.Popen(
            [*COMMAND, line.split()[0], *vocab, *line.split()[1:]],
            cwd=tmp_path,
            env=env,
            text=True,
            # A shell makes its background jobs, and so their children, deaf to it.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **pipes,
        )
        started.append(process)
        return process

    yield run
    for process in started:
        process.kill()


@pytest.mark.parametrize(
    "line", ["show bad.txt", "learn-vocab bad.txt -o out", "export -o corpus.txt"]
)
def test_error_is_the_only_line(start, tmp_path, line):
    (tmp_path / "bad.txt").write_bytes(b"caf\xe9")
    process = start(line)
    output, errors = process.communicate(timeout=200)
    assert (process.returncode, output, errors.count("\n")) == (1, "", 1)
    assert errors.startswith("Error: ")


@pytest.mark.parametrize("line", ["tokenize a", "show corpus.txt", "stats corpus.txt"])
def test_closed_pipe_ends_it_without_a_word(start, line):
    process = start(line)
    process.stdout.close()
    assert (process.stderr.read(), process.wait(200)) == ("", 1)


def test_ctrl_c_ends_tokenize(start):
    process = start("tokenize --json")
    print("a", file=process.stdin, flush=True)
    assert "[5]" in process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert (process.stderr.read().strip(), process.wait(200)) == ("Aborted!", 1)


def test_ctrl_c_ends_prepare_and_leaves_whole_shards(start, tmp_path):
    process = start("prepare corpus.txt -o out --epochs 100000")
    assert process.stderr.readline().startswith("train-0000")
    process.send_signal(signal.SIGINT)
    *shards, blank, last = process.stderr.read().splitlines()
    assert (blank, last, process.wait(200)) == ("", "Aborted!", 1)
    assert all(line.startswith("train-") for line in shards)
    assert not list((tmp_path / "out").rglob("*.partial"))


def processes_in(folder):
    def place(process):
        with contextlib.suppress(OSError):
            return (process / "cwd").readlink()

    return [process for process in Path("/proc").glob("[0-9]*") if place(process) == folder]


@pytest.mark.parametrize(
    ("stop", "status"), [(signal.SIGINT, 1), (signal.SIGTERM, -signal.SIGTERM)]
)
@pytest.mark.slow
def test_signal_ends_beam_and_its_workers(start, tmp_path, stop, status):
    runner = "--direct_running_mode=multi_processing" if stop == signal.SIGINT else ""
    process = start(f"prepare corpus.txt -o out --epochs 20000 --beam -- {runner}")
    while process.poll() is None and not any(tmp_path.glob("out/train-*")):
        time.sleep(0.05)
    assert len(processes_in(tmp_path)) > 1
    process.send_signal(stop)
    errors = process.stderr.read()  # It ends when the last worker has.
    assert ("Aborted!" in errors, "Traceback" in errors) == (stop == signal.SIGINT, False)
    assert process.wait(200) == status
    assert not (tmp_path / "out/manifest.json").exists()
