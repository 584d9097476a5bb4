"""UTF-8 decoding and encoding in stock ops, with the same results as the core."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tf_bertprep.ops.portable.constants import Columns
from tf_bertprep.ops.portable.tables import NO_CHARACTER
from tf_bertprep.ops.portable.vectors import after, count_up_to, owners_of, ranges

REPLACEMENT = 0xFFFD
SEPARATOR = 256  # A value outside the range of bytes, which separates words in a byte vector.
_FIRST_OF_SIZE = [0, 0x80, 0x800, 0x10000]
# By sequence length: the lead byte's payload mask and its marker bits.
_LEADS = [(0x7F, 0), (0x1F, 0xC0), (0x0F, 0xE0), (0x07, 0xF0)]
_ROWS_OF_A_SIZE = 5


class Decoded(NamedTuple):
    """The code points of a batch of texts, with a space appended to each text."""

    codes: tf.Tensor
    text_splits: tf.Tensor
    offsets: tf.Tensor  # Each character's byte offset in its own text.

    def in_characters(self, texts: tf.Tensor) -> tf.Tensor:
        """Converts `offsets` to characters. Like the core, it counts every byte that is not a UTF-8
        continuation byte.
        """
        joined = tf.strings.reduce_join(tf.concat([texts, [""]], 0), separator=" ")
        begins_one = tf.io.decode_raw(joined, tf.int8) >= -64
        counts = tf.cumsum(tf.cast(begins_one, tf.int32), exclusive=True)
        owners = owners_of(self.text_splits, self.offsets)
        bases = tf.gather(tf.cumsum(tf.strings.length(texts) + 1, exclusive=True), owners)
        return tf.gather(counts, bases + self.offsets) - tf.gather(counts, bases)


def decode(texts: tf.Tensor, bad_code: int) -> Decoded:
    """Decodes texts, with `bad_code` for each invalid sequence, which may be several bytes long."""
    splits, codes, offsets = tf.raw_ops.UnicodeDecodeWithOffsets(
        input=tf.add(texts, " "), input_encoding="UTF-8", replacement_char=bad_code
    )
    # TensorFlow 2.16 aborts if this op is asked for int32 splits, so they are cast afterwards.
    return Decoded(codes, tf.cast(splits, tf.int32), tf.cast(offsets, tf.int32))


def decode_by_bytes(texts: tf.Tensor) -> Decoded:
    """Decodes texts, with exactly one `NO_CHARACTER` for each invalid byte."""
    decoded = decode(texts, NO_CHARACTER)
    is_bad = decoded.codes == NO_CHARACTER

    def one_code_a_byte() -> Decoded:
        ends = tf.where(is_bad, after(decoded.offsets), decoded.offsets + 1)
        offsets, owners, splits = ranges(decoded.offsets, ends)
        codes = tf.gather(decoded.codes, owners)
        return Decoded(codes, tf.gather(splits, decoded.text_splits), offsets)

    return tf.cond(tf.reduce_any(is_bad), one_code_a_byte, lambda: decoded)  # type: ignore[no-any-return]


def parts(text: tf.Tensor, begins: tf.Tensor, ends: tf.Tensor) -> tf.Tensor:
    """Returns the byte ranges `[begins, ends)` of the scalar string `text`."""
    return tf.raw_ops.Substr(input=text, pos=begins, len=ends - begins)


def sizes_of(codes: tf.Tensor) -> tf.Tensor:
    return count_up_to(_FIRST_OF_SIZE, codes)


def _byte_rules() -> Columns:
    """Builds the table that `encode` uses. For each sequence length and byte position it has a
    shift, a mask and marker bits; the rows past a sequence's end yield `SEPARATOR`.
    """
    rows = np.tile(np.array([0, 0, SEPARATOR], np.int32), (len(_LEADS) + 1, _ROWS_OF_A_SIZE, 1))
    for size, lead in enumerate(_LEADS, 1):
        for index in range(size):
            rows[size, index] = 6 * (size - 1 - index), *((0x3F, 0x80) if index else lead)
    return Columns(*rows.reshape(-1, 3).T)


_BYTE_RULES = _byte_rules()


def encode(codes: tf.Tensor, is_separated: tf.Tensor | None = None) -> tuple[tf.Tensor, ...]:
    """Encodes code points as UTF-8. Returns the bytes, the index of each byte's character, and the
    row splits by character.

    A `SEPARATOR` is inserted after each character at which `is_separated` is true.
    """
    counts = sizes_of(codes)
    firsts = counts * _ROWS_OF_A_SIZE
    if is_separated is not None:
        counts += tf.cast(is_separated, tf.int32)
    rows, owners, splits = ranges(firsts, firsts + counts)
    shifts, masks, high_bits = _BYTE_RULES.at(rows)
    shifted = tf.bitwise.right_shift(tf.gather(codes, owners), shifts)
    return tf.bitwise.bitwise_and(shifted, masks) + high_bits, owners, splits
