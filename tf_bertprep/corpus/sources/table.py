"""A corpus that is a column that can be sliced: of pandas, polars, Arrow, `datasets` or NumPy."""

import contextlib
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tf_bertprep import _core
from tf_bertprep._base import arguments, extras
from tf_bertprep._base.types import Unchecked
from tf_bertprep.corpus import groups, parts
from tf_bertprep.corpus.formats import columnar, records
from tf_bertprep.corpus.groups import Blocks, Reader
from tf_bertprep.corpus.options import Field, Options
from tf_bertprep.corpus.sources.text import TextCorpus

NAME = "The dataset"
_SAMPLED_ROWS = 256


def _locate(number: int) -> str:
    return f"{NAME}, document {number}"


def as_blocks(texts: _core.PlacedTexts) -> Blocks:
    return Blocks(0, NAME.encode(), True, texts, _locate)


def texts_of(values: Iterable[object], first: int, options: Options) -> Iterator[tuple[int, bytes]]:
    """Yields the number and the text of each value, counting from `first`."""
    fields = options.text_fields
    for number, value in enumerate(values, first):
        try:
            text = records.text_of(value, fields)
        except ValueError as error:
            if options.on_bad == "error":
                raise ValueError(f"{_locate(number)}: {error}") from None
            text = records.Broken(str(error))
        yield number, text


def digest(values: Iterable[object]) -> str:
    return hashlib.sha256(ascii(list(values)).encode()).hexdigest()[:16]


def unused_options(sample: Sequence[object], options: Options) -> frozenset[str]:
    """Returns the reading options that have no effect on documents like those in `sample`."""
    by_number = isinstance(options.text_fields[0], int)
    has_fields = any(
        records.is_record(each) or (by_number and isinstance(each, list | tuple)) for each in sample
    )
    return frozenset(
        ["documents", "corpus_format", "config", *([] if has_fields else ["text_field"])]
    )


def _in_arrow(table: Unchecked, names: Sequence[str], fields: Sequence[Field]) -> Any:
    """Returns an object whose slices are Arrow tables, or None if the data is not Arrow's."""
    library = type(table).__module__.partition(".")[0]
    if library == "datasets" and hasattr(table, "with_format"):
        # A transform computes other values than those that are stored.
        is_stored = table.format["type"] != "custom" and not table.format["format_kwargs"]
        return table.with_format("arrow", columns=names) if is_stored else None
    if library != "pyarrow":
        return None
    if hasattr(table, "column_names"):
        return table.select(names)
    return extras.load("pyarrow").table({str(fields[0]): table}) if len(fields) == 1 else None


class Table(TextCorpus):
    def __init__(self, table: Unchecked, options: Options) -> None:
        """Takes a column, or a table with the columns of `text_field`."""
        super().__init__(NAME.lower(), options)
        fields = options.text_fields
        self._columns: dict[str, Any] = {"": table}
        self._gives_records = False
        text_columns = []
        if (names := getattr(table, "column_names", getattr(table, "columns", None))) is not None:
            try:
                paths = {field: records.path_to(field, names) for field in fields}
            except ValueError as error:
                raise ValueError(f"corpus: {error}") from None
            self._columns = {
                str(field) if isinstance(field, int) else name: table[name]
                for field, (name, *_) in paths.items()
            }
            self._gives_records = sum(map(len, paths.values())) > 1 or isinstance(fields[0], int)
            text_columns = list(dict.fromkeys(name for name, *_ in paths.values()))
        # A number counts among all columns, so it means nothing once some are selected.
        is_named = isinstance(fields[0], str)
        self._arrow = _in_arrow(table, text_columns, fields) if is_named else None
        self.reads_on_any_thread = self._arrow is not None  # Arrow's data is immutable.
        self._rows = len(next(iter(self._columns.values())))
        step = max(1, self._rows // _SAMPLED_ROWS)
        self._sample = [self._values(row, row + 1)[0] for row in range(0, self._rows, step)]
        sizes = [len(str(value)) + 64 for value in self._sample] or [1]
        self._row_bytes = sum(sizes) // len(sizes)
        self.size = self._row_bytes * self._rows
        self.unused_options = unused_options(self._sample if names is None else [{}], options)

    def _values(self, begin: int, end: int) -> list[Any]:
        sliceable: list[Any] = [getattr(each, "iloc", each) for each in self._columns.values()]
        columns = [list(arguments.as_python(each[begin:end])) for each in sliceable]
        if not self._gives_records:
            return columns[0]
        return [dict(zip(self._columns, row, strict=True)) for row in zip(*columns, strict=True)]

    def _texts(self, begin: int, end: int) -> _core.PlacedTexts:
        if self._arrow is not None:
            # Rows that cannot be converted together go one by one, which finds the broken one.
            with contextlib.suppress(ValueError, NotImplementedError):
                return columnar.texts_of_table(
                    self._arrow[begin:end], self.options.text_fields, begin
                )
        return _core.PlacedTexts(list(texts_of(self._values(begin, end), begin + 1, self.options)))

    def _readers(self, options: Options) -> list[Reader]:
        """Returns one reader, whose units of work each hold ranges of rows from all over the
        column. A range has about a block's size.
        """
        block_bytes = parts.block_bytes(self._row_bytes * self._rows, options.part[1])
        deck = parts.Deck(
            [self._rows],
            block_size=max(1, block_bytes // self._row_bytes),
            hand_size=groups.GROUP_BLOCKS,
            part=options.part,
            shuffle=options.shuffle,
        )

        def of_unit(unit: int, key: Sequence[int]) -> Iterator[list[Blocks]]:
            yield [as_blocks(self._texts(begin, end)) for _, begin, end in deck.deal(unit, key)]

        return [Reader(deck.hand_count, of_unit)]

    def fingerprint(self) -> str:
        return digest([self._rows, *self._sample])
