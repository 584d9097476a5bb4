"""Runs each contestant in a fresh process on one core, and prints ratios."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import click

from benchmarks import report
from benchmarks.jobs import Job, all_jobs

CORPORA = Path(__file__).resolve().parents[2] / "shared" / "corpora"
TORCH_PYTHON = Path(sys.prefix, "apart/torch/bin/python")
CORPUS = click.Path(exists=True, dir_okay=False, path_type=Path)


# Imports the package from another checkout, and the benchmarks from this one.
_RUN_BASELINE = """
import runpy, sys
sys.path.insert(0, sys.argv.pop(1))
import tf_bertprep
del sys.path[0]
runpy.run_module("benchmarks", run_name="__main__", alter_sys=True)
"""


def measure_in_new_process(
    name: str, contestant: str, corpora: list[str], job: Job, baseline: Path | None
) -> Any:
    cores = sorted(os.sched_getaffinity(0))[-job.cores :]
    python = TORCH_PYTHON if job.needs_torch else sys.executable
    program = ["-m", "benchmarks"]
    if contestant.startswith(report.BASELINE):
        program = ["-c", _RUN_BASELINE, str(baseline)]
    result = subprocess.run(
        [
            python,
            *program,
            name,
            "--contestant",
            contestant.removeprefix(report.BASELINE),
            *corpora,
        ],
        capture_output=True,
        text=True,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
    )
    if result.returncode != 0:
        raise click.ClickException(f"{contestant} failed:\n{result.stderr}")
    return json.loads(result.stdout.splitlines()[-1])


@click.command()
@click.argument("names", metavar="[JOB]...", nargs=-1)
@click.option("--english", type=CORPUS, default=CORPORA / "english.txt.gz")
@click.option("--wide", type=CORPUS, default=CORPORA / "wide_english.txt.gz")
@click.option("--multilingual", type=CORPUS, default=CORPORA / "multilingual.txt.gz")
@click.option("--rounds", type=click.IntRange(1), default=5, help="Processes for each contestant.")
@click.option("--without", multiple=True, help="Leave this contestant out.")
@click.option(
    "--baseline",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="Another checkout, built in place, to measure beside this one.",
)
@click.option("--contestant", help="Measure this one alone, in this process.")
def main(
    names: tuple[str, ...],
    english: Path,
    wide: Path,
    multilingual: Path,
    rounds: int,
    without: tuple[str, ...],
    baseline: Path | None,
    contestant: str | None,
) -> None:
    """Run each JOB, or all. A corpus is a text or gzip file with one sentence a line."""
    jobs = all_jobs(english, wide, multilingual)
    if unknown := set(names) - set(jobs):
        raise click.UsageError(f"There is no job {unknown.pop()!r}; use {', '.join(jobs)}.")
    if baseline and not (baseline / "tf_bertprep").is_dir():
        raise click.UsageError(f"{baseline} has no folder tf_bertprep; give a checkout's root.")
    corpora = [f"--english={english}", f"--wide={wide}", f"--multilingual={multilingual}"]
    for name in names or jobs:
        job = jobs[name]
        if contestant:
            print(json.dumps(job.measure(job.contestants[contestant])))
            continue
        samples: dict[str, list[Any]] = {
            each: [] for each in job.contestants if each not in without
        }
        if baseline:
            samples |= {report.BASELINE + each: [] for each in samples if report.is_ours(each)}
        # Taking turns spreads a noisy spell over all of them.
        for _ in range(rounds):
            for each, values in samples.items():
                values.append(measure_in_new_process(name, each, corpora, job, baseline))
        print("", *report.table(job, samples), sep="\n", flush=True)


if __name__ == "__main__":
    main()
