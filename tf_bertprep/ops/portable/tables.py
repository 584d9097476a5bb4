"""What the portable graph knows of each character. The core's own normalizer fills it in."""

import dataclasses
import functools

import tensorflow as tf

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


@dataclasses.dataclass(frozen=True)
class Characters:
    """Characters that behave alike share a kind. A kind normalizes to a range of parts."""

    kinds: ByCode
    # By kind.
    casing: Numbers
    edges: Numbers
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

    @property
    def has_accents(self) -> bool:
        return ACCENT in self.parts.values[:, 1]

    def casing_of(self, codes: tf.Tensor) -> tf.Tensor:
        return self.casing.at(self.kinds.at(codes))


def as_plain(codes: tf.Tensor) -> tf.Tensor:
    """Replaces each added token by a character that behaves as it should: a word on its own."""
    return tf.where(codes < FIRST_TOKEN, codes, ord("!"))


@functools.cache
def characters(**options: int | str) -> Characters:
    """Takes those lines of a serialized vocabulary that decide its normalization."""
    forms = _core.character_forms(encode(["a"], options).data)
    return Characters(
        kinds=ByCode(forms.pop("kinds")),
        part_ranges=Columns(forms.pop("first_parts"), forms.pop("end_parts")),
        parts=Columns(forms.pop("shifts"), forms.pop("roles"), forms.pop("combining_classes")),
        **{name: Numbers(values) for name, values in forms.items()},
    )
