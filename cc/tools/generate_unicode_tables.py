"""Prints cc/core/text/unicode_tables.inc. Run `make tables` on Python 3.11.

Google's tokenizer asks Python about every character, so the tables are read from Python too,
and not from the Unicode data files.
"""

import functools
import sys
import textwrap
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

UNICODE_VERSION = "14.0.0"
PAGE_BITS = 7
CHARACTERS = [chr(code) for code in range(sys.maxunicode + 1)]
HANGUL_SYLLABLES = range(0xAC00, 0xD7A4)  # Decomposed by arithmetic, so left out of the tables.
HANGUL_VOWELS_AND_TAILS = (*range(0x1161, 0x1176), *range(0x11A8, 0x11C3))
IDEOGRAPHS = (
    range(0x3400, 0x4DC0),
    range(0x4E00, 0xA000),
    range(0xF900, 0xFB00),
    range(0x20000, 0x2A6E0),
    range(0x2A700, 0x2CEB0),
    range(0x2F800, 0x2FA20),
)
SIGMA = "\N{GREEK CAPITAL LETTER SIGMA}"
FINAL_SIGMA = "\N{GREEK SMALL LETTER FINAL SIGMA}"

T = TypeVar("T")


def kind(char: str) -> str:
    category = unicodedata.category(char)
    if char in "\t\n\r" or category.startswith("Z"):
        return "kSpace"
    if char == "\N{REPLACEMENT CHARACTER}" or category in ("Cc", "Cf"):
        return "kDeleted"
    if category.startswith("P") or (char.isascii() and not char.isalnum()):
        return "kPunctuation"
    if any(ord(char) in codes for codes in IDEOGRAPHS):
        return "kIdeograph"
    return "kLetter"


def flags(char: str) -> str:
    # Python does not expose Cased and Case_Ignorable, but how it lowers a sigma reveals them.
    cased = (char + SIGMA).lower().endswith(FINAL_SIGMA)
    case_ignorable = not cased and ("A" + char + SIGMA).lower().endswith(FINAL_SIGMA)
    decomposed = unicodedata.normalize("NFD", char)
    folded = unicodedata.normalize("NFKD", char)
    held = {
        "kAccent": unicodedata.category(char) == "Mn",
        "kCased": cased,
        "kCaseIgnorable": case_ignorable,
        "kDecomposes": decomposed != char,
        "kFolds": folded != decomposed,
        "kAttaches": attaches(decomposed[0]) or attaches(folded[0]),
    }
    return " | ".join(name for name, holds in held.items() if holds) or "0"


@functools.cache
def compositions() -> dict[tuple[str, ...], str]:
    """Returns the pairs that NFC joins, except Hangul's."""
    return {
        tuple(chr(int(code, 16)) for code in codes): char
        for char in CHARACTERS
        if len(codes := unicodedata.decomposition(char).split()) == 2
        and not codes[0].startswith("<")
        and unicodedata.is_normalized("NFC", char)
    }


@functools.cache
def second_halves() -> set[str]:
    return {second for _, second in compositions()} | set(map(chr, HANGUL_VOWELS_AND_TAILS))


def attaches(char: str) -> bool:
    is_mark = unicodedata.combining(char) != 0 or unicodedata.category(char) == "Mn"
    return is_mark or char in second_halves()


def record(char: str) -> str:
    to_lower = ord(char.lower()[0]) - ord(char)
    return f"{{{kind(char)}, {flags(char)}, {unicodedata.combining(char)}, {to_lower}}}"


def deduplicate(items: Sequence[T]) -> tuple[list[T], list[int]]:
    """Returns the distinct items, and the index of each item among them."""
    indexes = {item: index for index, item in enumerate(dict.fromkeys(items))}
    return list(indexes), [indexes[item] for item in items]


def array(declaration: str, values: Iterable[object]) -> str:
    # Non-breaking spaces keep each element on one line.
    elements = " ".join(f"{value},".replace(" ", "\xa0") for value in values)
    body = textwrap.fill(elements, 100, break_on_hyphens=False, break_long_words=False)
    return f"constexpr {declaration}[] = {{\n{body}\n}};\n".replace("\xa0", " ")


def property_tables(record: Callable[[str], str], record_type: str = "Properties") -> list[str]:
    records, record_of = deduplicate([record(char) for char in CHARACTERS])
    size = 1 << PAGE_BITS
    pages, page_of = deduplicate(
        [tuple(record_of[start : start + size]) for start in range(0, len(record_of), size)]
    )
    return [
        f"constexpr int kPageBits = {PAGE_BITS};\n",
        array(f"{record_type} kRecords", records),
        array("uint16_t kPageOf", page_of),
        array("uint16_t kRecordOf", (index for page in pages for index in page)),
    ]


def decomposition_table(name: str, parts_of: dict[str, str]) -> str:
    def literal(text: str) -> str:
        return 'U"' + "".join(f"\\x{ord(char):X}" for char in text) + '"'

    # One string of parts and indexes into it, because pointers would need relocating at load.
    entries, start = [], 0
    for char, parts in parts_of.items():
        entries.append(f"{{0x{ord(char):X}, {start}, {len(parts)}}}")
        start += len(parts)
    pool = textwrap.fill(" ".join(literal(parts) for parts in parts_of.values()), 100)
    return f"constexpr char32_t k{name}Parts[] =\n{pool};\n\n" + array(
        f"Decomposition k{name}", entries
    )


def decomposition_tables() -> list[str]:
    canonical = {
        char: parts
        for char in CHARACTERS
        if (parts := unicodedata.normalize("NFD", char)) != char
        and ord(char) not in HANGUL_SYLLABLES
    }
    compatible = {
        char: parts
        for char in CHARACTERS
        if (parts := unicodedata.normalize("NFKD", char)) != unicodedata.normalize("NFD", char)
    }
    pairs = (
        "{" + ", ".join(f"0x{ord(char):X}" for char in (*pair, joined)) + "}"
        for pair, joined in sorted(compositions().items())
    )
    return [
        decomposition_table("Canonical", canonical),
        decomposition_table("Compatible", compatible),
        array("Composition kCompositions", pairs),
    ]


def main() -> None:
    if unicodedata.unidata_version != UNICODE_VERSION:
        sys.exit(
            f"This Python has Unicode {unicodedata.unidata_version} and the tables are "
            f"Unicode {UNICODE_VERSION}; use Python 3.11."
        )
    banner = (
        f"// Unicode {UNICODE_VERSION}. Generated by cc/tools/generate_unicode_tables.py;"
        " do not edit.\n"
    )
    print(banner, *property_tables(record), *decomposition_tables(), sep="\n", end="")


if __name__ == "__main__":
    main()
