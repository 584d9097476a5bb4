"""Groups of blocks, which every reader yields. A block is about 256 KiB of a file. A group is about
8 MiB of blocks, and is tokenized, packed and shuffled whole.

These sizes fix every seeded result, so they may not change.
"""

import collections
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from tf_bertprep import _core
from tf_bertprep._base.threads import read_ahead

BLOCK_BYTES = 2**18
GROUP_BLOCKS = 32
GROUP_BYTES = GROUP_BLOCKS * BLOCK_BYTES
MIXED_STREAMS = 4  # How many streams (files that allow no seeking) are interleaved.
# Added to each record's size in bytes, so that even empty records fill a group.
_RECORD_OVERHEAD = 64

Item = TypeVar("Item")


class Blocks(NamedTuple):
    """Some byte ranges of one text file, or some of one file's records."""

    file: int
    name: bytes  # The file's name, for error messages.
    are_records: bool
    texts: _core.PlacedTexts
    locate: Callable[[int], str]  # Formats a text's position in the file, for a message.

    def sliced(self, which: slice) -> "Blocks":
        return Blocks(self.file, self.name, self.are_records, self.texts[which], self.locate)

    def first_fault(self) -> str | None:
        """Returns "location: problem" for the first broken record, or None if none is broken."""
        return next(
            (f"{self.locate(place)}: {fault}" for place, fault in self.texts.faults()), None
        )


class GroupKey(NamedTuple):
    """The key of a group's random numbers."""

    seed: int
    epoch: int
    part: int
    unit: int
    number: int  # The group's number in its unit of work.


class Reader(NamedTuple):
    """Divides some text into units of work, which can be read in any order and anywhere."""

    unit_count: int
    # Yields a unit's groups, given the unit's number and the pass's random key, which decides what
    # each unit holds.
    groups: Callable[[int, Sequence[int]], Iterator[list[Blocks]]]
    streams: Sequence[tuple[int, int]] = ()  # The file number and size of each stream.


def gathered(runs: Iterable[Blocks], size: int) -> Iterator[list[Blocks]]:
    """Yields the same records in lists, each of which ends with the record that reaches `size`."""
    held: list[Blocks] = []
    room = size
    for run in runs:
        while (count := run.texts.count_to_reach(room, _RECORD_OVERHEAD)) <= len(run.texts):
            yield [*held, run.sliced(slice(count))]
            held, room, run = [], size, run.sliced(slice(count, None))
        if run.texts:
            held.append(run)
            room -= run.texts.byte_count + _RECORD_OVERHEAD * len(run.texts)
    if held:
        yield held


def side_by_side(streams: Iterator[Iterator[Item]], width: int) -> Iterator[Item]:
    """Takes an item from each of `width` streams in turn, and replaces those that end."""
    streams = (read_ahead(stream, GROUP_BLOCKS // width) for stream in streams)
    turns = collections.deque(itertools.islice(streams, width))
    while turns:
        stream = turns.popleft()
        if (item := next(stream, None)) is None:
            turns.extend(itertools.islice(streams, 1))
        else:
            turns.append(stream)
            yield item


def batched(items: Iterable[Item], count: int) -> Iterator[list[Item]]:
    rest = iter(items)
    return iter(lambda: list(itertools.islice(rest, count)), [])
