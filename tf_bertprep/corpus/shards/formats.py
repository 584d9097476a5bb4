"""Writes batches of examples to one file."""

from collections.abc import Callable, Iterable, Mapping
from typing import IO, Any, Literal, NamedTuple

import numpy as np
import tensorflow as tf

from tf_bertprep._base import extras
from tf_bertprep._rows.layouts import LayoutName
from tf_bertprep.ops.library import kernels

FormatName = Literal["tfrecord", "parquet"]
Batch = Mapping[str, tf.Tensor]


def _as_tfrecords(batch: Batch) -> tf.Tensor:
    return kernels().bertprep_encode_tf_records(list(batch), list(batch.values()))


def _write_tfrecord(file: IO[bytes], batches: Iterable[tf.Tensor]) -> None:
    file.writelines(records.numpy() for records in batches)


def _write_parquet(file: IO[bytes], batches: Iterable[Batch]) -> None:
    arrow = extras.load("pyarrow", "parquet")
    parquet = extras.load("pyarrow.parquet", "parquet")

    def column(values: Any) -> Any:
        if values.ndim == 1:
            return values
        offsets = np.arange(len(values) + 1, dtype=np.int32) * values.shape[1]
        return arrow.ListArray.from_arrays(offsets, values.ravel())

    tables = (arrow.table({k: column(v.numpy()) for k, v in batch.items()}) for batch in batches)
    first = next(tables)
    with parquet.ParquetWriter(file, first.schema, write_statistics=False) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


class ShardFormat(NamedTuple):
    default_layout: LayoutName
    encode: Callable[[Batch], Any]  # The part that runs in a graph.
    write: Callable[[IO[bytes], Iterable[Any]], None]


def named(name: FormatName) -> ShardFormat:
    if name == "tfrecord":
        return ShardFormat("google", _as_tfrecords, _write_tfrecord)
    if name == "parquet":
        extras.load("pyarrow", "parquet")
        return ShardFormat("huggingface", dict, _write_parquet)
    raise ValueError(f"format={name!r} is unknown; use 'tfrecord' or 'parquet'.")
