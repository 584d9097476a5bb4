"""UTF-8 as the core reads and writes it."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tf_bertprep.ops.portable.constants import Columns
from tf_bertprep.ops.portable.tables import NO_CHARACTER
from tf_bertprep.ops.portable.vectors import after, count_up_to, owners_of, ranges

REPLACEMENT = 0xFFFD
SEPARATOR = 256  # Among bytes.
_FIRST_OF_SIZE = [0, 0x80, 0x800, 0x10000]
_LEADS = [(0x7F, 0), (0x1F, 0xC0), (0x0F, 0xE0), (0x07, 0xF0)]  # A mask, and the bits beside it.
_ROWS_OF_A_SIZE = 5


class Decoded(NamedTuple):
    """The characters of some texts, with a space after each text."""

    codes: tf.Tensor
    text_splits: tf.Tensor
    offsets: tf.Tensor  # In the bytes of each character's own text.

    def in_characters(self, texts: tf.Tensor) -> tf.Tensor:
        """Returns the offsets as the core counts characters: the bytes that continue none."""
        joined = tf.strings.reduce_join(tf.concat([texts, [""]], 0), separator=" ")
        begins_one = tf.io.decode_raw(joined, tf.int8) >= -64
        counts = tf.cumsum(tf.cast(begins_one, tf.int32), exclusive=True)
        owners = owners_of(self.text_splits, self.offsets)
        bases = tf.gather(tf.cumsum(tf.strings.length(texts) + 1, exclusive=True), owners)
        return tf.gather(counts, bases + self.offsets) - tf.gather(counts, bases)


def decode(texts: tf.Tensor, bad_code: int) -> Decoded:
    """`bad_code` stands for a byte that is not UTF-8, or for a few of them."""
    splits, codes, offsets = tf.raw_ops.UnicodeDecodeWithOffsets(
        input=tf.add(texts, " "), input_encoding="UTF-8", replacement_char=bad_code
    )
    # Asked for int32 splits, TensorFlow 2.16 aborts.
    return Decoded(codes, tf.cast(splits, tf.int32), tf.cast(offsets, tf.int32))


def decode_by_bytes(texts: tf.Tensor) -> Decoded:
    """Gives `NO_CHARACTER` for each bad byte, however the decoder groups them."""
    decoded = decode(texts, NO_CHARACTER)
    is_bad = decoded.codes == NO_CHARACTER

    def apart() -> Decoded:
        ends = tf.where(is_bad, after(decoded.offsets), decoded.offsets + 1)
        offsets, owners, splits = ranges(decoded.offsets, ends)
        codes = tf.gather(decoded.codes, owners)
        return Decoded(codes, tf.gather(splits, decoded.text_splits), offsets)

    return tf.cond(tf.reduce_any(is_bad), apart, lambda: decoded)  # type: ignore[no-any-return]


def parts(text: tf.Tensor, begins: tf.Tensor, ends: tf.Tensor) -> tf.Tensor:
    """Returns stretches of the bytes of one string."""
    return tf.raw_ops.Substr(input=text, pos=begins, len=ends - begins)


def sizes_of(codes: tf.Tensor) -> tf.Tensor:
    return count_up_to(_FIRST_OF_SIZE, codes)


def _byte_rules() -> Columns:
    """For each size of character, the shift, mask and high bits of each byte, then a separator."""
    rows = np.tile(np.array([0, 0, SEPARATOR], np.int32), (len(_LEADS) + 1, _ROWS_OF_A_SIZE, 1))
    for size, lead in enumerate(_LEADS, 1):
        for index in range(size):
            rows[size, index] = 6 * (size - 1 - index), *((0x3F, 0x80) if index else lead)
    return Columns(*rows.reshape(-1, 3).T)


_BYTE_RULES = _byte_rules()


def encode(codes: tf.Tensor, is_separated: tf.Tensor | None = None) -> tuple[tf.Tensor, ...]:
    """Returns the bytes, the character that each is from, and their splits by character.

    A `SEPARATOR` follows each character that `is_separated`.
    """
    counts = sizes_of(codes)
    firsts = counts * _ROWS_OF_A_SIZE
    if is_separated is not None:
        counts += tf.cast(is_separated, tf.int32)
    rows, owners, splits = ranges(firsts, firsts + counts)
    shifts, masks, high_bits = _BYTE_RULES.at(rows)
    shifted = tf.bitwise.right_shift(tf.gather(codes, owners), shifts)
    return tf.bitwise.bitwise_and(shifted, masks) + high_bits, owners, splits
