"""Measurements as Markdown tables. A ratio above 1 is always the better."""

from collections.abc import Iterator
from typing import Any

from benchmarks.jobs import Job

OURS = "tf_bertprep"
FLOOR = "floor"


def table(job: Job, samples: dict[str, list[Any]]) -> Iterator[str]:
    """Takes each contestant's results: numbers, or dicts of numbers by case."""
    by_case = isinstance(next(iter(samples.values()))[0], dict)
    header, *rows = _by_case(job, samples) if by_case else _by_contestant(job, samples)
    if not any(row[-1] for row in rows):  # The job has no peer.
        header, *rows = (row[:-1] for row in (header, *rows))
    for row in (header, ["---", *["---:"] * (len(header) - 1)], *rows):
        yield f"| {' | '.join(row)} |"


def _by_contestant(job: Job, samples: dict[str, list[float]]) -> Iterator[list[str]]:
    bests = {name: job.best(values) for name, values in samples.items()}
    yield [job.title, job.unit, "range", "to the best peer"]
    for name, best in bests.items():
        spread = f"{_figure(min(samples[name]))} to {_figure(max(samples[name]))}"
        yield [name, _figure(best), spread, _ratio(job, best, bests)]


def _by_case(job: Job, samples: dict[str, list[dict[str, float]]]) -> Iterator[list[str]]:
    yield [f"{job.title}, {job.unit}", *samples, "our worst to the best peer"]
    for case in next(iter(samples.values()))[0]:
        bests = {
            name: job.best(result[case] for result in results) for name, results in samples.items()
        }
        ours = (best for name, best in bests.items() if OURS in name)
        worst = (max if job.lower_is_better else min)(ours, default=0)
        yield [case, *map(_figure, bests.values()), _ratio(job, worst, bests)]


def _ratio(job: Job, value: float, bests: dict[str, float]) -> str:
    peers = [best for name, best in bests.items() if not name.startswith((OURS, FLOOR))]
    if not peers or not value or not job.best(peers):
        return ""
    return f"{(value / job.best(peers)) ** (-1 if job.lower_is_better else 1):.2f}x"


def _figure(value: float) -> str:
    return f"{value:,.{0 if value >= 100 or isinstance(value, int) else 1 if value >= 3 else 2}f}"
