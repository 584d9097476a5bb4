"""Counts words exactly, spilling to disk to bound memory, so the order of the texts never
matters.
"""

import contextlib
import functools
import tempfile
from collections.abc import Iterable, Sequence
from typing import IO

from tf_bertprep import _core
from tf_bertprep._base.threads import usable_cores

# When the table of counts grows past this, it is spilled to temporary files.
MAX_TABLE_BYTES = 2**28
# The total size of the most frequent distinct words, which are all that the learner sees.
MAX_LEARNED_BYTES = 2**24
_PARTS = 128


def count_words(batches: Iterable[Sequence[str | bytes]], vocab: bytes) -> _core.WordCounts:
    """Returns the counts of the most frequent words, normalized by the options of the serialized
    `vocab`.
    """
    counts = _core.WordCounts(vocab)
    with contextlib.ExitStack() as files:
        parts: list[IO[bytes]] = []
        for batch in batches:
            counts.add_texts(batch, usable_cores())
            if counts.memory_bytes > MAX_TABLE_BYTES:
                parts = parts or [
                    files.enter_context(tempfile.TemporaryFile()) for _ in range(_PARTS)
                ]
                _spill(counts, parts)
        if parts:
            _spill(counts, parts)
        # Words are partitioned by hash, so a word's count is final once its partition is read.
        for part in parts:
            part.seek(0)
            for lines in iter(functools.partial(part.readlines, 2**20), []):
                counts.add_lines(b"".join(lines))
            if counts.memory_bytes > MAX_TABLE_BYTES:
                counts.keep_commonest(MAX_LEARNED_BYTES)
    counts.keep_commonest(MAX_LEARNED_BYTES)
    return counts


def _spill(counts: _core.WordCounts, parts: Sequence[IO[bytes]]) -> None:
    for part, lines in zip(parts, counts.take_lines(len(parts)), strict=True):
        part.write(lines)
