"""Where the words of BPE and Unigram begin, as the digests of release 0.3.0 have it.

Masking finds words by cc/core/rows/word_finder.h.
"""

import unicodedata
from collections.abc import Sequence

from tf_bertprep.vocab.byte_alphabet import CHARACTER_OF_BYTE

_LETTER, _DIGIT, _OTHER, _ANY, _AS_BEFORE = 1, 2, 4, 7, 8
_CONTRACTIONS = (b"'s", b"'t", b"'re", b"'ve", b"'m", b"'ll", b"'d")
_BYTES = {ord(char): byte for byte, char in CHARACTER_OF_BYTE.items()}


def space_mark(tokens: Sequence[str]) -> str:
    """Returns the commoner of the two usual marks for a space, or "" if neither begins a token."""
    counts = {mark: sum(token.startswith(mark) for token in tokens) for mark in "Ġ▁"}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else ""


def of(tokens: Sequence[str]) -> str:
    """Two digits for each token, or none if they have no `space_mark`."""
    if not (mark := space_mark(tokens)):
        return ""
    if mark == "▁":
        return "".join(f"{0 if token.startswith('▁') else _ANY}{_ANY}" for token in tokens)
    return "".join(
        _of_bytes(token.translate(_BYTES).encode("latin-1", "replace")) for token in tokens
    )


def _of_bytes(token: bytes) -> str:
    """GPT-2's words are runs of letters, of digits, or of other signs, after at most one space."""
    if token in _CONTRACTIONS:
        return f"{_OTHER}0"
    if not token.strip():
        return f"0{_ANY if token == b' ' else 0}"
    rest = token.lstrip(bytes(range(0x80, 0xC0)))  # Less the end of an earlier character.
    text = rest.decode(errors="replace")
    first, last = (_kind(text[end]) if text else _AS_BEFORE for end in (0, -1))
    # Of a character that is cut off, only U+2000 to U+2FFF and emoji are likely to be no letter.
    if text.endswith("\ufffd"):
        lead = rest.rstrip(bytes(range(0x80, 0xC0)))[-1]
        last = _OTHER if lead in (0xC2, 0xE2, 0xF0) else _LETTER
        first = last if len(text) == 1 else first
    return f"{_ANY if rest != token else first}{last}"


def _kind(char: str) -> int:
    return (
        0 if char == " " else {"L": _LETTER, "N": _DIGIT}.get(unicodedata.category(char)[0], _OTHER)
    )
