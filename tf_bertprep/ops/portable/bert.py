"""The WordPiece pipeline in stock ops: added tokens, normalization, words and pieces."""

import functools

import tensorflow as tf

from tf_bertprep.ops.portable import added_tokens, normalizer, tables, utf8
from tf_bertprep.ops.portable.chars import Chars
from tf_bertprep.ops.portable.long_words import LongWords
from tf_bertprep.ops.portable.pieces import Pieces, TraceOptions
from tf_bertprep.ops.portable.vectors import before, places_of, put, search, with_end
from tf_bertprep.ops.portable.whole_words import WholeWords
from tf_bertprep.ops.portable.wordpiece import WordPieceGraph
from tf_bertprep.vocab import Vocab
from tf_bertprep.vocab.models.wordpiece import WordPiece
from tf_bertprep.vocab.tokens import ids_of

# Matches a text up to its last space or basic Latin or Greek letter. Such a character settles
# whether any earlier sigma is final.
_UP_TO_A_STOP = r"^\C*[ A-Za-zΑ-ΡΤ-Ωα-ω]"


class BertReader:
    def __init__(self, vocab: Vocab, model: WordPiece) -> None:
        table, traits = vocab.description.table, model.traits
        self._is_googles = vocab.rules == "google"
        self._lowers_sigma = vocab.lower_case and self._is_googles
        # Invalid UTF-8 becomes U+FFFD, which cleaning deletes. Without cleaning, it makes its word
        # unknown.
        self._bad_code = utf8.REPLACEMENT if traits.clean_text else tables.NO_CHARACTER
        self._splits_words = traits.split_words
        self._table = tables.characters(**model.normalizing_lines())
        ids = ids_of(model.pieces(table))
        self._wordpiece = WordPieceGraph(model, ids, vocab.unk_id)

        has_any = vocab.keep_special_tokens or table.added
        # As in the core's `MarkedText`, an added token that is matched after normalization consumes
        # all the spaces that it strips, even if the next added token starts among them.
        self._raw_tokens, self._normalized_tokens = finders = [
            added_tokens.TokenFinder.of(vocab, each, not each) if has_any else None
            for each in (False, True)
        ]
        # These characters keep a text off the whole-word fast path, since handling them needs more
        # than one word: an added token may contain a space, and the final-sigma rule looks past a
        # full stop.
        barred = "".join(each.first_chars for each in finders if each)
        barred += barred.upper()
        if " " in barred:
            barred += "\t\n\r"
        if self._lowers_sigma:
            barred += chr(normalizer.CAPITAL_SIGMA)
        self._whole_words = WholeWords(
            {token: id_ for token, id_ in ids.items() if self._wordpiece.fits(token)},
            self._table,
            vocab.lower_case,
            barred,
            # An unusual character might normalize to the start of a normalized added token.
            bars_all_but_plain=self._normalized_tokens is not None,
        )
        # How many trailing pieces can change when a text is truncated: those of one word, and those
        # of one added token, which NFD may make four times as long.
        sought = [vocab.tokens[id_] for id_ in table.all_added()]
        margin = vocab.max_chars_per_word + 4 * max(map(len, sought), default=1)
        self.margin = min(margin, tf.int32.max)
        self.long_words: LongWords | None = LongWords(self._table, barred, margin)

    def read(
        self, texts: tf.Tensor, is_cut: tf.Tensor, wanted: TraceOptions
    ) -> tuple[Pieces, tf.Tensor]:
        by_characters = functools.partial(self._take_characters, wanted=wanted)
        if self._splits_words and not wanted.offsets:
            pieces = self._whole_words.tokenize(texts, by_characters)
        else:
            pieces = by_characters(texts)
        counts = pieces.text_splits[1:] - pieces.text_splits[:-1]
        sure_counts = tf.where(is_cut, tf.maximum(0, counts - self.margin), counts)
        if not self._lowers_sigma:
            return pieces, sure_counts
        tails = tf.strings.regex_replace(tf.where(is_cut, texts, ""), _UP_TO_A_STOP, "", False)
        return pieces, tf.where(tf.strings.regex_full_match(tails, r"\C*Σ\C*"), 0, sure_counts)

    def _take_characters(self, texts: tf.Tensor, wanted: TraceOptions) -> Pieces:
        decoded = utf8.decode(texts, self._bad_code)
        chars = self._normalize(decoded, wanted.offsets)
        is_letter = chars.roles == tables.LETTER
        kept = places_of(chars.roles != tables.SPACE)
        starts_word = tf.gather(~(is_letter & before(is_letter)), kept)
        codes = tf.gather(chars.codes, kept)

        places, ids = self._wordpiece.split(codes, starts_word)
        if self._raw_tokens or self._normalized_tokens:
            added_ids = tf.gather(codes, places) - tables.FIRST_TOKEN
            ids = tf.where(added_ids < 0, ids, added_ids)
        firsts = tf.gather(kept, places)
        splits = search(tf.gather(chars.sources, firsts), decoded.text_splits)
        pieces = Pieces(ids, splits, tf.gather(starts_word, places))
        if not wanted.offsets:
            return pieces
        offsets = decoded.in_characters(texts) if wanted.characters else decoded.offsets
        lasts = tf.gather(kept, with_end(places, kept)[1:] - 1)
        begins, ends = chars.extents
        extents = tf.gather(begins, firsts), tf.gather(ends, lasts)
        return pieces._replace(offsets=tuple(tf.gather(offsets, each) for each in extents))

    def _normalize(self, decoded: utf8.Decoded, with_offsets: bool) -> Chars:
        """Replaces each added token with one code, and normalizes the rest. The space appended to
        each text keeps texts apart, so no step needs the row splits.
        """
        table, (codes, text_splits, _) = self._table, decoded

        def is_last(chars: Chars) -> tf.Tensor:
            flags = tf.zeros_like(codes, tf.bool)
            flags = put(flags, text_splits[1:] - 1, tf.ones_like(text_splits[1:], tf.bool))
            return tf.gather(flags, chars.sources)

        lowered = (
            normalizer.with_final_sigmas(codes, table.casing_of) if self._lowers_sigma else codes
        )
        chars = Chars.of(lowered, with_offsets)
        if self._raw_tokens:
            sought = tf.where(is_last(chars), tables.END, codes)
            chars = self._raw_tokens.mark(chars, sought, text_splits)
        chars = normalizer.normalize(chars, table, self._is_googles)
        if self._normalized_tokens:
            chars = normalizer.with_padded_ideographs(chars, table)
            sought = tf.where(is_last(chars), tables.END, chars.codes)
            chars = self._normalized_tokens.mark(chars, sought, text_splits)
            is_plain = chars.codes < tables.FIRST_TOKEN
            chars = chars._replace(roles=tf.where(is_plain, chars.roles, tables.ALONE))
        if self._splits_words:
            return chars
        return chars._replace(roles=tf.where(is_last(chars), tables.SPACE, chars.roles))
