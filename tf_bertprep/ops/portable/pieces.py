"""The inputs and results of the portable tokenizer."""

from typing import NamedTuple

import tensorflow as tf

from tf_bertprep.ops.portable.vectors import places_of, with_end


class Pieces(NamedTuple):
    ids: tf.Tensor
    text_splits: tf.Tensor
    starts_word: tf.Tensor
    # Each token's start and end, or empty if offsets were not requested.
    offsets: tuple[tf.Tensor, ...] = ()

    def word_splits(self) -> tf.Tensor:
        return with_end(places_of(self.starts_word), self.ids)


class TraceOptions(NamedTuple):
    """The options of a call to the portable tokenizer. Each combination is traced separately."""

    offsets: bool = False
    characters: bool = False  # Whether offsets count characters instead of bytes.
    of_words: bool = False  # Whether the input is already split into words.


class SubwordSplit(NamedTuple):
    """The subword pieces that BPE or Unigram makes of a flat list of words."""

    ids: tf.Tensor
    firsts: tf.Tensor  # The index of each piece's first character; `lasts` has that of its last.
    lasts: tf.Tensor
    starts_word: tf.Tensor
    # Whether the boundary before this piece is final: text further on than the model's `reach`
    # cannot change the pieces before it.
    is_firm: tf.Tensor

    @classmethod
    def empty(cls) -> "SubwordSplit":
        numbers, flags = tf.zeros([0], tf.int32), tf.zeros([0], tf.bool)
        return cls(numbers, numbers, numbers, flags, flags)
