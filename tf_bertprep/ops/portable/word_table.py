"""The fast path of BPE and Unigram: a lookup table of the words that are a single token."""

from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from tf_bertprep.ops.portable.constants import Constant, Numbers
from tf_bertprep.ops.portable.hashing import PerfectHash
from tf_bertprep.ops.portable.trie import Alphabet

# Words are padded or truncated to this width. Stored words are shorter, so a truncated word never
# matches.
_WIDTH = 16
_EXACT_BITS = 53  # Integer sums below 2**53 are exact in float64, in any order of addition.


class WordTable:
    """Stores each word as a padded row of symbols, hashed by a dot product with random weights."""

    def __init__(self, ids: Mapping[str, int]) -> None:
        ids = {word: id_ for word, id_ in ids.items() if len(word) < _WIDTH}
        self._alphabet = Alphabet(ids)
        # The extra last row fills the hash table's empty slots.
        rows = np.zeros((len(ids) + 1, _WIDTH), np.int64)
        is_letter = np.arange(_WIDTH) < np.array([*map(len, ids), 0])[:, None]
        rows[is_letter] = list(map(self._alphabet.symbols.__getitem__, "".join(ids)))
        most = 2**_EXACT_BITS // (_WIDTH * self._alphabet.size)
        weights = np.random.default_rng(0).integers(most, size=_WIDTH)
        self._weights = weights[:, None].astype(np.float64)
        # If words share a hash, only one is stored. The others go through the model, with the same
        # result.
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
