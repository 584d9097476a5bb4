"""Byte-level BPE on all the words of a batch at once."""

import collections

import numpy as np
import tensorflow as tf

from tf_bertprep.ops.portable import utf8
from tf_bertprep.ops.portable.chars import Chars
from tf_bertprep.ops.portable.constants import Columns, Numbers
from tf_bertprep.ops.portable.hashing import IntegerLookup, key_of
from tf_bertprep.ops.portable.pieces import SubwordSplit
from tf_bertprep.ops.portable.splitters import MarkedWords, by_pattern
from tf_bertprep.ops.portable.vectors import (
    after,
    asserting,
    before,
    places_of,
    places_without,
    put,
    run_numbers,
    search,
)
from tf_bertprep.vocab import Vocab
from tf_bertprep.vocab.byte_alphabet import CHARACTER_OF_BYTE

_NEVER = 2**30  # The rank of a pair that never merges.
# The work limit: the merge rounds may visit `_MOST_VISITS` symbols, plus `_MOST_VISITS_A_BYTE` for
# each input byte.
_MOST_VISITS, _MOST_VISITS_A_BYTE = 2**26, 16

# Maps a pair of ids to its merge's rank and result, in order of rank.
Merges = dict[tuple[int, int], tuple[int, int]]


class BpeGraph:
    """BPE in parallel rounds. Each round makes all the merges that sequential BPE is certain to
    make.

    Each adjacent pair has the rank of its merge and a "threat": the lowest rank of any merge that
    could ever join tokens across that boundary. Boundaries with no threat cut a word into
    independent fragments. A pair is certain to merge if its rank is the lowest in its fragment, or
    is below the threats on both its sides.
    """

    def __init__(self, vocab: Vocab) -> None:
        options = vocab.compiled.model_options()
        self._separator = size = options["model_size"]
        self._adds_space = bool(options["prefix_space"])
        ids = {token: id_ for id_, token in enumerate(vocab.tokens[:size])}
        of_bytes = [ids.get(CHARACTER_OF_BYTE[byte], size) for byte in range(utf8.SEPARATOR)]
        self._byte_ids = Numbers(np.array([*of_bytes, size]))

        triples = np.frombuffer(vocab.compiled.section("merges"), "<i4").reshape(-1, 3).tolist()
        merges = {(left, right): (rank, id_) for rank, (left, right, id_) in enumerate(triples)}
        # If a pair is listed twice, its later rank has replaced the earlier.
        merges = dict(sorted(merges.items(), key=lambda each: each[1]))
        rows = {
            key_of(*pair): (threat, *merges.get(pair, (_NEVER, 0)))
            for pair, threat in _threats(merges).items()
        }
        self._pairs = IntegerLookup(rows, (_NEVER, _NEVER, 0))

        spellings = vocab.compiled.token_bytes()
        self.reach = _reach(merges, spellings)
        self.whole_words = _whole_words(vocab, spellings[:size])
        # Each token's number of leading and trailing spaces, for trimming offsets.
        self.spaces: Columns | None = Columns(
            np.array([len(each) - len(each.lstrip(b" ")) for each in spellings]),
            np.array([len(each) - len(each.rstrip(b" ")) for each in spellings]),
        )

    def words_of(self, chars: Chars, are_words: bool) -> MarkedWords:
        return by_pattern(chars, self._adds_space or are_words)

    def split(self, codes: tf.Tensor, starts_word: tf.Tensor, has_cuts: tf.Tensor) -> SubwordSplit:
        # Unused: in BPE, truncating a text never changes tokens that are more than `reach` before
        # the cut.
        del has_cuts
        data, owners, _ = utf8.encode(codes, is_separated=after(starts_word))
        ids, places = self._merged(self._byte_ids.at(data))
        is_separator = ids == self._separator
        kept = places_of(~is_separator)
        return SubwordSplit(
            ids=tf.gather(ids, kept),
            firsts=tf.gather(owners, tf.gather(places, kept)),
            lasts=tf.gather(owners, tf.gather(places, kept + 1) - 1),
            starts_word=tf.gather(before(is_separator), kept),
            is_firm=tf.ones_like(kept, tf.bool),
        )

    def _merged(self, ids: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Merges byte ids until no merge applies. Returns the token ids and each token's first
        byte.
        """

        def with_pairs(ids: tf.Tensor, *rest: tf.Tensor) -> tuple[tf.Tensor, ...]:
            return *self._pairs.look_up(key_of(ids, after(ids))), ids, *rest

        def merge(
            threats: tf.Tensor,
            ranks: tf.Tensor,
            results: tf.Tensor,
            ids: tf.Tensor,
            places: tf.Tensor,
            visits_left: tf.Tensor,
        ) -> tuple[tf.Tensor, ...]:
            count, lefts = tf.size(ids), _sure_pairs(threats, ranks)
            kept = places_without(lefts + 1, count)
            ids = tf.gather(put(ids, lefts, tf.gather(results, lefts)), kept)
            return with_pairs(
                ids, tf.gather(places, kept), visits_left - tf.cast(count, tf.float64)
            )

        most = _MOST_VISITS + _MOST_VISITS_A_BYTE * tf.cast(tf.size(ids), tf.float64)
        *_, ids, places, visits_left = tf.while_loop(
            lambda _, ranks, *rest: (tf.reduce_min(ranks) < _NEVER) & (rest[-1] > 0),
            merge,
            with_pairs(ids, tf.range(tf.size(ids)), most),
            (*[tf.TensorShape([None])] * 5, tf.TensorShape([])),
        )
        advice = (
            f"Merging these texts takes more than {_MOST_VISITS} steps and {_MOST_VISITS_A_BYTE} "
            "a byte, which is the limit of the portable graph; use the kernels."
        )
        with asserting(visits_left > 0, advice):
            return tf.identity(ids), places


def _sure_pairs(threats: tf.Tensor, ranks: tf.Tensor) -> tf.Tensor:
    """Returns the index of the left symbol of each pair that this round can safely merge."""
    fragments = run_numbers(threats == _NEVER)
    lowest = tf.math.unsorted_segment_min(ranks, fragments, tf.size(ranks) + 1)
    bounds = tf.minimum(before(threats), after(threats))
    bounds = tf.maximum(bounds, tf.minimum(tf.gather(lowest, fragments) + 1, _NEVER))
    lefts = places_of(ranks < bounds)
    # In a run such as "aaaaa" the chosen pairs overlap, so only every second one is merged.
    numbers = tf.range(tf.size(lefts))
    runs = lefts - numbers
    return tf.gather(lefts, places_of(tf.bitwise.bitwise_and(numbers - search(runs, runs), 1) == 0))


def _threats(merges: Merges) -> dict[tuple[int, int], int]:
    """Returns, for each pair of tokens, the lowest rank of a merge that joins a token ending in the
    first to a token beginning with the second.
    """
    firsts: dict[int, set[int]] = {}
    lasts: dict[int, set[int]] = {}
    threats: dict[tuple[int, int], int] = {}
    for (left, right), (rank, id_) in merges.items():
        for last in lasts.get(left, [left]):
            for first in firsts.get(right, [right]):
                threats.setdefault((last, first), rank)
        firsts.setdefault(id_, {id_}).update(firsts.get(left, [left]))
        lasts.setdefault(id_, {id_}).update(lasts.get(right, [right]))
    return threats


def _reach(merges: Merges, spellings: list[bytes]) -> int:
    """Returns how many bytes back a truncation can change BPE's pieces.

    A change spreads left by one token at a time, each through a merge of a higher rank, so this is
    the longest such chain of merges.
    """
    by_next_byte: dict[int, int] = collections.defaultdict(int)
    for pair in merges:
        left, right = (spellings[id_] for id_ in pair)
        by_next_byte[left[0]] = max(by_next_byte[left[0]], len(left) + by_next_byte[right[0]])
    return max(by_next_byte.values(), default=0)


def _whole_words(vocab: Vocab, spellings: list[bytes]) -> dict[str, int]:
    """Returns the id of each token whose text, as a word, BPE turns into just that token.

    If the core emits a token for any text, BPE also makes that token of its bytes alone.
    """
    texts = [start + each for each in spellings for start in (b"", b"\n")]
    given = set(vocab.compiled.tokenize(texts, False, 1)["ids"].tolist())
    given -= set(vocab.description.table.all_added())
    words = {spellings[id_].decode(errors="replace"): id_ for id_ in sorted(given)}
    return {word: id_ for word, id_ in words.items() if chr(utf8.REPLACEMENT) not in word}
