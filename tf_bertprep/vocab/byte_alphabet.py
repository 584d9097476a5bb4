"""GPT-2's alphabet, in which BPE on bytes spells its tokens."""

_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
# A printable byte of Latin-1 is itself, and the others follow U+00FF.
CHARACTER_OF_BYTE = {byte: chr(byte) for byte in _PRINTABLE} | {
    byte: chr(0x100 + i) for i, byte in enumerate(sorted({*range(0x100)} - {*_PRINTABLE}))
}
