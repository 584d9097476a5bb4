"""The words that name a split, which are those of the `datasets` library and a few more."""

import re

ALL = "all"  # Selects every file, whatever its split, as this name does in `datasets`.
# The splits that any corpus can be divided into, by hashing its documents.
HASHED = ("train", "validation")

_WORDS = {
    "train": "train|training",
    "validation": "validation|valid|dev|val",
    "test": "test|testing|eval|evaluation",
    "holdout": "(?:hold|held)[-_ ]?out",
}
_CHOICES = "|".join(f"(?P<{role}>{words})" for role, words in _WORDS.items())
_CAMEL_CASE = "(?-i:(?<=[a-z])(?=[A-Z]))"
_WORD = re.compile(
    rf"(?:(?<![^-._ 0-9/])|{_CAMEL_CASE})(?:{_CHOICES})(?:data|split)?(?:sets?)?"
    rf"(?:(?![^-._ 0-9/])|{_CAMEL_CASE})",
    re.IGNORECASE,
)


def roles_in(name: str | None) -> set[str]:
    """Returns which of "train", "validation", "test" and "holdout" the name's words mean."""
    return {str(word.lastgroup) for word in _WORD.finditer(name or "")}


def is_held_out(name: str | None) -> bool:
    return bool(roles_in(name) - {"train"})
