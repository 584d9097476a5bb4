"""What the portable graph knows of each character. The core fills it in."""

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

# A part's role: the core's WordRole, or an accent to strip.
LETTER, SPACE, ALONE, ACCENT = range(4)
# What a character is to a capital sigma that looks for letters beside it.
UNCASED, CASED, IGNORED = range(3)
# What a character is at the edge of an added token, if anything.
IN_WORD, WHITE_SPACE = 1, 2
FIRST_TOKEN = 0x110000  # A code from here on is an added token.
END = FIRST_TOKEN + _core.MAX_VOCAB_TOKENS  # Stands after each text.
NO_CHARACTER = 0xD800  # Stands for a byte that is not UTF-8, and is in no token.


class Grapheme(enum.IntEnum):
    """`GraphemeKind` of cc/core/text/step_properties.h."""

    OTHER, CONTROL, PREFIX, PICTOGRAPH, CONSONANT = range(5)
    LEAD, VOWEL, TAIL, OPEN_SYLLABLE, CLOSED_SYLLABLE = range(5, 10)
    SPACING_MARK, MARK, CONJUNCT_MARK, LINKER = range(10, 14)


@dataclasses.dataclass(frozen=True)
class Properties:
    """What holds for any vocabulary. Each table also has a value for added tokens and `END`."""

    edges: ByCode
    combining_classes: ByCode
    grapheme_kinds: ByCode
    pattern_classes: NDArray[np.int32]  # Of characters alone.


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
    """For WordPiece. Characters that behave alike share a kind, which becomes a range of parts."""

    kinds: ByCode
    # By kind.
    casing: Numbers
    part_ranges: Columns  # The first, and the one after the last.
    # By part.
    parts: Columns  # The shift from the character's code to its own, its role and combining class.
    takes_accents: Numbers  # Into its offsets.
    joins_previous: Numbers  # It is an accent that may be taken so.
    is_padded: Numbers  # With spaces, where added tokens are sought.

    def role_of(self, char: str) -> int | None:
        """None unless normalizing leaves the character as it is and where it is."""
        first, end = self.part_ranges.values[self.kinds[ord(char)]].tolist()
        if end != first + 1 or ord(char) == NO_CHARACTER:
            return None
        shift, role, combining_class = self.parts.values[first].tolist()
        return None if shift or combining_class else int(role)

    def only_letters(self, barred: Iterable[str]) -> NDArray[np.bool_]:
        """By code, whether it only lengthens a word: it is not `barred`, and becomes none such."""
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
    """Takes those lines of a serialized vocabulary that decide its normalization."""
    forms = _core.character_forms(encode(["a"], options).data)
    kinds = forms.pop("kinds")
    return Characters(
        kinds=ByCode(np.append(kinds, kinds[ord("!")])),  # An added token is a word on its own.
        part_ranges=Columns(forms.pop("first_parts"), forms.pop("end_parts")),
        parts=Columns(forms.pop("shifts"), forms.pop("roles"), forms.pop("combining_classes")),
        **{name: Numbers(values) for name, values in forms.items()},
    )
