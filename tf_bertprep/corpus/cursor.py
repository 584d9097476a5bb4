"""Goes through one source of a mixture, and round again for as long as it is drawn on."""

import functools
from collections.abc import Iterator
from typing import Any

from tf_bertprep._base.threads import run_ahead
from tf_bertprep.corpus import parts, seeds
from tf_bertprep.corpus.examples import Examples, Maker
from tf_bertprep.corpus.formats.records import Skips
from tf_bertprep.corpus.groups import GroupKey
from tf_bertprep.corpus.sources.source import Group, Pass
from tf_bertprep.corpus.state import Place, State
from tf_bertprep.corpus.weights import Component

# A group's examples, the first to take, how many, and whether they begin a pass over the source.
Stretch = tuple[Examples, int, int, bool]


class OtherTextError(ValueError):
    """A group does not have the checksum that a state has for it."""


class Cursor:
    """Of several `threads`, all but the caller's make the next groups."""

    def __init__(
        self, component: Component, maker: Maker, start: State, place: Place, threads: int
    ) -> None:
        self._component, self._maker, self._start = component, maker, start
        self._threads = 1 if component.source.is_small or component.survey.held else threads
        self._epoch, self.skips = start.epoch, Skips()  # Those of the first pass.
        self.taken, self._seen = place.taken, place.seen
        self._begin(place)

    def _begin(self, place: Place) -> None:
        self._place, self._row, self._size, self._is_begun = place, place.row, 0, place.is_begun
        self._examples: Examples | None = None
        start, options = self._start, self._maker.options
        seed = seeds.of_repeat(start.seed, place.repeat)
        part = parts.WHOLE if start.is_elastic else options.part
        pass_ = Pass(
            seed, self._epoch - place.lag, place.length, part, options.shuffle, start.in_stripes
        )
        groups = _own_groups(self._component, pass_, place, start.share)
        make = functools.partial(_made, self._component, self._maker)
        self._made = (
            map(make, groups)
            if self._threads == 1
            else run_ahead((functools.partial(make, each) for each in groups), self._threads - 1)
        )

    @property
    def place(self) -> Place:
        length, repeat, _, unit, group, _, mark, lag, *_ = self._place
        at = unit, group, self._row, mark
        return Place(length, repeat, self.taken, *at, lag, self._is_begun, self._seen)

    @property
    def is_in_first_pass(self) -> bool:
        return self._place.repeat == 0 and self.ready() > 0

    def ready(self) -> int:
        """Returns how many examples can be taken without reading. None can at the end of a pass."""
        while self._row >= self._size:
            self._examples = None  # Its memory is needed for the next.
            if (made := next(self._made, None)) is None:
                return 0
            self._enter(*made)
            del made
        return self._size - self._row

    def take(self, count: int) -> list[Stretch]:
        self.taken += count
        stretches: list[Stretch] = []
        while count:
            if not self.ready():
                self._begin(Place(self._maker.options.max_seq_length, self._place.repeat + 1))
                if not self.ready():
                    raise self.no_examples()
            examples, row, size = self._examples, self._row, min(count, self._size - self._row)
            assert examples
            stretches.append((examples, row, size, not self._is_begun))
            tokens = examples.token_ends.item(row + size) - examples.token_ends.item(row)
            seen = self._seen
            self._seen = seen[0] + size, seen[1] + tokens, seen[2] + (not self._is_begun)
            self._row, self._is_begun, count = row + size, True, count - size
        return stretches

    def next_epoch(self, keeps_place: bool) -> None:
        self._epoch, self.taken = self._epoch + 1, 0
        if keeps_place:
            self._place = self._place._replace(lag=self._place.lag + 1)
            return
        if not self._is_begun and self._start.share != parts.WHOLE:  # Other workers had its groups.
            self._seen = *self._seen[:2], self._seen[2] + 1
        self._begin(Place(self._maker.options.max_seq_length))

    def no_examples(self) -> ValueError:
        return ValueError(
            f"{self._component.source.name} gives this part no example, so it cannot be repeated; "
            "use fewer shards, or another strategy."
        )

    def _enter(self, key: GroupKey, examples: Examples, skips: Skips) -> None:
        length, repeat, _, unit, group, _, mark, lag, *_ = self._place
        if (key.unit, key.number) != (unit, group):
            self._row = 0
        elif mark not in (0, examples.mark):
            raise OtherTextError(
                "The corpus has other text at the saved place, so going on would lose some; "
                "resume on the same corpus, in the same order."
            )
        self._place = Place(length, repeat, 0, key.unit, key.number, 0, examples.mark, lag)
        self._examples, self._size = examples, examples.count
        if skips.count and repeat == 0 and self._epoch == self._start.epoch:
            self.skips.merge(skips)


def _own_groups(
    component: Component, pass_: Pass, at: Place, share: parts.Part
) -> Iterator[Group[Any]]:
    """Yields a worker's groups, from that place to the end of the pass."""
    source, count, first = component.source, component.source.unit_count(pass_), (at.unit, at.group)
    for unit in range(at.unit, count):
        if parts.has_unit(share, pass_.epoch, unit, count):
            is_held = component.survey.held
            for group in [Group(pass_, unit, 0, None)] if is_held else source.groups(pass_, unit):
                if parts.has_group(share, group.key, count) and (unit, group.number) >= first:
                    yield group


def _made(
    component: Component, maker: Maker, group: Group[Any]
) -> tuple[GroupKey, Examples, Skips]:
    skips = Skips()
    return group.key, component.source.examples(group, maker, component.survey, skips), skips
