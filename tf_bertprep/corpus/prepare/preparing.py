"""`prepare`."""

import contextlib
import os

from tf_bertprep._base import arguments
from tf_bertprep._base.messages import presenting_errors
from tf_bertprep._base.threads import MAX_THREADS, default_count
from tf_bertprep._base.types import CorpusLike, Json, Unchecked
from tf_bertprep._rows.layouts import LayoutName
from tf_bertprep.corpus.formats.shards import FormatName
from tf_bertprep.corpus.options import CHECKING, DECISIVE, Options
from tf_bertprep.corpus.prepare import worker
from tf_bertprep.corpus.prepare.job import Job, warn_of_skips
from tf_bertprep.corpus.prepare.store_job import StoreJob
from tf_bertprep.vocab import VocabLike


@Options.keywords(*DECISIVE, CHECKING)
@presenting_errors()
def prepare(
    corpus: CorpusLike,
    vocab: VocabLike,
    output: str | os.PathLike[str],
    *,
    format: FormatName = "tfrecord",
    workers: int | None = None,
    seed: int = 0,
    layout: LayoutName | None = None,
    **options: Unchecked,
) -> dict[str, Json]:
    """Writes shards of `pretraining_dataset`'s examples, or a token store. Returns the manifest.

    If it is interrupted, the same call finishes the job. It needs no TensorFlow.

    Args:
        corpus: What `pretraining_dataset` takes, except weights.
        vocab: A `Vocab`, a path or a list of tokens.
        output: A folder or URL that is new, or that the same job has begun to fill.
        format: "tfrecord" or "parquet" for shards. "tokens" stores the ids of the documents, as
            a corpus for any strategy and masking; it takes only the options about reading text.
        workers: How many threads read, pack and write. By default the cores, up to 32.
        **options: Those of `pretraining_dataset` that are not about batches. `seed` is 0 by
            default, and `layout` is "google" for TFRecords and "huggingface" for Parquet.

    >>> import numpy, tempfile
    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "tea"]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     prepare(numpy.array(["tea tea"]), vocab, folder)["totals"]["tokens"]
    2
    """
    threads = thread_count(workers)
    job = new_job(corpus, vocab, output, format=format, seed=seed, layout=layout, **options)
    with job.folder.alone():
        done, units = job.begin()
        with contextlib.closing(worker.write(job, units, threads)) as coming:
            manifest = job.finish(done, coming, threads)
    warn_of_skips(manifest)
    return manifest


@presenting_errors()
def new_job(
    corpus: CorpusLike,
    vocab: VocabLike,
    output: str | os.PathLike[str],
    format: FormatName = "tfrecord",
    **options: Unchecked,
) -> Job:
    return (StoreJob if format == "tokens" else Job)(corpus, vocab, output, format, options)


def thread_count(workers: int | None) -> int:
    if workers is None:
        return default_count()
    return min(arguments.in_range("workers", workers, 1, 2**31), MAX_THREADS)
