"""Assigns text to parts, to units of work and to a loader's workers.

A part is what `shard=(index, count)` selects, and its text depends on the corpus alone. A seed only
deals a part's own text out to units, anew for each pass.
"""

import heapq
import zlib
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from tf_bertprep import _core
from tf_bertprep.corpus import groups
from tf_bertprep.corpus.groups import GroupKey

Part = tuple[int, int]  # One share of a corpus: its index, and how many shares there are.
Span = tuple[int, int, int]  # The index of an item, and where in it the span begins and ends.

WHOLE = (0, 1)
# With this many blocks each, the parts of a corpus come out nearly equal in size.
_MIN_BLOCKS_A_PART = 4
_MAX_ITEMS_A_BLOCK = 1024
# The highest ratio of the largest part to the smallest, for streams assigned round-robin.
_MAX_UNEVENNESS = 1.5


class Deck:
    """Cuts items into blocks, and assigns one part's blocks to units of work, in a new order for
    each pass if `shuffle`.

    A hand is the blocks of one unit, `hand_size` at most. See cc/core/reading/deck.h.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        *,
        block_size: int = 1,
        hand_size: int = 1,
        part: Part = WHOLE,
        shuffle: bool,
    ) -> None:
        self._sizes = np.array(sizes, np.int64)
        widths = np.maximum(self._sizes, block_size // _MAX_ITEMS_A_BLOCK)
        self._starts = np.cumsum(widths) - widths
        block_count = len(range(part[0], -(-int(widths.sum()) // block_size), part[1]))
        self.hand_count = -(-block_count // hand_size)
        self._settings = block_size, *part, block_count, self.hand_count, shuffle

    def deal(self, hand: int, key: Sequence[int]) -> list[Span]:
        columns = _core.deal(self._starts, self._sizes, hand, key, *self._settings)
        return list(zip(*(column.tolist() for column in columns), strict=True))


def block_bytes(total_bytes: int, part_count: int) -> int:
    """Returns the block size: a power of two, and smaller if a small corpus is to be divided."""
    if part_count == 1:
        return groups.BLOCK_BYTES
    fair = max(1, total_bytes // (_MIN_BLOCKS_A_PART * part_count))
    return min(groups.BLOCK_BYTES, 1 << (fair.bit_length() - 1))


def of_streams(sizes: Sequence[int], part: Part) -> list[tuple[int, Part]]:
    """Returns (stream, share) for each stream that a part (`shard=`) reads. The share is (index,
    count), and selects every count-th block of the stream.

    A stream must be read from its start, so it goes to one part whole unless it is too large.
    """
    index, count = part
    if len(sizes) < _MIN_BLOCKS_A_PART * count:
        return [(stream, part) for stream in range(len(sizes))]
    if are_even_in_turn(sizes, count):
        return [(stream, WHOLE) for stream in range(index, len(sizes), count)]
    own, loads = [], [(0, each) for each in range(count)]
    largest_whole = sum(sizes) / count / _MIN_BLOCKS_A_PART
    for stream in sorted(range(len(sizes)), key=lambda stream: -sizes[stream]):
        if sizes[stream] > largest_whole:
            own.append((stream, part))
        elif heapq.heapreplace(loads, (loads[0][0] + sizes[stream], loads[0][1]))[1] == index:
            own.append((stream, WHOLE))
    return sorted(own)


def are_even_in_turn(sizes: Sequence[int], count: int) -> bool:
    if len(sizes) < _MIN_BLOCKS_A_PART * count:
        return True
    loads = [sum(sizes[index::count]) for index in range(count)]
    return max(loads) <= _MAX_UNEVENNESS * min(loads)


def until_own(stream: int, number: int, share: Part) -> int:
    """Returns how many of a stream's blocks or records, from `number` on, come before the next one
    that belongs to the part `share`.
    """
    return (share[0] - stream - number) % share[1]


def of_text(texts: Iterable[bytes], count: int) -> Iterator[int]:
    """Returns the part (`shard=` index) of each document. It hashes the text, since each rank might
    see the documents in another order.
    """
    return (zlib.crc32(text) % count for text in texts)


def of_examples(total: int, part: Part) -> range:
    """Returns the range of prepared examples that `shard=part` selects. Parts differ by one example
    at most.
    """
    return range(total * part[0] // part[1], total * (part[0] + 1) // part[1])


def has_unit(worker: Part, epoch: int, unit: int, unit_count: int) -> bool:
    """Returns whether a loader's worker reads the unit of work. With fewer units than workers,
    every worker reads all units and keeps some groups of each.
    """
    return unit_count < worker[1] or (epoch + unit) % worker[1] == worker[0]


def has_group(worker: Part, key: GroupKey, unit_count: int) -> bool:
    return unit_count >= worker[1] or (key.epoch + key.unit + key.number) % worker[1] == worker[0]
