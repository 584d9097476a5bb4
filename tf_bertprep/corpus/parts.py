"""Deals a corpus out to parts and units, anew for each pass and with no table of its blocks."""

from collections.abc import Sequence

import numpy as np

from tf_bertprep import _core
from tf_bertprep._base.types import TensorLike
from tf_bertprep.corpus.options import WHOLE, Options, Part
from tf_bertprep.corpus.read import groups

_MIN_BLOCKS_A_PART = 4  # So that parts come out nearly equal.
_MAX_ITEMS_A_BLOCK = 1024

Span = tuple[int, int, int]  # The index of an item, and where in it the span begins and ends.


class Deck:
    """See cc/core/reading/deck.h. A hand is a unit of work, of `hand_size` blocks at most."""

    def __init__(
        self,
        sizes: Sequence[int],
        *,
        block_size: int = 1,
        hand_size: int = 1,
        part: Part = WHOLE,
        shuffle: bool,
    ) -> None:
        self.sizes = np.array(sizes, np.int64)
        widths = np.maximum(self.sizes, block_size // _MAX_ITEMS_A_BLOCK)
        self.starts = np.cumsum(widths) - widths
        block_count = len(range(part[0], -(-int(widths.sum()) // block_size), part[1]))
        self.hand_count = -(-block_count // hand_size)
        self.attributes = {  # As the op BertprepDeal names them.
            "block_size": block_size,
            "shard_index": part[0],
            "shard_count": part[1],
            "block_count": block_count,
            "hand_count": self.hand_count,
            "shuffle": shuffle,
        }

    def deal(self, hand: int, key: Sequence[int]) -> list[Span]:
        columns = _core.deal(self.starts, self.sizes, hand, key, **self.attributes)
        return list(zip(*(column.tolist() for column in columns), strict=True))


def block_bytes(total_bytes: int, part: Part) -> int:
    """A power of two, and smaller than usual if a small corpus is to be divided."""
    if part[1] == 1:
        return groups.BLOCK_BYTES
    fair = max(1, total_bytes // (_MIN_BLOCKS_A_PART * part[1]))
    return min(groups.BLOCK_BYTES, 1 << (fair.bit_length() - 1))


class SpanDeck(Deck):
    """For files that can be entered anywhere. A unit holds blocks from all over them."""

    def __init__(self, sizes: Sequence[int], options: Options, group_blocks: int) -> None:
        self.block_bytes = block_bytes(sum(sizes), options.part)
        super().__init__(
            sizes,
            block_size=self.block_bytes,
            hand_size=group_blocks,
            part=options.part,
            shuffle=options.shuffle,
        )


class StreamDeck(Deck):
    """For what must be read from its start. A unit holds a few whole streams."""

    _MIN_BLOCK_BYTES = 2**12  # A stream's block is also the window for its cut.

    def __init__(self, sizes: Sequence[int], options: Options, group_blocks: int) -> None:
        # With too few streams to go round, every part reads all and keeps some blocks of each.
        has_enough = len(sizes) >= _MIN_BLOCKS_A_PART * options.part[1]
        of_streams, self.of_blocks = (options.part, WHOLE) if has_enough else (WHOLE, options.part)
        least = _core.CUT_WINDOW_BYTES if options.split else self._MIN_BLOCK_BYTES
        self.block_bytes = max(block_bytes(sum(sizes), self.of_blocks), least)
        self.side_by_side = groups.MIXED_STREAMS if options.shuffle else 1
        self.group_blocks = group_blocks
        self.group_bytes = group_blocks * groups.BLOCK_BYTES
        hand_size = max(groups.MIXED_STREAMS, self.group_bytes * len(sizes) // max(1, sum(sizes)))
        super().__init__(
            [len(sizes)], hand_size=hand_size, part=of_streams, shuffle=options.shuffle
        )

    def streams(self, unit: int, key: Sequence[int]) -> list[int]:
        return [stream for _, stream, _ in self.deal(unit, key)]

    def until_kept(self, stream: TensorLike, number: TensorLike) -> TensorLike:
        """How far it is from the block or record of that number to one of this part's."""
        return (self.of_blocks[0] - stream - number) % self.of_blocks[1]
