"""Tokenizes only a prefix of each long text, enough to fill its row."""

from collections.abc import Callable

import tensorflow as tf

from tf_bertprep.ops.portable.pieces import Pieces
from tf_bertprep.ops.portable.vectors import owners_of, places_of

# A generous estimate of bytes per token. It decides how much of a text is tokenized at first.
BYTES_A_PIECE = 8
_GROWTH = 4

# Takes texts and flags that say which were truncated. Returns the pieces, and how many of each
# text's pieces are final, which means that the dropped text could not change them.
Read = Callable[[tf.Tensor, tf.Tensor], tuple[Pieces, tf.Tensor]]
# Takes the number of leading bytes to tokenize in each row. Returns the pieces, and how many of
# each row's pieces the unread bytes could not change.
_ReadStarts = Callable[[tf.Tensor], tuple[Pieces, tf.Tensor]]


def read_enough(
    read: Read, texts: tf.Tensor, word_splits: tf.Tensor | None, count: tf.Tensor, margin: int
) -> Pieces:
    """Tokenizes growing prefixes of the texts, until each is complete or has `count` final pieces,
    which the rest of the text cannot change.

    With `word_splits`, the texts are words, and each row of words counts as one text. `margin`
    estimates how many pieces before a truncation are not final.
    """
    lengths, read_starts = (
        _of_texts(read, texts) if word_splits is None else _of_words(read, texts, word_splits)
    )

    def attempt(sizes: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, Pieces]:
        pieces, sure_counts = read_starts(sizes)
        return (sizes < lengths) & (sure_counts < count), sizes, pieces

    def read_more(needs_more: tf.Tensor, sizes: tf.Tensor, _: Pieces) -> tuple[tf.Tensor, ...]:
        more = tf.where(sizes > lengths // _GROWTH**2, lengths, sizes * _GROWTH)
        return attempt(tf.where(needs_more, more, sizes))

    most = tf.int32.max // BYTES_A_PIECE
    first_size = BYTES_A_PIECE * (tf.minimum(count, max(0, most - margin)) + min(margin, most))
    first = attempt(tf.minimum(lengths, first_size))
    shapes = tf.nest.map_structure(lambda _: tf.TensorShape([None]), first)
    *_, pieces = tf.while_loop(lambda needs, *_: tf.reduce_any(needs), read_more, first, shapes)
    return Pieces(*pieces)


def _of_texts(read: Read, texts: tf.Tensor) -> tuple[tf.Tensor, _ReadStarts]:
    lengths = tf.strings.length(texts)

    def read_starts(sizes: tf.Tensor) -> tuple[Pieces, tf.Tensor]:
        starts = tf.raw_ops.Substr(input=texts, pos=tf.zeros_like(sizes), len=sizes)
        return read(starts, sizes < lengths)

    return lengths, read_starts


def _of_words(read: Read, words: tf.Tensor, splits: tf.Tensor) -> tuple[tf.Tensor, _ReadStarts]:
    """Returns the row lengths and the prefix reader for rows of words.

    A row's length counts one separator byte after each word. Words past the prefix get no pieces.
    """
    owners = owners_of(splits, words)
    positions = tf.pad(tf.cumsum(tf.strings.length(words) + 1), [[1, 0]])
    bounds = tf.gather(positions, splits)
    begins = positions[:-1] - tf.gather(bounds, owners)

    def read_starts(sizes: tf.Tensor) -> tuple[Pieces, tf.Tensor]:
        rooms = tf.gather(sizes, owners) - begins
        is_read = rooms > 0
        places = places_of(is_read)
        _, read_words = _of_texts(read, tf.gather(words, places))
        pieces, sure_counts = read_words(tf.gather(rooms, places))
        read_before = tf.pad(tf.cumsum(tf.cast(is_read, tf.int32)), [[1, 0]])
        return (
            pieces._replace(text_splits=tf.gather(pieces.text_splits, read_before)),
            tf.math.unsorted_segment_sum(sure_counts, tf.gather(owners, places), tf.size(sizes)),
        )

    return bounds[1:] - bounds[:-1], read_starts
