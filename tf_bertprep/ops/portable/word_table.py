"""The short way of BPE and Unigram: most words are one token."""

from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from tf_bertprep.ops.portable.constants import Constant, Numbers
from tf_bertprep.ops.portable.hashing import PerfectHash
from tf_bertprep.ops.portable.trie import Alphabet

_WIDTH = 16  # A longer word is cut to this, and so has no padding, which all that are stored have.
_EXACT_BITS = 53  # Of a sum in float64, in whatever order it is added.


class WordTable:
    """Holds each word as a row of symbols. Its hash is the row's product with random weights."""

    def __init__(self, ids: Mapping[str, int]) -> None:
        ids = {word: id_ for word, id_ in ids.items() if len(word) < _WIDTH}
        self._alphabet = Alphabet(ids)
        rows = np.zeros((len(ids) + 1, _WIDTH), np.int64)  # The last is for empty slots.
        is_letter = np.arange(_WIDTH) < np.array([*map(len, ids), 0])[:, None]
        rows[is_letter] = list(map(self._alphabet.symbols.__getitem__, "".join(ids)))
        most = 2**_EXACT_BITS // (_WIDTH * self._alphabet.size)
        weights = np.random.default_rng(0).integers(most, size=_WIDTH)
        self._weights = weights[:, None].astype(np.float64)
        # Of words that share a hash, all but one take the long way.
        hashes, kept = np.unique(rows[:-1] @ weights, return_index=True)
        self._hash = PerfectHash(hashes)
        owners = np.append(kept, -1)[self._hash.owners]
        self._rows = Constant(Numbers(rows[owners]).values)
        self._ids = Numbers(np.array([*ids.values(), -1])[owners])

    def look_up(self, codes: tf.Tensor, word_splits: tf.Tensor) -> tf.Tensor:
        """Returns the id of each word, or -1."""
        symbols = tf.cast(self._alphabet.symbols_of(codes), self._rows.values.dtype)
        rows = tf.raw_ops.RaggedTensorToTensor(
            shape=[-1, _WIDTH],
            values=symbols,
            default_value=tf.zeros([], symbols.dtype),
            row_partition_tensors=[word_splits],
            row_partition_types=["ROW_SPLITS"],
        )
        hashes = tf.reshape(tf.matmul(tf.cast(rows, tf.float64), self._weights), [-1])
        slots = self._hash.slots_of(tf.cast(hashes, tf.int64))
        return tf.where(tf.reduce_all(self._rows.at(slots) == rows, 1), self._ids.at(slots), -1)
