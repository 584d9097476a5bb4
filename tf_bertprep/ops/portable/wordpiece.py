"""WordPiece on all the words of a batch at once."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from tf_bertprep.ops.portable.vectors import places_of, ranges

LookUp = Callable[[tf.Tensor], tf.Tensor]
# The most characters that a token can have, given words and the places in them where it begins.
Reach = Callable[[tf.Tensor, tf.Tensor], tf.Tensor | int]
Fits = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]  # Of words, given their sizes too.


class Split(NamedTuple):
    ids: tf.Tensor
    word_splits: tf.Tensor
    begins: tf.Tensor  # The character of its word at which each piece begins.


class Words(NamedTuple):
    texts: tf.Tensor
    ids: tf.Tensor  # -1 for one that is no token.
    unit: str = "UTF8_CHAR"  # "BYTE" is quicker, where that is the same.


def split(words: Words, look_up: LookUp, reach_at: Reach, fits: Fits, unk_id: int) -> Split:
    """A word that is too long must have the id -1."""
    chosen = places_of(words.ids < 0)
    owners, rounds, begins, ids = _pieces(words, chosen, look_up, reach_at, fits)
    # A word that has failed in any round is one unknown token, in the place of its first piece.
    count = tf.size(words.ids)
    has_failed = tf.gather(tf.math.unsorted_segment_min(ids, owners, count), owners) < 0
    ids, is_kept = tf.where(has_failed, unk_id, ids), tf.cast(~has_failed, tf.int32)
    rounds, begins = rounds * is_kept, begins * is_kept
    sizes = tf.maximum(tf.math.unsorted_segment_max(rounds, owners, count), 0) + 1
    splits = tf.cumsum(tf.concat([[0], sizes], 0))
    places, total = (tf.gather(splits, owners) + rounds)[:, None], splits[-1]
    whole = tf.math.unsorted_segment_sum(words.ids, splits[:-1], total)  # A quicker scatter.
    ids = tf.tensor_scatter_nd_update(whole, places, ids)
    return Split(ids, splits, tf.scatter_nd(places, begins, [total]))


def _pieces(
    words: Words, chosen: tf.Tensor, look_up: LookUp, reach_at: Reach, fits: Fits
) -> tuple[tf.Tensor, ...]:
    """Takes a piece of each chosen word in every round.

    Returns each piece's word, its round, its place in the word, and its id or -1.
    """

    def take_pieces(
        number: tf.Tensor, active: tf.Tensor, done: tf.Tensor, left: tf.Tensor, *found: tf.Tensor
    ) -> tuple[tf.Tensor, ...]:
        reach, extra = tf.minimum(left, reach_at(active, done)), 2 * tf.minimum(number, 1)
        rests = tf.raw_ops.Substr(
            input=tf.gather(words.texts, active), pos=done, len=reach, unit=words.unit
        )
        rests = tf.add(tf.strings.substr("##", 0, extra), rests)
        lengths, owners, splits = ranges(1, reach + 1)
        starts = tf.raw_ops.Substr(
            input=tf.gather(rests, owners),
            pos=tf.zeros_like(lengths),
            len=lengths + extra,
            unit=words.unit,
        )
        ids = look_up(starts)
        best = tf.math.segment_max(tf.where(ids >= 0, lengths, 1), owners)
        ids = tf.gather(ids, splits[:-1] + best - 1)

        left -= best
        going_on = places_of(tf.minimum(ids + 1, left) > 0)
        more = zip(found, (active, tf.fill(tf.shape(ids), number), done, ids), strict=True)
        return (
            number + 1,
            *(tf.gather(each, going_on) for each in (active, done + best, left)),
            *(tf.concat(pair, 0) for pair in more),
        )

    texts = tf.gather(words.texts, chosen)
    sizes = tf.strings.length(texts, unit=words.unit)
    does_fit = fits(texts, sizes)
    fitting, too_long = places_of(does_fit), tf.gather(chosen, places_of(~does_fit))
    zeros = tf.zeros_like(too_long)
    first = tf.gather(chosen, fitting), tf.zeros_like(fitting), tf.gather(sizes, fitting)
    return tuple(
        tf.while_loop(
            lambda _, active, *__: tf.size(active) > 0,
            take_pieces,
            (0, *first, too_long, zeros, zeros, zeros - 1),
            shape_invariants=(tf.TensorShape([]), *[tf.TensorShape([None])] * 7),
        )[4:]
    )
