"""BertprepTokenize in stock ops."""

import types
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

from tf_bertprep.ops.portable import (
    added_tokens,
    normalizer,
    plain_text,
    prefixes,
    tables,
    wordpiece,
)
from tf_bertprep.ops.portable.vectors import before, owners_of, places_of, search, with_end
from tf_bertprep.vocab import Vocab
from tf_bertprep.vocab.encoding import Encoded
from tf_bertprep.vocab.tokens import ids_of


class Pieces(NamedTuple):
    """What was not asked for is empty."""

    ids: tf.Tensor
    text_splits: tf.Tensor  # These two divide the pieces.
    word_splits: tf.Tensor
    starts: tf.Tensor
    ends: tf.Tensor


_NORMALIZING = (
    "lower_case",
    "strip_accents",
    "split_cjk",
    "huggingface_rules",
    "clean_text",
    "strip_marks",
    "split_words",
)
_DELETED, _NO_CHARACTER = 0xFFFD, 0xFFFF

_functions: weakref.WeakKeyDictionary[Encoded, Any] = weakref.WeakKeyDictionary()


def tokenize(
    vocab: Vocab,
    text: tf.Tensor,
    with_offsets: bool = False,
    with_words: bool = False,
    counts_characters: bool = False,
    limit: int | None = None,
) -> Pieces:
    """With a `limit`, only so many pieces of each text are sure to be there, and to be right."""
    vocab._require_text("Tokenizing")
    if vocab._encoded not in _functions:
        _functions[vocab._encoded] = _shared(_Tokenizer(vocab).tokenize)
    settings = with_offsets, with_words, counts_characters, limit
    return Pieces(*_functions[vocab._encoded](tf.reshape(text, [-1]), *settings))


def _shared(body: Callable[..., Any]) -> Callable[..., Any]:
    """A model has `body` once for each of its settings, however many functions call it."""
    traces = tf.function(body, autograph=False)

    def call(strings: tf.Tensor, *settings: object) -> Any:
        # Traced for that executor, conditions and loops stay calls of functions under every one.
        # Otherwise each op of a branch that is not taken would still cost its turn.
        with tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR"):
            function = traces.get_concrete_function(tf.TensorSpec([None], tf.string), *settings)
        # To run on it would block a thread of the pool, which may be the only one.
        with tf.experimental.function_executor_type(""):
            return function(strings)

    return call


def as_kernel(vocab: Vocab, text: tf.Tensor, with_offsets: bool, with_words: bool) -> Any:
    """Gives the outputs of BertprepTokenize. With words, its `row_splits` divides words."""
    pieces = tokenize(vocab, text, with_offsets, with_words)
    rows = search(pieces.word_splits, pieces.text_splits) if with_words else pieces.text_splits
    positions = {"row_splits": rows, **pieces._asdict()}
    return types.SimpleNamespace(
        **{k: tf.cast(v, tf.int64) for k, v in positions.items()} | {"ids": pieces.ids}
    )


class _Tokenizer:
    def __init__(self, vocab: Vocab) -> None:
        options, traits = vocab._core_options(), vocab._traits
        self._is_googles = vocab.rules == "google"
        self._lowers_sigma = vocab.lower_case and self._is_googles
        self._bad_byte = _DELETED if traits.clean_text else _NO_CHARACTER
        self._unk_id = vocab.unk_id
        self._splits_words = traits.split_words
        self._max_chars = min(vocab.max_chars_per_word, tf.int32.max)
        self._max_bytes = traits.max_bytes_per_word and min(traits.max_bytes_per_word, tf.int32.max)
        self._table = tables.characters(**{k: v for k, v in options.items() if k in _NORMALIZING})
        # A word that is too long must not be found. No part of a shorter one is as long.
        ids, max_bytes = (
            ids_of(vocab.tokens[: traits.wordpiece_size]),
            self._max_bytes or tf.int32.max,
        )
        if max(map(len, ids)) > min(self._max_chars, max_bytes // 4):
            bare = {token: token.removeprefix("##") for token in ids}
            ids = {
                k: v
                for k, v in ids.items()
                if len(bare[k]) <= self._max_chars and len(bare[k].encode()) <= max_bytes
            }
        self._lookup = tables.TokenLookup(ids or {"\n": -1})
        self._look_up = self._lookup.look_up
        self._by_characters = _shared(self._take_characters)

        has_any = vocab.keep_special_tokens or traits.added
        typed, normalized = (
            vocab._compiled.patterns(each) if has_any else [] for each in (False, True)
        )
        self._typed_tokens, self._normalized_tokens = (
            added_tokens.TokenFinder(each, traits.added, self._table, traits.trim_offsets)
            if each
            else None
            for each in (typed, normalized)
        )
        # Any spelling of a normalized token's first character may begin it.
        barred = "".join(text[0] for text, _, _ in typed + normalized)
        barred += barred.upper() + "\t\n\r" * (" " in barred) if normalized else ""
        self._plain = plain_text.PlainText(self._table, vocab.lower_case, barred)
        # A cut can change the pieces of its word, and of an added token, which NFD may lengthen.
        sought = [vocab.tokens[id_] for id_ in {*traits.added, *vocab._special_ids.values()}]
        self._pieces_at_a_cut = vocab.max_chars_per_word + 4 * max(map(len, sought), default=1)

    def tokenize(
        self,
        texts: tf.Tensor,
        with_offsets: bool,
        with_words: bool,
        counts_characters: bool,
        limit: int | None,
    ) -> Pieces:
        count = min(tf.int32.max, (limit or tf.int32.max) + self._pieces_at_a_cut)
        is_limited = count < tf.int32.max

        def asked_of(pieces: Pieces) -> Pieces:
            """TensorFlow then prunes what only the rest needs."""
            known = _pieces(pieces.ids, pieces.text_splits, *[pieces.word_splits] * with_words)
            return known._replace(starts=pieces.starts, ends=pieces.ends) if with_offsets else known

        def by_characters(texts: tf.Tensor) -> Pieces:
            return asked_of(self._by_characters(texts, counts_characters))

        def general() -> Pieces:
            if not is_limited:
                return by_characters(texts)
            sigma_table = self._table if self._lowers_sigma else None
            return prefixes.read_enough(by_characters, _pieces(), texts, count, sigma_table)

        if with_offsets or not self._splits_words:
            return general()
        is_plain = self._plain.holds_for(
            texts, prefixes.first_size(count) * 2 if is_limited else None
        )
        return Pieces(*tf.cond(is_plain, lambda: asked_of(self._take_words(texts)), general))

    def _take_words(self, texts: tf.Tensor) -> Pieces:
        words, text_splits = self._plain.words(texts)
        # Its only characters of several bytes stand alone, and a part of one is no token.
        split = self._split(
            wordpiece.Words(words, self._look_up(words), "BYTE"), lambda *_: self._lookup.longest
        )
        return _pieces(split.ids, tf.gather(split.word_splits, text_splits), split.word_splits)

    def _take_characters(self, texts: tf.Tensor, counts_characters: bool) -> Pieces:
        # With a space after each, no rule needs to know where a text ends.
        text_splits, codes, offsets = tf.raw_ops.UnicodeDecodeWithOffsets(
            input=tf.strings.join([texts, " "]),
            input_encoding="UTF-8",
            errors="replace",
            replacement_char=self._bad_byte,
        )
        text_splits = tf.cast(text_splits, tf.int32)  # Asked for int32, TensorFlow 2.16 aborts.
        chars = self._normalize(codes, text_splits)
        is_letter = chars.roles == tables.LETTER
        kept = places_of(chars.roles != tables.SPACE)
        firsts = places_of(tf.gather(~(is_letter & before(is_letter)), kept))
        chars = chars.gather(kept)

        def reach_at(words: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
            return self._lookup.longest_from(
                tf.gather(chars.codes, tf.gather(firsts, words) + places)
            )

        split = self._split(self._words(chars.codes, firsts), reach_at)
        splits = tf.gather(split.word_splits, search(tf.gather(chars.sources, firsts), text_splits))
        offsets = tf.cast(offsets, tf.int32)
        offsets = _in_characters(offsets, text_splits, texts) if counts_characters else offsets
        firsts = tf.gather(firsts, owners_of(split.word_splits, split.ids)) + split.begins
        begins, ends = (
            tf.gather(chars.begins, firsts),
            tf.gather(chars.ends, with_end(firsts, kept)[1:] - 1),
        )
        return Pieces(
            split.ids,
            splits,
            split.word_splits,
            tf.gather(offsets, begins),
            tf.gather(offsets, ends),
        )

    def _normalize(self, codes: tf.Tensor, text_splits: tf.Tensor) -> normalizer.Chars:
        table, places = self._table, tf.range(tf.size(codes))
        lowered = (
            normalizer.with_final_sigmas(codes, table.casing_of) if self._lowers_sigma else codes
        )
        chars = normalizer.Chars(lowered, tf.zeros_like(codes), places, places, places + 1)
        if self._typed_tokens:
            chars = self._typed_tokens.mark(chars, codes, text_splits)
        kinds = table.kinds_of(tables.as_plain(chars.codes) if self._typed_tokens else chars.codes)
        chars = normalizer.normalize(chars, kinds, table, self._is_googles)
        if self._normalized_tokens:
            chars = added_tokens.with_padded_ideographs(chars, table)
            chars = self._normalized_tokens.mark(chars, chars.codes, text_splits)
        if self._splits_words:
            return chars
        is_last = chars.sources + 1 == tf.gather(
            text_splits, search(text_splits, chars.sources + 1)
        )
        return chars._replace(roles=tf.where(is_last, tables.SPACE, chars.roles))

    def _words(self, codes: tf.Tensor, firsts: tf.Tensor) -> wordpiece.Words:
        texts = tf.raw_ops.UnicodeEncode(
            input_values=codes,
            input_splits=with_end(firsts, codes),
            output_encoding="UTF-8",
            replacement_char=ord("\n"),  # For noncharacters; U+FFFD may be a token.
        )
        if not (self._typed_tokens or self._normalized_tokens):
            return wordpiece.Words(texts, self._look_up(texts))
        added_ids = tf.gather(codes, firsts) - tables.FIRST_TOKEN
        return wordpiece.Words(texts, tf.where(added_ids < 0, self._look_up(texts), added_ids))

    def _split(self, words: wordpiece.Words, reach_at: wordpiece.Reach) -> wordpiece.Split:
        return wordpiece.split(words, self._look_up, reach_at, self._fits, self._unk_id)

    def _fits(self, words: tf.Tensor, sizes: tf.Tensor) -> tf.Tensor:
        fits = sizes <= self._max_chars
        return fits & (tf.strings.length(words) <= self._max_bytes) if self._max_bytes else fits


def _pieces(*known: tf.Tensor) -> Pieces:
    return Pieces(*known, *[tf.zeros([0], tf.int32)] * (len(Pieces._fields) - len(known)))


def _in_characters(offsets: tf.Tensor, splits: tf.Tensor, texts: tf.Tensor) -> tf.Tensor:
    """As the core counts them, where there are bad bytes too: all that continue no character."""
    data = tf.io.decode_raw(
        tf.strings.reduce_join(tf.concat([texts, [""]], 0), separator=" "), tf.int8
    )
    counts = tf.cumsum(tf.cast(data >= -64, tf.int32), exclusive=True)
    owners = owners_of(splits, offsets)
    bases = tf.gather(tf.cumsum(tf.strings.length(texts) + 1, exclusive=True), owners)
    return tf.gather(counts, bases + offsets) - tf.gather(counts, bases)
