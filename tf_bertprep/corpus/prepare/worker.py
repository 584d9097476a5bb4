"""Writes the shards of a job's units of work, which are independent of each other."""

import collections
import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future
from typing import Any

import numpy as np

from tf_bertprep import _core
from tf_bertprep._base import file_system
from tf_bertprep._base.messages import presentable, presenting_errors
from tf_bertprep._base.threads import Pool
from tf_bertprep.corpus.formats.records import Skips
from tf_bertprep.corpus.manifest import Shard
from tf_bertprep.corpus.prepare.folder import Unit
from tf_bertprep.corpus.prepare.job import Job
from tf_bertprep.corpus.sources.source import DocumentGroup


def write(
    job: Job, units: Iterable[Unit], threads: int = 1, on_tokens: Callable[[int], object] = int
) -> Generator[Shard, None, None]:
    """Yields the shard of each group, in order, and records each finished unit of work in a file
    (its receipt).

    The threads read, pack and write. They tell `on_tokens` how many more tokens they have read.
    """
    pool, work = Pool(threads), functools.partial(_write_group, job, on_tokens)
    if job.corpus.reads_on_any_thread:
        written = pool.map_streams(work, map(job.groups, units), ahead=None)
    else:
        written = pool.map(work, (group for unit in units for group in job.groups(unit)), threads)
    receipts: collections.deque[Future[None]] = collections.deque()
    try:
        with presenting_errors(), contextlib.closing(pool), contextlib.closing(written):
            for unit, its_shards in itertools.groupby(written, lambda s: (s.epoch, s.unit)):
                shards = []
                for shard in its_shards:
                    shards.append(shard)
                    yield shard
                # Syncing a receipt can take longer than many threads need for a unit.
                receipts.append(pool.submit(functools.partial(job.folder.record, unit, shards)))
                while receipts and receipts[0].done():
                    receipts.popleft().result()
            for receipt in receipts:
                receipt.result()
    except FileNotFoundError:
        # If the folder is closed, this was a duplicate attempt at a unit of work, which ran after
        # the job had finished. Its error is ignored.
        if not job.folder.is_closed:
            raise


def _write_group(job: Job, on_tokens: Callable[[int], object], group: DocumentGroup) -> Shard:
    _, epoch, _, unit, number = group.key
    folder, skips = job.folder, Skips()
    name = Shard.name_of(epoch, unit, number, job.format)
    if vouched := folder.vouched(name):
        return vouched
    documents = _read(job, group, skips if epoch == job.epochs[0] else Skips(), on_tokens)
    contents = job.contents(group, documents)
    unknown = int(np.count_nonzero(documents.ids == job.maker.vocab.unk_id))
    counts = contents.examples, len(documents.ids), unknown, contents.kept_tokens
    shard = Shard(
        name, epoch, unit, *counts, skipped=skips.count, first_skipped=presentable(skips.first)
    )
    if not contents.examples:
        return shard

    path = folder.shard_file(name)
    with file_system.naming(path), file_system.replacing(path, folder.scratch) as file:
        hashing = file_system.Hashing(file)
        contents.write(hashing)
        shard = dataclasses.replace(shard, **hashing.receipt())
        # Writes the shard's receipt before its file appears, so that every shard has one.
        folder.vouch_for(shard)
    return shard


def _read(
    job: Job, group: DocumentGroup, skips: Skips, on_tokens: Callable[[int], object]
) -> _core.Documents:
    """Tokenizes a group, and reports its tokens to `on_tokens`. The `tokenizers` library takes
    seconds for a group, so with it progress is reported along the way.
    """
    maker = job.maker
    if not (encode := maker.vocab.description.encoder):
        documents = job.corpus.documents(group, maker, skips)
        on_tokens(len(documents.ids))
        return documents

    def telling(texts: Sequence[str]) -> Any:
        on_tokens(len((encoded := encode(texts))[0]))
        return encoded

    return job.corpus.documents(group, maker.encoding_with(telling), skips)
