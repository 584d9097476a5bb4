"""Escapes users' text, so that a terminal shows it and does not act on it."""


def printable(text: str) -> str:
    """Spells out the characters that a terminal would act on or hide."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
