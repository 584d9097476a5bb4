"""Unigram on all the words of a batch at once."""

from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from tf_bertprep.ops.portable import utf8, viterbi
from tf_bertprep.ops.portable.constants import Constant, Numbers
from tf_bertprep.ops.portable.pieces import SubwordSplit
from tf_bertprep.ops.portable.trie import Alphabet, Trie
from tf_bertprep.ops.portable.vectors import after, before, follow, places_of, ranges, with_end
from tf_bertprep.vocab import Vocab
from tf_bertprep.vocab.models.steps import MARK

_UNKNOWN_PENALTY = 10  # As in cc/core/unigram/scores.cc.
_LIST_SIZES = 2**6  # A suffix is shorter than a piece, which has so many characters at most.
_MOST_WHOLE_WORDS = 2**16  # A server copies each table many times before it is ready.


class UnigramGraph:
    """The pieces that end at a place are the suffixes of the longest, which a trie finds."""

    def __init__(self, vocab: Vocab) -> None:
        options = vocab.compiled.model_options()
        self._unk_id = options["model_unk_id"]
        ids = _reachable_ids(vocab, options["model_size"])
        scores = np.frombuffer(vocab.compiled.section("scores"), "<f8")
        self._unknown_letter = len(scores)  # The id after that is no piece at all.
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
            """Returns the pieces that end with `places`, and have `ranks` more characters."""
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
        reached, _ = follow(places_of(ends_word), tf.concat([nexts, [count]], 0), count)
        lasts = places_of(tf.math.unsorted_segment_sum(tf.ones_like(reached), reached, count))
        ids = ids_at(lasts, tf.gather(lengths, lasts) - 1)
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
        split = SubwordSplit(ids, firsts, lasts, tf.gather(starts_word, kept), is_firm)
        if self._byte_ids is None:
            return split._replace(ids=tf.where(ids == self._unknown_letter, self._unk_id, ids))
        is_fused = with_end(kept, is_unknown)[1:] > kept + 1
        return _with_bytes(split, is_fused | (ids == self._unknown_letter), codes, self._byte_ids)


def _suffix_lists(ids: Mapping[str, int], unknown_letter: int) -> tuple[Numbers, Numbers]:
    """Returns lists end to end, and by id, the start and size of one list as one number.

    A list has the id of each proper suffix by its length, and then no piece, for any longer length.
    The pieces whose longest such suffix is the same share a list.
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
    """Takes where each character's last piece starts. Tells the places that no such piece spans."""
    counts = tf.math.unsorted_segment_sum(tf.ones_like(starts), starts, tf.size(starts))
    return tf.gather(tf.cumsum(counts, exclusive=True), places) == places


def _with_bytes(
    split: SubwordSplit, falls_back: tf.Tensor, codes: tf.Tensor, byte_ids: Numbers
) -> SubwordSplit:
    """Puts the tokens of its bytes for each piece that `falls_back`."""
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
