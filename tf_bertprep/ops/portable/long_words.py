"""Drops the middle of a very long word before decoding, to bound time and memory.

Such a word is over WordPiece's limit, so it is one unknown token either way.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tf_bertprep.ops.portable import tables, utf8
from tf_bertprep.ops.portable.pieces import Pieces, TraceOptions
from tf_bertprep.ops.portable.vectors import after, before, count_up_to, owners_of, ranges

_LEAST_BLOCK = 2**12
_LEAST_BLOCKS = 8  # The search runs only if the longest text has more blocks than this.


class _Blocks(NamedTuple):
    splits: tf.Tensor  # Row splits that group the blocks by text.
    kept_sizes: tf.Tensor
    dropped_sizes: tf.Tensor


class LongWords:
    """Cuts texts into blocks, and drops each all-letter block whose two neighbours are all letters
    too.
    """

    def __init__(self, table: tables.Characters, barred: Iterable[str], margin: int) -> None:
        """A block with a character of `barred` is never dropped, so `barred` must include the first
        character of every added token. Each block has more than `margin` characters, so a shortened
        word is still over WordPiece's length limit.
        """
        self._block_size = max(_LEAST_BLOCK, 4 * (margin + 1))
        is_letter = table.only_letters(barred).astype(np.int8)
        bounds = np.flatnonzero(np.diff(is_letter, prepend=0, append=0)).reshape(-1, 2)
        members = "".join(f"\\x{{{begin:x}}}-\\x{{{end - 1:x}}}" for begin, end in bounds)
        self._letters = f"[{members}]*"

    def tokenize(
        self, tokenize: Callable[[tf.Tensor], Pieces], texts: tf.Tensor, wanted: TraceOptions
    ) -> Pieces:
        if self._block_size > tf.int32.max // _LEAST_BLOCKS:
            return tokenize(texts)
        lengths, none = tf.strings.length(texts), tf.zeros([0], tf.int32)
        is_long = tf.reduce_max(lengths) > _LEAST_BLOCKS * self._block_size
        texts, blocks = tf.cond(
            is_long,
            lambda: self._shortened(texts, lengths, "UTF8_CHAR" if wanted.characters else "BYTE"),
            lambda: (texts, _Blocks(none, none, none)),
        )
        pieces = tokenize(texts)
        if not wanted.offsets:
            return pieces
        offsets = tf.cond(is_long, lambda: _restored(pieces, blocks), lambda: pieces.offsets)
        return pieces._replace(offsets=tuple(offsets))

    def _shortened(
        self, texts: tf.Tensor, lengths: tf.Tensor, unit: str
    ) -> tuple[tf.Tensor, _Blocks]:
        joined = tf.strings.reduce_join(texts)
        # A text's last block absorbs the remainder, so that no block is short.
        numbers, owners, splits = ranges(0, tf.maximum(1, lengths // self._block_size))
        begins = tf.gather(tf.cumsum(lengths, exclusive=True), owners) + numbers * self._block_size
        heads = tf.raw_ops.DecodePaddedRaw(
            input_bytes=utf8.parts(joined, begins, begins + 3), fixed_length=3, out_type=tf.int8
        )
        continues = (heads < -64) & (numbers > 0)[:, None]
        begins += tf.reduce_sum(tf.math.cumprod(tf.cast(continues, tf.int32), 1), 1)
        blocks = utf8.parts(joined, begins, tf.concat([begins[1:], [tf.reduce_sum(lengths)]], 0))

        are_letters = tf.strings.regex_full_match(blocks, self._letters) & (numbers > 0)
        is_dropped = are_letters & before(are_letters) & after(are_letters)
        kept, sizes = tf.where(is_dropped, "", blocks), tf.strings.length(blocks, unit=unit)
        return (
            tf.strings.unsorted_segment_join(kept, owners, tf.size(texts)),
            _Blocks(splits, tf.where(is_dropped, 0, sizes), tf.where(is_dropped, sizes, 0)),
        )


def _restored(pieces: Pieces, blocks: _Blocks) -> tuple[tf.Tensor, ...]:
    """Maps offsets in the shortened texts back to offsets in the original texts."""
    kept, dropped = (tf.cumsum(each, exclusive=True) for each in blocks[1:])
    firsts = tf.gather(blocks.splits, owners_of(pieces.text_splits, pieces.ids))

    def restored(offsets: tf.Tensor) -> tf.Tensor:
        own_blocks = count_up_to(kept, tf.gather(kept, firsts) + offsets) - 1
        return offsets + tf.gather(dropped, own_blocks) - tf.gather(dropped, firsts)

    return tuple(map(restored, pieces.offsets))
