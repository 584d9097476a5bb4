"""The stages that BPE and Unigram share: added tokens, normalization, word lookup and offsets."""

from typing import Protocol

import tensorflow as tf

from tf_bertprep.ops.portable import tables, utf8
from tf_bertprep.ops.portable.added_tokens import TokenFinder
from tf_bertprep.ops.portable.chars import Chars
from tf_bertprep.ops.portable.constants import Columns
from tf_bertprep.ops.portable.pieces import Pieces, SubwordSplit, TraceOptions
from tf_bertprep.ops.portable.splitters import MarkedWords
from tf_bertprep.ops.portable.steps import Steps
from tf_bertprep.ops.portable.vectors import (
    owners_of,
    places_of,
    put,
    search,
    with_end,
)
from tf_bertprep.ops.portable.word_table import WordTable
from tf_bertprep.vocab import Vocab

# The characters of lookahead needed by a truncated UTF-8 sequence, GPT-2's pattern and the edges of
# two added tokens.
_LOOK_AHEAD = 9


class SubwordGraph(Protocol):
    whole_words: dict[str, int]  # Maps each word that is known to be a single token to its id.
    # Truncating a text can change the pieces this many characters back, even at a boundary that
    # `SubwordSplit.is_firm` flags as final.
    reach: int

    spaces: Columns | None  # Each token's leading and trailing spaces, if offsets can omit them.

    def words_of(self, chars: Chars, are_words: bool) -> MarkedWords:
        """Splits normalized text into words. `are_words` says that the user gave the text as
        separate words.
        """

    def split(self, codes: tf.Tensor, starts_word: tf.Tensor, has_cuts: tf.Tensor) -> SubwordSplit:
        """Splits words, given as concatenated characters, into pieces. The result's `is_firm` is
        needed only if `has_cuts`, which says that some text was truncated.
        """


class PipelineReader:
    long_words = None  # Only WordPiece has a limit on a word's length.

    def __init__(self, vocab: Vocab, model: SubwordGraph) -> None:
        table, options = vocab.description.table, vocab.compiled.model_options()
        self._options, self._trims = options, table.template.trim_offsets
        self._model = model
        self._word_table = WordTable(self._model.whole_words)
        self._raw_tokens, self._normalized_tokens = (
            TokenFinder.of(vocab, are_normalized) for are_normalized in (False, True)
        )
        sought = [[text for text, *_ in vocab.compiled.patterns(each)] for each in (False, True)]
        self._steps = Steps(vocab.compiled.section("steps"), [*sought[0], *sought[1]])
        self.margin = _LOOK_AHEAD + sum(max(map(len, each), default=0) for each in sought)

    def read(
        self, texts: tf.Tensor, is_cut: tf.Tensor, wanted: TraceOptions
    ) -> tuple[Pieces, tf.Tensor]:
        decoded = utf8.decode_by_bytes(texts)
        ends = decoded.text_splits[1:] - 1
        codes = put(decoded.codes, ends, tf.fill(tf.shape(ends), tables.END))
        given = Chars.of(codes, wanted.offsets)
        chars = self._steps.unless_plain(lambda: self._normalize(given, decoded), given)
        words = self._model.words_of(chars, wanted.of_words)
        has_cuts = tf.reduce_any(is_cut)
        found = _TokenizedWords(self._model, self._word_table, words, has_cuts)
        pieces = found.pieces
        if wanted.offsets:
            offsets = decoded.in_characters(texts) if wanted.characters else decoded.offsets
            extents = self._extents(found, words, decoded)
            pieces = pieces._replace(offsets=tuple(tf.gather(offsets, each) for each in extents))

        def sure_counts() -> tf.Tensor:
            horizons = search(words.chars.sources, self._horizons(codes, decoded.text_splits))
            return found.count_before(horizons, self._model.reach)

        counts = pieces.text_splits[1:] - pieces.text_splits[:-1]
        return pieces, tf.cond(
            has_cuts, lambda: tf.where(is_cut, sure_counts(), counts), lambda: counts
        )

    def _normalize(self, chars: Chars, decoded: utf8.Decoded) -> Chars:
        if self._raw_tokens:
            chars = self._raw_tokens.mark(chars, chars.codes, decoded.text_splits)
        is_bad = chars.codes == tables.NO_CHARACTER
        chars = self._steps(chars._replace(codes=tf.where(is_bad, utf8.REPLACEMENT, chars.codes)))
        if self._normalized_tokens:
            chars = self._normalized_tokens.mark(chars, chars.codes, decoded.text_splits)
        return chars

    def _extents(
        self, found: "_TokenizedWords", words: MarkedWords, decoded: utf8.Decoded
    ) -> tuple[tf.Tensor, tf.Tensor]:
        firsts = found.firsts()
        begins = tf.gather(words.chars.extents[0], firsts)
        ends = tf.gather(words.chars.extents[1], found.lasts())
        if not self._trims or self._model.spaces is None:
            return begins, ends
        # Trims spaces from offsets, as `BpeRules::ExtentOf` does. Added tokens are trimmed already.
        is_own = tf.cast(tf.gather(words.chars.codes, firsts) < tables.FIRST_TOKEN, tf.int32)
        leading, trailing = (each * is_own for each in self._model.spaces.at(found.pieces.ids))
        keeps_one = tf.zeros_like(leading, tf.bool)
        if self._options["keeps_first_space"]:
            keeps_one = (leading == 1) & (tf.gather(decoded.offsets, begins) == 0)
        if words.is_prefix is not None:
            keeps_one |= tf.gather(words.is_prefix, firsts)
        begins = tf.minimum(begins + leading - tf.cast(keeps_one, tf.int32), ends)
        return begins, tf.maximum(ends - trailing, begins)

    def _horizons(self, codes: tf.Tensor, text_splits: tf.Tensor) -> tf.Tensor:
        """Returns each truncated text's horizon: the character index before which the dropped text
        cannot change normalization or word boundaries.
        """
        barriers = places_of(self._steps.is_barrier(codes))
        numbers = tf.maximum(0, search(barriers, text_splits[1:]) - self.margin + 1)
        return tf.maximum(text_splits[:-1], tf.gather(tf.pad(barriers, [[1, 0]]), numbers))


class _TokenizedWords:
    """The pieces of all the words of a batch, from the whole-word table or else from the model."""

    def __init__(
        self, model: SubwordGraph, table: WordTable, words: MarkedWords, has_cuts: tf.Tensor
    ) -> None:
        codes = words.chars.codes
        self._starts = places_of(words.starts_word)
        splits = with_end(self._starts, codes)
        self._ends = splits[1:]
        added = tf.gather(codes, self._starts) - tables.FIRST_TOKEN
        ids = tf.where(added < 0, table.look_up(codes, splits), added)
        missed = places_of(ids < 0)
        self._missed_chars = tf.raw_ops.RaggedRange(
            starts=tf.gather(self._starts, missed),
            limits=tf.gather(self._ends, missed),
            deltas=1,
            Tsplits=tf.int32,
        )[1]

        def split() -> SubwordSplit:
            starts_word = tf.gather(words.starts_word, self._missed_chars)
            return model.split(tf.gather(codes, self._missed_chars), starts_word, has_cuts)

        self._split: SubwordSplit = tf.cond(tf.size(missed) > 0, split, SubwordSplit.empty)
        # Each word selects a range of indexes into the table's ids followed by the model's pieces.
        count = tf.size(ids)
        own, is_end = tf.range(count), added == tables.END - tables.FIRST_TOKEN
        others = with_end(places_of(self._split.starts_word), self._split.ids) + count
        by_word, self._picks = tf.raw_ops.RaggedRange(
            starts=put(own, missed, others[:-1]),
            limits=put(tf.where(is_end, own, own + 1), missed, others[1:]),
            deltas=1,
            Tsplits=tf.int32,
        )
        self.pieces = Pieces(
            self._merged(ids, self._split.ids),
            tf.pad(tf.gather(by_word, places_of(is_end)), [[1, 0]]),
            self._merged(~is_end, self._split.starts_word),
        )

    def firsts(self) -> tf.Tensor:
        return self._merged(self._starts, tf.gather(self._missed_chars, self._split.firsts))

    def lasts(self) -> tf.Tensor:
        return self._merged(self._ends - 1, tf.gather(self._missed_chars, self._split.lasts))

    def count_before(self, horizons: tf.Tensor, reach: int) -> tf.Tensor:
        """Returns how many leading pieces of each text cannot be changed by the text after that
        text's character index in `horizons`.
        """
        ids, splits, starts_word, _ = self.pieces
        owners = owners_of(splits, ids)
        room = tf.gather(horizons, owners) - self.firsts()
        is_firm = self._merged(tf.zeros_like(self._starts, tf.bool), self._split.is_firm)
        ends_sure = (starts_word & (room > 0)) | (is_firm & (room > reach))
        counts = tf.where(ends_sure, tf.range(tf.size(ids)) - tf.gather(splits, owners), 0)
        return tf.maximum(0, tf.math.unsorted_segment_max(counts, owners, tf.size(horizons)))

    def _merged(self, of_words: tf.Tensor, of_split: tf.Tensor) -> tf.Tensor:
        return tf.gather(tf.concat([of_words, of_split], 0), self._picks)
