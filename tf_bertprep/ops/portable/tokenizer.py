"""BertprepTokenize in stock ops."""

import functools
import types
import weakref
from typing import Any, NamedTuple

import tensorflow as tf

from tf_bertprep.ops.portable import added_tokens, normalizer, prefixes, tables, wordpiece
from tf_bertprep.ops.portable.vectors import before, places_of, run_numbers, search, with_end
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
    """With a `limit`, only so many pieces of each text are sure to be there, and to be right.

    Like calls for a vocabulary go to one function, so that they share its tables.
    """
    vocab._require_text("Tokenizing")
    if vocab._encoded not in _functions:
        _functions[vocab._encoded] = tf.function(_Tokenizer(vocab).tokenize, autograph=False)
    specs = tf.TensorSpec([None], tf.string), with_offsets, with_words, counts_characters, limit
    return Pieces(*_functions[vocab._encoded].get_concrete_function(*specs)(tf.reshape(text, [-1])))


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
        self._max_word_size = min(vocab.max_chars_per_word, tf.int32.max)
        self._table = tables.characters(**{k: v for k, v in options.items() if k in _NORMALIZING})
        self._lookup = tables.TokenLookup(ids_of(vocab.tokens[: traits.wordpiece_size]))

        def finder(are_normalized: bool) -> added_tokens.TokenFinder | None:
            has_any = vocab.keep_special_tokens or traits.added
            if not (patterns := has_any and vocab._compiled.patterns(are_normalized)):
                return None
            return added_tokens.TokenFinder(
                patterns, traits.added, self._table, traits.trim_offsets
            )

        self._typed_tokens, self._normalized_tokens = finder(False), finder(True)
        # A cut can change the pieces of its word, and of an added token, which NFD may lengthen.
        sought = [vocab.tokens[id_] for id_ in (*traits.added, *vocab._special_ids.values())]
        self._pieces_at_a_cut = vocab.max_chars_per_word + 4 * max(map(len, sought), default=1)

    def tokenize(
        self,
        texts: tf.Tensor,
        with_offsets: bool,
        with_words: bool,
        counts_characters: bool,
        limit: int | None,
    ) -> Pieces:
        def whole(texts: tf.Tensor) -> Pieces:
            return self._tokenize(texts, with_offsets, with_words, counts_characters)

        if limit is None or limit + self._pieces_at_a_cut > tf.int32.max:
            return whole(texts)
        empty = Pieces(*[tf.zeros([0], tf.int32)] * len(Pieces._fields))
        sigma_table = self._table if self._lowers_sigma else None
        return prefixes.read_enough(whole, empty, texts, limit + self._pieces_at_a_cut, sigma_table)

    def _tokenize(
        self, texts: tf.Tensor, with_offsets: bool, with_words: bool, counts_characters: bool
    ) -> Pieces:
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
        starts_word = tf.gather(~(is_letter & before(is_letter)), kept)
        chars = chars.gather(kept)

        firsts, ids = self._find_pieces(chars.codes, starts_word)
        pieces = Pieces(
            ids,
            search(tf.gather(chars.sources, firsts), text_splits),
            *[tf.zeros([0], tf.int32)] * 3,
        )
        if with_words:
            pieces = pieces._replace(
                word_splits=with_end(places_of(tf.gather(starts_word, firsts)), firsts)
            )
        if not with_offsets:
            return pieces
        offsets = tf.cast(offsets, tf.int32)
        offsets = _in_characters(offsets, text_splits, texts) if counts_characters else offsets
        ends = tf.gather(chars.ends, with_end(firsts, kept)[1:] - 1)
        return pieces._replace(
            starts=tf.gather(offsets, tf.gather(chars.begins, firsts)),
            ends=tf.gather(offsets, ends),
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
        return chars

    def _find_pieces(self, codes: tf.Tensor, starts_word: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the first character of each piece, and its id."""
        firsts = places_of(starts_word)
        splits = with_end(firsts, codes)
        sizes = splits[1:] - firsts
        words = tf.raw_ops.UnicodeEncode(
            input_values=codes,
            input_splits=splits,
            output_encoding="UTF-8",
            replacement_char=ord("\n"),  # For noncharacters; U+FFFD may be a token.
        )
        look_up = self._lookup.in_graph()
        whole_ids, fits = look_up(words), sizes <= self._max_word_size
        if self._typed_tokens or self._normalized_tokens:
            added_ids = tf.gather(codes, firsts) - tables.FIRST_TOKEN
            whole_ids = tf.where(added_ids < 0, whole_ids, added_ids)
        owners, begins, ids = wordpiece.split(
            words, sizes, places_of(fits & (whole_ids < 0)), look_up, self._lookup.longest
        )
        is_split = tf.math.unsorted_segment_min(ids, owners, tf.size(words)) >= 0
        is_split &= fits & (whole_ids < 0)
        whole_ids = tf.where(fits & (whole_ids >= 0), whole_ids, self._unk_id)

        # Putting each id at its first character sorts them. Zero is no id, and -1 may be one.
        scatter = functools.partial(tf.scatter_nd, shape=tf.shape(codes))
        of_pieces = scatter((tf.gather(firsts, owners) + begins)[:, None], ids + 2)
        of_words = scatter(firsts[:, None], whole_ids + 2)
        marked = tf.where(tf.gather(is_split, run_numbers(starts_word) - 1), of_pieces, of_words)
        places = places_of(marked > 0)
        return places, tf.gather(marked, places) - 2


def _in_characters(offsets: tf.Tensor, splits: tf.Tensor, texts: tf.Tensor) -> tf.Tensor:
    """As the core counts them, where there are bad bytes too: all that continue no character."""
    data = tf.io.decode_raw(
        tf.strings.reduce_join(tf.concat([texts, [""]], 0), separator=" "), tf.int8
    )
    counts = tf.cumsum(tf.cast(data >= -64, tf.int32), exclusive=True)
    owners = search(splits, tf.range(1, tf.size(offsets) + 1)) - 1
    bases = tf.gather(tf.cumsum(tf.strings.length(texts) + 1, exclusive=True), owners)
    return tf.gather(counts, bases + offsets) - tf.gather(counts, bases)
