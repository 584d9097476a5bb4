"""Runs each contestant in a fresh process on one core, and prints ratios."""

import os
import statistics
import subprocess
import sys
from pathlib import Path

import click

from benchmarks.jobs import Job, all_jobs

CORPORA = Path(__file__).resolve().parents[2] / "shared" / "corpora"
CORPUS = click.Path(exists=True, dir_okay=False, path_type=Path)
OURS = "tf_bertprep"


def measure_in_new_process(name: str, contestant: str, corpora: list[str]) -> float:
    cores = sorted(os.sched_getaffinity(0))[-1:]
    result = subprocess.run(
        [sys.executable, "-m", "benchmarks", name, "--contestant", contestant, *corpora],
        capture_output=True,
        text=True,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
    )
    if result.returncode != 0:
        raise click.ClickException(f"{contestant} failed:\n{result.stderr}")
    return float(result.stdout.split()[-1])


def report(job: Job, samples: dict[str, list[float]]) -> None:
    medians = {contestant: statistics.median(values) for contestant, values in samples.items()}
    best_peer = max(value for name, value in medians.items() if not name.startswith(OURS))
    print(
        f"\n| {job.title} | {job.unit} | range | to the best peer |\n| --- | ---: | ---: | ---: |"
    )
    for name, median in medians.items():
        spread = f"{figure(min(samples[name]))} to {figure(max(samples[name]))}"
        print(f"| {name} | {figure(median)} | {spread} | {median / best_peer:.2f}x |", flush=True)


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


@click.command()
@click.argument("names", metavar="[JOB]...", nargs=-1)
@click.option("--english", type=CORPUS, default=CORPORA / "english.txt.gz")
@click.option("--multilingual", type=CORPUS, default=CORPORA / "multilingual.txt.gz")
@click.option("--rounds", type=click.IntRange(1), default=3, help="Processes for each contestant.")
@click.option("--contestant", help="Measure this one alone, in this process.")
def main(
    names: tuple[str, ...], english: Path, multilingual: Path, rounds: int, contestant: str | None
) -> None:
    """Run each JOB, or all. A corpus is a text or gzip file with one sentence a line."""
    jobs = all_jobs(english, multilingual)
    if unknown := set(names) - set(jobs):
        raise click.UsageError(f"There is no job {unknown.pop()!r}; use {', '.join(jobs)}.")
    corpora = [f"--english={english}", f"--multilingual={multilingual}"]
    for name in names or jobs:
        job = jobs[name]
        if contestant:
            print(job.measure(job.contestants[contestant]))
            continue
        samples: dict[str, list[float]] = {each: [] for each in job.contestants}
        # Taking turns spreads a noisy spell over all of them.
        for _ in range(rounds):
            for each, values in samples.items():
                values.append(measure_in_new_process(name, each, corpora))
        report(job, samples)


if __name__ == "__main__":
    main()
