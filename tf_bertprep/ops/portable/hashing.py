"""Lookup tables that need no TensorFlow resource: a perfect hash, then a comparison of the key."""

import functools
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from tf_bertprep.ops.portable.constants import Columns, Constant, Numbers, require_eager

_HASH_RANGE = 2**63 - 1
_MOST_TRIES = 1000
# `ShortTokenLookup` holds tokens of up to `_SHORT` bytes, and packs each id and byte length as `id
# * _SIZES + length`.
_SHORT, _SIZES = 16, 32


class PerfectHash:
    """A perfect hash of distinct, non-negative keys, by the hash-and-displace method.

    Keys are grouped into buckets. Largest bucket first, each gets a random salt that sends its keys
    to free slots of the hash table.
    """

    def __init__(self, keys: NDArray[np.int64]) -> None:
        # For each slot of the hash table, the index of its key, or -1 if the slot is empty.
        self.owners = np.full(_prime_from(len(keys) * 5 // 4 + 8), -1)
        salts = np.zeros(_prime_from(len(keys) // 2), np.int64)
        # Regularly spaced keys can overfill one bucket, so another bucket count is tried.
        while not self._place(keys, salts):
            salts = np.zeros(_prime_from(len(salts) + 1), np.int64)
        self._salts = Constant(salts)

    def _place(self, keys: NDArray[np.int64], salts: NDArray[np.int64]) -> bool:
        """Tries to find a salt for every bucket, filling `salts` and `owners`. Returns whether it
        did.
        """
        self.owners[:] = -1
        buckets, random = keys % len(salts), np.random.default_rng(0)
        sizes = np.bincount(buckets)[buckets]
        for size in np.unique(sizes)[::-1]:
            members = np.flatnonzero(sizes == size)
            waiting = members[np.argsort(buckets[members])].reshape(-1, size)
            for _ in range(_MOST_TRIES):
                salts[buckets[waiting[:, 0]]] = tried = random.integers(2**63, size=len(waiting))
                slots = (keys[waiting] ^ tried[:, None]) % len(self.owners)
                claims = np.bincount(slots.ravel(), minlength=len(self.owners))
                fits = ((claims[slots] == 1) & (self.owners[slots] < 0)).all(1)
                self.owners[slots[fits]], waiting = waiting[fits], waiting[~fits]
                if not len(waiting):
                    break
            else:
                return False
        return True

    def slots_of(self, keys: tf.Tensor) -> tf.Tensor:
        salts = self._salts.at(keys % len(self._salts))
        return tf.bitwise.bitwise_xor(keys, salts) % len(self.owners)


def _prime_from(number: int) -> int:
    """Returns the least prime that is at least `number` and 3. A prime table size spreads keys that
    differ in only a few bits.
    """
    number = max(number, 3)
    while not (number % np.arange(2, int(number**0.5) + 1)).all():
        number += 1
    return number


def key_of(*numbers: Any) -> Any:
    """Packs two ids, or up to three code points, into one int64 key. Takes integers or tensors."""
    bits = 63 // len(numbers)
    wide = (tf.cast(each, tf.int64) if tf.is_tensor(each) else each for each in numbers)
    return functools.reduce(lambda key, each: key * 2**bits + each, wide)


class IntegerLookup:
    """A constant map from int64 keys to rows of int32 values."""

    def __init__(self, rows: Mapping[int, Sequence[int]], absent: Sequence[int]) -> None:
        """The keys of `rows` must not be negative. Looking up any other key gives the row
        `absent`.
        """
        keys = np.fromiter(rows, np.int64, len(rows))
        self._hash = PerfectHash(keys)
        self._keys = Constant(np.append(keys, -1)[self._hash.owners])
        self._rows = Columns(*np.array([*rows.values(), absent])[self._hash.owners].T)
        self._empty_slot = int(self._hash.owners.argmin())

    def look_up(self, keys: tf.Tensor) -> list[tf.Tensor]:
        """Returns the values for `keys`, as one tensor of the same shape for each column."""
        slots = self._hash.slots_of(keys)
        return self._rows.at(tf.where(self._keys.at(slots) == keys, slots, self._empty_slot))


class TokenLookup:
    def __init__(self, ids: Mapping[str, int]) -> None:
        self._hash = _hash_of(ids)
        tokens = np.array([*map(_encoded, ids), b""], object)
        self._tokens = Constant(tokens[self._hash.owners])
        self._ids = Numbers(np.array([*ids.values(), -1])[self._hash.owners])

    def look_up(self, texts: tf.Tensor) -> tf.Tensor:
        """Returns each string's token id, or -1 if it is not a token."""
        slots = self._hash.slots_of(tf.strings.to_hash_bucket_fast(texts, _HASH_RANGE))
        return tf.where(self._tokens.at(slots) == texts, self._ids.at(slots), -1)


class ShortTokenLookup:
    """A map from tokens of up to 16 bytes to ids, which stores the tokens as int32 values.

    A string table would slow loading: TensorFlow copies a graph many times before its first run,
    and copies strings one at a time.
    """

    def __init__(self, ids: Mapping[str, int]) -> None:
        ids = {token: id_ for token, id_ in ids.items() if len(_encoded(token)) <= _SHORT}
        tokens = [*map(_encoded, ids), b""]
        self._hash = _hash_of(ids)
        spellings = np.array(tokens, f"S{_SHORT}").view("<i4").reshape(len(tokens), -1)
        sizes_and_ids = np.array([*ids.values(), -1]) * _SIZES + list(map(len, tokens))
        entries = np.column_stack([spellings, sizes_and_ids]).astype(np.int32)
        self._entries = Constant(entries[self._hash.owners])

    def look_up(self, texts: tf.Tensor) -> tf.Tensor:
        """Returns each string's token id, or -1 if it is not a token of at most 16 bytes."""
        slots = self._hash.slots_of(tf.strings.to_hash_bucket_fast(texts, _HASH_RANGE))
        *stored, last = tf.unstack(self._entries.at(slots), axis=1)
        spelled = tf.raw_ops.DecodePaddedRaw(
            input_bytes=texts, fixed_length=_SHORT, out_type=tf.int32
        )
        is_found = tf.bitwise.bitwise_and(last, _SIZES - 1) == tf.strings.length(texts)
        for own, given in zip(stored, tf.unstack(spelled, len(stored), axis=1), strict=True):
            is_found &= own == given
        return tf.where(is_found, last // _SIZES, -1)


def _encoded(token: str) -> bytes:
    return token.encode(errors="surrogatepass")


def _hash_of(tokens: Collection[str]) -> PerfectHash:
    with tf.init_scope():
        require_eager()
        texts = tf.constant(np.array(list(map(_encoded, tokens)), object), tf.string)
        hashes = tf.strings.to_hash_bucket_fast(texts, _HASH_RANGE).numpy()
    if not np.diff(np.sort(hashes)).all():
        raise ValueError("Two tokens have the same hash, so stock ops cannot tell them apart.")
    return PerfectHash(hashes)
