"""Writes batches of examples to one file, and reads them back."""

from collections.abc import Callable, Iterable, Mapping
from io import RawIOBase
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep._base import extras
from tf_bertprep._rows.layouts import LayoutName

FormatName = Literal["tfrecord", "parquet", "tokens"]
Batch = Mapping[str, NDArray[Any]]


def _write_tfrecord(file: RawIOBase, batches: Iterable[Batch]) -> None:
    for batch in batches:
        rows = len(next(iter(batch.values())))
        file.write(_core.encode_tf_records(batch, rows))


def _write_parquet(file: RawIOBase, batches: Iterable[Batch]) -> None:
    arrow = extras.load("pyarrow", "parquet")
    parquet = extras.load("pyarrow.parquet", "parquet")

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


def _read_parquet(data: bytes, batch: Batch, rows: int) -> None:
    source = extras.load("pyarrow", "parquet").BufferReader(data)
    table = extras.load("pyarrow.parquet", "parquet").ParquetFile(source).read(use_threads=False)
    for name, values in batch.items():
        chunks = (c.flatten() if values.ndim > 1 else c for c in table[name].chunks)
        np.concatenate([chunk.to_numpy() for chunk in chunks], out=values.reshape(-1))


class ShardFormat(NamedTuple):
    default_layout: LayoutName
    write: Callable[[RawIOBase, Iterable[Batch]], None]
    read: Callable[[bytes, Batch, int], None]  # Fills a batch of so many rows.


def named(name: FormatName) -> ShardFormat:
    if name == "tfrecord":
        return ShardFormat("google", _write_tfrecord, _core.decode_tf_records)
    if name == "parquet":
        extras.load("pyarrow", "parquet")
        return ShardFormat("huggingface", _write_parquet, _read_parquet)
    raise ValueError(f"format={name!r} is unknown; use 'tfrecord', 'parquet' or 'tokens'.")
