"""Escapes users' text, so that a terminal shows it and does not act on it."""

import functools

from rich.cells import cell_len

_char_width = functools.cache(cell_len)


def printable(text: str) -> str:
    """Spells out the characters that a terminal would act on or hide."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def width_of(text: str) -> int:
    """How many columns of a terminal a printable text takes."""
    if text.isascii():
        return len(text)
    # Adding cached widths is far quicker, but the emoji selector widens the character before it.
    return cell_len(text) if "\ufe0f" in text else sum(map(_char_width, text))
