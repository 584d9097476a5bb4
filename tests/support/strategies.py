"""Texts that are hard for a tokenizer."""

from hypothesis import strategies as st

AWKWARD = [
    *"aAzZ09 \t\n\r.'#:^-",
    *("the", "unaffable", "x" * 63, "ab" * 50, "     ", "[MASK]"),
    *"ΣσςΑάİıßẞǅéÉÅ≠\u037e\u1fef",  # Case, and decomposition into punctuation.
    *"\u0301\u0323\u0345\u034f\u0344\u0f73\u0e38\u093c\ufe0f\U000e0100",  # Stripped marks.
    *"\U0001d165\U0001d16d\U0001d15f\u302e\u1b44\u1715",  # Marks that stay, and are reordered.
    *"\0\x0b\x1c\x7f\x85\xad\u200b\u200d\ufeff\ufffd",  # Deleted.
    *"\xa0\u2000\u2028\u2029\u3000",
    *"中\uf900\U00020000\U0002f800한글가ごパ。дЖकिোไม้ك\ue000\u0378😀",
]
INVALID_UTF8 = [
    *(b"\x80", b"\xbf", b"\xc0\xaf", b"\xc3", b"\xe0\x80\xaf", b"\xe2\x82", b"\xed\xa0\x80"),
    *(b"\xf0\x80\x80\xaf", b"\xf0\x9f\x98", b"\xf4\x90\x80\x80", b"\xf8\x88\x80\x80\x80", b"\xff"),
]

_fragments = st.sampled_from(AWKWARD) | st.sampled_from(AWKWARD) | st.characters(codec="utf-8")
texts = st.lists(_fragments, max_size=40).map("".join)
byte_texts = st.lists(
    _fragments.map(str.encode) | st.sampled_from(INVALID_UTF8) | st.binary(max_size=3), max_size=40
).map(b"".join)
