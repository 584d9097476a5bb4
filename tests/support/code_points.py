"""The characters that the sweeps of Unicode try."""

import os
import sys
import unicodedata

IS_EXHAUSTIVE = bool(os.environ.get("EXHAUSTIVE"))


def _class_of(char):
    """All that a rule of a tokenizer could ask of it, and its stretch of the code space."""
    category, forms = unicodedata.category(char), (char.lower(), unicodedata.normalize("NFD", char))
    stretch = ord(char) >> (12 if category in ("Cn", "Co", "Cs") else 5)
    return stretch, category, unicodedata.combining(char), *((f != char, len(f)) for f in forms)


def _characters():
    every = list(map(chr, range(sys.maxunicode + 1)))
    if IS_EXHAUSTIVE:
        return every
    # Above these planes, all but a few hundred are unassigned or private.
    likely = [*every[:0x32000], *every[0x32000::0x1000], *every[0xE0000:0xE0200]]
    return sorted({*every[:256], *{_class_of(char): char for char in likely}.values()})


# One of each class, or with EXHAUSTIVE=1 all of them.
CHARACTERS = _characters()
