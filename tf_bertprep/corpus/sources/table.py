"""A column of texts that can be sliced: of pandas, polars, Arrow, `datasets` or NumPy."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tf_bertprep._base.types import Unchecked
from tf_bertprep.corpus import groups, parts
from tf_bertprep.corpus.formats import records
from tf_bertprep.corpus.groups import Blocks, Reader
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.sources.text import TextCorpus

NAME = "The dataset"
_SAMPLED_ROWS = 256


def as_blocks(numbered: Iterable[tuple[int, bytes]]) -> Blocks:
    columns = list(zip(*numbered, strict=True)) or [(), ()]
    return Blocks(0, NAME.encode(), True, *columns)


def texts_of(values: Iterable[object], first: int, options: Options) -> Iterator[tuple[int, bytes]]:
    return records.texts_of(values, first, f"{NAME}, document", options)


def digest(values: Iterable[object]) -> str:
    return hashlib.sha256(ascii(list(values)).encode()).hexdigest()[:16]


class Table(TextCorpus):
    unused_options = frozenset(["documents", "corpus_format"])

    def __init__(self, table: Unchecked, options: Options) -> None:
        """Takes a column, or a table with the column `text_field`."""
        super().__init__(NAME.lower(), options)
        self._column, self._record_key = table, None
        if (columns := getattr(table, "column_names", getattr(table, "columns", None))) is not None:
            try:
                name, *inner = records.path_to(options.text_field, columns)
            except ValueError as error:
                raise ValueError(f"corpus: {error}") from None
            self._column, self._record_key = table[name], name if inner else None
        self._rows = len(self._column)
        step = max(1, self._rows // _SAMPLED_ROWS)
        self._sample = [self._values(row, row + 1)[0] for row in range(0, self._rows, step)]
        sizes = [len(str(value)) + 64 for value in self._sample] or [1]
        self._row_bytes = sum(sizes) // len(sizes)
        self.size = self._row_bytes * self._rows

    def _values(self, begin: int, end: int) -> list[Any]:
        column: Any = getattr(self._column, "iloc", self._column)
        rows = column[begin:end]
        methods = (getattr(rows, name, None) for name in ("to_pylist", "tolist", "to_list"))
        to_list = next(filter(None, methods), None)
        values = to_list() if to_list else list(rows)
        return [{self._record_key: v} for v in values] if self._record_key else values

    def _readers(self, options: Options) -> list[Reader]:
        """A unit holds runs of rows from all over the column, each of about a block's size."""
        block_bytes = parts.block_bytes(self._row_bytes * self._rows, options.part[1])
        deck = parts.Deck(
            [self._rows],
            block_size=max(1, block_bytes // self._row_bytes),
            hand_size=groups.GROUP_BLOCKS,
            part=options.part,
            shuffle=options.shuffle,
        )

        def of_unit(unit: int, key: Sequence[int]) -> Iterator[list[Blocks]]:
            yield [
                as_blocks(texts_of(self._values(begin, end), begin + 1, options))
                for _, begin, end in deck.deal(unit, key)
            ]

        return [Reader(deck.hand_count, of_unit)]

    def fingerprint(self) -> str:
        return digest([self._rows, *self._sample])
