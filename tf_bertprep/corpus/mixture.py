"""The examples of some passes over one source or a mixture. Its position is a few integers."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf_bertprep._base.threads import run_ahead
from tf_bertprep.corpus.examples import seeds
from tf_bertprep.corpus.examples.source import Made, Rows, Source
from tf_bertprep.corpus.examples.stages import Outputs, Rates, Skips, Stages
from tf_bertprep.corpus.options import WHOLE, Batching, Part
from tf_bertprep.corpus.read.groups import batched

# The seed, the epoch, the epoch to stop before, the examples so far, and each source's `Place`.
Position = list[int]

_MAX_STEP = 2**16  # Of the examples that are scheduled at once.


class Place(NamedTuple):
    repeat: int = 0  # How often the source has run out in this pass of the mixture.
    taken: int = 0  # Examples, in this pass of the mixture.
    unit: int = 0
    group: int = 0
    row: int = 0
    mark: int = 0  # A hash of that group, or 0 before it has been read.
    phase: int = 0  # The part whose turn the group's first example is, where parts take turns.


class _Run(NamedTuple):
    """Examples that have been chosen, and are not masked yet."""

    slices: list[tuple[Rows, range]]
    places: NDArray[np.int64] | None  # Of each row among the slices' rows, end to end.
    size: int


def start(seed: int, first_epoch: int, epochs: int | None, source_count: int) -> Position:
    return [seed, first_epoch, first_epoch + (epochs or 2**62), 0, *Place() * source_count]


class _Cursor:
    """One pass over one source."""

    def __init__(
        self,
        groups: Iterator[tuple[int, int, Rows]],
        place: Place,
        turn: Part,
        even_unit: int | None,
    ) -> None:
        """After `even_unit`, all the parts that take turns have had as many examples."""
        self._groups, self._turn, self._even_unit = groups, turn, even_unit
        self._examples: Rows | None = None
        self._own = range(0)
        self.place = place
        self.next_phase = place.phase

    def ready(self) -> int:
        """Returns how many examples can be taken without reading. None can at the end."""
        while self.place.row >= len(self._own):
            self._examples = None  # Its memory is needed for the next.
            if (found := next(self._groups, None)) is None:
                return 0
            self._enter(*found)
            del found
        return len(self._own) - self.place.row

    def _enter(self, unit: int, group: int, examples: Rows) -> None:
        place, mark = self.place, examples.mark
        if (unit, group) != (place.unit, place.group):
            place = place._replace(unit=unit, group=group, row=0, phase=self.next_phase)
        elif place.mark not in (0, mark):
            raise ValueError(
                "The corpus has other text at the saved place, so going on would lose some; "
                "resume on the same corpus, in the same order."
            )
        index, count = self._turn
        self.place, self._examples = place._replace(mark=mark), examples
        self.next_phase = (place.phase + len(examples)) % count
        end = len(examples) - (self.next_phase if unit == self._even_unit else 0)
        self._own = range((index - place.phase) % count, end, count)

    def take(self, count: int) -> tuple[Rows, range]:
        assert self._examples is not None
        row = self.place.row
        self.place = self.place._replace(row=row + count, taken=self.place.taken + count)
        return self._examples, self._own[row : row + count]


class Stream:
    """A source's n-th example is due at the time (n + 1/2) / weight, and the earliest goes first.

    A `worker`, as an index and a count, takes only its share of the groups. Of several `threads`,
    all but this one make the next groups.
    """

    def __init__(
        self,
        sources: Sequence[Source],
        stages: Stages,
        batching: Batching,
        position: Position,
        worker: Part = WHOLE,
        threads: int = 1,
    ) -> None:
        self._sources, self._stages, self._worker = sources, stages, worker
        self._batching, self._threads = batching, threads
        self._seed, self._epoch, self._end_epoch, self._done, *numbers = position
        self._first_epoch = self._epoch
        self.skips = Skips()  # Of the first pass over each source.
        places = batched(numbers, len(Place._fields))
        self._cursors = [self._cursor(i, Place(*place)) for i, place in enumerate(places)]

    @property
    def position(self) -> Position:
        places = (number for cursor in self._cursors for number in cursor.place)
        return [self._seed, self._epoch, self._end_epoch, self._done, *places]

    @property
    def is_in_first_pass(self) -> bool:
        return self._epoch == self._first_epoch

    def take(self, count: int) -> Outputs:
        """Returns the next rows. There are fewer at the end, and after it no outputs."""
        parts = list(map(self._masked, self._runs(count)))
        return parts[0] if len(parts) == 1 else _joined(parts)

    def skip(self, count: int) -> int:
        """Returns how many there were. They are read and packed, but not masked."""
        return sum(run.size for run in self._runs(count))

    def _masked(self, run: _Run) -> Outputs:
        rates = self._rates(run)
        ends = itertools.accumulate(len(which) for _, which in run.slices)
        parts = [
            examples.rows(which, None if rates is None else rates[end - len(which) : end])
            for (examples, which), end in zip(run.slices, ends, strict=True)
        ]
        if run.places is None:
            return parts[0]
        return {name: rows[run.places] for name, rows in _joined(parts).items()}

    def _rates(self, run: _Run) -> Rates:
        """In the order of the run's slices."""
        if self._stages.options.has_fixed_rate:
            return None
        steps = (self._done + np.arange(run.size)) // (self._batching.batch_size or 1)
        by_step = [self._stages.options.rate_at(step) for step in range(steps[0], steps[-1] + 1)]
        rates: NDArray[np.float64] = np.array(by_step)[steps - steps[0]]
        return rates if run.places is None else rates[np.argsort(run.places)]

    def _runs(self, count: int) -> Iterator[_Run]:
        while count > 0 and (ready := self._ready()):
            if len(ready) == 1:
                size = min(count, ready[0])
                yield _Run([self._cursors[0].take(size)], None, size)
            else:
                turns = self._turns(min(count, _MAX_STEP), ready)
                counts = np.bincount(turns, minlength=len(ready)).tolist()
                slices = [each.take(n) for each, n in zip(self._cursors, counts, strict=True)]
                size = len(turns)
                yield _Run(slices, np.argsort(np.argsort(turns, kind="stable")), size)
            count -= size
            self._done += size

    def _turns(self, count: int, ready: list[int]) -> NDArray[np.int64]:
        """Returns the source of each next example, up to the last that some source has ready."""
        times = [
            (cursor.place.taken + 0.5 + np.arange(min(count, its_ready))) / source.weight
            for cursor, source, its_ready in zip(self._cursors, self._sources, ready, strict=True)
        ]
        lengths = list(map(len, times))
        order = np.argsort(np.concatenate(times), kind="stable")
        first_to_end = int(np.argmax(np.isin(order, np.cumsum(lengths) - 1)))
        return np.repeat(np.arange(len(times)), lengths)[order[: min(count, first_to_end + 1)]]

    def _ready(self) -> list[int]:
        """Returns how many examples each source has ready, or nothing after the last pass."""
        while self._epoch < self._end_epoch:
            if all(ready := [cursor.ready() for cursor in self._cursors]):
                return ready
            places = [cursor.place for cursor in self._cursors]
            phases = [cursor.next_phase for cursor in self._cursors]
            if all(place.repeat or not n for place, n in zip(places, ready, strict=True)):
                self._epoch += 1
                self._cursors = [
                    self._cursor(i, Place(phase=phase)) for i, phase in enumerate(phases)
                ]
            else:
                i = ready.index(0)
                again = Place(places[i].repeat + 1, places[i].taken, phase=phases[i])
                self._cursors[i] = self._cursor(i, again)
        return []

    def _cursor(self, index: int, place: Place) -> _Cursor:
        skips = self.skips if self.is_in_first_pass and place.repeat == 0 else None
        seed = seeds.of_repeat(self._seed, place.repeat)
        source, first = self._sources[index], (place.unit, place.group)
        tasks = source.groups(self._stages, (seed, self._epoch), self._worker, first)
        made = run_ahead(tasks, self._threads - 1) if self._threads > 1 else map(_call, tasks)
        groups = map(functools.partial(_counted, skips), made)
        # Otherwise one part could have a last full batch that the others lack.
        ends_evenly = self._batching.drop_remainder and self._epoch + 1 == self._end_epoch
        return _Cursor(groups, place, source.turn, source.unit_count - 1 if ends_evenly else None)


def _call(task: Callable[[], Made]) -> Made:
    return task()


def _counted(skips: Skips | None, made: Made) -> tuple[int, int, Rows]:
    if skips is not None:
        skips.merge(made.skips)
    return made.unit, made.number, made.rows


def _joined(parts: Sequence[Outputs]) -> Outputs:
    names = parts[0] if parts else ()
    return {name: np.concatenate([part[name] for part in parts]) for name in names}
