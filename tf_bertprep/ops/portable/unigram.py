"""Unigram on all the words of a batch at once."""

from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from tf_bertprep.ops.portable import utf8, viterbi
from tf_bertprep.ops.portable.constants import Constant, Numbers
from tf_bertprep.ops.portable.pieces import Split
from tf_bertprep.ops.portable.trie import Alphabet, Trie
from tf_bertprep.ops.portable.vectors import after, before, follow, places_of, ranges, with_end
from tf_bertprep.vocab import Vocab
from tf_bertprep.vocab.models.steps import MARK

_UNKNOWN_PENALTY = 10  # As in cc/core/unigram/scores.cc.


class Unigram:
    """The pieces that end at a place are the suffixes of the longest, which a trie finds.

    Each piece has a list of its suffixes by length, and then one entry for any longer length.
    """

    def __init__(self, vocab: Vocab) -> None:
        options = vocab.compiled.model_options()
        self._unk_id = options["model_unk_id"]
        ids = _reachable_ids(vocab, options["model_size"])
        scores = np.frombuffer(vocab.compiled.section("scores"), "<f8")
        self._unknown_letter, no_piece = len(scores), len(scores) + 1
        scores = np.append(scores, scores.min() - _UNKNOWN_PENALTY)
        self._most_exact = viterbi.exact_length(scores)
        self._scores = Constant(np.append(scores, -np.inf))

        suffixes, list_starts = [self._unknown_letter, no_piece], {}
        for piece in ids:
            list_starts[piece[::-1]] = len(suffixes)
            suffixes.append(ids.get(piece[-1], self._unknown_letter))
            suffixes += [ids.get(piece[-size:], no_piece) for size in range(2, len(piece) + 1)]
            suffixes.append(no_piece)
        self._suffixes = Numbers(np.array(suffixes))
        self._alphabet = Alphabet(ids)
        self._trie = Trie(self._alphabet, list_starts)

        self._byte_ids = None
        if options["byte_fallback"] and "<0x80>" in ids:
            self._byte_ids = Numbers(np.array([ids[f"<0x{byte:02X}>"] for byte in range(256)]))
        self.reach = max(map(len, ids), default=1)
        self.whole_words = _whole_words(vocab, ids)

    def split(self, codes: tf.Tensor, starts_word: tf.Tensor, has_cuts: tf.Tensor) -> Split:
        symbols, ends_word = self._alphabet.symbols_of(codes), after(starts_word)
        found = self._trie.longest(tf.reverse(symbols, [0]), tf.reverse(ends_word, [0]))
        longest, lists = (tf.reverse(each, [0]) for each in found)
        longest = tf.maximum(longest, 1)
        width = tf.reduce_max(longest)
        ranks = tf.range(width)[:, None]

        def scores(places: tf.Tensor) -> tf.Tensor:
            places = tf.expand_dims(places, -2)
            entries = tf.gather(lists, places) + tf.minimum(ranks, tf.gather(longest, places))
            return self._scores.at(self._suffixes.at(entries))

        lengths = viterbi.best_lengths(scores, width, starts_word, self._most_exact)
        count = tf.size(codes)
        previous = tf.range(count) - lengths
        nexts = tf.where(tf.gather(starts_word, previous + 1), count, previous)
        reached, _ = follow(places_of(ends_word), tf.concat([nexts, [count]], 0), count)
        lasts = places_of(tf.math.unsorted_segment_sum(tf.ones_like(reached), reached, count))
        ids = self._suffixes.at(tf.gather(lists + lengths - 1, lasts))
        firsts = tf.gather(previous, lasts) + 1

        # Unknown pieces in a row are one.
        is_unknown = (ids == self._unknown_letter) | (ids == self._unk_id)
        starts_word, follows_unknown = tf.gather(starts_word, firsts), before(is_unknown)
        kept = places_of(starts_word | ~(is_unknown & follows_unknown))
        ids, firsts = tf.gather(ids, kept), tf.gather(firsts, kept)
        is_firm = tf.cond(
            has_cuts,
            lambda: _is_on_every_path(previous + 1, firsts) & ~tf.gather(follows_unknown, kept),
            lambda: tf.zeros_like(kept, tf.bool),
        )
        lasts = with_end(firsts, codes)[1:] - 1
        split = Split(ids, firsts, lasts, tf.gather(starts_word, kept), is_firm)
        if self._byte_ids is None:
            return split._replace(ids=tf.where(ids == self._unknown_letter, self._unk_id, ids))
        is_fused = with_end(kept, is_unknown)[1:] > kept + 1
        return _with_bytes(split, is_fused | (ids == self._unknown_letter), codes, self._byte_ids)


def _is_on_every_path(starts: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
    """Takes where each character's last piece starts. Tells the places that no such piece spans."""
    counts = tf.math.unsorted_segment_sum(tf.ones_like(starts), starts, tf.size(starts))
    return tf.gather(tf.cumsum(counts, exclusive=True), places) == places


def _with_bytes(split: Split, falls_back: tf.Tensor, codes: tf.Tensor, byte_ids: Numbers) -> Split:
    """Puts the tokens of its bytes for each piece that `falls_back`."""
    data, _, splits = utf8.encode(codes)
    begins = tf.gather(splits, split.firsts)
    ends = tf.where(falls_back, tf.gather(splits, split.lasts + 1), begins + 1)
    places, owners, _ = ranges(begins, ends)
    split = Split(*(tf.gather(each, owners) for each in split))
    is_first = places == tf.gather(begins, owners)
    return split._replace(
        ids=tf.where(
            tf.gather(falls_back, owners), byte_ids.at(tf.gather(data, places)), split.ids
        ),
        starts_word=split.starts_word & is_first,
        is_firm=split.is_firm & is_first,
    )


def _reachable_ids(vocab: Vocab, model_size: int) -> dict[str, int]:
    """A special token that is split like any other text is no piece either."""
    table = vocab.description.table
    ids = {piece: id_ for id_, piece in enumerate(table.tokens[:model_size]) if piece}
    for id_, added in table.all_added().items():
        token = table.tokens[id_]
        if added.flags.special and not (
            table.special.keeps_all or token in table.special.kept_by_name
        ):
            ids.pop(token, None)
    return ids


def _whole_words(vocab: Vocab, ids: Mapping[str, int]) -> dict[str, int]:
    """Returns the pieces with a mark that the core finds to be their own best path."""
    added = vocab.description.table.all_added()
    unknown = vocab.compiled.model_options()["model_unk_id"]
    pieces = [piece for piece in ids if piece.startswith(MARK)]
    tokens = vocab.compiled.tokenize(pieces, False, 1)
    splits = tokens["row_splits"]
    alone = set(tokens["ids"][splits[:-1][np.diff(splits) == 1]].tolist()) - {*added, unknown}
    return {piece: ids[piece] for piece in pieces if ids[piece] in alone}
