"""The longest token that begins at each character of a batch."""

from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from tf_bertprep.ops.portable import tables
from tf_bertprep.ops.portable.constants import ByCode, Constant
from tf_bertprep.ops.portable.hashing import PerfectHash
from tf_bertprep.ops.portable.vectors import after

_FIRST_ROOT, _INNER_ROOT = 1, 2  # The node 0 is none.
_MOST_IN_A_STEP = 4  # Each is one more lookup, also where the first has failed.


class Trie:
    """Steps by several characters, since a round of ops costs more than a few hundred lookups.

    An edge's key has its node and up to `_step` symbols, which number the characters from 1. Its
    value has, from the highest bits, the length and id of the token that it ends, and its child.
    """

    def __init__(self, first_ids: Mapping[str, int], inner_ids: Mapping[str, int]) -> None:
        """Takes the tokens that may begin a word, and those that may continue one, without "##"."""
        texts = [*first_ids, *inner_ids]
        codes = sorted({*map(ord, set("".join(texts)))} - {tables.NO_CHARACTER})
        self._last_code = max(codes, default=0) + 1
        symbols = np.zeros(self._last_code + 1, np.int32)
        symbols[codes] = np.arange(1, len(codes) + 1)
        self._symbols = ByCode(symbols)

        self._symbol_bits = max(1, len(codes).bit_length())
        self._id_bits = max([1, *first_ids.values(), *inner_ids.values()]).bit_length()
        most_nodes = _INNER_ROOT + sum(map(len, texts))
        self._step = min(_MOST_IN_A_STEP, (63 - most_nodes.bit_length()) // self._symbol_bits)
        tokens, children = self._edges(
            {_FIRST_ROOT: first_ids, _INNER_ROOT: inner_ids},
            {chr(code): symbol for symbol, code in enumerate(codes, 1)},
        )
        self._node_bits = (_INNER_ROOT + len(children)).bit_length()
        if max(tokens.values(), default=0).bit_length() + self._node_bits > 63:
            raise ValueError("The vocabulary is too large for stock ops; pass portable=False.")

        keys = list(tokens | children)
        values = [tokens.get(key, 0) << self._node_bits | children.get(key, 0) for key in keys]
        self._hash = PerfectHash(np.array(keys, np.int64))
        entries = np.array([[*keys, -1], [*values, 0]], np.int64).T
        self._entries = Constant(entries[self._hash.owners])

    def _edges(
        self, roots: Mapping[int, Mapping[str, int]], symbols: Mapping[str, int]
    ) -> tuple[dict[int, int], dict[int, int]]:
        """Returns, by key, the length and id of each token, and each child."""
        tokens: dict[int, int] = {}
        children: dict[int, int] = {}
        for root, ids in roots.items():
            for text, id_ in ids.items():
                if not text or chr(tables.NO_CHARACTER) in text:
                    continue
                key = root << self._step * self._symbol_bits
                for index, char in enumerate(text):
                    if index and index % self._step == 0:
                        node = children.setdefault(key, _INNER_ROOT + 1 + len(children))
                        key = node << self._step * self._symbol_bits
                    key |= symbols[char] << index % self._step * self._symbol_bits
                tokens[key] = len(text) << self._id_bits | id_
        return tokens, children

    def longest(self, codes: tf.Tensor, starts_word: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the length and the id of the token at each place. The length 0 is none."""
        windows = self._windows(codes, starts_word)
        inner_windows = tf.pad(tf.where(starts_word, _wide(0), windows), [[0, 1]])
        node_shift = self._step * self._symbol_bits
        # Keeps the node and one symbol, two symbols, and so on.
        masks = [
            [-1 << node_shift | (1 << count * self._symbol_bits) - 1]
            for count in range(1, self._step + 1)
        ]

        def step(places: tf.Tensor, keys: tf.Tensor, depth: tf.Tensor) -> tuple[tf.Tensor, ...]:
            """Returns the places that go on, their keys, and the best value of each given one."""
            sought = tf.bitwise.bitwise_and(keys, _wide(masks))
            stored, values = tf.unstack(self._entries.at(self._hash.slots_of(sought)), axis=2)
            values *= tf.cast(stored == sought, tf.int64)
            nodes = tf.bitwise.bitwise_and(values[-1], (1 << self._node_bits) - 1)
            going = tf.reshape(tf.where(nodes > 0), [-1])
            further = tf.gather(places, going)
            keys = tf.gather(nodes, going) * (1 << node_shift)
            return (
                further,
                keys + tf.gather(inner_windows, further + depth),
                tf.reduce_max(values, 0),
            )

        def walk(
            places: tf.Tensor, keys: tf.Tensor, depth: tf.Tensor, best: tf.Tensor
        ) -> tuple[tf.Tensor, ...]:
            further, keys, values = step(places, keys, depth)
            best = tf.maximum(best, tf.math.unsorted_segment_max(values, places, tf.size(best)))
            return further, keys, depth + self._step, best

        roots = tf.where(starts_word, _wide(_FIRST_ROOT), _INNER_ROOT) * (1 << node_shift)
        places, keys, best = step(tf.range(tf.size(codes)), roots + windows, self._step)
        vector = tf.TensorShape([None])
        *_, best = tf.while_loop(
            lambda places, *_: tf.size(places) > 0,
            walk,
            (places, keys, 2 * self._step, best),
            shape_invariants=(vector, vector, tf.TensorShape([]), vector),
        )
        tokens = tf.bitwise.right_shift(best, self._node_bits)
        return (
            tf.cast(tf.bitwise.right_shift(tokens, self._id_bits), tf.int32),
            tf.cast(tf.bitwise.bitwise_and(tokens, (1 << self._id_bits) - 1), tf.int32),
        )

    def _windows(self, codes: tf.Tensor, starts_word: tf.Tensor) -> tf.Tensor:
        """Returns the symbols of a step from each place, as one number, with 0 past its word."""
        symbols = tf.cast(self._symbols.at(tf.minimum(codes, self._last_code)), tf.int64)
        weights = tf.cast(~starts_word, tf.int64) * (1 << self._symbol_bits)
        windows = symbols
        for _ in range(self._step - 1):
            windows = symbols + after(windows * weights)
        return windows


def _wide(values: object) -> tf.Tensor:
    return tf.constant(values, tf.int64)
