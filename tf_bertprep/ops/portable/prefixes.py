"""Reads only as much of each text as its row needs."""

from collections.abc import Callable

import tensorflow as tf

from tf_bertprep.ops.portable import normalizer, tables
from tf_bertprep.ops.portable.pieces import Pieces
from tf_bertprep.ops.portable.vectors import places_of, search

BYTES_A_PIECE = 8  # More than most text needs.
_GROWTH = 4


def read_enough(
    tokenize: Callable[[tf.Tensor], Pieces],
    empty: Pieces,
    texts: tf.Tensor,
    count: tf.Tensor,
    sigma_table: tables.Characters | None,
) -> Pieces:
    """Tokenizes ever longer starts of the texts, until each has ended or has `count` pieces.

    A cut can change only the last pieces before it, which `count` must allow for, and a sigma,
    which looks past any number of marks and stops.
    """
    lengths = tf.strings.length(texts)
    first_size = BYTES_A_PIECE * tf.minimum(count, tf.int32.max // BYTES_A_PIECE)

    def read(_: tf.Tensor, sizes: tf.Tensor, __: Pieces) -> tuple[tf.Tensor, tf.Tensor, Pieces]:
        starts = tf.strings.substr(texts, tf.zeros_like(sizes), sizes)
        pieces = tokenize(starts)
        is_short = pieces.text_splits[1:] - pieces.text_splits[:-1] < count
        if sigma_table:
            is_short |= _ends_with_sigma(starts, sigma_table)
        needs_more = is_short & (sizes < lengths)
        more = tf.where(sizes > lengths // _GROWTH, lengths, sizes * _GROWTH)
        return tf.reduce_any(needs_more), tf.where(needs_more, more, sizes), pieces

    def by_starts() -> Pieces:
        vector = tf.TensorShape([None])
        shapes = tf.TensorShape([]), vector, tf.nest.map_structure(lambda _: vector, empty)
        first = True, tf.minimum(lengths, first_size), empty
        return Pieces(*tf.while_loop(lambda goes_on, *_: goes_on, read, first, shapes)[2])

    is_any_long = tf.reduce_any(lengths > first_size)
    return Pieces(*tf.cond(is_any_long, by_starts, lambda: tokenize(texts)))


def _ends_with_sigma(texts: tf.Tensor, table: tables.Characters) -> tf.Tensor:
    splits, codes = tf.raw_ops.UnicodeDecode(
        input=tf.strings.join([" ", texts]), input_encoding="UTF-8"
    )
    seen = places_of(table.casing_of(codes) != tables.IGNORED)
    last = tf.gather(seen, search(seen, tf.cast(splits[1:], tf.int32)) - 1)
    return tf.gather(codes, last) == normalizer.CAPITAL_SIGMA
