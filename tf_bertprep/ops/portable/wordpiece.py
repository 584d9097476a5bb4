"""Greedy longest-match WordPiece, on all the words of a batch at once."""

from collections.abc import Mapping
from typing import NamedTuple

import tensorflow as tf

from tf_bertprep.ops.portable import utf8
from tf_bertprep.ops.portable.trie import Alphabet, Trie
from tf_bertprep.ops.portable.vectors import follow_links, places_of, with_end
from tf_bertprep.vocab.models import wordpiece


class WordPieceSplit(NamedTuple):
    places: tf.Tensor  # The index of each piece's first character.
    ids: tf.Tensor


class WordPieceGraph:
    def __init__(self, model: wordpiece.WordPiece, ids: Mapping[str, int], unk_id: int) -> None:
        traits, self._unk_id = model.traits, unk_id
        self._max_chars = min(model.options.max_chars_per_word, tf.int32.max)
        self._max_bytes = traits.max_bytes_per_word and min(traits.max_bytes_per_word, tf.int32.max)
        # Tokens longer than the word limit can never match, and would only deepen the trie walk.
        ids = {token: id_ for token, id_ in ids.items() if len(token) - 2 <= self._max_chars}
        inner = {token[2:]: id_ for token, id_ in ids.items() if token.startswith("##")}
        # Word splitting makes "#" a word of its own, so no word starts with "##".
        if traits.split_words:
            ids = {token: id_ for token, id_ in ids.items() if not token.startswith("##")}
        self._alphabet = Alphabet([*ids, *inner])
        self._trie = Trie(self._alphabet, ids, inner)

    def fits(self, word: str) -> bool:
        size = len(word.encode(errors="surrogatepass"))
        return len(word) <= self._max_chars and size <= (self._max_bytes or size)

    def split(self, codes: tf.Tensor, starts_word: tf.Tensor) -> WordPieceSplit:
        """Splits words into pieces. `codes` has the characters of all the words, concatenated."""
        lengths, ids = self._trie.longest(self._alphabet.symbols_of(codes), starts_word)
        count = tf.size(codes)
        # Each position links to the start of the next piece, or to one of two terminal states,
        # which link to themselves.
        done, failed = count, count + 1
        nexts = tf.range(count) + lengths
        is_last = tf.gather(tf.concat([starts_word, [True]], 0), nexts)
        nexts = tf.where(lengths > 0, tf.where(is_last, done, nexts), failed)
        firsts = self._fitting(codes, places_of(starts_word))
        reached, ends = follow_links(firsts, tf.concat([nexts, [done, failed]], 0), done)
        # A word that is too long, or has a position with no match, becomes one unknown token.
        is_piece = tf.math.unsorted_segment_sum(tf.cast(ends == done, tf.int32), reached, count) > 0
        places = places_of(is_piece | starts_word)
        return WordPieceSplit(places, tf.gather(tf.where(is_piece, ids, self._unk_id), places))

    def _fitting(self, codes: tf.Tensor, firsts: tf.Tensor) -> tf.Tensor:
        limits = with_end(firsts, codes)[1:]
        fits = limits - firsts <= self._max_chars
        if self._max_bytes:
            totals = tf.cumsum(tf.concat([[0], utf8.sizes_of(codes)], 0))
            fits &= tf.gather(totals, limits) - tf.gather(totals, firsts) <= self._max_bytes
        return tf.gather(firsts, places_of(fits))
