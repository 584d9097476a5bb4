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
    name = NAME.lower()
    unused_options = frozenset(["documents", "corpus_format"])

    def __init__(self, table: Unchecked, options: Options) -> None:
        """Takes a column, or a table with the column `text_field`."""
        self.options, self._column, self._record_key = options, table, None
        if (columns := getattr(table, "column_names", getattr(table, "columns", None))) is not None:
            try:
                name, *inner = records.path_to(options.text_field, columns)
            except ValueError as error:
                raise ValueError(f"corpus: {error}") from None
            self._column, self._record_key = table[name], name if inner else None
        self.row_count = len(self._column)
        step = max(1, self.row_count // _SAMPLED_ROWS)
        self._sample = [self.values(row, row + 1)[0] for row in range(0, self.row_count, step)]
        sizes = [len(str(value)) + 64 for value in self._sample] or [1]
        self.row_bytes = sum(sizes) // len(sizes)
        self.size = self.row_bytes * self.row_count

    def values(self, begin: int, end: int) -> list[Any]:
        column: Any = getattr(self._column, "iloc", self._column)
        rows = column[begin:end]
        methods = (getattr(rows, name, None) for name in ("to_pylist", "tolist", "to_list"))
        to_list = next(filter(None, methods), None)
        values = to_list() if to_list else list(rows)
        return [{self._record_key: v} for v in values] if self._record_key else values

    def make_readers(self) -> list[Reader]:
        return [_Rows(self)]

    def fingerprint(self) -> str:
        return digest([self.row_count, *self._sample])


class _Rows:
    """A unit holds runs of rows from all over a column, each of about a block's size."""

    def __init__(self, table: Table) -> None:
        self._table, part = table, table.options.part
        block_bytes = parts.block_bytes(table.row_bytes * table.row_count, part[1])
        self._deck = parts.Deck(
            [table.row_count],
            block_size=max(1, block_bytes // table.row_bytes),
            hand_size=groups.GROUP_BLOCKS,
            part=part,
            shuffle=table.options.shuffle,
        )
        self.unit_count = self._deck.hand_count

    def groups(self, unit: int, key: Sequence[int]) -> Iterator[list[Blocks]]:
        yield [
            as_blocks(texts_of(self._table.values(begin, end), begin + 1, self._table.options))
            for _, begin, end in self._deck.deal(unit, key)
        ]
