"""GPT-2's mapping from bytes to printable characters, in which byte-level BPE spells tokens."""

_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
# A printable Latin-1 byte maps to itself. The other bytes map to U+0100 onwards, in order.
CHARACTER_OF_BYTE = {byte: chr(byte) for byte in _PRINTABLE} | {
    byte: chr(0x100 + i) for i, byte in enumerate(sorted({*range(0x100)} - {*_PRINTABLE}))
}
