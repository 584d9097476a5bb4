"""What is measured."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from benchmarks import inputs, pipelines, steps, tokenizing
from benchmarks.inputs import Model


@dataclasses.dataclass(frozen=True)
class Job:
    title: str
    unit: str
    contestants: Mapping[str, Any]
    measure: Callable[[Any], float | dict[str, float]]  # Of one contestant; a dict is by case.


def all_jobs(english: Path, multilingual: Path) -> dict[str, Job]:
    uncased = Model(inputs.UNCASED)

    def tokenize(title: str, corpus: Path, model: Model) -> Job:
        def measure(make: Any) -> float:
            return tokenizing.megabytes_per_second(make(model), inputs.read_lines(corpus))

        return Job(title, "MB/s", tokenizing.CONTESTANTS, measure)

    def pipeline(make: Any, length: int) -> float:
        return pipelines.examples_per_second(make(uncased, length), inputs.read_lines(english))

    return {
        "english": tokenize("Tokenize English, uncased vocabulary", english, uncased),
        "multilingual": tokenize(
            "Tokenize many languages, multilingual vocabulary",
            multilingual,
            Model(inputs.MULTILINGUAL),
        ),
        "pipeline": Job(
            "Pre-training inputs in Dataset.map, length 128",
            "examples/s",
            pipelines.CONTESTANTS,
            functools.partial(pipeline, length=128),
        ),
        "guide": Job(
            "TF Text's guide, step by step in Dataset.map",
            "examples/s",
            pipelines.GUIDE_CONTESTANTS,
            functools.partial(pipeline, length=128),
        ),
        "steps": Job(
            "Each step alone, traced, on 256 rows",
            "calls/s",
            steps.CONTESTANTS,
            lambda package: steps.calls_per_second(package, uncased, inputs.read_lines(english)),
        ),
    }
