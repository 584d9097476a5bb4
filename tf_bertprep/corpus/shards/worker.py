"""Writes the shards of a job's units, which need no word from each other."""

import collections
import dataclasses
import functools
import hashlib
import io
import itertools
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO, Any

import numpy as np

from tf_bertprep._base import file_system
from tf_bertprep.corpus.examples.stages import Skips
from tf_bertprep.corpus.read.groups import Group
from tf_bertprep.corpus.read.plan import GroupKey
from tf_bertprep.corpus.shards import formats
from tf_bertprep.corpus.shards.folder import Shard, Unit
from tf_bertprep.corpus.shards.job import Job

_BATCH_VALUES = 2**17  # Of one output. A batch is also a row group of Parquet.


def write(job: Job, units: Iterable[Unit], threads: int = 1) -> Generator[Shard, None, None]:
    """Yields what becomes of each group, and records each unit as it ends.

    This thread reads, and `threads` others pack and write.
    """
    groups = (group for unit in units for group in job.plan.groups(job.seed, *unit))
    with ThreadPoolExecutor(threads) as pool:
        written = _map_ahead(pool, functools.partial(_write_group, job), groups, threads)
        for unit, its_shards in itertools.groupby(written, lambda shard: (shard.epoch, shard.unit)):
            shards = []
            for shard in its_shards:
                shards.append(shard)
                yield shard
            job.folder.record(unit, shards)


def _write_group(job: Job, key: GroupKey, group: Group) -> Shard:
    _, epoch, _, unit, number = key
    folder, stages, skips = job.folder, job.stages, Skips()
    name = Shard.name_of(epoch, unit, number, job.format)
    if vouched := folder.vouched(name):
        return vouched
    documents = stages.read(group, skips if epoch == job.epochs[0] else None)
    examples = stages.pack(documents, job.spares, key)
    unknown = int(np.count_nonzero(documents.ids == stages.vocab.unk_id))
    counts = examples.count, len(documents.ids), unknown, examples.kept_count
    shard = Shard(name, epoch, unit, *counts, skipped=skips.count, first_skipped=skips.first)
    if not examples.count:
        return shard

    size = max(1, _BATCH_VALUES // stages.options.max_seq_length)
    batches = (
        stages.arrange(stages.pad_and_mask(examples, begin, begin + size))
        for begin in range(0, examples.count, size)
    )
    with file_system.replacing(folder.file(name), folder.scratch) as file:
        hashing = _Hashing(file)
        formats.named(job.format).write(hashing, batches)
        shard = dataclasses.replace(shard, bytes=hashing.tell(), sha256=hashing.digest.hexdigest())
        folder.vouch_for(shard)  # Before the file appears, so that none is ever without one.
    return shard


class _Hashing(io.RawIOBase):
    """Passes bytes on to a file, so that it need not be read again for its checksum."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.digest = hashlib.sha256()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.digest.update(data)
        return self._file.write(data)

    def tell(self) -> int:
        return self._file.tell()


def _map_ahead(
    pool: ThreadPoolExecutor, function: Callable[..., Shard], calls: Iterable[Any], ahead: int
) -> Iterator[Shard]:
    """As `Executor.map`, which would read all of `calls` into memory first."""
    pending: collections.deque[Future[Shard]] = collections.deque()
    for arguments in calls:
        pending.append(pool.submit(function, *arguments))
        if len(pending) > ahead:
            yield pending.popleft().result()
    yield from (future.result() for future in pending)
