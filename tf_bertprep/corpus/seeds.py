"""The seeds of a dataset's later iterations, and of a source's further passes in a mixture."""

import functools
import hashlib

_WORD = 2**32 - 1


def of_iteration(seed: int, iteration: int) -> int:
    """Returns an iteration's seed, as tf.data's random dataset gives it. The first is `seed`."""
    return seed ^ _draw(0) ^ _draw(iteration)


@functools.lru_cache(256)  # The many small sources of a mixture ask for the same seeds.
def of_repeat(seed: int, repeat: int) -> int:
    digest = hashlib.sha256(f"{seed} {repeat}".encode()).digest()
    return int.from_bytes(digest[:8], "little", signed=True) if repeat else seed


def _draw(iteration: int) -> int:
    """Each iteration takes two words from the generator of the seeds (1, 1) as its own seeds."""
    block, half = divmod(iteration, 2)
    seed, seed2 = _philox(1, 1, block)[2 * half :][:2]
    return _philox(seed, seed2, 0)[0]


def _philox(seed: int, seed2: int, block: int) -> list[int]:
    """Philox-4x32-10 (Salmon and others, 2011), seeded as TensorFlow does for 32-bit seeds."""
    words, key = [block, 0, seed2, 0], [seed, 0]
    for _ in range(10):
        first, second = words[0] * 0xD2511F53, words[2] * 0xCD9E8D57
        words = [
            second >> 32 ^ words[1] ^ key[0],
            second & _WORD,
            first >> 32 ^ words[3] ^ key[1],
            first & _WORD,
        ]
        key = [(key[0] + 0x9E3779B9) & _WORD, (key[1] + 0xBB67AE85) & _WORD]
    return words
