"""The constants of the portable graph. The core's own normalizer fills those for characters."""

import dataclasses
import functools
from collections.abc import Callable, Mapping

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep.ops.portable.vectors import search
from tf_bertprep.vocab.encoding import encode

PAGE_SIZE = 256
_HASH_RANGE = 2**63 - 1

# A part's role: the core's WordRole, or an accent to strip.
LETTER, SPACE, ALONE, ACCENT = range(4)
# What a character is to a capital sigma that looks for letters beside it.
UNCASED, CASED, IGNORED = range(3)
# What a character is at the edge of an added token, if anything.
IN_WORD, WHITE_SPACE = 1, 2
FIRST_TOKEN = 0x110000  # A code from here on is an added token.

Array = NDArray[np.int32]


@dataclasses.dataclass(frozen=True)
class Characters:
    """Characters that behave alike share a kind. A kind normalizes to a range of parts."""

    page_starts: Array
    kinds: Array  # By page.
    # By kind.
    casing: Array
    edges: Array
    first_parts: Array
    end_parts: Array
    # By part.
    shifts: Array  # From the character's code to the part's.
    roles: Array
    combining_classes: Array
    takes_accents: Array  # Into its offsets.
    joins_previous: Array  # It is an accent that may be taken so.
    is_padded: Array  # With spaces, where added tokens are sought.

    def kinds_of(self, codes: tf.Tensor) -> tf.Tensor:
        places = tf.gather(self.page_starts, codes // PAGE_SIZE) + codes % PAGE_SIZE
        return tf.gather(self.kinds, places)

    def casing_of(self, codes: tf.Tensor) -> tf.Tensor:
        return tf.gather(self.casing, self.kinds_of(codes))


def as_plain(codes: tf.Tensor) -> tf.Tensor:
    """Replaces each added token by a character that behaves as it should: a word on its own."""
    return tf.where(codes < FIRST_TOKEN, codes, ord("!"))


@functools.cache
def characters(**options: int | str) -> Characters:
    """Takes those lines of a serialized vocabulary that decide its normalization."""
    forms = _core.character_forms(encode(["a"], options).data)
    pages: dict[bytes, int] = {}
    numbers = [
        pages.setdefault(page.tobytes(), len(pages))
        for page in forms["kinds"].reshape(-1, PAGE_SIZE)
    ]
    return Characters(
        page_starts=np.array(numbers, np.int32) * PAGE_SIZE,
        **forms | {"kinds": np.frombuffer(b"".join(pages), np.int32)},
    )


class TokenLookup:
    """A hash table without a resource: a search among sorted hashes, and then a comparison."""

    def __init__(self, ids: Mapping[str, int]) -> None:
        tokens = np.array([token.encode(errors="surrogatepass") for token in ids], object)
        with tf.init_scope():
            if not tf.executing_eagerly():
                raise ValueError("This graph of stock ops needs TensorFlow 2; use tf.function.")
            hashes = tf.strings.to_hash_bucket_fast(tokens, _HASH_RANGE).numpy()
        order = np.argsort(hashes)
        if not np.diff(hashes[order]).all():
            raise ValueError("Two tokens have the same hash, so stock ops cannot tell them apart.")
        self._hashes = hashes[order][:-1]  # So that a search never ends past the last token.
        self._tokens = tokens[order]
        self._ids = np.array(list(ids.values()), np.int32)[order]
        self.longest = max(map(len, ids))

    def in_graph(self) -> Callable[[tf.Tensor], tf.Tensor]:
        """Returns a function from strings to ids, or -1. All its calls share the constants."""
        hashes, tokens, ids = map(tf.constant, (self._hashes, self._tokens, self._ids))

        def look_up(texts: tf.Tensor) -> tf.Tensor:
            places = search(hashes, tf.strings.to_hash_bucket_fast(texts, _HASH_RANGE))
            return tf.where(tf.gather(tokens, places) == texts, tf.gather(ids, places), -1)

        return look_up
