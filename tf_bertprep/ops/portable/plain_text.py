"""A short way from text to words, for text whose characters need no more than lower-casing."""

from collections.abc import Iterable

import tensorflow as tf

from tf_bertprep.ops.portable import tables
from tf_bertprep.ops.portable.vectors import search

# ASCII, and the dashes and quotation marks that typeset English adds to it.
_CANDIDATES = [*map(ord, "\t\n\r"), *range(0x20, 0x7F), *range(0x2010, 0x2028)]


class PlainText:
    def __init__(self, table: tables.Characters, lower_case: bool, barred: Iterable[str]) -> None:
        """`barred` has the characters that an added token may begin with."""
        self._lower_case = lower_case
        roles = {code: table.role_of(code) for code in set(_CANDIDATES) - set(map(ord, barred))}
        alone = [code for code, role in roles.items() if role == tables.ALONE]
        self._alone = _one_of(alone)
        self._all = _one_of(code for code in roles if code < 0x80 or code in alone) + "*"

    def holds_for(self, texts: tf.Tensor, max_bytes: int | None) -> tf.Tensor:
        if max_bytes is None:
            return tf.reduce_all(tf.strings.regex_full_match(texts, self._all))
        is_plain = tf.strings.regex_full_match(tf.strings.substr(texts, 0, max_bytes), self._all)
        return tf.reduce_all(is_plain & (tf.strings.length(texts) <= max_bytes))

    def words(self, texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the words of all the texts, and their splits."""
        texts = tf.strings.lower(texts) if self._lower_case else texts
        spaced = tf.strings.regex_replace(texts, self._alone, r" \0 ")
        places, words, _ = tf.raw_ops.StringSplitV2(input=spaced, sep="")
        return words, search(places[:, 0], tf.range(tf.size(texts, tf.int64) + 1))


def _one_of(codes: Iterable[int]) -> str:
    # No text has a surrogate, so it keeps the class from being empty.
    return "[" + "".join(f"\\x{{{code:x}}}" for code in sorted({*codes, 0xD800})) + "]"
