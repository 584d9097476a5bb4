"""Reads one source of a mixture, and starts it again whenever it runs out."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

from tf_bertprep._base.threads import Pool
from tf_bertprep.corpus import parts, seeds
from tf_bertprep.corpus.draws import Stretch
from tf_bertprep.corpus.examples import Maker, ShuffledExamples
from tf_bertprep.corpus.formats.records import Skips
from tf_bertprep.corpus.groups import GroupKey
from tf_bertprep.corpus.sources.source import ExampleSource, HeldText, Pass, RawGroup
from tf_bertprep.corpus.state import Place, State
from tf_bertprep.corpus.weights import Component

_Made = tuple[GroupKey, ShuffledExamples, Skips]


class OtherTextError(ValueError):
    """A group's checksum differs from the one in the saved state."""


class Cursor:
    """Reads one source's examples in order, while the pool's threads read, tokenize and pack the
    next `ahead` groups.
    """

    def __init__(
        self, number: int, component: Component, maker: Maker, start: State, pool: Pool, ahead: int
    ) -> None:
        self._number, self._component, self._maker, self._start = number, component, maker, start
        place = start.places[number]
        self._part = parts.WHOLE if start.is_elastic else maker.options.part
        self._pool, self._ahead = Pool(1) if component.source.is_small else pool, ahead
        # `skips` counts the broken input that was skipped, but only the first time that this
        # iteration reads the source, so that nothing is counted twice.
        self._epoch, self.skips = start.epoch, Skips()
        self.taken, self._seen = place.taken, place.seen
        self._begin(place)

    def _begin(self, place: Place) -> None:
        self._place, self._row, self._size, self._is_begun = place, place.row, 0, place.is_begun
        self._examples: ShuffledExamples | None = None
        start, options = self._start, self._maker.options
        seed = seeds.of_repeat(start.seed, place.repeat)
        epoch = self._epoch - place.lag
        if held := self._component.survey.held:
            self._made = _of_held(
                held, self._maker, GroupKey(seed, epoch, self._part[0], 0, 0), start.share
            )
            return
        pass_ = Pass(seed, epoch, place.length, self._part, options.shuffle, start.in_stripes)
        source = self._component.source
        units = _own_units(source, pass_, place, start.share)
        make = functools.partial(_made, self._component, self._maker)
        if source.reads_on_any_thread:
            self._made = self._pool.map_streams(make, units, self._ahead)
        else:
            self._made = self._pool.map(make, itertools.chain.from_iterable(units), self._ahead)

    @property
    def place(self) -> Place:
        length, repeat, _, unit, group, _, mark, lag, _, _ = self._place
        row, is_begun = self._row, self._is_begun
        return Place(length, repeat, self.taken, unit, group, row, mark, lag, is_begun, self._seen)

    @property
    def is_in_first_pass(self) -> bool:
        return self._place.repeat == 0 and self.ready() > 0

    def ready(self) -> int:
        """Returns how many examples the current group has left, or 0 at the end of a pass."""
        while self._row >= self._size:
            self._examples = None  # Frees the group before the next is made.
            if (made := next(self._made, None)) is None:
                return 0
            self._enter(*made)
            del made
        return self._size - self._row

    def take(self, count: int, groups: list[ShuffledExamples], stretches: list[Stretch]) -> None:
        """Takes the next `count` examples. For each group that they come from, appends the group to
        `groups` and the range of examples taken to `stretches`.
        """
        self.taken += count
        while count:
            if not self.ready():
                self._begin(Place(self._maker.options.max_seq_length, self._place.repeat + 1))
                if not self.ready():
                    raise self.no_examples()
            examples, row, size = self._examples, self._row, min(count, self._size - self._row)
            assert examples
            ends, begins, (rows, tokens, passes) = (
                examples.token_ends,
                not self._is_begun,
                self._seen,
            )
            groups.append(examples)
            stretches.append(Stretch(self._number, self._place, row, size, ends, begins))
            tokens += ends.item(row + size) - ends.item(row)
            self._seen = rows + size, tokens, passes + begins
            self._row, self._is_begun, count = row + size, True, count - size

    def next_epoch(self, keeps_place: bool) -> None:
        self._epoch, self.taken = self._epoch + 1, 0
        if keeps_place:
            self._place = self._place._replace(lag=self._place.lag + 1)
            return
        if not self._is_begun and self._start.share != parts.WHOLE:
            # Other workers read all of this pass over the source, but it still counts as begun.
            self._seen = *self._seen[:2], self._seen[2] + 1
        self._begin(Place(self._maker.options.max_seq_length))

    def no_examples(self) -> ValueError:
        return ValueError(
            f"{self._component.source.name} gives this part no example, so it cannot be repeated; "
            "use fewer shards, or another strategy."
        )

    def _enter(self, key: GroupKey, examples: ShuffledExamples, skips: Skips) -> None:
        length, repeat, _, unit, group, _, mark, lag, _, _ = self._place
        if (key.unit, key.number) != (unit, group):
            self._row = 0
        elif mark not in (0, examples.mark):
            raise OtherTextError(
                "The corpus has other text at the saved place, so going on would lose some; "
                "resume on the same corpus, in the same order."
            )
        self._place = Place(length, repeat, 0, key.unit, key.number, 0, examples.mark, lag)
        self._examples, self._size = examples, len(examples.token_ends) - 1
        if skips.count and repeat == 0 and self._epoch == self._start.epoch:
            self.skips.merge(skips)


def _own_units(
    source: ExampleSource[Any], pass_: Pass, at: Place, share: parts.Part
) -> Iterator[Iterator[RawGroup[Any]]]:
    """Yields an iterator of one worker's groups for each of its units of work, from the position
    `at` to the end of the pass.
    """
    count, first = source.unit_count(pass_), (at.unit, at.group)

    def own_groups(unit: int) -> Iterator[RawGroup[Any]]:
        for group in source.groups(pass_, unit):
            if parts.has_group(share, group.key, count) and (unit, group.number) >= first:
                yield group

    for unit in range(at.unit, count):
        if parts.has_unit(share, pass_.epoch, unit, count):
            yield own_groups(unit)


def _made(component: Component, maker: Maker, group: RawGroup[Any]) -> _Made:
    skips = Skips()
    return group.key, component.source.examples(group, maker, component.survey, skips), skips


def _of_held(held: HeldText, maker: Maker, key: GroupKey, share: parts.Part) -> Iterator[_Made]:
    if parts.has_group(share, key, unit_count=1):
        yield key, maker.pack(held.group, key, held.locate), held.skips
