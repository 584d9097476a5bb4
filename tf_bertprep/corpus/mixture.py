"""The stream of examples of some passes, from one source or from several by their weights."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf_bertprep._base.threads import Pool
from tf_bertprep.corpus import weights
from tf_bertprep.corpus.cursor import Cursor, Stretch
from tf_bertprep.corpus.examples import Chosen, Examples, Maker
from tf_bertprep.corpus.state import State, Tally, replace
from tf_bertprep.corpus.weights import Component

_MAX_RUN = 2**16  # Of the examples that are chosen at once.


class Draws(NamedTuple):
    """Which sources the examples of one `take` came from. It holds none of their text."""

    stretches: list[Stretch]
    owners: NDArray[np.int64]  # The stretch of each example.

    def seen_before(self, position: int, after: State) -> list[Tally]:
        """Returns the tallies as they were at that position. `after` is the state after all."""
        seen = [place.seen for place in after.places]
        later = np.bincount(self.owners[len(self.owners) - max(0, after.done - position) :])
        for stretch, count in zip(self.stretches, later.tolist(), strict=False):
            source, first, size, token_ends, begins_pass = stretch
            examples, tokens, passes = seen[source]
            tokens -= int(token_ends[first + size] - token_ends[first + size - count])
            seen[source] = examples - count, tokens, passes - (begins_pass and count == size)
        return seen


class Mixture:
    """A source's n-th example is due at the time (n + 1/2) / weight, and the earliest goes first.

    A pass ends once every source has run out, except those whose weight is 0 from then on.
    """

    def __init__(
        self,
        components: Sequence[Component],
        maker: Maker,
        state: State,
        step_rows: int,
        threads: int = 1,
    ) -> None:
        self._components, self._options, self._step_rows = components, maker.options, step_rows
        self._start, self._epoch = state, state.epoch
        self._done, self._skip = state.done, state.skip
        self._repeats_sources = not maker.options.is_held_out
        self._is_scheduled = any(callable(each.weight) for each in components)
        self._weights = np.zeros(0) if self._is_scheduled else weights.at_step(components, 0)
        self._outlooks: dict[int, weights.Outlook] = {}
        self.pool = Pool(threads)
        # The sources divide the threads by their weights, which bounds the groups in memory.
        shares = np.ones(len(components)) if self._is_scheduled else self._weights
        leads = np.ceil(threads * shares / shares.sum()).astype(int).tolist()
        self.cursors = [
            Cursor(i, each, maker, state, self.pool, max(1, leads[i]))
            for i, each in enumerate(components)
        ]
        self._in_use = [i for i, each in enumerate(components) if each.weight != 0]
        self._unfinished, self._empty_passes = self._in_use, 0
        self.last_draws = Draws([], np.zeros(0, np.int64))

    @property
    def is_in_first_pass(self) -> bool:
        return self._epoch == self._start.epoch

    def take(self, count: int) -> Chosen:
        self.settle()
        end, runs = self._done + count, []
        log: list[Stretch] = []
        while self._done < end and self.has_more():
            runs.append(self._run(end - self._done, log))
        chosen = Chosen.joined(runs)
        self.last_draws = Draws(log, chosen.owners)
        return chosen

    def skip(self, count: int) -> None:
        self._skip += count

    def state(self) -> State:
        places = tuple(cursor.place for cursor in self.cursors)
        return replace(
            self._start, epoch=self._epoch, places=places, done=self._done, skip=self._skip
        )

    def settle(self) -> int:
        """Reads and packs what is to be skipped. Returns how many examples there were."""
        first, end, self._skip = self._done, self._done + self._skip, min(0, self._skip)
        while self._done < end and self.has_more():
            self._run(end - self._done, [])
        return self._done - first

    def has_more(self) -> bool:
        """Reads each source's next group, and begins the next pass if this one has ended."""
        step = self._done // self._step_rows
        if self._is_scheduled:
            self._weights = weights.at_step(self._components, step)
        while self._epoch < self._start.end_epoch:
            unfinished = [i for i in self._unfinished if self.cursors[i].is_in_first_pass]
            self._unfinished = unfinished
            if any(self._weights[i] for i in unfinished) or any(
                self._outlook(i).rises_after(step) for i in unfinished
            ):
                return True
            self._epoch, self._unfinished = self._epoch + 1, self._in_use
            for i, cursor in enumerate(self.cursors):
                cursor.next_epoch(keeps_place=i in unfinished or self._components[i].weight == 0)
            # A worker's share of a small source may be empty, but not in so many passes running.
            self._empty_passes += 1
            if self._empty_passes > self._start.share[1] + 1:
                if self._options.epochs is None:
                    raise self.cursors[self._weights.argmax()].no_examples()
                self._epoch = self._start.end_epoch
        return False

    def _outlook(self, source: int) -> weights.Outlook:
        if source not in self._outlooks and callable(weight := self._components[source].weight):
            self._outlooks[source] = weights.Outlook(weight)
        return self._outlooks[source]

    def _run(self, most: int, log: list[Stretch]) -> Chosen:
        """Takes up to `most` examples, all of one pass, and adds their stretches to the log."""
        self._empty_passes, most = 0, min(most, _MAX_RUN)
        turns = self._turns(most) if len(self.cursors) > 1 else None
        counts = (
            [min(most, self.cursors[0].ready())] if turns is None else np.bincount(turns).tolist()
        )
        groups: list[Examples] = []
        stretches: list[Stretch] = []
        for cursor, count in zip(self.cursors, counts, strict=False):
            cursor.take(count, groups, stretches)
        log += stretches
        _, firsts, sizes, *_ = zip(*stretches, strict=True)
        self._done += sum(counts)
        if self._is_scheduled and self._done % self._step_rows == 0:
            self._forget_a_step()
        if turns is None:
            return Chosen.of(groups[0], firsts[0], sizes[0])
        owners = np.repeat(np.arange(len(sizes)), sizes)
        by_source = Chosen(groups, owners, _counting_up(np.array(firsts), np.array(sizes)))
        return by_source.at(np.argsort(np.argsort(turns, kind="stable")))

    def _forget_a_step(self) -> None:
        """Under a schedule, a source carries over only how far it is from its due."""
        for cursor, share in zip(self.cursors, self._weights / self._weights.sum(), strict=True):
            cursor.taken -= float(share) * self._step_rows

    def _turns(self, count: int) -> NDArray[np.int64]:
        """Returns the source of each next example, as far as the pass surely goes."""
        if self._is_scheduled:
            count = min(count, self._step_rows - self._done % self._step_rows)
        ready = np.zeros(len(self.cursors), np.int64)
        ready[self._unfinished] = [self.cursors[i].ready() for i in self._unfinished]
        weights = self._weights if self._repeats_sources else self._weights * (ready > 0)
        taken = np.array([cursor.taken for cursor in self.cursors], float)
        # No source is a whole example ahead of its share or behind it, so none can have more.
        most = (weights / weights.sum() * (count + len(ready)) + 3).astype(np.int64) * (weights > 0)
        sources = np.repeat(np.arange(len(ready)), most)
        numbers = _counting_up(np.zeros_like(most), most)
        times = (taken[sources] + 0.5 + numbers) / weights[sources]
        order = np.argsort(times, kind="stable")[:count]
        turns = sources[order]
        lasts = np.flatnonzero(numbers[order] == ready[turns] - 1)
        if not self._repeats_sources and len(lasts):
            return turns[: lasts[0] + 1]
        may_end = 0 < len(lasts) == np.count_nonzero(ready * weights)
        return turns[: lasts[-1] + 1] if may_end else turns


def _counting_up(firsts: NDArray[np.int64], sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    """Returns `sizes[i]` numbers from each `firsts[i]` on, end to end."""
    shifts: NDArray[np.int64] = np.repeat(firsts + sizes - sizes.cumsum(), sizes)
    return shifts + np.arange(len(shifts))
