"""The op BertprepDetokenize, built from stock ops."""

import functools
import re
import weakref
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tf_bertprep.ops.portable import tables, utf8
from tf_bertprep.ops.portable.constants import Constant
from tf_bertprep.ops.portable.vectors import (
    asserting,
    before,
    narrowed,
    owners_of,
    places_of,
    run_numbers,
    search,
    with_end,
)
from tf_bertprep.vocab import Vocab
from tf_bertprep.vocab.encoding import Encoded
from tf_bertprep.vocab.models.steps import MARK

# Mirrors `Decoder` in cc/core/vocab/vocab.h.
_BYTE_LEVEL, _METASPACE, _REPLACE, _REPLACE_STRIP = range(4)
_FALLBACK = re.compile("<0x[0-9A-Fa-f]{2}>")
_REPLACEMENT = chr(utf8.REPLACEMENT)

_joiners: "weakref.WeakKeyDictionary[Encoded, _Joiner]" = weakref.WeakKeyDictionary()


def spell(tokens: Sequence[str], ids: tf.Tensor) -> tf.Tensor:
    return tf.gather(np.array([token.encode() for token in tokens], object), ids)


def detokenize(
    vocab: Vocab,
    ids: tf.Tensor,
    row_splits: tf.Tensor,
    unknown_token: str,
    skip_special_tokens: bool = False,
) -> tf.Tensor:
    """Joins each row of ids into a text. For WordPiece only, `unknown_token` may be set, and then
    stands for any id past the vocabulary's end.
    """
    count = len(vocab) + bool(unknown_token)
    ids = tf.minimum(narrowed(ids), len(vocab)) if unknown_token else narrowed(ids)
    advice = f"An id is not in this vocabulary of {len(vocab)} tokens."
    with asserting(tf.reduce_all((ids >= 0) & (ids < count)), advice):
        ids = tf.identity(ids)
    owners, row_count = owners_of(tf.cast(row_splits, tf.int32), ids), tf.size(row_splits) - 1
    if skip_special_tokens:
        special_ids = list(vocab.description.table.special_ids.values())
        kept = places_of(tf.gather(~np.isin(np.arange(count), special_ids), ids))
        ids, owners = tf.gather(ids, kept), tf.gather(owners, kept)
    is_first = tf.equal(search(owners, owners), tf.range(tf.size(ids)))
    if vocab.algorithm != "wordpiece":
        if vocab.encoded not in _joiners:
            _joiners[vocab.encoded] = _Joiner(vocab)
        return _joiners[vocab.encoded].join(ids, is_first, owners, row_count)
    tokens = [*vocab.tokens, *[unknown_token] * bool(unknown_token)]
    continues = [*vocab.description.continues_word, False]
    inner = [token[2:] if continues[i] else f" {token}" for i, token in enumerate(tokens)]
    pieces = tf.where(is_first, spell(tokens, ids), spell(inner, ids))
    return tf.strings.unsorted_segment_join(pieces, owners, row_count)


class _Joiner:
    """Decodes BPE and Unigram ids. Mirrors `Joiner` in cc/core/vocab/detokenize.cc."""

    def __init__(self, vocab: Vocab) -> None:
        options, spellings = vocab.compiled.model_options(), vocab.compiled.token_bytes()
        self._decoder, self._size = options["decoder"], len(vocab)
        # A row's first token drops its space markers ("▁"), so each token gets a second spelling.
        if self._decoder == _METASPACE:
            spellings += [token.replace(MARK, "").encode() for token in vocab.tokens]
        # The spellings are one string with offsets, since TensorFlow copies a tensor's strings one
        # at a time.
        self._joined = Constant(np.array([b"".join(spellings)], object))
        self._bounds = Constant(np.cumsum([0, *map(len, spellings)], dtype=np.int32))
        is_byte = np.array([bool(_FALLBACK.fullmatch(token)) for token in vocab.tokens])
        self._is_byte = Constant(is_byte) if options["decode_bytes"] else None

    def join(
        self, ids: tf.Tensor, is_first: tf.Tensor, owners: tf.Tensor, row_count: tf.Tensor
    ) -> tf.Tensor:
        entries = tf.where(is_first, ids + self._size, ids) if self._decoder == _METASPACE else ids
        pieces = utf8.parts(
            self._joined.at(0), self._bounds.at(entries), self._bounds.at(entries + 1)
        )
        if self._is_byte:
            is_byte = self._is_byte.at(ids)
            runs = run_numbers(is_first | ~(is_byte & before(is_byte))) - 1
            pieces = tf.where(is_byte & _is_in_bad_run(pieces, runs), _REPLACEMENT, pieces)
        texts = tf.strings.unsorted_segment_join(pieces, owners, row_count)
        if self._decoder == _REPLACE_STRIP:
            return tf.strings.regex_replace(texts, "^ ", "", replace_global=False)
        return _with_bad_bytes_replaced(texts) if self._decoder == _BYTE_LEVEL else texts


def _is_in_bad_run(pieces: tf.Tensor, runs: tf.Tensor) -> tf.Tensor:
    """Returns, for each piece, whether the pieces with the same number in `runs` (consecutive byte
    tokens) concatenate to invalid UTF-8.
    """
    count = tf.size(pieces)
    decoded = utf8.decode(
        tf.strings.unsorted_segment_join(pieces, runs, count), tables.NO_CHARACTER
    )
    bad_before = search(places_of(decoded.codes == tables.NO_CHARACTER), decoded.text_splits)
    return tf.gather(bad_before[1:] > bad_before[:-1], runs)


@functools.cache
def _begins_character() -> Constant:
    """Returns a table, by pair of bytes, of whether they are a valid but incomplete UTF-8
    sequence.
    """
    pairs = (bytes(divmod(pair, 256)).decode(errors="replace") for pair in range(256**2))
    return Constant(np.array([each == _REPLACEMENT for each in pairs]))


def _with_bad_bytes_replaced(texts: tf.Tensor) -> tf.Tensor:
    """Replaces each truncated UTF-8 sequence, and each other invalid byte, with one U+FFFD."""
    decoded = utf8.decode_by_bytes(texts)
    bad = places_of(decoded.codes == tables.NO_CHARACTER)

    def replaced() -> tf.Tensor:
        joined = tf.strings.reduce_join(tf.add(texts, " "))
        data = tf.cast(tf.io.decode_raw(joined, tf.uint8), tf.int32)
        begins = tf.cumsum(tf.strings.length(texts) + 1, exclusive=True)
        rows = search(decoded.text_splits, bad + 1) - 1
        places = tf.gather(begins, rows) + tf.gather(decoded.offsets, bad)
        own, last, earlier = (tf.gather(tf.roll(data, each, 0), places) for each in range(3))
        is_second = _begins_character().at(last * 256 + own)
        is_third = _begins_character().at(earlier * 256 + last) & (own // 64 == 2)
        # The text is rebuilt from its ranges of valid UTF-8, which begin at a text's start or after
        # a bad byte.
        starts = tf.concat([begins, places + 1], 0)
        order = tf.math.top_k(-starts, tf.size(starts)).indices
        has_mark = tf.concat([tf.zeros_like(begins, tf.bool), ~(is_second | is_third)], 0)
        starts, has_mark = tf.gather(starts, order), tf.gather(has_mark, order)
        kept = utf8.parts(joined, starts, with_end(starts, data)[1:] - 1)
        pieces = tf.add(tf.where(has_mark, _REPLACEMENT, ""), kept)
        return tf.strings.unsorted_segment_join(
            pieces, search(begins, starts + 1) - 1, tf.size(texts)
        )

    return tf.cond(tf.size(bad) > 0, replaced, lambda: texts)
