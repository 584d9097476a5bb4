"""Finds added tokens in a whole batch at once. Mirrors cc/core/text/token_finder.cc."""

import numpy as np
import tensorflow as tf

from tf_bertprep.ops.portable import tables
from tf_bertprep.ops.portable.chars import Chars
from tf_bertprep.ops.portable.constants import Constant
from tf_bertprep.ops.portable.trie import Alphabet, Trie
from tf_bertprep.ops.portable.vectors import (
    non_overlapping,
    places_of,
    put,
    ranges,
    search,
    with_end,
)
from tf_bertprep.vocab import Vocab
from tf_bertprep.vocab.added_tokens import SPECIAL, Flags


class TokenFinder:
    """Replaces each added token in the text with one code: `tables.FIRST_TOKEN` plus its id."""

    def __init__(self, vocab: Vocab, are_normalized: bool, gives_spaces_back: bool) -> None:
        """With `gives_spaces_back`, the white space that an added token strips on its right ends
        where the next added token starts, even if that token starts inside the white space.
        """
        table = vocab.description.table
        self._gives_spaces_back = gives_spaces_back
        self._trims_offsets = table.template.trim_offsets
        self._keeps_first_space = vocab.compiled.model_options()["keeps_first_space"]
        texts, ids, is_passed_over = zip(*vocab.compiled.patterns(are_normalized), strict=True)
        self.first_chars = "".join(sorted({text[0] for text in texts}))
        self._alphabet = Alphabet(texts)
        self._trie = Trie(self._alphabet, {text: number for number, text in enumerate(texts)})
        firsts = [self._alphabet.symbols[char] for char in self.first_chars]
        self._may_begin = Constant(np.isin(range(self._alphabet.size), firsts))
        self._ids, self._is_passed_over = np.array(ids, np.int32), np.array(is_passed_over)
        by_flag = np.array([table.added.get(id_, SPECIAL) for id_ in ids]).T
        self._flags = dict(zip(Flags._fields, by_flag, strict=True))

    @classmethod
    def of(
        cls, vocab: Vocab, are_normalized: bool, gives_spaces_back: bool = True
    ) -> "TokenFinder | None":
        """Returns a finder of the added tokens that are matched after normalization if
        `are_normalized`, or else of those matched in the raw text. Returns None if there are no
        such tokens.
        """
        has_tokens = vocab.compiled.patterns(are_normalized)
        return cls(vocab, are_normalized, gives_spaces_back) if has_tokens else None

    def mark(self, chars: Chars, sought: tf.Tensor, text_splits: tf.Tensor) -> Chars:
        """Replaces the added tokens in `chars`. Matching is done on `sought`, which has a code for
        each of `chars`, with `tables.END` at the end of each text.
        """
        symbols = self._alphabet.symbols_of(sought)
        places = places_of(self._may_begin.at(symbols))
        lengths, patterns = self._trie.longest(symbols, places=places)
        found = places_of(lengths)

        def marked() -> Chars:
            spans = tf.gather(tf.stack([places, places + lengths, patterns]), found, axis=1)
            starts, ends, own = tf.unstack(
                tf.gather(spans, non_overlapping(spans[0], spans[1]), axis=1)
            )
            edges = tables.properties().edges.at(sought)
            return self._replace(chars, starts, ends, own, edges, text_splits)

        return tf.cond(tf.size(found) > 0, marked, lambda: chars)  # type: ignore[no-any-return]

    def _replace(
        self,
        chars: Chars,
        starts: tf.Tensor,
        ends: tf.Tensor,
        found: tf.Tensor,
        edges: tf.Tensor,
        text_splits: tf.Tensor,
    ) -> Chars:
        in_word = tf.concat([[False], edges == tables.IN_WORD], 0)
        touches = tf.gather(in_word, starts) | tf.gather(in_word, ends + 1)
        is_refused = tf.gather(self._flags["single_word"], found) & touches
        kept = places_of(~(is_refused | tf.gather(self._is_passed_over, found)))
        starts, ends, found = (tf.gather(each, kept) for each in (starts, ends, found))

        non_spaces = tf.concat([[-1], places_of(edges != tables.WHITE_SPACE)], 0)

        def after_spaces(places: tf.Tensor) -> tf.Tensor:
            return tf.gather(non_spaces, search(non_spaces, places))

        def before_spaces(places: tf.Tensor) -> tf.Tensor:
            return tf.gather(non_spaces, search(non_spaces, places) - 1) + 1

        ends = tf.where(tf.gather(self._flags["rstrip"], found), after_spaces(ends), ends)
        floors = tf.minimum(tf.concat([[0], ends], 0)[:-1], ends - 1)
        stripped = tf.maximum(before_spaces(starts), floors)
        begins = tf.where(tf.gather(self._flags["lstrip"], found), stripped, starts)

        def own_extents() -> tuple[tf.Tensor, tf.Tensor]:
            first, last = tf.gather(chars.extents[0], begins), tf.gather(chars.extents[1], ends - 1)
            if not self._trims_offsets:
                return first, last
            leading = tf.minimum(after_spaces(begins), ends) - begins
            text_begins = tf.gather(text_splits, search(text_splits, last) - 1)
            if self._keeps_first_space:
                leading = tf.where((leading == 1) & (first == text_begins), 0, leading)
            first = tf.minimum(first + leading, last)
            trimmed = last - (ends - tf.maximum(before_spaces(ends), begins))
            is_inside = trimmed >= text_begins
            return first, tf.where(is_inside, tf.maximum(trimmed, first), last)

        # Text after the next token's start is kept, even if this token's `rstrip` had consumed it
        # as white space.
        limits = tf.minimum(ends, with_end(starts, edges)[1:]) if self._gives_spaces_back else ends
        firsts = tf.minimum(begins, starts)
        covered = ranges(firsts, tf.maximum(firsts, limits))[0]
        is_covered = tf.scatter_nd(covered[:, None], tf.ones_like(covered), tf.shape(edges))
        marked = chars._replace(
            codes=put(chars.codes, starts, tables.FIRST_TOKEN + tf.gather(self._ids, found)),
            extents=tuple(map(put, chars.extents, [starts] * 2, own_extents()))
            if chars.extents
            else (),
        )
        return marked.gather(places_of(put(is_covered, starts, tf.zeros_like(starts)) == 0))
