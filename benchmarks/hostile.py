"""Texts made to be slow or to fill memory: both should grow as the text does."""

import functools
import random
import time
from collections.abc import Callable
from pathlib import Path

import tf_bertprep as bp
from benchmarks.inputs import Model

MEGABYTES = (1, 10, 50, 100)


def _repeating(part: str) -> Callable[[int], bytes]:
    return lambda size: part.encode() * (size // len(part.encode()))


TEXTS: dict[str, Callable[[int], bytes]] = {
    "one endless word": _repeating("a"),
    "accents": _repeating("\u0301\u0323"),
    "marks that NFD reorders": _repeating("\u302e\u1b44"),
    "punctuation": _repeating("!"),
    "spaces": _repeating(" "),
    "random bytes": lambda size: random.Random(0).randbytes(size),
    "backtracking": _repeating("a" * 200 + " "),
}


def _vocab(model: Model, kind: str) -> bp.Vocab:
    if kind == "backtracking":  # From each letter, matching reads to the word's end in vain.
        return bp.Vocab(["[UNK]", "a", "##a", "a" * 200 + "b", "##" + "a" * 200 + "b"])
    return bp.Vocab.load(model.file("vocab.txt"))


def _resident_bytes(field: str) -> int:
    status = Path("/proc/self/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) * 2**10


def figures(model: Model, kind: str) -> dict[str, float]:
    """Tokenizes one string with the op. Memory is the peak above that with the text loaded."""
    import tensorflow as tf

    tokenize = functools.partial(bp.tokenize, _vocab(model, kind))
    tokenize(["Warm up."])
    speeds, memory = {}, {}
    for megabytes in MEGABYTES:
        text = tf.constant([TEXTS[kind](megabytes * 10**6)])
        Path("/proc/self/clear_refs").write_text("5")  # Forgets the earlier peak.
        before, start = _resident_bytes("VmRSS"), time.perf_counter()
        tokenize(text)
        speeds[f"ms a MB, {megabytes} MB"] = (time.perf_counter() - start) * 1e3 / megabytes
        growth = _resident_bytes("VmHWM") - before
        memory[f"bytes a byte, {megabytes} MB"] = growth / (megabytes * 1e6)
    return speeds | memory
