"""Takes the texts out of Parquet and Arrow files."""

import contextlib
import functools
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, NamedTuple

from tf_bertprep._base import extras, network
from tf_bertprep.corpus.formats import records
from tf_bertprep.corpus.formats.file import CorpusFile, open_unpacked
from tf_bertprep.corpus.formats.records import Records
from tf_bertprep.corpus.groups import BLOCK_BYTES
from tf_bertprep.corpus.options import Field

Paths = list[list[str]]  # To each field of the text, through any structs.

_MAX_BATCH_ROWS = 1024  # A dictionary can hide how long the texts are.
_END = b"\xff" * 4 + bytes(4)
_ID_LISTS = re.compile(r"(large_|fixed_size_)?list<\w+: u?int\d+( not null)?>(\[\d+\])?")


class RowGroup(NamedTuple):
    number: int
    first_row: int
    rows: int
    size: int  # Of its texts, roughly.


@contextlib.contextmanager
def _opened(file: CorpusFile) -> Iterator[IO[bytes]]:
    arrow = extras.load("pyarrow")
    with open_unpacked(file) as data:
        try:
            yield data
        except network.FAILURES:
            raise
        except (arrow.ArrowException, OSError) as error:
            reason = " ".join(str(error).split())
            raise ValueError(
                f"{file.path}: not a whole {file.format.title()} file ({reason})"
            ) from None


@functools.lru_cache(256)
def _footer(file: CorpusFile) -> Any:
    with _opened(file) as data:
        return extras.load("pyarrow.parquet").read_metadata(data)


def _path_in(schema: Any, field: Field, file: CorpusFile) -> list[str]:
    try:
        path = records.path_to(field, schema.names)
        for i, name in enumerate(path):
            names = [each.name for each in schema] if hasattr(schema, "field") else []
            path[i] = records.path_to(name, names)[0]
            schema = schema.field(path[i]).type
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{file.path}: {error}") from None
    is_text = schema.num_fields == 0 and ("string" in str(schema) or str(schema) == "null")
    if not is_text and not _ID_LISTS.fullmatch(str(schema)):
        raise ValueError(
            f"{file.path}: {field!r} holds {schema}; it must hold strings, or lists of ids."
        )
    return path


def _values(rows: Any, field: str) -> list[bytes]:
    if hasattr(rows, "dictionary_decode"):
        rows = rows.dictionary_decode()
    if rows.type.num_fields == 0:
        # A cast loads pyarrow's compute library, so plain strings are spared it.
        texts = rows.view("binary") if rows.type == "string" else rows.cast("large_binary")
        return [text or b"" for text in texts.to_pylist()]
    ids = records.ids_of(rows.flatten().to_numpy(zero_copy_only=False), field)
    lengths = extras.load("pyarrow.compute").list_value_length(rows)
    splits = itertools.accumulate(lengths.fill_null(0).to_pylist(), initial=0)
    return [records.Ids(ids[begin:end].data) for begin, end in itertools.pairwise(splits)]


def _texts(
    batches: Iterable[Any], file: CorpusFile, paths: Paths, first_row: int
) -> Iterator[Records]:
    for batch in batches:
        columns = [(_column(batch, path), path[-1]) for path in paths]
        for begin in range(0, len(batch), _MAX_BATCH_ROWS):
            rows = slice(begin, begin + _MAX_BATCH_ROWS)
            try:
                texts, *others = (_values(column[rows], name) for column, name in columns)
                if others:
                    texts = list(map(records.joined, zip(texts, *others, strict=True)))
            except ValueError as error:
                raise ValueError(f"{file.path}: {error}") from None
            yield range(first_row + 1, first_row + 1 + len(texts)), texts
            first_row += len(texts)


def _column(batch: Any, path: list[str]) -> Any:
    column = batch.column(path[0])
    for name in path[1:]:
        column = column.flatten()[column.type.get_field_index(name)]
    return column


@functools.lru_cache(2**16)
def row_groups(file: CorpusFile, fields: Sequence[Field]) -> tuple[Paths, list[RowGroup]]:
    """Returns the paths to the text, and the row groups."""
    footer = _footer(file)
    groups = [footer.row_group(i) for i in range(footer.num_row_groups)]
    firsts = itertools.accumulate((group.num_rows for group in groups), initial=0)
    schema = footer.schema.to_arrow_schema()
    return [_path_in(schema, field, file) for field in fields], [
        RowGroup(i, first, group.num_rows, group.total_byte_size)
        for i, (group, first) in enumerate(zip(groups, firsts, strict=False))
    ]


def read_row_group(file: CorpusFile, paths: Paths, group: RowGroup) -> Iterator[Records]:
    batch_size = min(_MAX_BATCH_ROWS, 1 + group.rows * BLOCK_BYTES // max(1, group.size))
    with _opened(file) as data:
        table = extras.load("pyarrow.parquet").ParquetFile(
            data,
            metadata=_footer(file),
            buffer_size=BLOCK_BYTES,
            pre_buffer=False,
            page_checksum_verification=True,
        )
        batches = table.iter_batches(
            batch_size, [group.number], [".".join(path) for path in paths], use_threads=False
        )
        yield from _texts(batches, file, paths, group.first_row)


def read_arrow(file: CorpusFile, fields: Sequence[Field]) -> Iterator[Records]:
    """Takes Arrow's file format, and its stream format, which `datasets` saves."""
    ipc = extras.load("pyarrow.ipc")
    settings = ipc.IpcReadOptions(use_threads=False)
    with _opened(file) as data:
        start = data.read(8)
        if start.startswith(b"ARROW1") and not file.compression:
            table = ipc.open_file(data, options=settings)
            batches, stream = map(table.get_batch, range(table.num_record_batches)), None
        else:  # After its first 8 bytes, the file format holds a stream, which needs no seeking.
            stream = _Stream(data, b"" if start.startswith(b"ARROW1") else start)
            table = batches = ipc.open_stream(stream, options=settings)
        paths = [_path_in(table.schema, field, file) for field in fields]
        yield from _texts(_validated(batches), file, paths, 0)
        if stream and (stream.last != _END or (data.read(1) and not start.startswith(b"ARROW1"))):
            raise ValueError(f"{file.path}: the Arrow stream is cut off, or more follows its end.")


class _Stream(io.RawIOBase):
    """Remembers its last bytes, since pyarrow takes a missing end mark for an end."""

    def __init__(self, data: IO[bytes], start: bytes) -> None:
        self._data, self._start, self.last = data, io.BytesIO(start), b""

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        found = self._start.read(size)
        found += self._data.read(size - len(found))
        self.last = (self.last + found[-8:])[-8:]
        return found


def _validated(batches: Iterable[Any]) -> Iterator[Any]:
    """pyarrow trusts the offsets in a file, and would crash on damaged ones."""
    for batch in batches:
        batch.validate(full=True)
        yield batch
