"""Writes the shards of a job's units, which need no word from each other."""

import collections
import itertools
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import tensorflow as tf

from tf_bertprep._base import file_system
from tf_bertprep.corpus.examples.stages import Examples, Stages
from tf_bertprep.corpus.read import errors
from tf_bertprep.corpus.read.groups import Group
from tf_bertprep.corpus.read.plan import Plan, as_written
from tf_bertprep.corpus.shards import formats
from tf_bertprep.corpus.shards.folder import Shard, Unit
from tf_bertprep.corpus.shards.job import Job

_BATCH_VALUES = 2**17  # Of one output. A batch is also a row group of Parquet.


class Worker:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._format = formats.named(job.format)
        self._plan = Plan(job.files, job.options)
        self._stages = Stages(job.vocab, job.options, self._plan.file_names)
        self._batch_size = max(1, _BATCH_VALUES // job.options.max_seq_length)

        def vector(dtype: tf.DType) -> tf.TensorSpec:
            return tf.TensorSpec([None], dtype)

        numbers = vector(tf.int64)
        group = Group(vector(tf.string), numbers, numbers, tf.TensorSpec([], tf.bool))
        examples = Examples(vector(tf.int32), numbers, vector(tf.bool))
        self._read = _traced(self._groups, tf.TensorSpec([None, 2], tf.int64))
        self._pack = _traced(self._pack_and_count, group, numbers)
        self._batch = _traced(self._encoded_batch, examples, tf.TensorSpec([], tf.int64), numbers)

    def write(self, units: Sequence[Unit], threads: int = 1) -> Generator[Shard, None, None]:
        """Yields a shard for each group, and records each unit as it ends.

        This thread reads, and `threads` others pack and write.
        """
        if not units:
            return
        with errors.plainly():
            groups = as_written(self._read(tf.constant(units, tf.int64)))
            written = filter(None, _map_ahead(self._write_group, groups, threads))
            for unit, its_shards in itertools.groupby(written, lambda s: (s.epoch, s.unit)):
                shards = []
                for shard in its_shards:
                    shards.append(shard)
                    yield shard
                self._job.folder.record(unit, shards)

    def _groups(self, units: tf.Tensor) -> tf.data.Dataset:
        seed = tf.constant(self._job.seed, tf.int64)
        return tf.data.Dataset.from_tensor_slices(units).flat_map(
            lambda unit: self._plan.groups(seed, unit[0], unit[1])
        )

    def _write_group(self, key: tf.Tensor, group: Group) -> Shard | None:
        examples, counts = self._pack(group, key)
        count, tokens, unknown, kept = counts.numpy().tolist()
        if count == 0:
            return None
        _, epoch, _, unit, index = key.numpy().tolist()
        name = f"train-{epoch:04}-{unit:06}-{index:05}.{self._job.format}"
        folder = self._job.folder
        if not file_system.exists(folder.file(name)):
            begins = (tf.constant(i, tf.int64) for i in range(0, count, self._batch_size))
            with file_system.replacing(folder.file(name), folder.scratch) as file:
                self._format.write(file, (self._batch(examples, begin, key) for begin in begins))
        size, checksum = folder.size_and_checksum(name)
        return Shard(name, epoch, unit, count, tokens, unknown, kept, size, checksum)

    def _pack_and_count(self, group: Group, key: tf.Tensor) -> tuple[Examples, tf.Tensor]:
        documents = self._stages.read(group)
        examples, kept = self._stages.pack(documents, self._job.spares, key)
        tokens = tf.size(documents.ids, tf.int64)
        unknown = tf.reduce_sum(tf.cast(documents.ids == self._job.vocab.unk_id, tf.int32))
        counts = [self._stages.count(examples), tokens, tf.cast(unknown, tf.int64), kept]
        return examples, tf.stack(counts)

    def _encoded_batch(self, examples: Examples, begin: tf.Tensor, key: tf.Tensor) -> Any:
        batch = self._stages.slice(examples, begin, self._batch_size)
        return self._format.encode(self._stages.pad_and_mask(batch, key))


def _traced(function: Callable[..., Any], *specs: Any) -> Any:
    return tf.function(function, autograph=False).get_concrete_function(*specs)


def _map_ahead(function: Callable[..., Any], calls: Iterable[Any], threads: int) -> Iterator[Any]:
    """As `Executor.map`, which would read all of `calls` into memory first."""
    pending: collections.deque[Future[Any]] = collections.deque()
    with ThreadPoolExecutor(threads) as pool:
        for arguments in calls:
            pending.append(pool.submit(function, *arguments))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
