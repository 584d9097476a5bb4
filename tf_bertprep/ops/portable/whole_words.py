"""WordPiece's fast path: split on ASCII spaces and punctuation, and look whole words up.

Most words are a single token after ASCII lower-casing, and so never need to be decoded.
"""

from collections.abc import Callable, Iterable, Mapping

import tensorflow as tf

from tf_bertprep.ops.portable import tables
from tf_bertprep.ops.portable.hashing import ShortTokenLookup
from tf_bertprep.ops.portable.pieces import Pieces
from tf_bertprep.ops.portable.vectors import places_of, search

_SPACES = " \t\n\r"
# The characters that the fast path knows: ASCII, and typographic dashes and quotation marks.
_PLAIN = [*_SPACES, *map(chr, range(0x21, 0x7F)), *map(chr, range(0x2010, 0x2028))]
# The placeholder for a text that must be tokenized character by character. It is one word that is
# never in the lookup table, so the failed lookup sends the original text to that slow path.
_STAND_IN = "\x01"


class WholeWords:
    def __init__(
        self,
        ids: Mapping[str, int],
        table: tables.Characters,
        lower_case: bool,
        barred: str,
        bars_all_but_plain: bool,
    ) -> None:
        """A text that contains any character of `barred` is not split into words, but is tokenized
        character by character. Such a character may begin an added token, or be a sigma whose lower
        case depends on other words.
        """
        self._lower_case = lower_case
        roles = {char: table.role_of(char) for char in {*_PLAIN, *"".join(ids)} - {_STAND_IN}}
        letters = {char for char, role in roles.items() if role == tables.LETTER}
        words = {
            token: id_
            for token, id_ in ids.items()
            if letters.issuperset(token) or roles.get(token) == tables.ALONE
        }
        self._lookup = ShortTokenLookup(words)
        alone = [char for char in _PLAIN if roles[char] == tables.ALONE]
        self._alone = f"[{_members(alone)}]"
        self._barred = f"[{_members(barred)}]" if barred else None
        if bars_all_but_plain:
            plain = {char for char in _PLAIN if char.isascii() or char in alone}
            self._barred = f"[^{_members(plain - set(barred))}]"

    def tokenize(self, texts: tf.Tensor, by_characters: Callable[[tf.Tensor], Pieces]) -> Pieces:
        """Tokenizes by whole-word lookup, and passes only the words that are not found to the slow
        path, `by_characters`.
        """
        lowered = tf.strings.lower(texts) if self._lower_case else texts
        spaced = tf.strings.regex_replace(lowered, self._alone, r" \0 ")
        if self._barred:
            # Deleting the first barred character and comparing is much faster than a full regex
            # match.
            is_divisible = tf.strings.regex_replace(texts, self._barred, "", False) == texts
            spaced = tf.where(is_divisible, spaced, _STAND_IN)
        places, words, _ = tf.raw_ops.StringSplit(input=spaced, delimiter=_SPACES)
        owners = tf.cast(places[:, 0], tf.int32)
        ids = self._lookup.look_up(words)
        missed = places_of(ids < 0)
        text_splits = search(owners, tf.range(tf.size(texts) + 1))

        def completed() -> Pieces:
            others = tf.gather(words, missed)
            if self._barred:
                rows = tf.gather(owners, missed)
                undivided = tf.gather(tf.where(is_divisible, "", texts), rows)
                others = tf.where(tf.gather(is_divisible, rows), others, undivided)
            return _merged(ids, text_splits, missed, by_characters(others))

        return tf.cond(  # type: ignore[no-any-return]
            tf.size(missed) > 0, completed, lambda: Pieces(ids, text_splits, ids >= 0)
        )


def _merged(ids: tf.Tensor, text_splits: tf.Tensor, missed: tf.Tensor, others: Pieces) -> Pieces:
    """Splices `others`, the pieces of the words that the lookup did not find (`missed`), into `ids`
    at those words' positions.
    """
    count = tf.size(ids)
    own = tf.range(count)

    def among_all(splits: tf.Tensor, otherwise: tf.Tensor) -> tf.Tensor:
        return tf.maximum(tf.math.unsorted_segment_max(splits + count, missed, count), otherwise)

    splits, picks = tf.raw_ops.RaggedRange(
        starts=among_all(others.text_splits[:-1], own),
        limits=among_all(others.text_splits[1:], own + 1),
        deltas=1,
        Tsplits=tf.int32,
    )
    return Pieces(
        tf.gather(tf.concat([ids, others.ids], 0), picks),
        tf.gather(splits, text_splits),
        tf.gather(tf.concat([ids >= 0, others.starts_word], 0), picks),
    )


def _members(chars: Iterable[str]) -> str:
    return "".join(f"\\x{{{code:x}}}" for code in sorted(set(map(ord, chars))))
