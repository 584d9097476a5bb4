"""`tf-bertprep prepare` on Apache Beam. It needs the extra `beam`."""

from collections.abc import Iterator
from typing import Any

import apache_beam as beam

from tf_bertprep.corpus.shards.folder import Shard, Unit
from tf_bertprep.corpus.shards.job import Job
from tf_bertprep.corpus.shards.worker import Worker
from tf_bertprep.vocab import VocabLike

__all__ = ["PrepareShards"]


class PrepareShards(beam.PTransform):  # type: ignore[misc]
    """Writes the shards that `tf-bertprep prepare` writes, and gives one element: the manifest.

    Apply it to a pipeline. Every worker needs this package, and access to the corpus and output.

    Args:
        corpus: A file, a folder, a glob or a list of those.
        vocab: A `Vocab`, a path or a list of tokens.
        output: A folder that is new, or that the same job has begun to fill.
        **options: `format` ("tfrecord" or "parquet"), and the options of `pretraining_dataset`
            that are not about batches. `seed` is 0 by default.
    """

    def __init__(self, corpus: Any, vocab: VocabLike, output: Any, **options: Any) -> None:
        super().__init__()
        self._job = Job.plan(corpus, vocab, output, **options)

    def expand(self, pipeline: Any) -> Any:
        done, units = self._job.begin()
        return (
            pipeline
            | "Units" >> beam.Create(units)
            | "Write" >> beam.ParDo(_WriteUnit(self._job))
            | "Gather" >> beam.combiners.ToList()
            | "Manifest" >> beam.Map(_finish, self._job, done)
        )


class _WriteUnit(beam.DoFn):  # type: ignore[misc]
    """Safe to retry, and to run twice at once: a shard's bytes depend on its name alone."""

    def __init__(self, job: Job) -> None:
        self._job = job

    def setup(self) -> None:
        self._worker = Worker(self._job)

    def process(self, unit: Unit) -> Iterator[Shard]:
        yield from self._worker.write([unit])


def _finish(written: list[Shard], job: Job, done: list[Shard]) -> dict[str, Any]:
    return job.finish(done + written)
