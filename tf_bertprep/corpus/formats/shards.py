"""Writes batches of examples to one file, and reads them back."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from io import RawIOBase
from typing import IO, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep._base import extras
from tf_bertprep._rows.layouts import LayoutName
from tf_bertprep.corpus.groups import batched

FormatName = Literal["tfrecord", "parquet", "tokens"]
Batch = Mapping[str, NDArray[Any]]
Fill = Callable[[Batch, int], None]  # Puts the rows that were read into a batch of so many.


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
    with parquet.ParquetWriter(file, first.schema, write_statistics=False) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def _read_tfrecord(file: IO[bytes], size: int) -> Iterator[Fill]:
    def records() -> Iterator[bytes]:
        while header := file.read(12):  # A length, and the checksums around the data.
            yield header + file.read(int.from_bytes(header[:8], "little") + 4)

    for some in batched(records(), size) if size else [[file.read()]]:
        yield functools.partial(_core.decode_tf_records, b"".join(some))


def _read_parquet(file: IO[bytes], size: int) -> Iterator[Fill]:
    def fill(table: Any, batch: Batch, _: int) -> None:
        for name, values in batch.items():
            chunks = getattr(table[name], "chunks", [table[name]])
            flat = [(chunk.flatten() if values.ndim > 1 else chunk).to_numpy() for chunk in chunks]
            np.concatenate(flat, out=values.reshape(-1))

    source = extras.load("pyarrow.parquet").ParquetFile(file, pre_buffer=False)
    tables = (
        source.iter_batches(size, use_threads=False) if size else [source.read(use_threads=False)]
    )
    return (functools.partial(fill, table) for table in tables)


class ShardFormat(NamedTuple):
    default_layout: LayoutName
    write: Callable[[RawIOBase, Iterable[Batch]], None]
    read: Callable[[IO[bytes], int], Iterator[Fill]]  # So many rows at a time, or with 0 all.


def named(name: FormatName) -> ShardFormat:
    if name == "tfrecord":
        return ShardFormat("google", _write_tfrecord, _read_tfrecord)
    if name == "parquet":
        extras.load("pyarrow")
        return ShardFormat("huggingface", _write_parquet, _read_parquet)
    raise ValueError(f"format={name!r} is unknown; use 'tfrecord', 'parquet' or 'tokens'.")
