"""Prints users' text so that it stays text."""

import shutil
from collections.abc import Iterator, Sequence

from rich.cells import cell_len


def printable(text: str) -> str:
    """Spells out the characters that a terminal would act on or hide."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def stacked(upper: Sequence[str], lower: Sequence[str]) -> Iterator[str]:
    """Yields pairs of lines with each of `upper` over one of `lower`, wrapped to the terminal."""
    limit = shutil.get_terminal_size().columns
    lines, used = ["", ""], 0
    for cells in zip(map(printable, upper), map(printable, lower), strict=True):
        width = max(map(cell_len, cells))
        if used and used + width > limit:
            yield from map(str.rstrip, lines)
            lines, used = ["", ""], 0
        for row, cell in enumerate(cells):
            lines[row] += cell + " " * (width - cell_len(cell) + 2)
        used += width + 2
    yield from map(str.rstrip, lines)
