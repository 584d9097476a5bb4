"""SentencePiece's precompiled character map, applied to whole graphemes as Hugging Face does."""

import functools
from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from tf_bertprep import _core
from tf_bertprep.ops.portable import tables, utf8
from tf_bertprep.ops.portable.chars import Chars
from tf_bertprep.ops.portable.constants import Constant
from tf_bertprep.ops.portable.hashing import IntegerLookup, key_of
from tf_bertprep.ops.portable.replacements import DELETED, UNTOUCHED, Replacements
from tf_bertprep.ops.portable.tables import Grapheme
from tf_bertprep.ops.portable.vectors import before, last_before, places_of, put, ranges, with_end

# Hugging Face maps a grapheme as a whole only up to this size, which holds at most three characters
# that can join.
_MAX_GRAPHEME_BYTES = 5
_ZERO_WIDTH_JOINER = 0x200D


class CharacterMap:
    def __init__(self, by_key: Mapping[str, str]) -> None:
        """`by_key` maps character sequences to replacements. No key may be a prefix of another."""
        self._replacements = Replacements(by_key)
        longer = {
            key_of(*map(ord, key.ljust(3, "\0"))): [kind]
            for key, kind in self._replacements.kind_of.items()
            if len(key) > 1
        }
        self._longer_keys = IntegerLookup(longer, [UNTOUCHED])

    def __call__(self, chars: Chars) -> Chars:
        codes = chars.codes
        kinds = self._replacements.kinds.at(codes)
        firsts, ends = _short_graphemes(codes)
        first, second, third = (tf.gather(codes, firsts + index) for index in range(3))
        thirds = tf.stack([tf.zeros_like(third), tf.where(ends - firsts > 2, third, 0)])
        [of_longer] = self._longer_keys.look_up(key_of(first, second, thirds))
        # If a grapheme starts with a key, that key's replacement replaces the whole grapheme.
        found = tf.maximum(tf.gather(kinds, firsts), tf.reduce_max(of_longer, 0))
        mapped = places_of(found != UNTOUCHED)
        firsts, ends, found = (tf.gather(each, mapped) for each in (firsts, ends, found))
        others = ranges(firsts + 1, ends)[0]
        kinds = put(put(kinds, firsts, found), others, tf.fill(tf.shape(others), DELETED))

        parts = self._replacements.parts_of(codes, kinds)
        # The replacement's characters take the offsets of the grapheme's characters, in order.
        lasts = put(tf.range(tf.size(codes)), firsts, ends - 1)
        owners = tf.minimum(parts.owners + parts.ranks(), tf.gather(lasts, parts.owners))
        return chars.rewritten(parts.codes, owners)


def _short_graphemes(codes: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the start and end of each grapheme that has several characters and is short enough to
    be mapped as a whole.
    """
    bounds = with_end(places_of(~_joins_previous(codes)), codes)
    sizes = tf.gather(tf.pad(tf.cumsum(utf8.sizes_of(codes)), [[1, 0]]), bounds)
    firsts, ends = bounds[:-1], bounds[1:]
    short = places_of((ends - firsts > 1) & (sizes[1:] - sizes[:-1] <= _MAX_GRAPHEME_BYTES))
    return tf.gather(firsts, short), tf.gather(ends, short)


@functools.cache
def _joining_kinds() -> Constant:
    """Returns a table that says, for each pair of grapheme-break classes, whether two such
    characters form one grapheme with no other context.
    """
    kinds = tables.properties().grapheme_kinds.values()
    samples = [chr((kinds == kind).argmax()) for kind in Grapheme]
    return Constant(np.array([_core.joins_grapheme(a, b) for a in samples for b in samples]))


def _joins_previous(codes: tf.Tensor) -> tf.Tensor:
    """Returns whether each character continues a grapheme. Mirrors the core's `GraphemeBreaker`."""
    kinds, previous = tables.properties().grapheme_kinds.at(codes), before(codes)

    def follows(kind: Grapheme, is_passed: tf.Tensor) -> tf.Tensor:
        return last_before(kinds, ~is_passed, Grapheme.CONTROL) == kind

    in_emoji = (kinds == Grapheme.PICTOGRAPH) & (previous == _ZERO_WIDTH_JOINER)
    in_emoji &= follows(Grapheme.PICTOGRAPH, kinds >= Grapheme.MARK)
    in_conjunct = kinds == Grapheme.CONSONANT
    in_conjunct &= follows(Grapheme.CONSONANT, kinds >= Grapheme.CONJUNCT_MARK)
    in_conjunct &= follows(Grapheme.LINKER, kinds == Grapheme.CONJUNCT_MARK)
    ends_line = (previous == ord("\r")) & (codes == ord("\n"))
    by_kinds = _joining_kinds().at(before(kinds) * len(Grapheme) + kinds)
    return by_kinds | in_emoji | in_conjunct | ends_line
