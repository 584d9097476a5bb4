"""A corpus as numbered units of work."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

from tf_bertprep.corpus.options import WHOLE, Options, Part
from tf_bertprep.corpus.read import groups
from tf_bertprep.corpus.read.decks import Deck
from tf_bertprep.corpus.read.groups import Group, Reader
from tf_bertprep.corpus.read.readers import Streams
from tf_bertprep.corpus.read.sources import Corpus
from tf_bertprep.corpus.read.store import Store

# The seed, the epoch, the part, the unit, and the group's number in that unit.
GroupKey = tuple[int, int, int, int, int]


class Plan:
    """Every pass reads each unit once. What a unit holds depends on the seed and the epoch."""

    def __init__(self, corpus: Corpus, options: Options) -> None:
        self.corpus = corpus
        # Every part of a store has every group, and the parts take its examples in turn.
        self.turn = options.part if isinstance(corpus, Store) else WHOLE
        if isinstance(corpus, Store):
            options = dataclasses.replace(options, shard=None)
        self.options = options
        self.all_readers: Sequence[Reader] = corpus.readers(options)
        self.readers: Sequence[Reader] = [
            reader for reader in self.all_readers if reader.unit_count > 0
        ]
        if self.is_mixed and self.readers:
            self.readers = [Together(self.readers)]
        self.deck = Deck([reader.unit_count for reader in self.readers], shuffle=options.shuffle)
        self.unit_count = self.deck.hand_count

    @property
    def is_mixed(self) -> bool:
        """Whether each group draws on several kinds of file."""
        return self.options.shuffle and len(self.all_readers) > 1

    def groups(self, seed: int, epoch: int, unit: int) -> Iterator[tuple[GroupKey, Group]]:
        part = self.options.part[0]
        [(reader, own_unit, _)] = self.deck.deal(unit, [seed, epoch, part, -1])
        for number, group in enumerate(self.readers[reader].groups(own_unit, [seed, epoch, part])):
            yield (seed, epoch, part, unit, number), group

    def of_passes(self, seed: int) -> Iterator[tuple[GroupKey, Group]]:
        epochs = itertools.count(self.options.first_epoch)
        for epoch in itertools.islice(epochs, self.options.epochs if self.unit_count else 0):
            for unit in range(self.unit_count):
                yield from self.groups(seed, epoch, unit)

    def in_order(self, *, whole: bool = False) -> Iterator[Group]:
        """Yields the groups from first to last: this part's, or those of the `whole` corpus."""
        plan = self._unshuffled(None if whole else self.options.shard)
        return (group for _, group in plan.of_passes(0))

    def refuse_turns(self, command: str) -> None:
        if self.turn != WHOLE:
            raise ValueError(f"{command} takes a token store whole; drop shard={self.turn}.")

    def later_openings(self) -> Iterator[Group]:
        """Yields the first group of each kind of file but the first."""
        for reader in self._unshuffled(None).readers[1:]:
            yield from itertools.islice(reader.groups(0, [0]), 1)

    def _unshuffled(self, part: Part | None) -> "Plan":
        options = dataclasses.replace(self.options, shuffle=False, shard=part, epochs=1)
        return Plan(self.corpus, options)


class Together:
    """Several readers as one. Each gives its share of every group, for as long as it has any."""

    def __init__(self, readers: Sequence[Reader]) -> None:
        self.readers = readers
        # A long stream lies in one unit, and the other readers must keep it company there.
        counts = [reader.unit_count for reader in readers if _has_long_streams(reader)]
        self.unit_count = min(counts) if counts else max(each.unit_count for each in readers)

    def groups(self, unit: int, key: Sequence[int]) -> Iterator[Group]:
        def of(reader: Reader) -> Iterator[Group]:
            first, end = (u * reader.unit_count // self.unit_count for u in (unit, unit + 1))
            for own_unit in range(first, end):
                yield from reader.groups(own_unit, key)

        for shares in itertools.zip_longest(*map(of, self.readers), fillvalue=()):
            yield list(itertools.chain(*shares))


def _has_long_streams(reader: Reader) -> bool:
    sizes = (size for _, size, _ in reader.streams) if isinstance(reader, Streams) else ()
    return sum(sizes) > groups.GROUP_BYTES
