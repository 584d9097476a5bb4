"""What a stream draws its examples from."""

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from tf_bertprep.corpus.examples.stages import Outputs, Rates, Skips, Spares, Stages
from tf_bertprep.corpus.options import Part
from tf_bertprep.corpus.read.groups import Group
from tf_bertprep.corpus.read.plan import GroupKey, Plan
from tf_bertprep.corpus.read.store import Store


class Rows(Protocol):
    """The examples of one group."""

    def __len__(self) -> int: ...

    @property
    def mark(self) -> int:
        """A number above 0 that tells them from those of other text."""

    def rows(self, which: range, rates: Rates = None) -> Outputs: ...


class Made(NamedTuple):
    unit: int
    number: int  # Of the group, in its unit.
    rows: Rows
    skips: Skips


class Source(Protocol):
    @property
    def weight(self) -> float: ...

    @property
    def unit_count(self) -> int: ...

    @property
    def turn(self) -> Part:
        """Which of every so many examples is this part's, if every part has all the groups."""

    @property
    def is_cheap_to_skip(self) -> bool: ...

    def fingerprint(self) -> str: ...

    def groups(
        self,
        stages: Stages,
        pass_key: tuple[int, int],
        worker: Part,
        first: tuple[int, int],
    ) -> Iterator[Callable[[], Made]]:
        """Yields a task for each of a worker's groups, from the unit and number of `first` on.

        `pass_key` is the seed and the epoch.
        """


class CorpusSource(NamedTuple):
    """A corpus that is ready to be read."""

    plan: Plan
    spares: Spares
    weight: float = 1.0

    @property
    def unit_count(self) -> int:
        return self.plan.unit_count

    @property
    def turn(self) -> Part:
        return self.plan.turn

    @property
    def is_cheap_to_skip(self) -> bool:
        return isinstance(self.plan.corpus, Store)

    def fingerprint(self) -> str:
        return self.plan.corpus.fingerprint()

    def groups(
        self,
        stages: Stages,
        pass_key: tuple[int, int],
        worker: Part,
        first: tuple[int, int],
    ) -> Iterator[Callable[[], Made]]:
        def packed(unit: int, group: Group, key: GroupKey) -> Made:
            documents = stages.read(group, skips := Skips())
            group.clear()  # Or the readers would hold its text while they read the next.
            return Made(unit, key[-1], stages.pack(documents, self.spares, key), skips)

        (seed, epoch), (index, count) = pass_key, worker
        # With too few units to go round, every worker reads all and keeps some groups of each.
        has_enough = self.plan.unit_count >= count
        for unit in range(first[0], self.plan.unit_count):
            if has_enough and (epoch + unit) % count != index:
                continue
            for key, group in self.plan.groups(seed, epoch, unit):
                number = key[-1]
                is_own = has_enough or (epoch + unit + number) % count == index
                if is_own and (unit, number) >= first:
                    yield functools.partial(packed, unit, group, key)
