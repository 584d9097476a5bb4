"""Chooses the examples of some passes, from one source or from several by their weights."""

import functools
import math
import numbers
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf_bertprep._base.threads import run_ahead
from tf_bertprep.corpus import parts, seeds
from tf_bertprep.corpus.examples import Chosen, Examples, Maker
from tf_bertprep.corpus.formats.records import Skips
from tf_bertprep.corpus.groups import GroupKey
from tf_bertprep.corpus.parts import WHOLE, Part
from tf_bertprep.corpus.sources.source import Group, Pass, Source
from tf_bertprep.corpus.state import Place, State

Weight = float | Callable[[int], float]
Weighted = tuple[Source[Any], Weight]
_Stretch = tuple[Any, int, int]  # The examples of a group, the first to take, and how many.
_Made = tuple[GroupKey, Examples, Skips]

_MAX_RUN = 2**16  # Of the examples that are chosen at once.


class _Cursor:
    """Goes through one source, and round again for as long as it is drawn on."""

    def __init__(self, source: Source[Any], place: Place, mixture: "Mixture") -> None:
        self._source, self._mixture = source, mixture
        self.taken = place.taken
        self._begin(place)

    def _begin(self, place: Place) -> None:
        self._place, self._row, self._size = place, place.row, 0
        self._examples: Examples | None = None
        self._groups = self._mixture.groups_of(self._source, place)

    @property
    def place(self) -> Place:
        return self._place._replace(taken=self.taken, row=self._row)

    @property
    def is_in_first_pass(self) -> bool:
        return self._place.repeat == 0 and self.ready() > 0

    def ready(self) -> int:
        """Returns how many examples can be taken without reading. None can at the end of a pass."""
        while self._row >= self._size:
            self._examples = None  # Its memory is needed for the next.
            if (made := next(self._groups, None)) is None:
                return 0
            self._enter(*made)
            del made
        return self._size - self._row

    def _enter(self, key: GroupKey, examples: Examples, skips: Skips) -> None:
        length, repeat, _, unit, group, _, mark = self._place
        if (key.unit, key.number) != (unit, group):
            self._row = 0
        elif mark not in (0, examples.mark):
            raise ValueError(
                "The corpus has other text at the saved place, so going on would lose some; "
                "resume on the same corpus, in the same order."
            )
        self._place = Place(length, repeat, 0, key.unit, key.number, 0, examples.mark)
        self._examples, self._size = examples, examples.count
        if skips.count and repeat == 0 and self._mixture.is_in_first_pass:
            self._mixture.skips.merge(skips)

    def take(self, count: int) -> list[_Stretch]:
        self.taken, stretches = self.taken + count, []
        while count:
            if not self.ready():
                self._begin(Place(self._mixture.length, self._place.repeat + 1))
                if not self.ready():
                    raise _no_examples(self._source)
            size = min(count, self._size - self._row)
            stretches.append((self._examples, self._row, size))
            self._row, count = self._row + size, count - size
        return stretches


class Mixture:
    """A source's n-th example is due at the time (n + 1/2) / weight, and the earliest goes first.

    A pass ends once every source has run out. Of several `threads`, all but this one make the next
    groups.
    """

    def __init__(
        self,
        sources: Sequence[Weighted],
        maker: Maker,
        state: State,
        step_rows: int,
        threads: int = 1,
    ) -> None:
        self._sources, self._maker = sources, maker
        self._step_rows, self._threads = step_rows, threads
        self._start, self._epoch, self._done = state, state.epoch, state.done
        self.length, self.skips = maker.options.max_seq_length, Skips()
        self._repeats_sources = not maker.options.is_held_out
        self._is_scheduled = any(callable(weight) for _, weight in sources)
        self._weights = np.zeros(0) if self._is_scheduled else self._weights_at(0)
        self._empty_passes = 0
        self._begin_pass(state.places)

    def _begin_pass(self, places: Sequence[Place]) -> None:
        pairs = zip(self._sources, places, strict=True)
        self._cursors = [_Cursor(source, place, self) for (source, _), place in pairs]
        self._unfinished = list(range(len(places)))

    @property
    def is_in_first_pass(self) -> bool:
        return self._epoch == self._start.epoch

    def state(self, skip: int = 0) -> State:
        places = tuple(cursor.place for cursor in self._cursors)
        return self._start._replace(epoch=self._epoch, places=places, done=self._done, skip=skip)

    def take(self, count: int) -> Chosen:
        """There are fewer at the end."""
        return Chosen.joined(list(self._runs(count)))

    def skip(self, count: int) -> int:
        """Returns how many there were. They are read and packed, but not masked."""
        return sum(len(run.numbers) for run in self._runs(count))

    def groups_of(self, source: Source[Any], place: Place) -> Iterator[_Made]:
        """From that place to the end of a pass."""
        start, options = self._start, self._maker.options
        seed = seeds.of_repeat(start.seed, place.repeat)
        part = WHOLE if start.is_elastic else options.part
        pass_ = Pass(seed, self._epoch, place.length, part, options.shuffle)

        def made(group: Group[Any]) -> _Made:
            return group.key, source.examples(group, self._maker, skips := Skips()), skips

        groups = _own_groups(source, pass_, place, start.share)
        if self._threads == 1 or source.is_small:
            return map(made, groups)
        return run_ahead((functools.partial(made, each) for each in groups), self._threads - 1)

    def _runs(self, count: int) -> Iterator[Chosen]:
        while count > 0 and self.has_more():
            self._empty_passes, most = 0, min(count, _MAX_RUN)
            if len(self._cursors) == 1:
                run = Chosen.of(*self._cursors[0].take(min(most, self._cursors[0].ready()))[0])
            else:
                run = self._mixed(self._turns(most))
            count, self._done = count - len(run.numbers), self._done + len(run.numbers)
            if self._is_scheduled and self._done % self._step_rows == 0:
                self._forget_a_step()
            yield run
            del run

    def _forget_a_step(self) -> None:
        """Under a schedule, a source carries over only how far it is from its due."""
        for cursor, share in zip(self._cursors, self._weights / self._weights.sum(), strict=True):
            cursor.taken -= float(share) * self._step_rows

    def has_more(self) -> bool:
        """Begins the next pass if this one has ended."""
        if self._is_scheduled:
            self._weights = self._weights_at(self._done // self._step_rows)
        while self._epoch < self._start.end_epoch:
            self._unfinished = [i for i in self._unfinished if self._cursors[i].is_in_first_pass]
            if any(self._weights[i] for i in self._unfinished):
                return True
            self._epoch += 1
            self._begin_pass([Place(self.length)] * len(self._cursors))
            # A worker's share of a small source may be empty, but not in so many passes running.
            self._empty_passes += 1
            if self._empty_passes > self._start.share[1] + 1:
                if self._maker.options.epochs is None:
                    raise _no_examples(self._sources[0][0])
                self._epoch = self._start.end_epoch
        return False

    def _weights_at(self, step: int) -> NDArray[np.float64]:
        weights = [weight(step) if callable(weight) else weight for _, weight in self._sources]
        are_numbers = all(isinstance(w, numbers.Real) and 0 <= w < math.inf for w in weights)
        if not are_numbers or not any(weights):
            raise ValueError(
                f"The weights at step {step} are {weights}; none may be below 0, or all be 0."
            )
        return np.array(weights, float)

    def _turns(self, count: int) -> NDArray[np.int64]:
        """Returns the source of each next example, as far as the pass surely goes."""
        if self._is_scheduled:
            count = min(count, self._step_rows - self._done % self._step_rows)
        ready = np.zeros(len(self._cursors), np.int64)
        ready[self._unfinished] = [self._cursors[i].ready() for i in self._unfinished]
        weights = self._weights if self._repeats_sources else self._weights * (ready > 0)
        taken = np.array([cursor.taken for cursor in self._cursors], float)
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
        return turns[: lasts[-1] + 1] if len(lasts) == np.count_nonzero(ready * weights) else turns

    def _mixed(self, turns: NDArray[np.int64]) -> Chosen:
        counts = zip(self._cursors, np.bincount(turns).tolist(), strict=False)
        stretches = [each for cursor, count in counts for each in cursor.take(count)]
        groups, firsts, sizes = zip(*stretches, strict=True)
        owners = np.repeat(np.arange(len(sizes)), sizes)
        by_source = Chosen(groups, owners, _counting_up(np.array(firsts), np.array(sizes)))
        return by_source.at(np.argsort(np.argsort(turns, kind="stable")))


def _own_groups(source: Source[Any], pass_: Pass, at: Place, share: Part) -> Iterator[Group[Any]]:
    count, first = source.unit_count(pass_), (at.unit, at.group)
    for unit in range(at.unit, count):
        if parts.has_unit(share, pass_.epoch, unit, count):
            for group in source.groups(pass_, unit):
                if parts.has_group(share, group.key, count) and (unit, group.number) >= first:
                    yield group


def _counting_up(firsts: NDArray[np.int64], sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    """Returns `sizes[i]` numbers from each `firsts[i]` on, end to end."""
    shifts: NDArray[np.int64] = np.repeat(firsts + sizes - sizes.cumsum(), sizes)
    return shifts + np.arange(len(shifts))


def _no_examples(source: Source[Any]) -> ValueError:
    return ValueError(
        f"{source.name} gives this part no example, so it cannot be repeated; use fewer shards, "
        "or another strategy."
    )
