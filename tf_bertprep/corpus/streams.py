"""A stream of examples, and the wrappers that divide one among ranks and among workers."""

from typing import NamedTuple, Protocol

import numpy as np

from tf_bertprep.corpus.examples import Chosen
from tf_bertprep.corpus.state import State


class ExampleStream(Protocol):
    def take(self, count: int) -> Chosen:
        """Returns the next examples. There are fewer only at the end."""

    def skip(self, count: int) -> None:
        """Passes over examples. They are not read until the next ones are taken."""

    def state(self) -> State: ...


class RankStream(NamedTuple):
    """One rank's stream: every `ranks`-th example. It stops only once each rank has had equally
    many examples, so all ranks have the same state.
    """

    stream: ExampleStream
    rank: int
    ranks: int

    def take(self, count: int) -> Chosen:
        self.stream.skip(self.rank)
        return self.stream.take(count * self.ranks - self.rank).at(slice(0, None, self.ranks))

    def skip(self, count: int) -> None:
        self.stream.skip(count * self.ranks)

    def state(self) -> State:
        return self.stream.state()


class WorkerStream(NamedTuple):
    """One loader worker's stream: every `workers`-th batch, from the next one on. Callers must take
    whole batches.
    """

    stream: ExampleStream
    batch_rows: int
    workers: int

    def take(self, count: int) -> Chosen:
        others = self.batch_rows * (self.workers - 1)
        chosen = self.stream.take(count * self.workers - others)
        self.stream.skip(others)
        return chosen.at(np.arange(len(chosen.numbers)) // self.batch_rows % self.workers == 0)

    def skip(self, count: int) -> None:
        self.stream.skip(count * self.workers)

    def state(self) -> State:
        return self.stream.state()
