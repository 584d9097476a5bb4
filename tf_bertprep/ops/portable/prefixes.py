"""Reads only as much of each text as its row needs."""

from collections.abc import Callable

import tensorflow as tf

from tf_bertprep.ops.portable.pieces import Pieces

BYTES_A_PIECE = 8  # More than most text needs.
_GROWTH = 4
# All up to the last of these characters, which no sigma looks past.
_UP_TO_A_STOP = r"^\C*[ A-Za-zΑ-ΡΤ-Ωα-ω]"


def read_enough(
    tokenize: Callable[[tf.Tensor], Pieces], texts: tf.Tensor, count: tf.Tensor, lowers_sigma: bool
) -> Pieces:
    """Tokenizes ever longer starts of the texts, until each has ended or has `count` pieces.

    A cut can change only the last pieces before it, which `count` must allow for, and a sigma,
    which looks past any number of marks and stops.
    """
    lengths = tf.strings.length(texts)

    def read(sizes: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, Pieces]:
        starts = tf.raw_ops.Substr(input=texts, pos=tf.zeros_like(sizes), len=sizes)
        pieces, is_cut = tokenize(starts), sizes < lengths
        is_short = pieces.text_splits[1:] - pieces.text_splits[:-1] < count
        if lowers_sigma:
            tails = tf.strings.regex_replace(tf.where(is_cut, starts, ""), _UP_TO_A_STOP, "", False)
            is_short |= tf.strings.regex_full_match(tails, r"\C*Σ\C*")
        return is_cut & is_short, sizes, pieces

    def read_more(needs_more: tf.Tensor, sizes: tf.Tensor, _: Pieces) -> tuple[tf.Tensor, ...]:
        more = tf.where(sizes > lengths // _GROWTH, lengths, sizes * _GROWTH)
        return read(tf.where(needs_more, more, sizes))

    first_size = BYTES_A_PIECE * tf.minimum(count, tf.int32.max // BYTES_A_PIECE)
    first = read(tf.minimum(lengths, first_size))
    shapes = tf.nest.map_structure(lambda _: tf.TensorShape([None]), first)
    *_, pieces = tf.while_loop(lambda needs, *_: tf.reduce_any(needs), read_more, first, shapes)
    return Pieces(*pieces)
