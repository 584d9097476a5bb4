"""The stream of examples from one source, or from several by their weights, over all passes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep._base.threads import Pool
from tf_bertprep.corpus import weights
from tf_bertprep.corpus.cursor import Cursor
from tf_bertprep.corpus.draws import Checkpoint, Draws, Stretch
from tf_bertprep.corpus.examples import Chosen, Maker, ShuffledExamples
from tf_bertprep.corpus.state import State, replace
from tf_bertprep.corpus.weights import Component

_MAX_RUN = 2**16  # The most examples whose sources are chosen at once.


class _Turns(NamedTuple):
    """Which source gives each next example. See `SourceTurns` in cc/core/reading/source_turns.h."""

    sources: NDArray[np.int64]
    numbers: NDArray[np.int64]
    counts: NDArray[np.int64]
    taken: NDArray[np.float64]


class Mixture:
    """Interleaves sources by weight. A source's n-th example is due at the time (n + 1/2) / weight,
    and the earliest goes first.

    A pass ends once every source has run out, except those whose weight is 0 from then on.
    """

    def __init__(
        self,
        components: Sequence[Component],
        maker: Maker,
        state: State,
        step_rows: int,
        threads: int = 1,
        batches_a_step: int = 1,
    ) -> None:
        # Examples in a round: a batch for each rank.
        self._round_rows = step_rows // batches_a_step
        self._components, self._options, self._step_rows = components, maker.options, step_rows
        self._start, self._epoch = state, state.epoch
        self._done, self._skip = state.done, state.skip
        self._repeats_sources = not maker.options.is_held_out
        self._is_scheduled = any(callable(each.weight) for each in components)
        self._table = weights.WeightTable(components)
        self._weights = np.zeros(0) if self._is_scheduled else self._table.at(0)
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
        self.last_draws = Draws([], np.zeros(0, np.int64), [])

    @property
    def is_in_first_pass(self) -> bool:
        return self._epoch == self._start.epoch

    def take(self, count: int) -> Chosen:
        self.settle()
        end, runs = self._done + count, []
        log: list[Stretch] = []
        checkpoints: list[Checkpoint] = []
        while self._done < end and self.has_more():
            if self._is_scheduled:
                chosen, taken = self._scheduled_runs(end - self._done, self._round_rows, log)
                checkpoints.append(Checkpoint(self.state(), self._round_rows, taken))
            else:
                chosen = self._run(end - self._done, log)
            runs.append(chosen)
        chosen = Chosen.joined(runs)
        self.last_draws = Draws(log, chosen.owners, checkpoints)
        return chosen

    def rounds_with_weights(self, count: int) -> int:
        """Returns how many of the next `count` rounds (a batch for each rank) come before the first
        step whose weights raise an error or are invalid.
        """
        position, step = self._done + self._skip, self._done // self._step_rows
        last_step = (position + count * self._round_rows - 1) // self._step_rows
        end = (step + len(self._table.ahead(step, last_step + 1 - step))) * self._step_rows
        return min(count, (end - position) // self._round_rows)

    def skip(self, count: int) -> None:
        self._skip += count

    def state(self) -> State:
        places = tuple(cursor.place for cursor in self.cursors)
        return replace(
            self._start, epoch=self._epoch, places=places, done=self._done, skip=self._skip
        )

    def settle(self) -> int:
        """Advances past the examples that are to be skipped, and returns how many there were."""
        first, end, self._skip = self._done, self._done + self._skip, min(0, self._skip)
        while self._done < end and self.has_more():
            if self._is_scheduled:
                self._scheduled_runs(end - self._done, self._step_rows, [])
            else:
                self._run(end - self._done, [])
        return self._done - first

    def has_more(self) -> bool:
        """Reads each source's next group, and begins the next pass if this one has ended."""
        step = self._done // self._step_rows
        if self._is_scheduled:
            self._weights = self._table.at(step)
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
            # A worker may get nothing of a small source in some passes, but not this many in a row.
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
        """Takes up to `most` examples with the current weights. It stops early where the pass might
        end.
        """
        most = min(most, _MAX_RUN)
        if len(self.cursors) == 1:
            groups, (stretch,) = self._draw([min(most, self.cursors[0].ready())], log)
            return Chosen.of(groups[0], stretch.first, stretch.size)
        ready = self._ready()
        weights = self._weights if self._repeats_sources else self._weights * (ready > 0)
        sources, numbers, _, _ = self._turns(weights[None], most, np.zeros((1, len(ready))))
        # The positions of the examples that are the last in their source's current group.
        lasts = np.flatnonzero(numbers == ready[sources] - 1)
        if len(lasts) and not self._repeats_sources:
            most = lasts[0] + 1
        elif 0 < len(lasts) == np.count_nonzero(ready * weights):
            most = lasts[-1] + 1
        return self._draw_in_turn(sources[:most], numbers[:most], log)

    def _scheduled_runs(
        self, most: int, run_rows: int, log: list[Stretch]
    ) -> tuple[Chosen, NDArray[np.float64]]:
        """Takes up to `most` examples under a weight schedule, in runs of `run_rows` consecutive
        examples or in one shorter run.

        Also returns each source's count (`Place.taken`) after each whole run. After each step, the
        source's share of that step is subtracted, so the count keeps only its surplus or deficit.
        """
        step, into_step = divmod(self._done, self._step_rows)
        count = min(most, _MAX_RUN) // run_rows if self._done % run_rows == 0 else 0
        if count > 1 and self._repeats_sources:
            starts = into_step + run_rows * np.arange(count)
            table = self._table.ahead(step, int(starts[-1]) // self._step_rows + 1)
            starts = starts[starts < len(table) * self._step_rows]
            weights, ends_step = (
                table[starts // self._step_rows],
                (starts + run_rows) % self._step_rows == 0,
            )
            dues = weights / weights.sum(1, keepdims=True) * self._step_rows * ends_step[:, None]
            sources, numbers, counts, taken = self._turns(weights, run_rows, dues)
            # The pass goes on while a source that is drawn on has more of its first pass at hand.
            goes_on = ((counts < self._ready()) & (weights > 0)).any(1)
            if sure := int(np.logical_and.accumulate(goes_on).sum()):
                rows = slice(sure * run_rows)
                chosen = self._draw_in_turn(sources[rows], numbers[rows], log)
                for cursor, own in zip(self.cursors, taken[sure - 1].tolist(), strict=True):
                    cursor.taken = own
                return chosen, taken[:sure]
        chosen = self._run(min(most, run_rows - self._done % run_rows), log)
        if self._done % self._step_rows == 0:
            for cursor, share in zip(
                self.cursors, self._weights / self._weights.sum(), strict=True
            ):
                cursor.taken -= float(share) * self._step_rows
        return chosen, np.zeros((0, len(self.cursors)))

    def _ready(self) -> NDArray[np.int64]:
        """How many examples of its first pass each source can give without reading."""
        ready = np.zeros(len(self.cursors), np.int64)
        ready[self._unfinished] = [self.cursors[i].ready() for i in self._unfinished]
        return ready

    def _turns(
        self, weights: NDArray[np.float64], run_rows: int, dues: NDArray[np.float64]
    ) -> _Turns:
        """Chooses the source of each example, in runs of `run_rows` examples. `weights` and `dues`
        have a row for each run, and `dues` is subtracted from the sources' counts after the run.
        """
        # No source is a whole example ahead of its share or behind it, so none can have more.
        shares = weights / weights.sum(1, keepdims=True)
        limits = (shares * (run_rows + len(self.cursors)) + 3).astype(np.int64) * (weights > 0)
        taken = [cursor.taken for cursor in self.cursors]
        sources, numbers, counts, after = _core.deal_turns(run_rows, weights, limits, dues, taken)
        return _Turns(sources, numbers, counts.reshape(weights.shape), after.reshape(weights.shape))

    def _draw(
        self, counts: list[int], log: list[Stretch]
    ) -> tuple[list[ShuffledExamples], list[Stretch]]:
        """Takes `counts[i]` examples of source i. Returns their groups and the range of examples
        taken from each, and appends those ranges to `log`.
        """
        groups: list[ShuffledExamples] = []
        stretches: list[Stretch] = []
        for cursor, count in zip(self.cursors, counts, strict=False):
            cursor.take(count, groups, stretches)
        log += stretches
        self._empty_passes, self._done = 0, self._done + sum(counts)
        return groups, stretches

    def _draw_in_turn(
        self, sources: NDArray[np.int64], numbers: NDArray[np.int64], log: list[Stretch]
    ) -> Chosen:
        counts = np.bincount(sources)
        groups, stretches = self._draw(counts.tolist(), log)
        firsts, sizes = np.array([(each.first, each.size) for each in stretches]).T
        owners = np.repeat(np.arange(len(sizes)), sizes)
        by_source = Chosen(groups, owners, _counting_up(firsts, sizes))
        return by_source.at((counts.cumsum() - counts)[sources] + numbers)


def _counting_up(firsts: NDArray[np.int64], sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    """Returns `sizes[i]` numbers from each `firsts[i]` on, end to end."""
    shifts: NDArray[np.int64] = np.repeat(firsts + sizes - sizes.cumsum(), sizes)
    return shifts + np.arange(len(shifts))
