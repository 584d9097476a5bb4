"""A corpus as numbered units of work."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import tensorflow as tf

from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.read import files
from tf_bertprep.corpus.read.dataset_reader import DatasetReader
from tf_bertprep.corpus.read.decks import Deck
from tf_bertprep.corpus.read.files import CorpusFile
from tf_bertprep.corpus.read.groups import Group, Reader
from tf_bertprep.corpus.read.record_readers import JsonSpans, RecordStreams
from tf_bertprep.corpus.read.text_readers import LocalSpans, SmallFileSpans, TextStreams
from tf_bertprep.ops import tensors

Source: TypeAlias = Sequence[CorpusFile] | tf.data.Dataset
MakeReader = Callable[[Sequence[CorpusFile], int, Options], Reader]


class Plan:
    """Every pass reads each unit once. What a unit holds depends on the seed and the epoch."""

    def __init__(self, source: Source, options: Options) -> None:
        self.source = source
        self._options = options
        self.file_names = ["The dataset"]
        readers: list[Reader] = []
        if isinstance(source, tf.data.Dataset):
            readers.append(DatasetReader(source, options))
        else:
            self.file_names = []
            for make, its_files in _by_reader(source).items():
                readers.append(make(its_files, len(self.file_names), options))
                self.file_names += [file.path for file in its_files]
        self._readers = [reader for reader in readers if reader.unit_count > 0]
        self.unit_count = sum(reader.unit_count for reader in readers)

    @classmethod
    def of(cls, corpus: Any, options: Options) -> "Plan":
        if not isinstance(corpus, tf.data.Dataset):
            corpus = files.find(corpus, verify=options.verify)
        return cls(corpus, options)

    def in_order(self, *, whole: bool = False) -> tf.data.Dataset:
        """Returns the groups from first to last: this shard's, or those of the `whole` corpus."""
        shard = None if whole else self._options.shard
        plan = Plan(self.source, dataclasses.replace(self._options, shuffle=False, shard=shard))
        zero = tf.constant(0, tf.int64)
        groups = tf.data.Dataset.range(plan.unit_count).flat_map(
            tensors.plain_python(lambda unit: plan.groups(zero, zero, unit))
        )
        return as_written(groups.map(lambda _, group: group))

    @tensors.plain_python
    def groups(self, seed: tf.Tensor, epoch: tf.Tensor, unit: tf.Tensor) -> tf.data.Dataset:
        """Returns `(key, group)` for each group of a unit.

        A key is the seed, the epoch, the shard, the unit and the group's number in it.
        """
        pass_key = tf.stack([seed, epoch, self._options.part[0]])
        if not self._readers:
            nothing = Group(tf.constant([""]), pass_key, pass_key, tf.constant(False))
            return tf.data.Dataset.from_tensors((pass_key, nothing)).take(0)
        deck = Deck([reader.unit_count for reader in self._readers], shuffle=self._options.shuffle)
        chosen, own_unit, _ = deck.deal(unit, tf.concat([pass_key, [-1]], 0))
        # Every other reader gets a dataset of no units.
        parts = [
            tf.data.Dataset.from_tensor_slices(own_unit)
            .take(tf.cast(tf.reshape(chosen, []) == i, tf.int64))
            .flat_map(functools.partial(reader.groups, key=pass_key))
            for i, reader in enumerate(self._readers)
        ]
        groups = functools.reduce(tf.data.Dataset.concatenate, parts)
        return groups.enumerate().map(lambda i, group: (tf.concat([pass_key, [unit, i]], 0), group))


def as_written(dataset: tf.data.Dataset) -> tf.data.Dataset:
    """Turns off tf.data's rewrites, which take longer than reading a unit."""
    options = tf.data.Options()
    options.autotune.enabled = False
    options.experimental_optimization.apply_default_optimizations = False
    return dataset.with_options(options)


def _by_reader(source: Sequence[CorpusFile]) -> dict[MakeReader, list[CorpusFile]]:
    # Text that cannot be entered midway goes all one way, so that it keeps its order.
    has_streams = files.has_text_streams(source)
    by_reader: dict[MakeReader, list[CorpusFile]] = {}
    for file in source:
        make: MakeReader
        if file.format == "text" and file.is_local_and_plain:
            make = LocalSpans
        elif file.format == "text":
            make = TextStreams if has_streams else SmallFileSpans
        else:
            make = RecordStreams if file.is_gzip or file.format == "parquet" else JsonSpans
        if file.size > 0 or file.format == "parquet":
            by_reader.setdefault(make, []).append(file)
    return by_reader
