"""Takes the texts out of Parquet and Arrow files."""

import contextlib
import functools
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import IO, Any, NamedTuple

from tf_bertprep._base import extras
from tf_bertprep.corpus.read import records
from tf_bertprep.corpus.read.files import CorpusFile, open_unpacked
from tf_bertprep.corpus.read.groups import BLOCK_BYTES
from tf_bertprep.corpus.read.records import Records

_MAX_BATCH_ROWS = 1024  # A dictionary can hide how long the texts are.
_ID_LISTS = re.compile(r"(large_|fixed_size_)?list<\w+: u?int\d+( not null)?>(\[\d+\])?")


class RowGroup(NamedTuple):
    number: int
    first_row: int
    rows: int
    size: int  # Of its texts, roughly.


@contextlib.contextmanager
def _opened(file: CorpusFile) -> Iterator[IO[bytes]]:
    arrow = extras.load("pyarrow", "parquet")
    with open_unpacked(file) as data:
        try:
            yield data
        except (arrow.ArrowException, OSError) as error:
            reason = " ".join(str(error).split())
            raise ValueError(
                f"{file.path}: not a whole {file.format.title()} file ({reason})"
            ) from None


@functools.lru_cache(256)
def _footer(file: CorpusFile) -> Any:
    with _opened(file) as data:
        return extras.load("pyarrow.parquet", "parquet").read_metadata(data)


def _path_in(schema: Any, field: str, file: CorpusFile) -> list[str]:
    try:
        path = records.path_to(field, schema.names)
        for name in path:
            records.path_to(
                name, [each.name for each in schema] if hasattr(schema, "field") else []
            )
            schema = schema.field(name).type
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{file.path}: {error}") from None
    is_text = schema.num_fields == 0 and ("string" in str(schema) or str(schema) == "null")
    if not is_text and not _ID_LISTS.fullmatch(str(schema)):
        raise ValueError(
            f"{file.path}: {field!r} holds {schema}; it must hold strings, or lists of ids."
        )
    return path


def _values(rows: Any, file: CorpusFile, field: str) -> list[bytes]:
    if rows.type.num_fields == 0:
        # A cast loads pyarrow's compute library, so plain strings are spared it.
        texts = rows.view("binary") if rows.type == "string" else rows.cast("large_binary")
        return [text or b"" for text in texts.to_pylist()]
    try:
        ids = records.ids_of(rows.flatten().to_numpy(zero_copy_only=False), field)
    except ValueError as error:
        raise ValueError(f"{file.path}: {error}") from None
    lengths = extras.load("pyarrow.compute", "parquet").list_value_length(rows)
    splits = itertools.accumulate(lengths.fill_null(0).to_pylist(), initial=0)
    return [records.Ids(ids[begin:end].data) for begin, end in itertools.pairwise(splits)]


def _texts(
    batches: Iterable[Any], file: CorpusFile, path: list[str], first_row: int
) -> Iterator[Records]:
    for batch in batches:
        column = batch.column(path[0])
        for name in path[1:]:
            column = column.flatten()[column.type.get_field_index(name)]
        for begin in range(0, len(column), _MAX_BATCH_ROWS):
            texts = _values(column[begin : begin + _MAX_BATCH_ROWS], file, path[-1])
            yield range(first_row + 1, first_row + 1 + len(texts)), texts
            first_row += len(texts)


@functools.lru_cache(2**16)
def row_groups(file: CorpusFile, field: str) -> tuple[list[str], list[RowGroup]]:
    """Returns the path to the text, and the row groups."""
    footer = _footer(file)
    groups = [footer.row_group(i) for i in range(footer.num_row_groups)]
    firsts = itertools.accumulate((group.num_rows for group in groups), initial=0)
    return _path_in(footer.schema.to_arrow_schema(), field, file), [
        RowGroup(i, first, group.num_rows, group.total_byte_size)
        for i, (group, first) in enumerate(zip(groups, firsts, strict=False))
    ]


def read_row_group(file: CorpusFile, path: list[str], group: RowGroup) -> Iterator[Records]:
    batch_size = min(_MAX_BATCH_ROWS, 1 + group.rows * BLOCK_BYTES // max(1, group.size))
    with _opened(file) as data:
        table = extras.load("pyarrow.parquet", "parquet").ParquetFile(
            data,
            metadata=_footer(file),
            buffer_size=BLOCK_BYTES,
            pre_buffer=False,
            page_checksum_verification=True,
        )
        batches = table.iter_batches(
            batch_size, [group.number], [".".join(path)], use_threads=False
        )
        yield from _texts(batches, file, path, group.first_row)


def read_arrow(file: CorpusFile, field: str) -> Iterator[Records]:
    """Takes Arrow's file format, and its stream format, which `datasets` saves."""
    ipc = extras.load("pyarrow.ipc", "parquet")
    settings = ipc.IpcReadOptions(use_threads=False)
    with _opened(file) as data:
        is_stream = data.read(6) != b"ARROW1"
        data.seek(0)
        table = (ipc.open_stream if is_stream else ipc.open_file)(data, options=settings)
        batches = table if is_stream else map(table.get_batch, range(table.num_record_batches))
        yield from _texts(_validated(batches), file, _path_in(table.schema, field, file), 0)
        if is_stream and (data.seek(-8, 1) < 0 or data.read(9) != b"\xff" * 4 + bytes(4)):
            raise ValueError(f"{file.path}: the Arrow stream is cut off, or more follows its end.")


def _validated(batches: Iterable[Any]) -> Iterator[Any]:
    """pyarrow trusts the offsets in a file, and would crash on damaged ones."""
    for batch in batches:
        batch.validate(full=True)
        yield batch
