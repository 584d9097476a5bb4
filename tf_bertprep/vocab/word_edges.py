"""Works out from the spelling of BPE and Unigram tokens where words begin.

The result is part of the digests that release 0.3.0 stored, so it must not change. Masking does not
use it: see cc/core/rows/word_finder.h.
"""

import unicodedata
from collections.abc import Sequence

from tf_bertprep.vocab.byte_alphabet import CHARACTER_OF_BYTE

_LETTER, _DIGIT, _OTHER, _ANY, _AS_BEFORE = 1, 2, 4, 7, 8
_CONTRACTIONS = (b"'s", b"'t", b"'re", b"'ve", b"'m", b"'ll", b"'d")
_BYTES = {ord(char): byte for byte, char in CHARACTER_OF_BYTE.items()}


def space_mark(tokens: Sequence[str]) -> str:
    """Returns the character that stands for a space in these tokens: "Ġ" or "▁", whichever begins
    more of them, or "" if neither begins any.
    """
    counts = {mark: sum(token.startswith(mark) for token in tokens) for mark in "Ġ▁"}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else ""


def of(tokens: Sequence[str]) -> str:
    """Returns two digits for each token, or "" if the tokens have no character that stands for a
    space.

    The digits are bit masks of the character classes that the token can continue and that can
    continue it. A first digit of 0 means that the token always starts a word.
    """
    if not (mark := space_mark(tokens)):
        return ""
    if mark == "▁":
        return "".join(f"{0 if token.startswith('▁') else _ANY}{_ANY}" for token in tokens)
    return "".join(
        _of_bytes(token.translate(_BYTES).encode("latin-1", "replace")) for token in tokens
    )


def _of_bytes(token: bytes) -> str:
    """Returns two digits for a byte-level token: bit masks of the character classes that it can
    continue, and that can continue it. In GPT-2's pattern, a word is an optional space and then a
    run of letters, of digits or of other characters.
    """
    if token in _CONTRACTIONS:
        return f"{_OTHER}0"
    if not token.strip():
        return f"0{_ANY if token == b' ' else 0}"
    # Skips UTF-8 continuation bytes, which end the previous token's character.
    rest = token.lstrip(bytes(range(0x80, 0xC0)))
    text = rest.decode(errors="replace")
    first, last = (_kind(text[end]) if text else _AS_BEFORE for end in (0, -1))
    # The token ends inside a character, so its class is guessed from the lead byte: Latin-1 signs,
    # U+2000 to U+2FFF and emoji are punctuation, and the rest are letters.
    if text.endswith("\ufffd"):
        lead = rest.rstrip(bytes(range(0x80, 0xC0)))[-1]
        last = _OTHER if lead in (0xC2, 0xE2, 0xF0) else _LETTER
        first = last if len(text) == 1 else first
    return f"{_ANY if rest != token else first}{last}"


def _kind(char: str) -> int:
    return (
        0 if char == " " else {"L": _LETTER, "N": _DIGIT}.get(unicodedata.category(char)[0], _OTHER)
    )
