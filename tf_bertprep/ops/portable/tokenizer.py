"""BertprepTokenize in stock ops."""

import functools
import types
import weakref
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_bertprep.ops.portable import added_tokens, normalizer, prefixes, tables
from tf_bertprep.ops.portable.pieces import Pieces
from tf_bertprep.ops.portable.vectors import before, owners_of, places_of, search, with_end
from tf_bertprep.ops.portable.whole_words import WholeWords
from tf_bertprep.ops.portable.wordpiece import WordPiece
from tf_bertprep.vocab import Vocab
from tf_bertprep.vocab.encoding import Encoded
from tf_bertprep.vocab.models.wordpiece import WordPiece as WordPieceModel
from tf_bertprep.vocab.models.wordpiece import as_wordpiece
from tf_bertprep.vocab.tokens import ids_of

_DELETED = 0xFFFD
_TEXTS, _COUNT = tf.TensorSpec([None], tf.string), tf.TensorSpec([], tf.int32)

_tokenizers: "weakref.WeakKeyDictionary[Encoded, _Tokenizer]" = weakref.WeakKeyDictionary()


def require_portable(vocab: Vocab) -> WordPieceModel:
    vocab.model.require_text("Tokenizing")
    return as_wordpiece(vocab.model, "portable=True", "pass portable=False, which uses the kernels")


def tokenize(
    vocab: Vocab,
    text: tf.Tensor,
    with_offsets: bool = False,
    counts_characters: bool = False,
    limit: int | None = None,
) -> Pieces:
    """With a `limit`, only so many pieces of each text are sure to be there, and to be right."""
    require_portable(vocab)
    if vocab.encoded not in _tokenizers:
        _tokenizers[vocab.encoded] = _Tokenizer(vocab)
    texts = tf.reshape(text, [-1])
    return _tokenizers[vocab.encoded].call(texts, limit, with_offsets, counts_characters)


def as_kernel(vocab: Vocab, text: tf.Tensor, with_offsets: bool, with_words: bool) -> Any:
    """Gives the outputs of BertprepTokenize. With words, its `row_splits` divides words."""
    pieces = tokenize(vocab, text, with_offsets)
    positions = {"row_splits": pieces.text_splits}
    if with_words:
        words = pieces.word_splits()
        positions = {"row_splits": search(words, pieces.text_splits), "word_splits": words}
    if with_offsets:
        positions["starts"], positions["ends"] = pieces.offsets
    return types.SimpleNamespace(
        ids=pieces.ids, **{name: tf.cast(each, tf.int64) for name, each in positions.items()}
    )


class _Tokenizer:
    def __init__(self, vocab: Vocab) -> None:
        model, table = require_portable(vocab), vocab.description.table
        traits = model.traits
        self._is_googles = vocab.rules == "google"
        self._lowers_sigma = vocab.lower_case and self._is_googles
        self._bad_byte = _DELETED if traits.clean_text else tables.NO_CHARACTER
        self._splits_words = traits.split_words
        self._table = tables.characters(**model.normalizing_lines())
        ids = ids_of(model.pieces(table))
        self._wordpiece = WordPiece(model, ids, vocab.unk_id)

        has_any = vocab.keep_special_tokens or table.added
        typed, normalized = (
            vocab.compiled.patterns(each) if has_any else [] for each in (False, True)
        )
        self._typed_tokens, self._normalized_tokens = (
            added_tokens.TokenFinder(each, table.added, self._table, table.template.trim_offsets)
            if each
            else None
            for each in (typed, normalized)
        )
        # An added token may lie across words, and a sigma looks past a full stop.
        barred = "".join(text[0] for text, _, _ in typed + normalized)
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
            bars_all_but_plain=bool(normalized),  # Any other may be normalized to a barred one.
        )
        # A cut can change the pieces of its word, and of an added token, which NFD may lengthen.
        sought = [vocab.tokens[id_] for id_ in table.all_added()]
        self._pieces_at_a_cut = vocab.max_chars_per_word + 4 * max(map(len, sought), default=1)
        self._traces: dict[tuple[bool, bool], Callable[..., Pieces]] = {}

    def call(
        self, texts: tf.Tensor, limit: int | None, with_offsets: bool, counts_characters: bool
    ) -> Pieces:
        """All callers share one trace for ids alone, and one for each unit of offsets."""
        settings = with_offsets, counts_characters
        if settings not in self._traces:
            self._traces[settings] = _traced(
                lambda texts, count: self._tokenize(texts, count, *settings), _TEXTS, _COUNT
            )
        count = min(tf.int32.max, (limit or tf.int32.max) + self._pieces_at_a_cut)
        return self._traces[settings](texts, tf.constant(count))

    def _tokenize(
        self, texts: tf.Tensor, count: tf.Tensor, with_offsets: bool, counts_characters: bool
    ) -> Pieces:
        take: Callable[[tf.Tensor], Pieces] = functools.partial(
            self._take_characters, with_offsets=with_offsets, counts_characters=counts_characters
        )
        if self._splits_words and not with_offsets:
            take = functools.partial(self._whole_words.tokenize, by_characters=take)
        return prefixes.read_enough(_traced(take, _TEXTS), texts, count, self._lowers_sigma)

    def _take_characters(
        self, texts: tf.Tensor, with_offsets: bool, counts_characters: bool
    ) -> Pieces:
        # With a space after each, no rule needs to know where a text ends.
        text_splits, codes, offsets = tf.raw_ops.UnicodeDecodeWithOffsets(
            input=tf.add(texts, " "),
            input_encoding="UTF-8",
            errors="replace",
            replacement_char=self._bad_byte,
        )
        text_splits = tf.cast(text_splits, tf.int32)  # Asked for int32, TensorFlow 2.16 aborts.
        chars = self._normalize(codes, text_splits, with_offsets)
        is_letter = chars.roles == tables.LETTER
        kept = places_of(chars.roles != tables.SPACE)
        starts_word = tf.gather(~(is_letter & before(is_letter)), kept)
        codes = tf.gather(chars.codes, kept)

        places, ids = self._wordpiece.split(codes, starts_word)
        if self._typed_tokens or self._normalized_tokens:
            added_ids = tf.gather(codes, places) - tables.FIRST_TOKEN
            ids = tf.where(added_ids < 0, ids, added_ids)
        firsts = tf.gather(kept, places)
        splits = search(tf.gather(chars.sources, firsts), text_splits)
        pieces = Pieces(ids, splits, tf.gather(starts_word, places))
        if not with_offsets:
            return pieces
        offsets = tf.cast(offsets, tf.int32)
        offsets = _in_characters(offsets, text_splits, texts) if counts_characters else offsets
        lasts = tf.gather(kept, with_end(places, kept)[1:] - 1)
        begins, ends = chars.extents
        extents = tf.gather(begins, firsts), tf.gather(ends, lasts)
        return pieces._replace(offsets=tuple(tf.gather(offsets, each) for each in extents))

    def _normalize(
        self, codes: tf.Tensor, text_splits: tf.Tensor, with_offsets: bool
    ) -> normalizer.Chars:
        table, places = self._table, tf.range(tf.size(codes))
        lowered = (
            normalizer.with_final_sigmas(codes, table.casing_of) if self._lowers_sigma else codes
        )
        extents = (places, places + 1) if with_offsets else ()
        chars = normalizer.Chars(lowered, tf.zeros_like(codes), places, extents)
        if self._typed_tokens:
            chars = self._typed_tokens.mark(chars, codes, text_splits)
        kinds = table.kinds.at(tables.as_plain(chars.codes) if self._typed_tokens else chars.codes)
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


def _traced(body: Callable[..., Pieces], *specs: tf.TensorSpec) -> Callable[..., Pieces]:
    """A model has `body` once, however many functions call it."""
    # Traced for that executor, conditions and loops stay calls of functions under every one.
    # Otherwise each op of a branch that is not taken would still cost its turn.
    with tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR"):
        function = tf.function(body, autograph=False).get_concrete_function(*specs)

    def call(*tensors: tf.Tensor) -> Pieces:
        # To run on it would block a thread of the pool, which may be the only one.
        with tf.experimental.function_executor_type(""):
            return Pieces(*function(*tensors))

    return call


def _in_characters(offsets: tf.Tensor, splits: tf.Tensor, texts: tf.Tensor) -> tf.Tensor:
    """As the core counts them, where there are bad bytes too: all that continue no character."""
    data = tf.io.decode_raw(
        tf.strings.reduce_join(tf.concat([texts, [""]], 0), separator=" "), tf.int8
    )
    counts = tf.cumsum(tf.cast(data >= -64, tf.int32), exclusive=True)
    owners = owners_of(splits, offsets)
    bases = tf.gather(tf.cumsum(tf.strings.length(texts) + 1, exclusive=True), owners)
    return tf.gather(counts, bases + offsets) - tf.gather(counts, bases)
