"""A trie in stock ops, which finds the longest token at every position of a batch at once."""

from collections.abc import Iterable, Mapping

import numpy as np
import tensorflow as tf

from tf_bertprep.ops.portable import tables
from tf_bertprep.ops.portable.constants import ByCode, Columns
from tf_bertprep.ops.portable.hashing import IntegerLookup
from tf_bertprep.ops.portable.vectors import after, in_slices, places_of

# The root nodes for tokens at a word's start and inside a word. Node 0 means no node.
_FIRST_ROOT, _INNER_ROOT = 1, 2
# The most characters that one edge consumes. Each adds a lookup to every step of the walk, whether
# or not it matches.
_MOST_IN_A_STEP = 4
_PLACES_AT_ONCE = 2**17
_KEY_BITS = 63


class Alphabet:
    """Maps the characters that occur in some tokens to dense symbols from 2 up.

    Every other character is symbol 1, and 0 is reserved for padding.
    """

    def __init__(self, tokens: Iterable[str]) -> None:
        chars = sorted(set("".join(tokens)))
        self.symbols = {char: symbol for symbol, char in enumerate(chars, 2)}
        self.size = len(chars) + 2
        by_code = np.ones(ord(chars[-1]) + 2 if chars else 1, np.int32)
        by_code[list(map(ord, chars))] = list(self.symbols.values())
        by_code[tables.NO_CHARACTER : tables.NO_CHARACTER + 1] = 1
        self._by_code = ByCode(by_code)

    def symbols_of(self, codes: tf.Tensor) -> tf.Tensor:
        return self._by_code.at(codes)


class Trie:
    """A trie whose edges consume several characters, since each loop iteration costs more than
    hundreds of lookups.

    An edge's key packs its parent node and up to `_step` symbols. Its value is the token that ends
    there and the child node. Tokens are numbered from 1 in order of length, so the highest number
    found is the longest match.
    """

    def __init__(
        self, alphabet: Alphabet, values: Mapping[str, int], inner: Mapping[str, int] | None = None
    ) -> None:
        """`values` maps each token to its value. If `inner` is given, its tokens match inside a
        word, and those of `values` only at a word's start.
        """
        roots = {_FIRST_ROOT: values, _INNER_ROOT: inner or {}}
        tokens = [(text, root) for root, texts in roots.items() for text in texts if text]
        tokens.sort(key=lambda token: len(token[0]))
        self._tokens = Columns(
            np.array([0, *(len(text) for text, _ in tokens)]),
            np.array([0, *(roots[root][text] for text, root in tokens)]),
        )
        self._has_inner = inner is not None
        self._symbol_bits = (alphabet.size - 1).bit_length()
        most_nodes = _INNER_ROOT + sum(len(text) - 1 for text, _ in tokens)
        room = _KEY_BITS - most_nodes.bit_length()
        self._step = min(_MOST_IN_A_STEP, room // self._symbol_bits)
        self._node_weight = 1 << self._step * self._symbol_bits
        self._edges = IntegerLookup(self._edges_of(tokens, alphabet.symbols), (0, 0))

    def _edges_of(
        self, tokens: list[tuple[str, int]], symbols: Mapping[str, int]
    ) -> dict[int, tuple[int, int]]:
        ends: dict[int, int] = {}
        children: dict[int, int] = {}
        for number, (text, root) in enumerate(tokens, 1):
            key = root * self._node_weight
            for index, char in enumerate(text):
                if index and index % self._step == 0:
                    node = children.setdefault(key, _INNER_ROOT + 1 + len(children))
                    key = node * self._node_weight
                key |= symbols[char] << index % self._step * self._symbol_bits
            ends[key] = number
        return {key: (ends.get(key, 0), children.get(key, 0)) for key in ends | children}

    def longest(
        self,
        symbols: tf.Tensor,
        starts_word: tf.Tensor | None = None,
        places: tf.Tensor | None = None,
    ) -> list[tf.Tensor]:
        """Returns the length and value of the longest token at each position, or at each of
        `places`. A length of 0 means no match.

        Matches do not cross the boundaries in `starts_word`. Without `starts_word`, the last symbol
        must be in no token, so that every walk stops.
        """
        windows = inner_windows = self._windows(symbols, starts_word)
        roots = _int64(_FIRST_ROOT * self._node_weight)
        if starts_word is not None:
            inner_windows = tf.pad(tf.where(starts_word, _int64(0), windows), [[0, 1]])
            if self._has_inner:
                roots = tf.where(starts_word, roots, _int64(_INNER_ROOT * self._node_weight))
        keys = roots + windows

        def walk_slice(begin: tf.Tensor, end: tf.Tensor) -> tf.Tensor:
            some = tf.range(begin, end) if places is None else places[begin:end]
            return self._walk(tf.gather(keys, some), some, inner_windows)

        count = tf.size(symbols if places is None else places)
        return self._tokens.at(in_slices(walk_slice, count, _PLACES_AT_ONCE))

    def _walk(self, keys: tf.Tensor, places: tf.Tensor, windows: tf.Tensor) -> tf.Tensor:
        """Walks the trie from each of `places`, given the key of its first edge, and returns the
        number of the longest token found.
        """
        # Masks that cut a key down to its node and its first 1, 2, ... symbols.
        masks = [
            [-self._node_weight | (1 << count * self._symbol_bits) - 1]
            for count in range(1, self._step + 1)
        ]

        def step(walks: tf.Tensor, keys: tf.Tensor, depth: tf.Tensor) -> tuple[tf.Tensor, ...]:
            """Advances each walk by one edge. Returns the walks that continue, their next keys, and
            the longest token that each input walk found on this edge.
            """
            tokens, nodes = self._edges.look_up(tf.bitwise.bitwise_and(keys, _int64(masks)))
            nodes = nodes[-1]
            going = places_of(nodes)
            walks = tf.gather(walks, going)
            keys = tf.cast(tf.gather(nodes, going), tf.int64) * self._node_weight
            keys += tf.gather(windows, tf.gather(places, walks) + depth)
            return walks, keys, tf.reduce_max(tokens, 0)

        def go_on(
            walks: tf.Tensor, keys: tf.Tensor, depth: tf.Tensor, best: tf.Tensor
        ) -> tuple[tf.Tensor, ...]:
            further, keys, tokens = step(walks, keys, depth)
            best = tf.maximum(best, tf.math.unsorted_segment_max(tokens, walks, tf.size(best)))
            return further, keys, depth + self._step, best

        walks, keys, best = step(tf.range(tf.size(keys)), keys, self._step)
        vector = tf.TensorShape([None])
        return tf.while_loop(
            lambda walks, *_: tf.size(walks) > 0,
            go_on,
            (walks, keys, 2 * self._step, best),
            shape_invariants=(vector, vector, tf.TensorShape([]), vector),
        )[-1]

    def _windows(self, symbols: tf.Tensor, starts_word: tf.Tensor | None) -> tf.Tensor:
        """Packs the symbols that one edge consumes (`_step` of them), starting at each position,
        into one int64, with 0 past the word's end.
        """
        symbols, weights = tf.cast(symbols, tf.int64), _int64(1 << self._symbol_bits)
        if starts_word is not None:
            weights = tf.where(starts_word, _int64(0), weights)
        windows = symbols
        for _ in range(self._step - 1):
            windows = symbols + after(windows * weights)
        return windows


def _int64(values: object) -> tf.Tensor:
    return tf.constant(values, tf.int64)
