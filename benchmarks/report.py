"""Measurements as Markdown tables of medians. A ratio above 1 is always the better."""

import statistics
from collections.abc import Iterator
from typing import Any

from benchmarks.jobs import Job

BASELINE = "baseline: "  # Before the name of one of ours, as another checkout runs it.
_FLOOR = "floor"


def is_ours(name: str) -> bool:
    return name.startswith("tf_bertprep")


def table(job: Job, samples: dict[str, list[Any]]) -> Iterator[str]:
    """Takes each contestant's results: numbers, or dicts of numbers by case."""
    by_case = isinstance(next(iter(samples.values()))[0], dict)
    lines = _by_case(job, samples) if by_case else _by_contestant(job, samples)
    # A job may have no peer, and a run no baseline.
    columns = [column for column in zip(*lines, strict=True) if any(column[1:])]
    header, *rows = zip(*columns, strict=True)
    for row in (header, ["---", *["---:"] * (len(header) - 1)], *rows):
        yield f"| {' | '.join(row)} |"


def _by_contestant(job: Job, samples: dict[str, list[float]]) -> Iterator[list[str]]:
    medians = {name: statistics.median(values) for name, values in samples.items()}
    yield [job.title, job.unit, "best run", "to the best peer", "to the baseline"]
    for name, values in samples.items():
        figures = _figure(medians[name]), _figure(job.best(values))
        yield [name, *figures, *_worst_ratios(job, [name], medians)]


def _by_case(job: Job, samples: dict[str, list[dict[str, float]]]) -> Iterator[list[str]]:
    ours = list(filter(is_ours, samples))
    yield [f"{job.title}, {job.unit}", *samples, "our worst to the best peer", "to the baseline"]
    for case in next(iter(samples.values()))[0]:
        medians = {
            name: statistics.median(result[case] for result in results)
            for name, results in samples.items()
        }
        yield [case, *map(_figure, medians.values()), *_worst_ratios(job, ours, medians)]


def _worst_ratios(job: Job, names: list[str], medians: dict[str, float]) -> list[str]:
    """Of those contestants to the best peer, and to their own baselines."""
    peers = [
        median
        for name, median in medians.items()
        if median and not is_ours(name) and not name.startswith((BASELINE, _FLOOR))
    ]

    def worst(others: list[float]) -> str:
        ratios = [
            other / medians[name] if job.lower_is_better else medians[name] / other
            for name, other in zip(names, others, strict=True)
            if other and medians[name]
        ]
        return f"{min(ratios):.2f}x" if ratios else ""

    return [
        worst([job.best(peers or [0])] * len(names)),
        worst([medians.get(BASELINE + name, 0) for name in names]),
    ]


def _figure(value: float) -> str:
    return f"{value:,.{0 if value >= 100 or isinstance(value, int) else 1 if value >= 3 else 2}f}"
