"""Takes the texts out of JSON Lines and Parquet files."""

import codecs
import contextlib
import dataclasses
import itertools
import json
from collections.abc import Iterator
from typing import Any

from tf_bertprep._base import arguments, extras, file_system
from tf_bertprep.corpus.read.files import CorpusFile, open_unpacked

MAX_RECORD_BYTES = 2**28
_READ_BYTES = 2**18

# A document's place in its file, and its UTF-8.
Record = tuple[int, bytes]


def read_json_lines(
    file: CorpusFile, field: str, begin: int = 0, end: int | None = None
) -> Iterator[Record]:
    """Yields the records that start from byte `begin` up to `end`."""
    with open_unpacked(file) as lines:
        if begin > 0 and end is not None:
            lines.seek(begin - 1)
            if not (skipped := lines.readline(end - begin)).endswith(b"\n"):
                return
            begin += len(skipped) - 1
        while (end is None or begin < end) and (line := lines.readline(MAX_RECORD_BYTES + 1)):
            try:
                if line.removeprefix(codecs.BOM_UTF8).strip():
                    yield begin, _json_text(line, field)
            except ValueError as error:
                raise ValueError(f"{file.path}, line {_line_at(file, begin)}: {error}") from None
            begin += len(line)


def _json_text(line: bytes, field: str) -> bytes:
    if len(line) > MAX_RECORD_BYTES:
        raise ValueError(f"longer than the limit of {MAX_RECORD_BYTES} bytes; split the document.")
    try:
        record = json.loads(line.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError("not UTF-8; save the file as UTF-8.") from None
    except (json.JSONDecodeError, RecursionError) as error:
        fault = getattr(error, "msg", "Too deeply nested").removesuffix(" at")
        if b"\r" in line.strip():
            fault = "a lone CR ends no line"
        elif line.strip() in (b"[", b"{"):
            fault = "it is spread over several lines"
        raise ValueError(
            f"not JSON Lines ({fault}); each line must be one object, in UTF-8."
        ) from None
    if not isinstance(record, dict):
        raise ValueError(f"{arguments.describe(record)} is not an object; each line must be one.")
    if field not in record:
        raise ValueError(_no_such_field(field, list(record)))
    if not isinstance(text := record[field], str):
        raise ValueError(f"{field!r} is {arguments.describe(text)}; it must be a string.")
    # Half of a surrogate pair is no character. The tokenizer would delete its bytes too.
    return text.encode(errors="ignore")


def _no_such_field(field: str, fields: list[str]) -> str:
    return (
        f"there is no field {field!r}, only {arguments.describe(fields)}; "
        "name the one that holds text with text_field=."
    )


def _line_at(file: CorpusFile, offset: int) -> int:
    with open_unpacked(file) as data:
        sizes = (min(2**20, offset - done) for done in range(0, offset, 2**20))
        return 1 + sum(data.read(size).count(b"\n") for size in sizes)


@dataclasses.dataclass(frozen=True)
class RowGroup:
    index: int
    first_row: int
    rows: int
    size: int  # Of its texts, roughly.


@contextlib.contextmanager
def _open_parquet(file: CorpusFile) -> Iterator[Any]:
    arrow = extras.load("pyarrow", "parquet")
    parquet = extras.load("pyarrow.parquet", "parquet")
    with file_system.open_binary(file.path) as stored:
        try:
            yield parquet.ParquetFile(stored, buffer_size=_READ_BYTES, pre_buffer=False)
        except (arrow.ArrowException, OSError) as error:
            reason = " ".join(str(error).split())
            raise ValueError(f"{file.path}: not a whole Parquet file ({reason})") from None


def row_groups(file: CorpusFile, field: str) -> list[RowGroup]:
    with _open_parquet(file) as table:
        schema, metadata = table.schema_arrow, table.metadata
    if field not in schema.names:
        raise ValueError(f"{file.path}: {_no_such_field(field, schema.names)}")
    column_type = schema.field(field).type
    if "string" not in str(column_type) or column_type.num_fields > 0:
        raise ValueError(f"{file.path}: {field!r} holds {column_type}; it must hold strings.")
    groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
    firsts = itertools.accumulate((group.num_rows for group in groups), initial=0)
    return [
        RowGroup(i, first, group.num_rows, group.total_byte_size)
        for i, (group, first) in enumerate(zip(groups, firsts, strict=False))
    ]


def read_row_group(file: CorpusFile, field: str, group: RowGroup) -> Iterator[Record]:
    # Capped, since a dictionary can hide how long the texts are.
    batch_size = min(1024, 1 + group.rows * _READ_BYTES // max(1, group.size))
    with _open_parquet(file) as table:
        batches = table.iter_batches(batch_size, [group.index], [field], use_threads=False)
        texts = (text for batch in batches for text in batch[0].cast("large_binary").to_pylist())
        for row, text in enumerate(texts, group.first_row):
            if text is None:
                raise ValueError(f"{file.path}, row {row + 1}: {field!r} is null; drop such rows.")
            yield row, text
