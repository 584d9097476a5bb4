"""Takes the texts out of Parquet and Arrow files."""

import contextlib
import functools
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep._base import extras, file_system, network
from tf_bertprep.corpus import groups
from tf_bertprep.corpus.formats import records
from tf_bertprep.corpus.formats.file import CorpusFile, open_unpacked
from tf_bertprep.corpus.options import Field, Options

Paths = list[list[str]]  # For each text field, the names that lead to it through any structs.

_MAX_BATCH_ROWS = 1024  # Bounds memory, since dictionary encoding hides how long the texts are.
_END = b"\xff" * 4 + bytes(4)  # The end-of-stream marker of Arrow's format.
_ID_LISTS = re.compile(r"(large_|fixed_size_)?list<\w+: u?int\d+( not null)?>(\[\d+\])?")


class RowGroup(NamedTuple):
    number: int
    first_row: int
    rows: int
    size: int  # Uncompressed bytes, as an estimate of the size of its texts.


@contextlib.contextmanager
def _opened(file: CorpusFile) -> Iterator[IO[bytes]]:
    arrow = extras.load("pyarrow")
    with open_unpacked(file) as data:
        try:
            if file.format == "parquet" and not file_system.is_url(file.path):
                # Arrow's own file class is read without the GIL, unlike a Python file object.
                with arrow.OSFile(file.path) as native:
                    yield native
            else:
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


def _path_in(schema: Any, field: Field) -> list[str]:
    """Returns the names that lead to a column of strings or of ids. Refuses any other column."""
    try:
        path = records.path_to(field, schema.names)
        for i, name in enumerate(path):
            names = [each.name for each in schema] if hasattr(schema, "field") else []
            path[i] = records.path_to(name, names)[0]
            schema = schema.field(path[i]).type
    except (KeyError, TypeError) as error:
        raise ValueError(str(error)) from None
    is_text = schema.num_fields == 0 and ("string" in str(schema) or str(schema) == "null")
    if not is_text and not _ID_LISTS.fullmatch(str(schema)):
        raise ValueError(f"{field!r} holds {schema}; it must hold strings, or lists of ids.")
    return path


def _paths_in(schema: Any, fields: Sequence[Field], file: CorpusFile) -> Paths:
    try:
        return [_path_in(schema, field) for field in fields]
    except ValueError as error:
        raise ValueError(f"{file.path}: {error}") from None


def texts_of_table(table: Any, fields: Sequence[Field], first_row: int) -> _core.PlacedTexts:
    """Returns the texts of a `Table` or a `RecordBatch`, which must have rows and be in memory."""
    paths = [_path_in(table.schema, field) for field in fields]
    if hasattr(table, "combine_chunks"):
        [table] = table.combine_chunks().to_batches()
    return _texts_of_batch(table, paths, first_row)


def _texts_of_batch(batch: Any, paths: Paths, first_row: int) -> _core.PlacedTexts:
    """Returns the texts of a `RecordBatch`, with its rows numbered from `first_row + 1`."""
    columns, holds_ids = [], False
    for path in paths:
        rows = batch.column(path[0])
        for name in path[1:]:
            rows = rows.flatten()[rows.type.get_field_index(name)]
        if hasattr(rows, "dictionary_decode"):
            rows = rows.dictionary_decode()
        holds_ids = rows.type.num_fields > 0
        data, offsets = _ids(rows, path[-1]) if holds_ids else _strings(rows)
        if holds_ids and len(data) and len(paths) > 1:
            raise ValueError(records.IDS_NOT_JOINED)
        columns.append((data, offsets))
    return _core.PlacedTexts.of_columns(columns, first_row + 1, holds_ids and len(paths) == 1)


def _strings(rows: Any) -> tuple[Any, NDArray[Any]]:
    """Returns the bytes of all rows, and the offset of each. A null is an empty string."""
    arrow = extras.load("pyarrow")
    # A cast loads pyarrow's compute library, so plain strings are spared it.
    is_plain = arrow.types.is_string(rows.type)
    rows = rows if is_plain else rows.cast("large_binary")
    if rows.null_count:  # In Arrow, a null's byte range can hold arbitrary data.
        rows = rows.fill_null("")
    _, offsets, data = rows.buffers()
    width = np.dtype(np.int32 if is_plain else np.int64)
    return data or b"", np.frombuffer(offsets, width, len(rows) + 1, rows.offset * width.itemsize)


def _ids(rows: Any, field: str) -> tuple[Any, NDArray[Any]]:
    """Returns the ids of all rows as int32, and the offset of each row in bytes."""
    ids = records.ids_of(rows.flatten().to_numpy(zero_copy_only=False), field)
    lengths = extras.load("pyarrow.compute").list_value_length(rows).fill_null(0).to_numpy()
    return ids, ids.itemsize * np.append(0, lengths.cumsum(dtype=np.int64))


def _texts(
    batches: Iterable[Any], file: CorpusFile, paths: Paths, first_row: int
) -> Iterator[_core.PlacedTexts]:
    for batch in batches:
        for begin in range(0, len(batch), _MAX_BATCH_ROWS):
            try:
                texts = _texts_of_batch(
                    batch.slice(begin, _MAX_BATCH_ROWS), paths, first_row + begin
                )
            except ValueError as error:
                raise ValueError(f"{file.path}: {error}") from None
            yield texts
        first_row += len(batch)


@functools.lru_cache(2**16)
def row_groups(file: CorpusFile, fields: Sequence[Field]) -> tuple[Paths, list[RowGroup]]:
    """Returns the paths to the text, and the row groups."""
    footer = _footer(file)
    found = [footer.row_group(i) for i in range(footer.num_row_groups)]
    firsts = itertools.accumulate((group.num_rows for group in found), initial=0)
    schema = footer.schema.to_arrow_schema()
    return _paths_in(schema, fields, file), [
        RowGroup(i, first, group.num_rows, group.total_byte_size)
        for i, (group, first) in enumerate(zip(found, firsts, strict=False))
    ]


def read_row_group(file: CorpusFile, paths: Paths, group: RowGroup) -> Iterator[_core.PlacedTexts]:
    batch_size = min(_MAX_BATCH_ROWS, 1 + group.rows * groups.BLOCK_BYTES // max(1, group.size))
    with _opened(file) as data:
        table = extras.load("pyarrow.parquet").ParquetFile(
            data,
            metadata=_footer(file),
            buffer_size=groups.BLOCK_BYTES,
            pre_buffer=False,
            page_checksum_verification=True,
        )
        batches = table.iter_batches(
            batch_size, [group.number], [".".join(path) for path in paths], use_threads=False
        )
        yield from _texts(batches, file, paths, group.first_row)


def read_arrow(file: CorpusFile, options: Options) -> Iterator[_core.PlacedTexts]:
    """Yields the texts of a file in Arrow's file format, or its stream format, which `datasets`
    saves.
    """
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
        paths = _paths_in(table.schema, options.text_fields, file)
        yield from _texts(_validated(batches), file, paths, 0)
        if stream and (stream.last != _END or (data.read(1) and not start.startswith(b"ARROW1"))):
            raise ValueError(f"{file.path}: the Arrow stream is cut off, or more follows its end.")


class _Stream(io.RawIOBase):
    """Remembers the last bytes read, since pyarrow accepts a stream that lacks its end mark."""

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
    """Validates each batch, since pyarrow trusts a file's offsets and crashes on damaged ones."""
    for batch in batches:
        batch.validate(full=True)
        yield batch
