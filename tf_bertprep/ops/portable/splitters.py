"""Splits normalized text into words for BPE and Unigram.

An added token, or the end of a text, is a word of its own.
"""

import functools
import itertools
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tf_bertprep.ops.portable import tables
from tf_bertprep.ops.portable.chars import Chars
from tf_bertprep.ops.portable.constants import ByCode, Constant, Numbers
from tf_bertprep.ops.portable.vectors import after, before
from tf_bertprep.vocab.models.steps import MARK

# When to prepend the space marker "▁". Mirrors `Metaspace::Prefix` in cc/core/text/metaspace.h.
_ALWAYS, _FIRST, _NEVER = range(3)
# Mirrors `CharacterClass` in cc/core/text/character_class.h. `_TOKEN` is an added token or a text's
# end.
_OTHER, _LETTER, _NUMBER, _SPACE, _TOKEN = range(5)
_CONTRACTIONS = ["s", "t", "m", "d", "re", "ve", "ll"]
_NAMED = " 'stmdrvel"  # The literal characters in GPT-2's pattern.


class MarkedWords(NamedTuple):
    chars: Chars
    starts_word: tf.Tensor
    # Whether each character is a space or "▁" that was inserted before a text or word. None if the
    # tokenizer never inserts one.
    is_prefix: tf.Tensor | None


def _with_prefixes(
    chars: Chars, prefix: str, has_prefix: tf.Tensor, is_kept: tf.Tensor
) -> tuple[Chars, tf.Tensor]:
    owners, is_own = tf.unstack(
        tf.cast(tf.where(tf.stack([has_prefix, is_kept], 1)), tf.int32), axis=1
    )
    is_prefix = is_own == 0
    codes = tf.where(is_prefix, ord(prefix), tf.gather(chars.codes, owners))
    return chars.rewritten(codes, owners), is_prefix


def by_marks(chars: Chars, drops_white_space: bool, mark_prefix: int, splits: bool) -> MarkedWords:
    """Splits as Metaspace does. Mirrors `MetaspaceSplitter` in cc/core/text/metaspace.h."""
    codes = chars.codes
    is_token = is_break = codes >= tables.FIRST_TOKEN
    if drops_white_space:
        is_kept = ~tables.is_white_space(codes)
        is_break |= ~is_kept
    else:
        is_kept, codes = tf.ones_like(is_token), tf.where(codes == ord(" "), ord(MARK), codes)
    is_mark, is_first = codes == ord(MARK), before(is_break)
    adds_mark = {
        _ALWAYS: lambda: is_first & ~(is_break | is_mark),
        _FIRST: lambda: before(codes == tables.END) & ~(is_break | is_mark),
        _NEVER: lambda: tf.zeros_like(is_mark),
    }[mark_prefix]()
    starts_word = is_token | (is_first & ~adds_mark)
    if splits:
        starts_word |= is_mark
    given = chars._replace(codes=codes, roles=starts_word)
    marked, is_prefix = _with_prefixes(given, MARK, adds_mark, is_kept)
    return MarkedWords(marked._replace(roles=()), marked.roles | is_prefix, is_prefix)


def by_pattern(chars: Chars, adds_space: bool) -> MarkedWords:
    """Splits by GPT-2's pattern, by looking up every three consecutive characters in a table.
    Mirrors `PatternSplitter` in cc/core/bpe/pattern.h.
    """
    is_prefix = None
    if adds_space:
        is_token = chars.codes >= tables.FIRST_TOKEN
        lacks_space = before(is_token) & ~is_token & (chars.codes != ord(" "))
        chars, is_prefix = _with_prefixes(chars, " ", lacks_space, tf.ones_like(is_token))
    pattern = _pattern()
    kinds = pattern.kinds.at(chars.codes)
    triples = (before(kinds) * pattern.kind_count + kinds) * pattern.kind_count + after(kinds)
    starts_word = pattern.starts_word.at(triples)
    # A contraction such as 's or 'll is one word with its apostrophe, provided that the apostrophe
    # starts a word.
    sizes = tf.where(before(starts_word), pattern.contraction_sizes.at(triples), 0)
    starts_word = (starts_word & (sizes == 0)) | before((sizes == 1) | before(sizes == 2))
    return MarkedWords(chars, starts_word, is_prefix)


class _Pattern(NamedTuple):
    kinds: ByCode
    kind_count: int
    # These two are indexed by the kinds of the previous, the current and the next character.
    starts_word: Constant
    contraction_sizes: Numbers


@functools.cache
def _pattern() -> _Pattern:
    by_code = np.append(tables.properties().pattern_classes, _TOKEN)
    kinds = [("?", each) for each in range(_TOKEN + 1)]
    for char in _NAMED:
        kinds.append((char, by_code[ord(char)]))
        by_code[ord(char)] = len(kinds) - 1
    starts_word, sizes = [], []
    for (previous, its_class), (char, own), (next_, next_class) in itertools.product(
        kinds, repeat=3
    ):
        if _TOKEN in (its_class, own):
            starts_word.append(True)
        elif own == _SPACE:  # The last of several spaces is split off, to begin the following word.
            starts_word.append(its_class != _SPACE or next_class not in (_SPACE, _TOKEN))
        else:
            starts_word.append(its_class != own and previous != " ")
        found = [each for each in _CONTRACTIONS if (char + next_).startswith(each)]
        sizes.append(len(found[0]) if found and previous == "'" else 0)
    return _Pattern(
        ByCode(by_code), len(kinds), Constant(np.array(starts_word)), Numbers(np.array(sizes))
    )
