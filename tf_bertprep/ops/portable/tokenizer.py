"""BertprepTokenize in stock ops."""

import functools
import weakref
from typing import Any, NamedTuple

import tensorflow as tf

from tf_bertprep.ops.portable import normalizer, special_tokens, tables, wordpiece
from tf_bertprep.ops.portable.vectors import after, before, places_of, run_numbers, search, with_end
from tf_bertprep.vocab import Vocab
from tf_bertprep.vocab.encoding import Encoded


class Pieces(NamedTuple):
    """As the kernel's outputs. With words, `row_splits` divides words."""

    ids: tf.Tensor
    row_splits: tf.Tensor
    starts: tf.Tensor
    ends: tf.Tensor
    word_splits: tf.Tensor


_functions: weakref.WeakKeyDictionary[Encoded, Any] = weakref.WeakKeyDictionary()


def tokenize(
    vocab: Vocab, text: tf.Tensor, with_offsets: bool = False, with_words: bool = False
) -> Pieces:
    """Like calls for a vocabulary go to one function, so that they share its tables."""
    vocab._require_text("Tokenizing")
    if vocab._encoded not in _functions:
        _functions[vocab._encoded] = tf.function(_Tokenizer(vocab).tokenize, autograph=False)
    specs = tf.TensorSpec([None], tf.string), with_offsets, with_words
    return Pieces(*_functions[vocab._encoded].get_concrete_function(*specs)(tf.reshape(text, [-1])))


class _Tokenizer:
    def __init__(self, vocab: Vocab) -> None:
        self._lower_case = vocab.lower_case
        self._unk_id = vocab.unk_id
        self._max_word_size = min(vocab.max_chars_per_word, tf.int32.max)
        self._table = tables.characters(vocab.lower_case, vocab.strip_accents, vocab.split_cjk)
        keeps_any = vocab.keep_special_tokens and vocab._special_ids
        self._stand_ins = special_tokens.StandIns(vocab._special_ids) if keeps_any else None
        self._lookup = tables.TokenLookup(
            vocab._ids | (self._stand_ins.ids if self._stand_ins else {})
        )

    def tokenize(self, texts: tf.Tensor, with_offsets: bool, with_words: bool) -> Pieces:
        chars, text_splits = self._normalize(texts)
        is_letter = chars.roles == tables.LETTER
        kept = places_of(chars.roles != tables.SPACE)
        starts_word = tf.gather(~(is_letter & before(is_letter)), kept)
        chars = normalizer.Chars(*(tf.gather(vector, kept) for vector in chars))

        firsts, ids = self._find_pieces(chars.codes, starts_word)
        word_firsts = places_of(tf.gather(starts_word, firsts))
        row_items = tf.gather(firsts, word_firsts) if with_words else firsts
        nothing = tf.zeros([0], tf.int32)
        positions = (
            search(tf.gather(chars.sources, row_items), text_splits),
            tf.gather(chars.begins, firsts) if with_offsets else nothing,
            tf.gather(chars.ends, with_end(firsts, kept)[1:] - 1) if with_offsets else nothing,
            with_end(word_firsts, firsts) if with_words else nothing,
        )
        return Pieces(ids, *(tf.cast(vector, tf.int64) for vector in positions))

    def _normalize(self, texts: tf.Tensor) -> tuple[normalizer.Chars, tf.Tensor]:
        """Returns the characters of all texts, and the splits of their sources."""
        if self._stand_ins:
            texts = self._stand_ins.put_into(texts)
        # With a space after each, no rule needs to know where a text ends. A byte that is not
        # UTF-8 becomes U+FFFD, which is deleted.
        splits, codes, offsets = tf.raw_ops.UnicodeDecodeWithOffsets(
            input=tf.strings.join([texts, " "]), input_encoding="UTF-8", errors="replace"
        )
        # Asked for int32 splits, TensorFlow 2.16 aborts.
        splits, begins = tf.cast(splits, tf.int32), tf.cast(offsets, tf.int32)
        ends = after(begins)
        plain = codes
        if self._stand_ins:
            plain = self._stand_ins.as_punctuation(codes)
            ends += self._stand_ins.filler_bytes(codes)
        lowered = plain
        if self._lower_case:
            lowered = normalizer.with_final_sigmas(plain, self._table.casing_of)
        codes = lowered + (codes - plain) if self._stand_ins else lowered
        kinds = self._table.kinds_of(lowered)
        return normalizer.normalize(codes, kinds, begins, ends, self._table), splits

    def _find_pieces(self, codes: tf.Tensor, starts_word: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the first character of each piece, and its id."""
        firsts = places_of(starts_word)
        splits = with_end(firsts, codes)
        sizes = splits[1:] - firsts
        words = tf.raw_ops.UnicodeEncode(
            input_values=codes,
            input_splits=splits,
            output_encoding="UTF-8",
            replacement_char=special_tokens.FILLER,  # For noncharacters; U+FFFD may be a token.
        )
        look_up = self._lookup.in_graph()
        whole_ids, fits = look_up(words), sizes <= self._max_word_size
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
