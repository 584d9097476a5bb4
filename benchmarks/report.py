"""Measurements as Markdown tables. A ratio above 1 is always the better."""

import statistics
from collections.abc import Iterator
from typing import Any

from benchmarks.jobs import Job

OURS = "tf_bertprep"


def table(job: Job, samples: dict[str, list[Any]]) -> Iterator[str]:
    """Takes each contestant's results: numbers, or dicts of numbers by case."""
    by_case = isinstance(next(iter(samples.values()))[0], dict)
    header, *rows = _by_case(job, samples) if by_case else _by_contestant(job, samples)
    for row in (header, ["---", *["---:"] * (len(header) - 1)], *rows):
        yield f"| {' | '.join(row)} |"


def _by_contestant(job: Job, samples: dict[str, list[float]]) -> Iterator[list[str]]:
    medians = {name: statistics.median(values) for name, values in samples.items()}
    yield [job.title, job.unit, "range", "to the best peer"]
    for name, median in medians.items():
        spread = f"{_figure(min(samples[name]))} to {_figure(max(samples[name]))}"
        yield [name, _figure(median), spread, _ratio(median, medians)]


def _by_case(job: Job, samples: dict[str, list[dict[str, float]]]) -> Iterator[list[str]]:
    yield [f"{job.title}, {job.unit}", *samples, "ours to the best peer"]
    for case in next(iter(samples.values()))[0]:
        medians = {
            name: statistics.median(result[case] for result in results)
            for name, results in samples.items()
        }
        slowest_of_ours = min(value for name, value in medians.items() if name.startswith(OURS))
        yield [case, *map(_figure, medians.values()), _ratio(slowest_of_ours, medians)]


def _ratio(value: float, medians: dict[str, float]) -> str:
    return f"{value / max(v for name, v in medians.items() if not name.startswith(OURS)):.2f}x"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"
