"""Writes batches of examples to one file, and reads them back."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from io import RawIOBase
from typing import IO, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep._base import extras
from tf_bertprep._rows.layouts import LayoutName

FormatName = Literal["tfrecord", "parquet", "tokens"]
Batch = Mapping[str, NDArray[Any]]

_READ_BYTES = 2**22
# pyarrow's defaults, which are all that the core decodes.
_PARQUET_SETTINGS = {"compression": "snappy", "data_page_version": "1.0", "use_dictionary": True}


class UndecodedRows(NamedTuple):
    """Some consecutive rows of a shard, whose bytes have been read."""

    decode: Callable[[], _core.ShardRows]  # Safe to call on another thread.
    first: int = 0  # The index of the first wanted row among the decoded rows.


def _write_tfrecord(file: RawIOBase, batches: Iterable[Batch]) -> None:
    for batch in batches:
        rows = len(next(iter(batch.values())))
        file.write(_core.encode_tf_records(batch, rows).data)


def _write_parquet(file: RawIOBase, batches: Iterable[Batch]) -> None:
    arrow = extras.load("pyarrow")
    parquet = extras.load("pyarrow.parquet")

    def column(values: NDArray[Any]) -> Any:
        if values.ndim == 1:
            return values
        offsets = np.arange(len(values) + 1, dtype=np.int32) * values.shape[1]
        return arrow.ListArray.from_arrays(offsets, values.ravel())

    tables = (arrow.table({k: column(v) for k, v in batch.items()}) for batch in batches)
    first = next(tables)
    with parquet.ParquetWriter(
        file, first.schema, write_statistics=False, **_PARQUET_SETTINGS
    ) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def _read_tfrecord(
    file: IO[bytes], stretches: Sequence[range], empty: Batch
) -> Iterator[UndecodedRows]:
    held = b""
    for rows in stretches:
        size = None
        if rows is stretches[-1]:
            held += file.read()
        else:
            while (size := _core.size_of_tf_records(held, len(rows))) is None and (
                more := file.read(max(_READ_BYTES, len(held)))
            ):
                held += more
        data, held = (held, b"") if size is None else (held[:size], held[size:])
        yield UndecodedRows(
            functools.partial(_core.ShardRows.of_tf_records, data, empty, len(rows))
        )


class _RowGroup(NamedTuple):
    rows: range
    chunks: list[tuple[int, int]]  # The offset and the size of each column's bytes.


def _row_groups(file: IO[bytes]) -> Iterator[_RowGroup]:
    footer, first = extras.load("pyarrow.parquet").read_metadata(file), 0
    for group in map(footer.row_group, range(footer.num_row_groups)):
        chunks = [
            (chunk.dictionary_page_offset or chunk.data_page_offset, chunk.total_compressed_size)
            for chunk in map(group.column, range(group.num_columns))
        ]
        yield _RowGroup(range(first, first := first + group.num_rows), chunks)


def _read_parquet(
    file: IO[bytes], stretches: Sequence[range], empty: Batch
) -> Iterator[UndecodedRows]:
    row_groups = list(_row_groups(file))
    for rows in stretches:
        own = [g for g in row_groups if g.rows.start < rows.stop and rows.start < g.rows.stop]
        # A shard that is in memory is not copied if all of it is read.
        is_whole = len(stretches) == 1 or not own
        begin = file.seek(0 if is_whole else own[0].chunks[0][0])
        data = file.read(-1 if is_whole else sum(own[-1].chunks[-1]) - begin)
        places = [(len(g.rows), [(at - begin, size) for at, size in g.chunks]) for g in own]
        decode = functools.partial(_core.ShardRows.of_parquet, data, places, empty)
        yield UndecodedRows(decode, rows.start - own[0].rows.start if own else 0)


class ShardFormat(NamedTuple):
    default_layout: LayoutName
    write: Callable[[RawIOBase, Iterable[Batch]], None]
    # Takes ranges that cover the file's rows in order, and a batch that shows its columns.
    read: Callable[[IO[bytes], Sequence[range], Batch], Iterator[UndecodedRows]]


def named(name: FormatName) -> ShardFormat:
    if name == "tfrecord":
        return ShardFormat("google", _write_tfrecord, _read_tfrecord)
    if name == "parquet":
        extras.load("pyarrow")
        return ShardFormat("huggingface", _write_parquet, _read_parquet)
    raise ValueError(f"format={name!r} is unknown; use 'tfrecord', 'parquet' or 'tokens'.")
