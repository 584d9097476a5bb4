"""Writes a corpus's examples as shards, in units of work that need no word from each other."""

import dataclasses
import itertools
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import tensorflow as tf

from tf_bertprep import _arguments, _files
from tf_bertprep.corpus import errors, files, shard_formats, survey
from tf_bertprep.corpus.groups import Group
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.plan import Plan, as_written
from tf_bertprep.corpus.shard_folder import Shard, ShardFolder, Unit
from tf_bertprep.corpus.stages import Examples, Spares, Stages
from tf_bertprep.vocab import Vocab, VocabLike, as_vocab

_BATCH_VALUES = 2**18  # Of one output. A batch is also a row group of Parquet.


@dataclasses.dataclass(frozen=True)
class Job:
    """All that a worker needs. It is plain data, so it can be sent to another machine."""

    files: list[files.CorpusFile]
    vocab: Vocab
    options: Options
    seed: int
    format: str
    folder: ShardFolder
    spares: Spares
    units: list[Unit]

    @classmethod
    def plan(
        cls,
        corpus: Any,
        vocab: VocabLike,
        output: Any,
        *,
        seed: int = 0,
        format: str = "tfrecord",
        layout: str | None = None,
        **other_options: Any,
    ) -> "Job":
        """Checks everything that can be checked at the start, and writes nothing."""
        default_layout = shard_formats.named(format).default_layout
        options = Options(layout=layout or default_layout, **other_options)
        seed, vocab = _arguments.integer("seed", seed), as_vocab(vocab)
        if options.epochs is None:
            raise ValueError("epochs=None would write shards without end; give a number.")
        if options.recipe(vocab)[0].layout.for_keras:
            raise ValueError(f"layout={layout!r} is nested, and a shard is flat; use 'tf'.")

        folder = ShardFolder.at(output)
        found = files.find(corpus, verify=options.verify, excluded_folder=folder.path)
        plan = Plan(found, options)
        spares = survey.check(plan, Stages(vocab, options, plan.file_names))
        epochs = range(options.first_epoch, options.first_epoch + options.epochs)
        units = list(itertools.product(epochs, range(plan.unit_count)))
        return cls(found, vocab, options, seed, format, folder, spares, units)

    def begin(self) -> tuple[list[Shard], list[Unit]]:
        """Returns the shards that an earlier run left, and the units still to do."""
        done = self.folder.begin(self._description())
        self.vocab.save(self.folder.path)
        left = [unit for unit in self.units if unit not in done]
        return list(itertools.chain(*done.values())), left

    def finish(self, shards: list[Shard]) -> dict[str, Any]:
        """Returns the manifest."""
        return self.folder.finish(self._description(), shards)

    def _description(self) -> dict[str, Any]:
        options = {"format": self.format, "seed": self.seed, **dataclasses.asdict(self.options)}
        del options["verify"]  # It changes no example.
        return {
            "options": options | {"max_predictions": self.options.recipe(self.vocab)[1].widths[0]},
            "vocab": {"size": len(self.vocab), "digest": self.vocab._encoded.digest},
            "corpus": [
                {"path": file.path, "bytes": file.stored_size, "modified_ns": file.modified_ns}
                for file in self.files
            ],
        }


class Worker:
    """Does units of a job, on any number of threads."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._format = shard_formats.named(job.format)
        plan = Plan(job.files, job.options)
        self._stages = Stages(job.vocab, job.options, plan.file_names)
        self._batch_size = max(1, _BATCH_VALUES // job.options.max_seq_length)

        number, numbers = tf.TensorSpec([], tf.int64), tf.TensorSpec([None], tf.int64)
        examples = Examples(
            tf.TensorSpec([None], tf.int32), numbers, tf.TensorSpec([None], tf.bool)
        )
        group = Group(
            tf.TensorSpec([None], tf.string), numbers, numbers, tf.TensorSpec([], tf.bool)
        )
        self._groups = _traced(plan.groups, number, number, number)
        self._pack = _traced(self._pack_and_count, group, numbers)
        self._batch = _traced(self._encoded_batch, examples, number, numbers)

    def write(self, unit: Unit) -> Iterator[Shard]:
        """Yields a shard for each group of the unit, and then records the unit as done."""
        shards = []
        with errors.plainly():
            arguments = (tf.constant(number, tf.int64) for number in (self._job.seed, *unit))
            for index, (key, group) in enumerate(as_written(self._groups(*arguments))):
                if shard := self._write_group(unit, index, key, group):
                    shards.append(shard)
                    yield shard
        self._job.folder.record(unit, shards)

    def _write_group(self, unit: Unit, index: int, key: tf.Tensor, group: Group) -> Shard | None:
        examples, counts = self._pack(group, key)
        count, tokens, unknown, kept = counts.numpy().tolist()
        if count == 0:
            return None
        folder = self._job.folder
        name = f"train-{unit[0]:04}-{unit[1]:06}-{index:05}.{self._job.format}"
        if not _files.exists(folder.file(name)):
            begins = tf.range(0, count, self._batch_size, tf.int64)
            with _files.replacing(folder.file(name), folder.scratch) as partial:
                self._format.write(partial, (self._batch(examples, b, key) for b in begins))
        return Shard(name, *unit, count, tokens, unknown, kept, *folder.size_and_checksum(name))

    def _pack_and_count(self, group: Group, key: tf.Tensor) -> tuple[Examples, tf.Tensor]:
        documents = self._stages.read(group)
        examples, kept = self._stages.pack(documents, self._job.spares, key)
        tokens = tf.size(documents.ids, tf.int64)
        unknown = tf.math.count_nonzero(documents.ids == self._job.vocab.unk_id)
        return examples, tf.stack([self._stages.count(examples), tokens, unknown, kept])

    def _encoded_batch(self, examples: Examples, begin: tf.Tensor, key: tf.Tensor) -> Any:
        batch = self._stages.slice(examples, begin, self._batch_size)
        return self._format.encode(self._stages.pad_and_mask(batch, key))


def _traced(function: Callable[..., Any], *specs: Any) -> Any:
    return tf.function(function, autograph=False).get_concrete_function(*specs)


def run_on_threads(
    job: Job, units: list[Unit], threads: int, report: Callable[[Shard | None], None]
) -> list[Shard]:
    """Does `units`. It reports each shard, and None at the end of each unit."""
    worker, stop = Worker(job), threading.Event()

    def do(unit: Unit) -> list[Shard]:
        shards = []
        try:
            for shard in worker.write(unit):
                shards.append(shard)
                report(shard)
                if stop.is_set():
                    break
        except BaseException:
            stop.set()
            raise
        report(None)
        return shards

    pool = ThreadPoolExecutor(threads)
    try:
        return list(itertools.chain.from_iterable(pool.map(do, units)))
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
