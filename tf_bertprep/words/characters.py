"""Python's `str.lower` and `list(text)` in stock ops.

Both slice the text's bytes, since TensorFlow's encoder would replace noncharacters. TensorFlow's
lower-casing is not used beyond ASCII, since it follows another version of Unicode.
"""

import functools
import sys
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from tf_bertprep.ops.portable import normalizer, tables
from tf_bertprep.ops.portable.vectors import places_of, search, with_end


class _Casing(NamedTuple):
    # The sorted code points that lower-casing changes, and the final sigma.
    capitals: NDArray[np.int32]
    small_forms: list[str]
    # The first code point of each range of code points that share a case class for the final-sigma
    # rule.
    run_starts: NDArray[np.int32]
    run_casing: NDArray[np.int32]


@functools.cache
def _casing() -> _Casing:
    """Builds the case tables from the running Python, so that graphs agree with
    `texts_to_sequences`.
    """
    codes = np.arange(sys.maxunicode + 1, dtype="<u4")

    def lowered(pattern: str) -> NDArray[np.uint32]:
        """Returns, for each code point, `pattern` in lower case with that code point in place of
        "?".
        """
        rows = np.tile(np.frombuffer(f"{pattern} ".encode("utf-32-le"), "<u4"), (len(codes), 1))
        # "İ" lower-cases to two characters, which would shift the rows.
        rows[:, pattern.index("?")] = np.where(codes == ord("İ"), ord("I"), codes)
        text = rows.tobytes().decode("utf-32-le", "surrogatepass").lower()
        return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").reshape(rows.shape)

    is_cased = lowered("?Σ")[:, 1] == ord("ς")
    is_ignored = ~is_cased & (lowered("A?Σ")[:, 2] == ord("ς"))
    casing = np.select([is_cased, is_ignored], [tables.CASED, tables.IGNORED], tables.UNCASED)
    starts = np.flatnonzero(np.diff(casing, prepend=-1))
    capitals = np.flatnonzero((lowered("?")[:, 0] != codes) | (codes == ord("ς")))
    return _Casing(
        capitals.astype(np.int32),
        [chr(code).lower() for code in capitals],
        starts.astype(np.int32),
        casing[starts].astype(np.int32),
    )


class _Decoded(NamedTuple):
    joined: tf.Tensor  # All the texts, concatenated into one string.
    codes: tf.Tensor
    bounds: tf.Tensor  # Each character's byte offset in `joined`, and then the total size.
    row_splits: tf.Tensor

    def cut(self, begins: tf.Tensor, ends: tf.Tensor) -> tf.Tensor:
        """Returns the substrings from character index `begins` to `ends`."""
        first, last = tf.gather(self.bounds, begins), tf.gather(self.bounds, ends)
        return tf.strings.substr(self.joined, first, last - first)


def _decode(texts: tf.Tensor) -> _Decoded:
    splits, codes, offsets = tf.raw_ops.UnicodeDecodeWithOffsets(
        input=texts, input_encoding="UTF-8", errors="replace"
    )
    sizes = tf.cast(tf.strings.length(texts), tf.int64)
    rows = tf.ragged.row_splits_to_segment_ids(splits)
    begins = offsets + tf.gather(tf.cumsum(sizes, exclusive=True), rows)
    bounds = tf.concat([begins, [tf.reduce_sum(sizes)]], 0)
    return _Decoded(tf.strings.reduce_join(texts), codes, bounds, splits)


def split(texts: tf.Tensor) -> tf.RaggedTensor:
    decoded = _decode(texts)
    places = tf.range(tf.size(decoded.codes))
    characters = decoded.cut(places, places + 1)
    return tf.RaggedTensor.from_row_splits(characters, decoded.row_splits, validate=False)


def lower(texts: tf.Tensor) -> tf.Tensor:
    texts = tf.strings.lower(texts)  # A fast pass that handles only ASCII.
    others = places_of(~tf.strings.regex_full_match(texts, r"[\x00-\x7f]*"))
    lowered = _lower_any(tf.gather(texts, others))
    return tf.tensor_scatter_nd_update(texts, others[:, None], lowered)


def _lower_any(texts: tf.Tensor) -> tf.Tensor:
    casing = _casing()
    # A space before each text stops the final-sigma rule from seeing the previous text. It is
    # removed below.
    decoded = _decode(tf.strings.join([" ", texts]))
    codes = normalizer.with_final_sigmas(
        decoded.codes,
        lambda codes: tf.gather(casing.run_casing, search(casing.run_starts, codes + 1) - 1),
    )
    forms = search(casing.capitals[:-1], codes)
    firsts = tf.cast(decoded.row_splits[:-1], tf.int32)
    forms = tf.where(tf.equal(tf.gather(casing.capitals, forms), codes), forms + 1, -1)
    forms = tf.tensor_scatter_nd_update(forms, firsts[:, None], tf.zeros_like(firsts))

    cuts = places_of(forms >= 0)
    replacements = tf.gather(["", *casing.small_forms], tf.gather(forms, cuts))
    parts = tf.strings.join([replacements, decoded.cut(cuts + 1, with_end(cuts, codes)[1:])])
    return tf.strings.unsorted_segment_join(parts, search(firsts, cuts + 1) - 1, tf.size(texts))
