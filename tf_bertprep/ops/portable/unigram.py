"""Unigram on all the words of a batch at once."""

from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from tf_bertprep.ops.portable import utf8, viterbi
from tf_bertprep.ops.portable.chars import Chars
from tf_bertprep.ops.portable.constants import Columns, Constant, Numbers
from tf_bertprep.ops.portable.pieces import SubwordSplit
from tf_bertprep.ops.portable.splitters import MarkedWords, by_marks
from tf_bertprep.ops.portable.trie import Alphabet, Trie
from tf_bertprep.ops.portable.vectors import (
    after,
    before,
    follow_links,
    places_of,
    ranges,
    with_end,
)
from tf_bertprep.vocab import Vocab
from tf_bertprep.vocab.models.steps import MARK

# An unknown character scores this far below the worst piece, as in cc/core/unigram/scores.cc.
_UNKNOWN_PENALTY = 10
# The position of a piece's list of suffixes is packed as `start * _LIST_SIZES + size`. Its size, a
# proper suffix's length, is below the limit of 64 characters for a piece.
_LIST_SIZES = 2**6
# The whole-word table is capped, since a server copies each table many times while it loads.
_MOST_WHOLE_WORDS = 2**16


class UnigramGraph:
    """Builds Unigram's lattice and finds its best path.

    A trie of reversed pieces finds the longest piece that ends at each character. All the other
    pieces that end there are its suffixes, which are listed in advance.
    """

    spaces: Columns | None = None

    def __init__(self, vocab: Vocab) -> None:
        self._options = options = vocab.compiled.model_options()
        self._unk_id = options["model_unk_id"]
        ids = _reachable_ids(vocab, options["model_size"])
        scores = np.frombuffer(vocab.compiled.section("scores"), "<f8")
        # The id for an unknown character. The next id means no piece, and scores minus infinity.
        self._unknown_letter = len(scores)
        scores = np.append(scores, scores.min() - _UNKNOWN_PENALTY)
        self._most_exact = viterbi.exact_length(scores)
        scores = np.append(scores, -np.inf)
        with np.errstate(over="ignore"):
            narrow = scores.astype(np.float32)
        self._scores = Constant(narrow if np.array_equal(narrow, scores) else scores)

        self._suffixes, self._lists = _suffix_lists(ids, self._unknown_letter)
        self._alphabet = Alphabet(ids)
        self._trie = Trie(self._alphabet, {piece[::-1]: id_ for piece, id_ in ids.items()})

        self._byte_ids = None
        if options["byte_fallback"] and "<0x80>" in ids:
            self._byte_ids = Numbers(np.array([ids[f"<0x{byte:02X}>"] for byte in range(256)]))
        self.reach = max(map(len, ids), default=1)
        words = sorted(_whole_words(vocab, ids).items(), key=lambda word: -scores[word[1]])
        self.whole_words = dict(words[:_MOST_WHOLE_WORDS])

    def words_of(self, chars: Chars, are_words: bool) -> MarkedWords:
        del are_words  # Metaspace treats a pre-split word like any other text.
        options = self._options
        drops, splits = bool(options["drops_white_space"]), bool(options["splits_at_marks"])
        return by_marks(chars, drops, options["mark_prefix"], splits)

    def split(self, codes: tf.Tensor, starts_word: tf.Tensor, has_cuts: tf.Tensor) -> SubwordSplit:
        symbols, ends_word = self._alphabet.symbols_of(codes), after(starts_word)
        found = self._trie.longest(tf.reverse(symbols, [0]), tf.reverse(ends_word, [0]))
        longest, own_ids = (tf.reverse(each, [0]) for each in found)
        own_ids = tf.where(longest > 0, own_ids, self._unknown_letter)
        lists = self._lists.at(own_ids)
        own_ranks = tf.maximum(longest - 1, 0)
        by_place = tf.stack([own_ids, own_ranks, lists // _LIST_SIZES, lists % _LIST_SIZES])
        width = tf.reduce_max(own_ranks) + 1

        def ids_at(places: tf.Tensor, ranks: tf.Tensor) -> tf.Tensor:
            """Returns the ids of the pieces of `ranks + 1` characters that end at `places`."""
            own_ids, own_ranks, starts, sizes = tf.unstack(tf.gather(by_place, places, axis=1), 4)
            shorter = self._suffixes.at(starts + tf.minimum(ranks, sizes))
            return tf.where(ranks == own_ranks, own_ids, shorter)

        def scores(places: tf.Tensor) -> tf.Tensor:
            ids = ids_at(tf.expand_dims(places, -2), tf.range(width)[:, None])
            return tf.cast(self._scores.at(ids), tf.float64)

        lengths = viterbi.best_lengths(scores, width, starts_word, self._most_exact)
        count = tf.size(codes)
        previous = tf.range(count) - lengths
        nexts = tf.where(tf.gather(starts_word, previous + 1), count, previous)
        reached, _ = follow_links(places_of(ends_word), tf.concat([nexts, [count]], 0), count)
        lasts = places_of(tf.math.unsorted_segment_sum(tf.ones_like(reached), reached, count))
        ids = ids_at(lasts, tf.gather(lengths, lasts) - 1)
        firsts = tf.gather(previous, lasts) + 1

        # Consecutive unknown pieces of a word are fused into one.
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
        split = SubwordSplit(ids, firsts, lasts, tf.gather(starts_word, kept), is_firm)
        if self._byte_ids is None:
            return split._replace(ids=tf.where(ids == self._unknown_letter, self._unk_id, ids))
        is_fused = with_end(kept, is_unknown)[1:] > kept + 1
        return _with_bytes(split, is_fused | (ids == self._unknown_letter), codes, self._byte_ids)


def _suffix_lists(ids: Mapping[str, int], unknown_letter: int) -> tuple[Numbers, Numbers]:
    """Lists each piece's proper suffixes. Returns the concatenated lists, and each id's packed
    start and size.

    A list has the id of the suffix of each length, and ends with "no piece" for all greater
    lengths. Pieces with the same longest proper suffix in the vocabulary share a list.
    """
    no_piece = unknown_letter + 1
    entries, lists = [unknown_letter, no_piece], {"": 1}
    by_id = np.ones(no_piece, np.int64)
    for piece, id_ in ids.items():
        suffix = next((piece[i:] for i in range(1, len(piece)) if piece[i:] in ids), "")
        if suffix not in lists:
            lists[suffix] = len(entries) * _LIST_SIZES + len(suffix)
            entries.append(ids.get(suffix[-1], unknown_letter))
            entries += [ids.get(suffix[-size:], no_piece) for size in range(2, len(suffix) + 1)]
            entries.append(no_piece)
        by_id[id_] = lists[suffix]
    return Numbers(np.array(entries)), Numbers(by_id)


def _is_on_every_path(starts: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
    """Returns which of `places` are a boundary in the best path to every later character.

    `starts` has, for each character, where the last piece of the best path to it begins.
    """
    counts = tf.math.unsorted_segment_sum(tf.ones_like(starts), starts, tf.size(starts))
    return tf.gather(tf.cumsum(counts, exclusive=True), places) == places


def _with_bytes(
    split: SubwordSplit, falls_back: tf.Tensor, codes: tf.Tensor, byte_ids: Numbers
) -> SubwordSplit:
    """Replaces each piece in `falls_back` with the byte tokens of its UTF-8 encoding."""
    data, _, splits = utf8.encode(codes)
    begins = tf.gather(splits, split.firsts)
    ends = tf.where(falls_back, tf.gather(splits, split.lasts + 1), begins + 1)
    places, owners, _ = ranges(begins, ends)
    split = SubwordSplit(*(tf.gather(each, owners) for each in split))
    is_first = places == tf.gather(begins, owners)
    return split._replace(
        ids=tf.where(
            tf.gather(falls_back, owners), byte_ids.at(tf.gather(data, places)), split.ids
        ),
        starts_word=split.starts_word & is_first,
        is_firm=split.is_firm & is_first,
    )


def _reachable_ids(vocab: Vocab, model_size: int) -> dict[str, int]:
    """Returns the id of each piece that text can match, which excludes the special tokens that are
    treated as plain text.
    """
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
    """Returns the id of each word-initial piece whose text the core tokenizes as that one piece."""
    added = vocab.description.table.all_added()
    unknown = vocab.compiled.model_options()["model_unk_id"]
    pieces = [piece for piece in ids if piece.startswith(MARK)]
    tokens = vocab.compiled.tokenize(pieces, False, 1)
    splits = tokens["row_splits"]
    alone = set(tokens["ids"][splits[:-1][np.diff(splits) == 1]].tolist()) - {*added, unknown}
    return {piece: ids[piece] for piece in pieces if ids[piece] in alone}
