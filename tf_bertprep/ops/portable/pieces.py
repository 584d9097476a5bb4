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
