"""Writes batches of examples to one file."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tf_bertprep import _extras, _files
from tf_bertprep._library import kernels

Batch = Mapping[str, tf.Tensor]


def _as_example_protos(batch: Batch) -> tf.Tensor:
    return kernels().bertprep_encode_examples(list(batch), list(batch.values()))


def _write_tfrecord(path: str, batches: Iterable[tf.Tensor]) -> None:
    with tf.io.TFRecordWriter(path) as writer:
        for records in batches:
            for record in records.numpy():
                writer.write(record)


def _write_parquet(path: str, batches: Iterable[Batch]) -> None:
    arrow = _extras.load("pyarrow", "parquet")
    parquet = _extras.load("pyarrow.parquet", "parquet")

    def column(values: Any) -> Any:
        if values.ndim == 1:
            return values
        offsets = np.arange(len(values) + 1, dtype=np.int32) * values.shape[1]
        return arrow.ListArray.from_arrays(offsets, values.ravel())

    tables = (arrow.table({k: column(v.numpy()) for k, v in batch.items()}) for batch in batches)
    first = next(tables)
    with (
        _files.open_binary(path, "wb") as file,
        parquet.ParquetWriter(file, first.schema) as writer,
    ):
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


class ShardFormat(NamedTuple):
    default_layout: str
    encode: Callable[[Batch], Any]  # The part that runs in a graph.
    write: Callable[[str, Iterable[Any]], None]


def named(name: str) -> ShardFormat:
    if name == "tfrecord":
        return ShardFormat("google", _as_example_protos, _write_tfrecord)
    if name == "parquet":
        _extras.load("pyarrow", "parquet")
        return ShardFormat("huggingface", dict, _write_parquet)
    raise ValueError(f"format={name!r} is unknown; use 'tfrecord' or 'parquet'.")
