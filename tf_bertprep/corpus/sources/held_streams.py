"""Shuffles records that can only be read from their file's start, by holding them in memory."""

import functools
import threading
from collections.abc import Iterator, Sequence

from tf_bertprep.corpus import groups
from tf_bertprep.corpus.formats.file import CorpusFile
from tf_bertprep.corpus.groups import Blocks, Reader
from tf_bertprep.corpus.parts import Deck

MAX_GROUPS = 8  # This many groups hold 64 MiB of decompressed text.


def dealt(in_order: Reader, files: Sequence[CorpusFile], size: int, group_blocks: int) -> Reader:
    """Returns a shuffled reader, each of whose units of work is one group.

    `in_order` is the unshuffled reader of a part of the corpus, and `size` its rough size.
    `group_blocks` is the share of a group that these files have.
    """
    count = max(1, -(-size // (group_blocks * groups.BLOCK_BYTES)))

    # Several threads read units of work at once, and the first of them loads the files.
    lock = threading.Lock()

    def streamed() -> Iterator[list[Blocks]]:
        for unit in range(in_order.unit_count):
            yield from in_order.groups(unit, [0])

    @functools.cache
    def held() -> list[Blocks] | None:
        """Loads all the records. Returns None if they are far larger than estimated, as those of a
        dictionary-encoded Parquet file can be.
        """
        runs: list[Blocks] = []
        for number, group in enumerate(streamed()):
            if number == 2 * MAX_GROUPS:
                return None
            runs += group
        return runs

    def of_unit(unit: int, key: Sequence[int]) -> Iterator[list[Blocks]]:
        with lock:
            runs = held()
        if runs is None:
            yield from streamed() if unit == 0 else ()
            return
        deck = Deck([len(runs)], hand_size=max(1, -(-len(runs) // count)), shuffle=True)
        if unit < deck.hand_count:
            group = [runs[number] for _, number, _ in deck.deal(unit, key)]
            for number in {run.file for run in group}:
                files[number - files[0].number].check_unchanged()
            yield group

    return Reader(count if in_order.unit_count else 0, of_unit)
