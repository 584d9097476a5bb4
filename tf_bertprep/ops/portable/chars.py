"""The characters of a batch as flat vectors, as they pass through normalization."""

from typing import Any, NamedTuple

import tensorflow as tf


class Chars(NamedTuple):
    codes: tf.Tensor
    sources: tf.Tensor  # Each character's index in the original text of the batch. Non-decreasing.
    # Each character's start and end in the original characters. Empty unless offsets are wanted.
    extents: tuple[tf.Tensor, ...]
    roles: Any = ()  # Each character's `WordRole`, once WordPiece's normalizer has set it.

    @classmethod
    def of(cls, codes: tf.Tensor, with_offsets: bool) -> "Chars":
        places = tf.range(tf.size(codes))
        return cls(codes, places, (places, places + 1) if with_offsets else ())

    def gather(self, places: tf.Tensor) -> "Chars":
        return Chars(*tf.nest.map_structure(lambda vector: tf.gather(vector, places), self))

    def rewritten(self, codes: tf.Tensor, owners: tf.Tensor) -> "Chars":
        """Returns the characters `codes`, each with the source and extent of the character that
        `owners` points to.
        """
        return self._replace(codes=()).gather(owners)._replace(codes=codes)
