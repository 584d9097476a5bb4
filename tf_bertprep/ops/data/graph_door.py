"""The engine's twin in pure graph, for text and for datasets: the tf.data service runs no Python.

It deals, cuts, reads and packs with the same core, and tests hold it to the same examples.
"""

import functools
from typing import Any

import tensorflow as tf

from tf_bertprep._base import file_system
from tf_bertprep.corpus.examples.feed import Feed
from tf_bertprep.corpus.examples.source import CorpusSource
from tf_bertprep.corpus.read.file_corpus import FileCorpus
from tf_bertprep.corpus.read.files import CorpusFile, open_unpacked
from tf_bertprep.corpus.read.groups import GROUP_BYTES
from tf_bertprep.corpus.read.memory import TensorFlowCorpus
from tf_bertprep.corpus.read.plan import Plan, Together
from tf_bertprep.corpus.read.readers import Spans, TextStreams
from tf_bertprep.ops import tensors
from tf_bertprep.ops.data import dataset_reader, graph_readers
from tf_bertprep.ops.data.graph_stages import Examples, GraphStages, Group

# Fixed, and not tuned to the cores, since each group in flight takes tens of MiB.
_PARALLEL_CALLS = 2


def can_give(feed: Feed) -> bool:
    options, (source, *others) = feed.options, feed.sources
    if others or feed.batching.start_step or not isinstance(source, CorpusSource):
        return False
    if options.strategy == "packed" or not options.has_fixed_rate or options.segmented:
        return False
    corpus = source.plan.corpus
    if options.split or options.corpus_format or options.on_bad != "error":
        return False
    if isinstance(corpus, TensorFlowCorpus):
        return corpus.holds_text and not dataset_reader.may_come_once(corpus.documents)
    return isinstance(corpus, FileCorpus) and all(map(_is_read_by_ops, corpus.files))


def _is_read_by_ops(file: CorpusFile) -> bool:
    is_reached = not file_system.is_url(file.path) or file_system.is_read_by_tensorflow(file.path)
    return is_reached and file.format == "text" and file.compression in (None, "gzip")


def slices(feed: Feed, seeds: tf.data.Dataset) -> tf.data.Dataset:
    """Returns the examples in batches of no particular size. `seeds` repeats an iteration's."""
    options, source = feed.options, feed.sources[0]
    assert isinstance(source, CorpusSource)
    plan, spares, _ = source
    if not options.verify:
        _check_first_size(plan)
    stages = GraphStages(feed.stages, spares, _file_names(plan))
    count = plan.unit_count

    def groups(step: tf.Tensor, seed: tf.Tensor) -> tf.data.Dataset:
        return _groups(plan, seed, options.first_epoch + step // count, step % count)

    def pack(key: tf.Tensor, group: Group) -> tuple[Examples, tf.Tensor]:
        return stages.pack(stages.read(group), key), key

    def cut(examples: Examples, key: tf.Tensor) -> tf.data.Dataset:
        begins = tf.data.Dataset.range(0, stages.count(examples), feed.slice_rows)
        return begins.map(lambda begin: (stages.slice(examples, begin, feed.slice_rows), key))

    # The service divides the dataset's first stage among its workers, so that lists the units.
    steps = tf.data.Dataset.range(2**62 if options.epochs is None else options.epochs * count)
    all_groups = tf.data.Dataset.zip((steps, seeds)).flat_map(groups)
    packed = all_groups.map(pack, _PARALLEL_CALLS, deterministic=True)
    return packed.flat_map(cut).map(stages.pad_and_mask, _PARALLEL_CALLS, deterministic=True)


def _check_first_size(plan: Plan) -> None:
    """The graph needs each stream's true size. This finds a wrong one where that is cheap."""
    for file in (each.files[0] for each in plan.all_readers if isinstance(each, TextStreams)):
        with open_unpacked(file) as data:
            size = len(data.read(GROUP_BYTES))
        if size < GROUP_BYTES and size != file.size:
            raise ValueError(f"{file.path} is a gzip file of several members; turn verify on.")


def _file_names(plan: Plan) -> list[str]:
    readers = (each for each in plan.all_readers if isinstance(each, Spans | TextStreams))
    return [file.path for reader in readers for file in reader.files] or ["The dataset"]


@tensors.plain_python
def _groups(plan: Plan, seed: tf.Tensor, epoch: tf.Tensor, unit: tf.Tensor) -> tf.data.Dataset:
    """As `Plan.groups`."""
    key = tf.stack([seed, epoch, plan.options.part[0]])
    if not plan.readers:
        return tf.data.Dataset.from_tensors((key, _no_blocks())).take(0)
    chosen, own_unit, _ = graph_readers.deal(plan.deck, unit, tf.concat([key, [-1]], 0))
    # Every other reader gets a dataset of no units.
    parts = [
        tf.data.Dataset.from_tensor_slices(own_unit)
        .take(tf.cast(tf.reshape(chosen, []) == i, tf.int64))
        .flat_map(functools.partial(_read, plan, reader, key))
        for i, reader in enumerate(plan.readers)
    ]
    groups = functools.reduce(tf.data.Dataset.concatenate, parts)
    return groups.enumerate().map(lambda i, group: (tf.concat([key, [unit, i]], 0), group))


@tensors.plain_python
def _read(plan: Plan, reader: Any, key: tf.Tensor, unit: tf.Tensor) -> tf.data.Dataset:
    if isinstance(plan.corpus, TensorFlowCorpus):
        return dataset_reader.groups(plan.corpus.documents, plan.options.shard)
    if isinstance(reader, Spans):
        return graph_readers.spans(reader, unit, key)
    if isinstance(reader, TextStreams):
        return graph_readers.streams(reader, unit, key)
    assert isinstance(reader, Together)

    def of(each: Any) -> tf.data.Dataset:
        first, end = (u * each.unit_count // reader.unit_count for u in (unit, unit + 1))
        shares = tf.data.Dataset.range(first, end).flat_map(
            functools.partial(_read, plan, each, key)
        )
        return shares.concatenate(tf.data.Dataset.from_tensors(_no_blocks()).repeat())

    def joined(*shares: Group) -> Group:
        texts, files, offsets, _ = zip(*shares, strict=True)
        return Group(tf.concat(texts, 0), tf.concat(files, 0), tf.concat(offsets, 0), False)

    groups = tf.data.Dataset.zip(tuple(map(of, reader.readers))).map(joined)
    return groups.take_while(lambda group: tf.size(group.texts) > 0)


def _no_blocks() -> Group:
    numbers = tf.zeros([0], tf.int64)
    return Group(tf.zeros([0], tf.string), numbers, numbers, tf.constant(False))
