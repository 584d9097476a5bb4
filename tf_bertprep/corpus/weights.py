"""The sources of a mixture and their weights, which can be functions of the training step."""

import contextlib
import math
import numbers
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf_bertprep.corpus.sources.source import ExampleSource, Survey

Weight = float | Callable[[int], float]

# To see whether a weight of 0 rises again, the next steps are tried, and later ones 1% apart.
_NEXT_STEPS = 1024
_LATER_STEPS = np.geomspace(_NEXT_STEPS, 2**32, 1500).astype(np.int64).tolist()


class Component(NamedTuple):
    """One opened source of a mixture."""

    source: ExampleSource[Any]
    name: str  # The path or name that the user gave.
    weight: Weight = 1.0
    survey: Survey = Survey()


def at_step(components: Sequence[Component], step: int) -> list[float]:
    weights = [each.weight(step) if callable(each.weight) else each.weight for each in components]
    if not all(map(is_valid, weights)) or not any(weights):
        raise ValueError(
            f"The weights at step {step} are {weights}; none may be below 0, or all be 0."
        )
    return weights


def is_valid(weight: Any) -> bool:
    # The check against `Real` is slow, so the usual types come first.
    return isinstance(weight, (float, int, numbers.Real)) and 0 <= float(weight) < math.inf


class WeightTable:
    """The weights of the next steps. Each step's are computed once, if steps are asked in order."""

    def __init__(self, components: Sequence[Component]) -> None:
        self._components, self._first_step = components, 0
        self._rows = np.zeros((0, len(components)))

    def at(self, step: int) -> NDArray[np.float64]:
        rows = self.ahead(step, 1)
        return rows[0] if len(rows) else np.array(at_step(self._components, step), float)

    def ahead(self, step: int, count: int) -> NDArray[np.float64]:
        """Returns a row of weights for each of `count` steps from `step` on. It stops before the
        first step whose weights raise an error or are invalid.
        """
        self._rows, self._first_step = self._rows[step - self._first_step :], step
        if len(self._rows) < count:
            found: list[list[float]] = []
            # A schedule's error is ignored while looking ahead. The method `at` raises it once the
            # failing step is reached.
            with contextlib.suppress(Exception):
                steps = range(step + len(self._rows), step + count)
                found.extend(at_step(self._components, each) for each in steps)
            self._rows = np.append(
                self._rows, np.reshape(np.array(found, float), (-1, len(self._components))), 0
            )
        return self._rows[:count]


class Outlook:
    """Tells whether a weight schedule is above 0 at a later step. An error from the schedule counts
    as the schedule's end.
    """

    def __init__(self, schedule: Callable[[int], float]) -> None:
        self._schedule = schedule
        self._last_step = max(self._steps_above_0(_LATER_STEPS), default=0)

    def rises_after(self, step: int) -> bool:
        return step < self._last_step or any(self._steps_above_0(range(step, step + _NEXT_STEPS)))

    def _steps_above_0(self, steps: Iterable[int]) -> Iterable[int]:
        with contextlib.suppress(Exception):
            yield from (step for step in steps if self._schedule(step) > 0)
