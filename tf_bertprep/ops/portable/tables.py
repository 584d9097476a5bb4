"""The constants of the portable graph. The core's own normalizer fills those for characters."""

import dataclasses
import functools
from collections.abc import Mapping

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep.vocab.encoding import encode

PAGE_SIZE = 256
_HASH_RANGE = 2**63 - 1
_CODES_APART = 0x3400  # From the ideographs on, tokens are short.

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

    def role_of(self, code: int) -> int | None:
        """None unless the character is normalized to itself."""
        kind = self.kinds[self.page_starts[code // PAGE_SIZE] + code % PAGE_SIZE]
        part = self.first_parts[kind]
        return (
            int(self.roles[part])
            if self.end_parts[kind] == part + 1 and not self.shifts[part]
            else None
        )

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
    """A hash table without a resource: a perfect hash, and then a comparison."""

    def __init__(self, ids: Mapping[str, int]) -> None:
        tokens = np.array([token.encode(errors="surrogatepass") for token in ids], object)
        with tf.init_scope():
            if not tf.executing_eagerly():
                raise ValueError("This graph of stock ops needs TensorFlow 2; use tf.function.")
            hashes = tf.strings.to_hash_bucket_fast(tokens, _HASH_RANGE).numpy()
        if not np.diff(np.sort(hashes)).all():
            raise ValueError("Two tokens have the same hash, so stock ops cannot tell them apart.")
        self._salts, owners = _perfect_hash(hashes)
        self._tokens = np.append(tokens, [b""])[owners]
        self._ids = np.array([*ids.values(), -1], np.int32)[owners]
        self.longest = max(map(len, ids))
        # Of the tokens that begin with each character, whether after "##" or not.
        self._longest_by_code = np.ones(_CODES_APART + 1, np.int32)
        spellings = [each for token in ids for each in (token, token.removeprefix("##")) if each]
        codes = np.minimum([ord(each[0]) for each in spellings], _CODES_APART)
        np.maximum.at(self._longest_by_code, codes, list(map(len, spellings)))

    def longest_from(self, codes: tf.Tensor) -> tf.Tensor:
        return tf.gather(self._longest_by_code, tf.minimum(codes, _CODES_APART))

    def look_up(self, texts: tf.Tensor) -> tf.Tensor:
        """Returns the id of each string, or -1."""
        hashes = tf.strings.to_hash_bucket_fast(texts, _HASH_RANGE)
        salts = tf.gather(self._salts, hashes % len(self._salts))
        slots = tf.bitwise.bitwise_xor(hashes, salts) % len(self._ids)
        return tf.where(tf.gather(self._tokens, slots) == texts, tf.gather(self._ids, slots), -1)


def _perfect_hash(hashes: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Finds a salt for each bucket that sends its hashes to free slots, the fullest buckets first.

    Returns the salts, and the index of the hash in each slot, or -1.
    """
    salts = np.zeros(len(hashes) // 2 + 1, np.int64)
    owners = np.full(len(hashes) * 3 // 2 | 1, -1)
    buckets, random = hashes % len(salts), np.random.default_rng(0)
    sizes = np.bincount(buckets)[buckets]
    for size in np.unique(sizes)[::-1]:
        members = np.flatnonzero(sizes == size)
        waiting = members[np.argsort(buckets[members])].reshape(-1, size)
        while len(waiting):
            salts[buckets[waiting[:, 0]]] = tried = random.integers(2**62, size=len(waiting))
            slots = (hashes[waiting] ^ tried[:, None]) % len(owners)
            _, inverse, claims = np.unique(slots.ravel(), return_inverse=True, return_counts=True)
            fits = ((claims[inverse].reshape(slots.shape) == 1) & (owners[slots] < 0)).all(1)
            owners[slots[fits]], waiting = waiting[fits], waiting[~fits]
    return salts, owners
