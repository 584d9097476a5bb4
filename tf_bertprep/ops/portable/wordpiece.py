"""WordPiece on all the words of a batch at once."""

from collections.abc import Callable

import tensorflow as tf

from tf_bertprep.ops.portable.vectors import places_of, ranges

LookUp = Callable[[tf.Tensor], tf.Tensor]


def split(
    words: tf.Tensor, sizes: tf.Tensor, chosen: tf.Tensor, look_up: LookUp, longest_token: int
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Splits the `chosen` words, taking a piece of each in every round.

    Returns, for each piece, its word, the character of that word at which it begins, and its id.
    An id of -1 means that the word cannot be split.
    """

    def take_pieces(active: tf.Tensor, done: tf.Tensor, *found: tf.Tensor) -> tuple[tf.Tensor, ...]:
        left = tf.gather(sizes, active) - done
        reach = tf.minimum(left, longest_token)
        rests = tf.strings.substr(tf.gather(words, active), done, reach, unit="UTF8_CHAR")
        lengths, owners, splits = ranges(1, reach + 1)
        prefixes = tf.strings.substr(
            tf.gather(rests, owners), tf.zeros_like(lengths), lengths, unit="UTF8_CHAR"
        )
        # All the words are in their first round together.
        ids = look_up(tf.strings.join([tf.where(done[0] > 0, "##", ""), prefixes]))
        best = tf.math.segment_max(tf.where(ids >= 0, lengths, 1), owners)
        ids = tf.gather(ids, splits[:-1] + best - 1)

        going_on = places_of((ids >= 0) & (best < left))
        found = tuple(tf.concat(pair, 0) for pair in zip(found, (active, done, ids), strict=True))
        return tf.gather(active, going_on), tf.gather(done + best, going_on), *found

    nothing = tf.zeros([0], tf.int32)
    _, _, owners, begins, ids = tf.while_loop(
        lambda active, *_: tf.size(active) > 0,
        take_pieces,
        (chosen, tf.zeros_like(chosen), nothing, nothing, nothing),
        shape_invariants=(tf.TensorShape([None]),) * 5,
    )
    return owners, begins, ids
