"""Writes the shards of a job's units, which need no word from each other."""

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Generator, Iterable

import numpy as np

from tf_bertprep._base import file_system
from tf_bertprep._base.threads import run_ahead
from tf_bertprep.corpus.examples.stages import Skips, with_ids
from tf_bertprep.corpus.read.groups import Group
from tf_bertprep.corpus.read.plan import GroupKey
from tf_bertprep.corpus.shards.folder import Shard, Unit
from tf_bertprep.corpus.shards.job import Job


def write(job: Job, units: Iterable[Unit], threads: int = 1) -> Generator[Shard, None, None]:
    """Yields what becomes of each group, and records each unit as it ends.

    This thread reads, and `threads` others pack and write.
    """
    groups = (group for unit in units for group in job.plan.groups(job.seed, *unit))
    tasks = (functools.partial(_write_group, job, *group) for group in groups)
    with contextlib.closing(run_ahead(tasks, threads)) as written:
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
    contents, ids = job.contents(key, group, documents), with_ids(documents).ids
    unknown = int(np.count_nonzero(ids == stages.vocab.unk_id))
    counts = contents.examples, len(ids), unknown, contents.kept_tokens
    shard = Shard(name, epoch, unit, *counts, skipped=skips.count, first_skipped=skips.first)
    if not contents.examples:
        return shard

    with file_system.replacing(folder.shard_file(name), folder.scratch) as file:
        hashing = file_system.Hashing(file)
        contents.write(hashing)
        shard = dataclasses.replace(shard, **hashing.receipt())
        folder.vouch_for(shard)  # Before the file appears, so that none is ever without one.
    return shard
