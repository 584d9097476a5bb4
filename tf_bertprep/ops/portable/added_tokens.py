"""cc/core/words/token_finder.cc, on all the characters of a batch at once."""

from collections.abc import Mapping, Sequence

import numpy as np
import tensorflow as tf

from tf_bertprep.ops.portable import tables
from tf_bertprep.ops.portable.constants import Constant
from tf_bertprep.ops.portable.normalizer import Chars
from tf_bertprep.ops.portable.trie import Alphabet, Trie
from tf_bertprep.ops.portable.vectors import places_of, ranges, search
from tf_bertprep.vocab.added_tokens import SPECIAL, Flags


class TokenFinder:
    """Makes each token that it finds one character: `tables.FIRST_TOKEN` plus its id."""

    def __init__(
        self,
        patterns: Sequence[tuple[str, int, bool]],
        flags: Mapping[int, Flags],
        table: tables.Characters,
        trims_offsets: bool,
    ) -> None:
        self._table, self._trims_offsets = table, trims_offsets
        texts, ids, is_passed_over = zip(*patterns, strict=True)
        self._alphabet = Alphabet(texts)
        self._trie = Trie(self._alphabet, {text: number for number, text in enumerate(texts)})
        firsts = [self._alphabet.symbols[text[0]] for text in texts]
        self._may_begin = Constant(np.isin(range(self._alphabet.size), firsts))
        self._sizes, self._ids = np.array([list(map(len, texts)), ids], np.int32)
        self._is_passed_over = np.array(is_passed_over)
        by_flag = np.array([flags.get(id_, SPECIAL) for id_ in ids]).T
        self._flags = dict(zip(Flags._fields, by_flag, strict=True))

    def mark(self, chars: Chars, sought: tf.Tensor, text_splits: tf.Tensor) -> Chars:
        """`sought` has a code for each of `chars`. The last source of each text is a space."""
        texts = search(text_splits, chars.sources + 1)
        codes = tf.where(chars.sources + 1 == tf.gather(text_splits, texts), tables.END, sought)
        starts, found = self._longest(codes)

        def marked() -> Chars:
            edges = self._table.edges.at(self._table.kinds.at(tables.as_plain(codes)))
            return self._replace(chars, *self._apart(starts, found), edges, text_splits)

        return tf.cond(tf.size(starts) > 0, marked, lambda: chars)  # type: ignore[no-any-return]

    def _longest(self, codes: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns each place where a pattern begins, and the longest that does."""
        symbols = self._alphabet.symbols_of(codes)
        places = places_of(self._may_begin.at(symbols))
        lengths, found = self._trie.longest(symbols, places=places)
        kept = places_of(lengths > 0)
        return tf.gather(places, kept), tf.gather(found, kept)

    def _apart(self, starts: tf.Tensor, found: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Keeps the first, then the first after its end, and so on. Each round doubles them."""
        count = tf.size(starts)
        jumps = tf.concat([search(starts, starts + tf.gather(self._sizes, found)), [count]], 0)
        kept, _ = tf.while_loop(
            lambda kept, _: kept[-1] < count,
            lambda kept, jumps: (
                tf.concat([kept, tf.gather(jumps, kept)], 0),
                tf.gather(jumps, jumps),
            ),
            (tf.zeros([1], tf.int32), jumps),
            shape_invariants=(tf.TensorShape([None]),) * 2,
        )
        kept = tf.gather(kept, places_of(kept < count))
        return tf.gather(starts, kept), tf.gather(found, kept)

    def _replace(
        self,
        chars: Chars,
        starts: tf.Tensor,
        found: tf.Tensor,
        edges: tf.Tensor,
        text_splits: tf.Tensor,
    ) -> Chars:
        ends = starts + tf.gather(self._sizes, found)
        in_word = tf.concat([[False], edges == tables.IN_WORD], 0)
        touches = tf.gather(in_word, starts) | tf.gather(in_word, ends + 1)
        is_refused = tf.gather(self._flags["single_word"], found) & touches
        kept = places_of(~(is_refused | tf.gather(self._is_passed_over, found)))
        starts, ends, found = (tf.gather(each, kept) for each in (starts, ends, found))

        solid = tf.concat([[-1], places_of(edges != tables.WHITE_SPACE)], 0)

        def after_spaces(places: tf.Tensor) -> tf.Tensor:
            return tf.gather(solid, search(solid, places))

        def before_spaces(places: tf.Tensor) -> tf.Tensor:
            return tf.gather(solid, search(solid, places) - 1) + 1

        ends = tf.where(tf.gather(self._flags["rstrip"], found), after_spaces(ends), ends)
        floors = tf.minimum(tf.concat([[0], ends], 0)[:-1], ends - 1)
        stripped = tf.maximum(before_spaces(starts), floors)
        begins = tf.where(tf.gather(self._flags["lstrip"], found), stripped, starts)

        def own_extents() -> tuple[tf.Tensor, tf.Tensor]:
            first, last = tf.gather(chars.extents[0], begins), tf.gather(chars.extents[1], ends - 1)
            if not self._trims_offsets:
                return first, last
            first = tf.minimum(first + tf.minimum(after_spaces(begins), ends) - begins, last)
            trimmed = last - (ends - tf.maximum(before_spaces(ends), begins))
            is_inside = trimmed >= tf.gather(text_splits, search(text_splits, last) - 1)
            return first, tf.where(is_inside, tf.maximum(trimmed, first), last)

        def put(vector: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
            return tf.tensor_scatter_nd_update(vector, starts[:, None], values)

        covered = ranges(begins, tf.maximum(begins, ends))[0]
        is_covered = tf.scatter_nd(covered[:, None], tf.ones_like(covered), tf.shape(edges))
        marked = chars._replace(
            codes=put(chars.codes, tables.FIRST_TOKEN + tf.gather(self._ids, found)),
            roles=put(chars.roles, tf.fill(tf.shape(starts), tables.ALONE)),
            extents=tuple(map(put, chars.extents, own_extents())) if chars.extents else (),
        )
        return marked.gather(places_of(put(is_covered, tf.zeros_like(starts)) == 0))


def with_padded_ideographs(chars: Chars, table: tables.Characters) -> Chars:
    """Puts a space on each side of them, as normalized tokens have it."""
    parts, _ = table.part_ranges.at(table.kinds.at(tables.as_plain(chars.codes)))
    is_padded = table.is_padded.at(parts)
    places, owners, _ = ranges(-is_padded, is_padded + 1)
    chars = chars.gather(owners)
    return chars._replace(
        codes=tf.where(places == 0, chars.codes, ord(" ")),
        roles=tf.where(places == 0, chars.roles, tables.SPACE),
    )
