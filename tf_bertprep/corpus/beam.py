"""`tf-bertprep prepare` on Apache Beam. It needs the extra `beam`."""

from collections.abc import Iterator
from typing import Any

import apache_beam as beam

from tf_bertprep._base.types import CorpusLike, Json, Unchecked
from tf_bertprep.corpus.manifest import Shard
from tf_bertprep.corpus.prepare import worker
from tf_bertprep.corpus.prepare.folder import Unit
from tf_bertprep.corpus.prepare.job import Job
from tf_bertprep.corpus.prepare.preparing import new_job
from tf_bertprep.vocab import VocabLike

__all__ = ["PrepareShards"]


class PrepareShards(beam.PTransform):  # type: ignore[misc]
    """Writes the shards that `tf-bertprep prepare` writes, and gives one element: the manifest.

    Apply it to a pipeline. Every worker needs this package, and access to the corpus and output.

    Args:
        corpus: A file, a folder, a glob or a list of those.
        vocab: A `Vocab`, a path or a list of tokens.
        output: A folder that is new, or that the same job has begun to fill.
        **options: Those of `tf_bertprep.prepare`, except `workers`.
    """

    def __init__(
        self, corpus: CorpusLike, vocab: VocabLike, output: Unchecked, **options: Unchecked
    ) -> None:
        super().__init__()
        self._job = new_job(corpus, vocab, output, **options)

    def expand(self, pipeline: Any) -> Any:
        return write_units(pipeline, self._job, *self._job.begin())


def write_units(pipeline: Any, job: Job, done: list[Shard], units: list[Unit]) -> Any:
    """Adds the steps that write the units of work and then the manifest. A unit is safe to retry,
    or to run twice at once, since a shard's name decides its bytes.
    """
    return (
        pipeline
        | "Units" >> beam.Create(units)
        | "Write" >> beam.FlatMap(_write_unit, job)
        | "Gather" >> beam.combiners.ToList()
        | "Manifest" >> beam.Map(_finish, job, done)
    )


def _write_unit(unit: Unit, job: Job) -> Iterator[Shard]:
    yield from worker.write(job, [unit])


def _finish(written: list[Shard], job: Job, done: list[Shard]) -> dict[str, Json]:
    return job.finish(done + written)
