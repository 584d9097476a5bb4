"""The examples of some passes over one source or a mixture. Its position is a few integers."""

import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf_bertprep.corpus.examples import seeds
from tf_bertprep.corpus.examples.stages import Examples, Outputs, Skips, Stages
from tf_bertprep.corpus.examples.survey import Source
from tf_bertprep.corpus.options import WHOLE, Part
from tf_bertprep.corpus.read.groups import Group, batched
from tf_bertprep.corpus.read.plan import GroupKey

# The seed, the epoch and the epoch to stop before, and then the `Place` of each source.
Position = list[int]

_MARKED_IDS = 2**12
_MAX_STEP = 2**16  # Of the examples that are scheduled at once.


class Place(NamedTuple):
    repeat: int = 0  # How often the source has run out in this pass of the mixture.
    taken: int = 0  # Examples, in this pass of the mixture.
    unit: int = 0
    group: int = 0
    row: int = 0
    mark: int = 0  # A hash of that group, or 0 before it has been read.


class _Run(NamedTuple):
    """Examples that have been chosen, and are not masked yet."""

    slices: list[tuple[Examples, int, int]]
    places: NDArray[np.int64] | None  # Of each row among the slices' rows, end to end.
    size: int


def start(seed: int, first_epoch: int, epochs: int | None, source_count: int) -> Position:
    return [seed, first_epoch, first_epoch + (epochs or 2**62), *Place() * source_count]


class _Cursor:
    """One pass over one source."""

    def __init__(self, groups: Iterator[tuple[int, int, Examples]], place: Place) -> None:
        self._groups = groups
        self._examples: Examples | None = None
        self.place = place

    def ready(self) -> int:
        """Returns how many examples can be taken without reading. None can at the end."""
        while self._examples is None or self.place.row >= self._examples.count:
            self._examples = None  # Its memory is needed for the next.
            if (found := next(self._groups, None)) is None:
                return 0
            unit, group, self._examples = found
            mark = 1 + zlib.crc32(self._examples.ids[:_MARKED_IDS].tobytes())
            if (unit, group) != (self.place.unit, self.place.group):
                self.place = self.place._replace(unit=unit, group=group, row=0)
            elif self.place.mark not in (0, mark):
                raise ValueError(
                    "The corpus has other text at the saved place, so going on would lose some; "
                    "resume on the same corpus, in the same order."
                )
            self.place = self.place._replace(mark=mark)
            del found
        return self._examples.count - self.place.row

    def take(self, count: int) -> tuple[Examples, int, int]:
        assert self._examples is not None
        row = self.place.row
        self.place = self.place._replace(row=row + count, taken=self.place.taken + count)
        return self._examples, row, row + count


class Stream:
    """A source's n-th example is due at the time (n + 1/2) / weight, and the earliest goes first.

    A `worker`, as an index and a count, takes only its share of the groups.
    """

    def __init__(
        self, sources: Sequence[Source], stages: Stages, position: Position, worker: Part = WHOLE
    ) -> None:
        self._sources, self._stages, self._worker = sources, stages, worker
        self._seed, self._epoch, self._end_epoch, *numbers = position
        self._first_epoch = self._epoch
        self.skips = Skips()  # Of the first pass over each source.
        places = batched(numbers, len(Place._fields))
        self._cursors = [self._cursor(i, Place(*place)) for i, place in enumerate(places)]

    @property
    def position(self) -> Position:
        places = (number for cursor in self._cursors for number in cursor.place)
        return [self._seed, self._epoch, self._end_epoch, *places]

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
        parts = [self._stages.pad_and_mask(*each) for each in run.slices]
        if run.places is None:
            return parts[0]
        return {name: rows[run.places] for name, rows in _joined(parts).items()}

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
            if all(place.repeat or not n for place, n in zip(places, ready, strict=True)):
                self._epoch += 1
                self._cursors = [self._cursor(i, Place()) for i in range(len(places))]
            else:
                i = ready.index(0)
                self._cursors[i] = self._cursor(i, Place(places[i].repeat + 1, places[i].taken))
        return []

    def _cursor(self, index: int, place: Place) -> _Cursor:
        skips = self.skips if self.is_in_first_pass and place.repeat == 0 else None
        seed = seeds.of_repeat(self._seed, place.repeat)
        groups = _groups(
            self._sources[index], self._stages, seed, self._epoch, self._worker, place, skips
        )
        return _Cursor(groups, place)


def _groups(
    source: Source,
    stages: Stages,
    seed: int,
    epoch: int,
    worker: Part,
    place: Place,
    skips: Skips | None,
) -> Iterator[tuple[int, int, Examples]]:
    """Yields the worker's groups from `place` on, each after its unit and its number."""

    def packed(group: Group, key: GroupKey) -> Examples:
        documents = stages.read(group, skips)
        group.clear()  # Or the readers would hold its text while they read the next.
        return stages.pack(documents, source.spares, key)

    index, count = worker
    # With too few units to go round, every worker reads all and keeps some groups of each.
    has_enough = source.plan.unit_count >= count
    for unit in range(place.unit, source.plan.unit_count):
        if has_enough and (epoch + unit) % count != index:
            continue
        for key, group in source.plan.groups(seed, epoch, unit):
            number = key[-1]
            is_own = has_enough or (epoch + unit + number) % count == index
            if is_own and (unit, number) >= (place.unit, place.group):
                yield unit, number, packed(group, key)


def _joined(parts: Sequence[Outputs]) -> Outputs:
    names = parts[0] if parts else ()
    return {name: np.concatenate([part[name] for part in parts]) for name in names}
