"""Deals the parts of a corpus to shards and units, anew for each pass and with no table of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tf_bertprep.corpus.options import WHOLE, Options
from tf_bertprep.corpus.read.groups import BLOCK_BYTES, GROUP_BLOCKS, GROUP_BYTES, MIXED_STREAMS
from tf_bertprep.ops import tensors
from tf_bertprep.ops.library import kernels

_MIN_PARTS_A_SHARD = 4  # So that shards come out nearly equal.
_MAX_ITEMS_A_BLOCK = 1024


class Deck:
    """See cc/core/reading/deck.h. A hand is a unit of work, of `hand_size` blocks at most."""

    def __init__(
        self,
        sizes: Sequence[int],
        *,
        block_size: int = 1,
        hand_size: int = 1,
        shard: tuple[int, int] = WHOLE,
        shuffle: bool,
    ) -> None:
        self.sizes = np.array(sizes, np.int64)
        widths = np.maximum(self.sizes, block_size // _MAX_ITEMS_A_BLOCK)
        self._starts = np.cumsum(widths) - widths
        block_count = len(range(shard[0], -(-int(widths.sum()) // block_size), shard[1]))
        self.hand_count = -(-block_count // hand_size)
        self._attributes = {
            "block_size": block_size,
            "shard_index": shard[0],
            "shard_count": shard[1],
            "block_count": block_count,
            "hand_count": self.hand_count,
            "shuffle": shuffle,
        }

    def deal(self, hand: tf.Tensor, key: tf.Tensor) -> tuple[tf.Tensor, ...]:
        """Returns spans: the index of an item, and where in it the span begins and ends."""
        spans = kernels().bertprep_deal(self._starts, self.sizes, hand, key, **self._attributes)
        return tuple(tensors.shaped(part, [None]) for part in spans)


def _block_bytes(total_bytes: int, shard: tuple[int, int]) -> int:
    """A power of two, and smaller than usual if a small corpus is to be sharded."""
    if shard[1] == 1:
        return BLOCK_BYTES
    fair = max(1, total_bytes // (_MIN_PARTS_A_SHARD * shard[1]))
    return min(BLOCK_BYTES, 1 << (fair.bit_length() - 1))


class SpanDeck(Deck):
    """For files that can be entered anywhere. A unit holds blocks from all over them."""

    def __init__(self, sizes: Sequence[int], options: Options) -> None:
        shard = options.part
        self.block_bytes = _block_bytes(sum(sizes), shard)
        super().__init__(
            sizes,
            block_size=self.block_bytes,
            hand_size=GROUP_BLOCKS,
            shard=shard,
            shuffle=options.shuffle,
        )


class StreamDeck(Deck):
    """For what must be read from its start. A unit holds a few whole streams."""

    _MIN_BLOCK_BYTES = 2**12  # A stream's block is also the window for its cut.

    def __init__(self, sizes: Sequence[int], options: Options) -> None:
        shard = options.part
        # With too few streams to go round, every shard reads all and keeps some parts of each.
        has_enough = len(sizes) >= _MIN_PARTS_A_SHARD * shard[1]
        stream_shard, self._part_shard = (shard, WHOLE) if has_enough else (WHOLE, shard)
        self.block_bytes = max(_block_bytes(sum(sizes), self._part_shard), self._MIN_BLOCK_BYTES)
        self.side_by_side = MIXED_STREAMS if options.shuffle else 1
        hand_size = max(MIXED_STREAMS, GROUP_BYTES * len(sizes) // max(1, sum(sizes)))
        super().__init__(
            [len(sizes)], hand_size=hand_size, shard=stream_shard, shuffle=options.shuffle
        )

    def streams(self, unit: tf.Tensor, key: tf.Tensor) -> tf.Tensor:
        return self.deal(unit, key)[1]

    def keeps(self, stream: Any, part: Any) -> Any:
        """Whether the block or record with that number is this shard's."""
        return (stream + part) % self._part_shard[1] == self._part_shard[0]
