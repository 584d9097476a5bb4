"""Measurements as Markdown tables. A ratio above 1 is always the better."""

import statistics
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
        header, *rows = (row[:-2] for row in (header, *rows))
    for row in (header, ["---", *["---:"] * (len(header) - 1)], *rows):
        yield f"| {' | '.join(row)} |"


def _summaries(job: Job, samples: dict[str, list[float]]) -> list[dict[str, float]]:
    """Returns each contestant's best, and its median."""
    return [{k: pick(v) for k, v in samples.items()} for pick in (job.best, statistics.median)]


def _by_contestant(job: Job, samples: dict[str, list[float]]) -> Iterator[list[str]]:
    both = _summaries(job, samples)
    yield [job.title, job.unit, "median", "to the best peer", "by medians"]
    for name in samples:
        figures = (_figure(each[name]) for each in both)
        yield [name, *figures, *(_ratio(job, each[name], each) for each in both)]


def _by_case(job: Job, samples: dict[str, list[dict[str, float]]]) -> Iterator[list[str]]:
    def our_worst(figures: dict[str, float]) -> str:
        ours = (figure for name, figure in figures.items() if OURS in name)
        return _ratio(job, (max if job.lower_is_better else min)(ours, default=0), figures)

    yield [f"{job.title}, {job.unit}", *samples, "our worst to the best peer", "by medians"]
    for case in next(iter(samples.values()))[0]:
        both = _summaries(job, {k: [result[case] for result in v] for k, v in samples.items()})
        yield [case, *map(_figure, both[0].values()), *map(our_worst, both)]


def _ratio(job: Job, value: float, bests: dict[str, float]) -> str:
    peers = [best for name, best in bests.items() if not name.startswith((OURS, FLOOR))]
    if not peers or not value or not job.best(peers):
        return ""
    return f"{(value / job.best(peers)) ** (-1 if job.lower_is_better else 1):.2f}x"


def _figure(value: float) -> str:
    return f"{value:,.{0 if value >= 100 or isinstance(value, int) else 1 if value >= 3 else 2}f}"
