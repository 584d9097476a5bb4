"""What the portable tokenizer gives."""

from typing import NamedTuple

import tensorflow as tf

from tf_bertprep.ops.portable.vectors import places_of, with_end


class Pieces(NamedTuple):
    ids: tf.Tensor
    text_splits: tf.Tensor
    starts_word: tf.Tensor
    offsets: tuple[tf.Tensor, ...] = ()  # The starts and the ends, if they were asked for.

    def word_splits(self) -> tf.Tensor:
        return with_end(places_of(self.starts_word), self.ids)


class Wanted(NamedTuple):
    """What a caller asks for. Each combination has a trace of its own."""

    offsets: bool = False
    characters: bool = False  # Offsets count these, and not bytes.
    of_words: bool = False  # The texts are words that were split apart.


class SubwordSplit(NamedTuple):
    """The pieces that BPE or Unigram makes of some words."""

    ids: tf.Tensor
    firsts: tf.Tensor  # The first and the last character of each.
    lasts: tf.Tensor
    starts_word: tf.Tensor
    is_firm: tf.Tensor  # The pieces before it stay, whatever comes past the model's reach.

    @classmethod
    def empty(cls) -> "SubwordSplit":
        numbers, flags = tf.zeros([0], tf.int32), tf.zeros([0], tf.bool)
        return cls(numbers, numbers, numbers, flags, flags)
