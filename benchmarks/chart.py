"""Draws docs/performance.svg from the tables in docs/performance.md."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

PAGE = Path(__file__).resolve().parents[1] / "docs" / "performance.md"
TITLES = ("English", "Many languages", "Pre-training inputs, length 128")
WIDTH, LABEL_WIDTH, LONGEST_BAR, ROW_HEIGHT = 720, 200, 440, 22


def read_table(page: str, title: str) -> tuple[str, dict[str, str]]:
    """Returns the unit, and each contestant's figure as it is printed."""
    table = re.search(rf"^\| {re.escape(title)} \|.*\n(\|.*\n)+", page, re.MULTILINE)
    if table is None:
        raise ValueError(f"{PAGE} has no table headed {title!r}.")
    header, _, *rows = (line.strip("| ").split(" | ") for line in table[0].splitlines())
    return header[1], {row[0]: row[1] for row in rows if row[0] != "floor"}


def rows(page: str) -> Iterator[str]:
    for title in TITLES:
        unit, figures = read_table(page, title)
        values = {name: float(figure.replace(",", "")) for name, figure in figures.items()}
        yield f'<text x="12" font-weight="bold">{html.escape(f"{title} ({unit})")}</text>'
        for name, value in values.items():
            length = round(LONGEST_BAR * value / max(values.values()), 1)
            colour = "#1a66c2" if name.startswith("tf_bertprep") else "#9aa3ad"
            yield (
                f'<text x="{LABEL_WIDTH - 8}" text-anchor="end">{html.escape(name)}</text>'
                f'<rect x="{LABEL_WIDTH}" y="-12" width="{length}" height="15" fill="{colour}"/>'
                f'<text x="{LABEL_WIDTH + length + 6:.1f}">{figures[name]}</text>'
            )
        yield ""


def draw(page: str) -> str:
    body = [
        f'<g transform="translate(0 {number * ROW_HEIGHT})">{row}</g>'
        for number, row in enumerate(rows(page), start=1)
    ]
    size = f'width="{WIDTH}" height="{len(body) * ROW_HEIGHT}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([opening, f'<rect {size} fill="white"/>', *body, "</svg>\n"])


if __name__ == "__main__":
    PAGE.with_suffix(".svg").write_text(draw(PAGE.read_text("utf-8")), "utf-8")
