"""The characters of a batch, end to end, on their way from texts to words."""

from typing import Any, NamedTuple

import tensorflow as tf


class Chars(NamedTuple):
    codes: tf.Tensor
    sources: tf.Tensor  # The index of the character that each came from. It never falls.
    extents: tuple[tf.Tensor, ...]  # Its start and end as such indexes, if offsets are wanted.
    roles: Any = ()  # In a word, once WordPiece's normalizer has given them.

    @classmethod
    def of(cls, codes: tf.Tensor, with_offsets: bool) -> "Chars":
        places = tf.range(tf.size(codes))
        return cls(codes, places, (places, places + 1) if with_offsets else ())

    def gather(self, places: tf.Tensor) -> "Chars":
        return Chars(*tf.nest.map_structure(lambda vector: tf.gather(vector, places), self))

    def rewritten(self, codes: tf.Tensor, owners: tf.Tensor) -> "Chars":
        """Returns new characters, each of which takes the place of its owner among these."""
        return self._replace(codes=()).gather(owners)._replace(codes=codes)
