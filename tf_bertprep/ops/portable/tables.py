"""Unicode property tables for the portable graph, exported by the core so that the two agree."""

import dataclasses
import enum
import functools
from collections.abc import Iterable

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep.ops.portable.constants import ByCode, Columns, Numbers
from tf_bertprep.vocab.encoding import encode

# What a normalized character does in word splitting: it extends a word, separates words, is a word
# alone, or is an accent to strip. The first three are the core's `WordRole`.
LETTER, SPACE, ALONE, ACCENT = range(4)
# Case classes for Unicode's final-sigma rule, which skips case-ignorable characters.
UNCASED, CASED, IGNORED = range(3)
# The classes of characters next to an added token, for its `single_word` and strip flags.
IN_WORD, WHITE_SPACE = 1, 2
# A matched added token is encoded as this plus its id, past the end of Unicode.
FIRST_TOKEN = 0x110000
END = FIRST_TOKEN + _core.MAX_VOCAB_TOKENS  # The code that marks the end of each text.
# The code for an invalid UTF-8 byte. It is a surrogate, so no token contains it.
NO_CHARACTER = 0xD800


class Grapheme(enum.IntEnum):
    """Grapheme-break classes. They mirror `GraphemeKind` in cc/core/text/step_properties.h."""

    OTHER, CONTROL, PREFIX, PICTOGRAPH, CONSONANT = range(5)
    LEAD, VOWEL, TAIL, OPEN_SYLLABLE, CLOSED_SYLLABLE = range(5, 10)
    SPACING_MARK, MARK, CONJUNCT_MARK, LINKER = range(10, 14)


@dataclasses.dataclass(frozen=True)
class Properties:
    """Character properties that do not depend on the vocabulary.

    Each `ByCode` table also covers the codes of added tokens and `END`.
    """

    edges: ByCode
    combining_classes: ByCode
    grapheme_kinds: ByCode
    # Each code point's class in GPT-2's pattern. Unlike the others, it covers only Unicode.
    pattern_classes: NDArray[np.int32]


@functools.cache
def properties() -> Properties:
    given = _core.character_properties()
    edges = np.where(given["is_white_space"], WHITE_SPACE, given["is_in_word"] * IN_WORD)
    return Properties(
        edges=ByCode(np.append(edges, 0)),
        combining_classes=ByCode(np.append(given["combining_class"], 0)),
        grapheme_kinds=ByCode(np.append(given["grapheme_kind"], Grapheme.CONTROL)),
        pattern_classes=given["pattern_class"],
    )


def is_white_space(codes: tf.Tensor) -> tf.Tensor:
    return properties().edges.at(codes) == WHITE_SPACE


@dataclasses.dataclass(frozen=True)
class Characters:
    """WordPiece's normalization as tables.

    Characters that normalize alike share a kind. Each kind expands to a range of parts, which are
    the characters of its normalized form.
    """

    kinds: ByCode
    # Indexed by kind:
    casing: Numbers
    part_ranges: Columns  # The index in `parts` of the kind's first part, and one past its last.
    # Indexed by part:
    # Three columns: the part's code as a difference from the original's, its role, and its
    # combining class.
    parts: Columns
    # Whether the part's offsets extend over the stripped accents that follow it.
    takes_accents: Numbers
    # Whether the part is an accent that the previous part's offsets may cover.
    joins_previous: Numbers
    # Whether the part is a CJK ideograph, which has spaces around it when added tokens are matched.
    is_padded: Numbers

    def role_of(self, char: str) -> int | None:
        """Returns the role of `char` in word splitting, such as `LETTER`, or None if normalization
        could change or reorder it.
        """
        first, end = self.part_ranges.values[self.kinds[ord(char)]].tolist()
        if end != first + 1 or ord(char) == NO_CHARACTER:
            return None
        shift, role, combining_class = self.parts.values[first].tolist()
        return None if shift or combining_class else int(role)

    def only_letters(self, barred: Iterable[str]) -> NDArray[np.bool_]:
        """Returns, for each code point, whether it can only extend a word: it normalizes to
        letters, and neither it nor any character of its normalized form is in `barred`.
        """
        kinds = self.kinds.values()[:FIRST_TOKEN]
        codes, (firsts, ends) = np.arange(FIRST_TOKEN), self.part_ranges.values[kinds].T
        is_barred = np.isin(codes, [*map(ord, barred), *range(0xD800, 0xE000)])
        is_fine: NDArray[np.bool_] = ~is_barred & (ends > firsts)
        is_fine &= self.casing.values[kinds] != IGNORED
        for rank in range((ends - firsts).max()):
            some = np.flatnonzero(is_fine & (ends - firsts > rank))
            shifts, roles, _ = self.parts.values[firsts[some] + rank].T
            may_stay = (roles == LETTER) | ((roles == ACCENT) & (rank > 0))
            is_fine[some] = may_stay & ~is_barred[some + shifts]
        return is_fine

    @property
    def has_accents(self) -> bool:
        return ACCENT in self.parts.values[:, 1]

    def casing_of(self, codes: tf.Tensor) -> tf.Tensor:
        return self.casing.at(self.kinds.at(codes))


@functools.cache
def characters(**options: int | str) -> Characters:
    """Builds WordPiece's normalization tables. `options` are the vocabulary's settings for
    normalization and word splitting, which `WordPiece.normalizing_lines` returns.
    """
    forms = _core.character_forms(encode(["a"], options).data)
    kinds = forms.pop("kinds")
    return Characters(
        # Added tokens share the table entry of "!", so that each is a word of its own.
        kinds=ByCode(np.append(kinds, kinds[ord("!")])),
        part_ranges=Columns(forms.pop("first_parts"), forms.pop("end_parts")),
        parts=Columns(forms.pop("shifts"), forms.pop("roles"), forms.pop("combining_classes")),
        **{name: Numbers(values) for name, values in forms.items()},
    )
