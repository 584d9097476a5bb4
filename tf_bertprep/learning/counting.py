"""Counts words exactly in bounded memory, so that the order of the texts cannot matter."""

import contextlib
import functools
import tempfile
from collections.abc import Iterable, Sequence
from typing import IO

from tf_bertprep import _core
from tf_bertprep._base.threads import usable_cores

MAX_TABLE_BYTES = 2**28  # Past this, counts wait in temporary files.
MAX_LEARNED_BYTES = 2**24  # Of the commonest distinct words, end to end.
_PARTS = 128


def count_words(batches: Iterable[Sequence[str | bytes]], vocab: bytes) -> _core.WordCounts:
    """Returns the commonest words, normalized as the serialized `vocab` would."""
    counts = _core.WordCounts(vocab)
    with contextlib.ExitStack() as files:
        parts: list[IO[bytes]] = []
        for batch in batches:
            counts.add_texts(batch, usable_cores())
            if counts.memory_bytes > MAX_TABLE_BYTES:
                parts = parts or [
                    files.enter_context(tempfile.TemporaryFile()) for _ in range(_PARTS)
                ]
                _set_aside(counts, parts)
        if parts:
            _set_aside(counts, parts)
        # No word is in two parts, so the counts of each are final once it is read.
        for part in parts:
            part.seek(0)
            for lines in iter(functools.partial(part.readlines, 2**20), []):
                counts.add_lines(b"".join(lines))
            if counts.memory_bytes > MAX_TABLE_BYTES:
                counts.keep_commonest(MAX_LEARNED_BYTES)
    counts.keep_commonest(MAX_LEARNED_BYTES)
    return counts


def _set_aside(counts: _core.WordCounts, parts: Sequence[IO[bytes]]) -> None:
    for part, lines in zip(parts, counts.take_lines(len(parts)), strict=True):
        part.write(lines)
