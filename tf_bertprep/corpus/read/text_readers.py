"""Reads text files in pure graph, in blocks, since tf.data costs microseconds an element."""

import abc
import functools
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tf_bertprep import _core
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.read.decks import SpanDeck, StreamDeck
from tf_bertprep.corpus.read.files import CorpusFile
from tf_bertprep.corpus.read.groups import BLOCK_BYTES, GROUP_BLOCKS, Group
from tf_bertprep.ops import tensors
from tf_bertprep.ops.library import kernels


def _find_cuts(texts: Any, positions: Any, ends_file: Any, reach: int) -> tf.Tensor:
    cuts = kernels().bertprep_find_cuts(texts, positions, ends_file, document_reach=reach)
    return tf.reshape(cuts, [-1])


def _records(path: Any, is_gzip: Any, size: Any, header: Any, footer: Any) -> tf.data.Dataset:
    """Returns a file between its header and footer, in records of `size` bytes."""
    return tf.data.FixedLengthRecordDataset(
        path,
        size,
        header,
        tf.where(is_gzip, tf.zeros_like(footer), footer),  # For gzip it would be held in memory.
        BLOCK_BYTES,
        tf.where(is_gzip, "GZIP", ""),
    )


def _paths_and_packing(files: Sequence[CorpusFile], indexes: tf.Tensor) -> tuple[tf.Tensor, ...]:
    columns = [os.fsencode(file.path) for file in files], [file.is_gzip for file in files]
    return tuple(tf.gather(column, indexes) for column in columns)


class _Spans(abc.ABC):
    """Files that can be entered anywhere. A unit is a group."""

    def __init__(self, files: Sequence[CorpusFile], first_number: int, options: Options) -> None:
        self._files = files
        self._first_number = first_number
        self._deck = SpanDeck([file.size for file in files], options)
        self.unit_count = self._deck.hand_count

    def groups(self, unit: tf.Tensor, key: tf.Tensor) -> tf.data.Dataset:
        files, begins, ends = self._deck.deal(unit, key)
        sizes = tf.gather(self._deck.sizes, files)
        stops = tf.minimum(ends + _core.CUT_WINDOW_BYTES, sizes)

        def cut(texts: tf.Tensor) -> Group:
            reach, ends_file = self._deck.block_bytes, stops == sizes
            firsts = _find_cuts(texts, tf.zeros_like(begins), ends_file, reach)
            firsts = tf.where(begins == 0, begins, firsts)
            lasts = _find_cuts(texts, ends - begins, ends_file, reach)
            texts = tf.strings.substr(texts, firsts, lasts - firsts)
            return Group(texts, files + self._first_number, begins + firsts, tf.constant(False))

        return self._read(files, begins, stops, sizes).map(cut)

    @abc.abstractmethod
    def _read(self, files: tf.Tensor, *spans: tf.Tensor) -> tf.data.Dataset:
        """Returns one vector of texts, given their begins, their ends and their files' sizes."""


class LocalSpans(_Spans):
    """Plain files on this machine, of any size."""

    def _read(self, files: tf.Tensor, *spans: tf.Tensor) -> tf.data.Dataset:
        local = [os.fsencode(file.path.removeprefix("file://")) for file in self._files]
        paths = tf.gather(local, files)
        return tf.data.Dataset.from_tensors((paths, *spans)).map(
            lambda *parts: tensors.shaped(kernels().bertprep_read_spans(*parts), [None])
        )


class SmallFileSpans(_Spans):
    """Gzip files and URLs so small that a unit reads whole each file that it has spans of."""

    def _read(self, files: tf.Tensor, *spans: tf.Tensor) -> tf.data.Dataset:
        order = tf.argsort(files)
        distinct, _, counts = tf.unique_with_counts(tf.gather(files, order))
        begins, stops, sizes = (tf.gather(part, order) for part in spans)

        def read(path: Any, is_gzip: Any, first: Any, count: Any) -> tf.data.Dataset:
            starts, ends = begins[first : first + count], stops[first : first + count]
            zero = tf.constant(0, tf.int64)
            whole = _records(path, is_gzip, sizes[first], zero, zero).take(1)
            return whole.map(lambda text: tf.strings.substr(text, starts, ends - starts)).unbatch()

        columns = *_paths_and_packing(self._files, distinct), tf.cumsum(counts, exclusive=True)
        texts = tf.data.Dataset.from_tensor_slices((*columns, counts)).flat_map(read)
        texts = texts.batch(tf.maximum(tf.size(files, tf.int64), 1))
        return texts.map(lambda by_file: tf.gather(by_file, tf.math.invert_permutation(order)))


class TextStreams:
    """Gzip files and URLs, each read from its start."""

    def __init__(self, files: Sequence[CorpusFile], first_number: int, options: Options) -> None:
        self._files = files
        self._first_number = first_number
        self._deck = StreamDeck([file.size for file in files], options)
        self.unit_count = self._deck.hand_count

    def groups(self, unit: tf.Tensor, key: tf.Tensor) -> tf.data.Dataset:
        streams = tf.data.Dataset.from_tensor_slices(self._deck.streams(unit, key))
        blocks = streams.interleave(self._blocks, self._deck.side_by_side)
        return blocks.batch(GROUP_BLOCKS).map(functools.partial(Group, are_records=False))

    def _blocks(self, file: tf.Tensor) -> tf.data.Dataset:
        block_bytes = self._deck.block_bytes
        zero = tf.constant(0, tf.int64)

        # A record is held back until the next one shows where to cut.
        def cut(state: Any, record: tf.Tensor) -> Any:
            held, offset, number = state
            position = tf.where(
                number == 0, zero, _find_cuts([record], [0], [False], block_bytes)[0]
            )
            block = held + tf.strings.substr(record, zero, position)
            size = tf.cast(tf.strings.length(block), tf.int64)
            rest = tf.strings.substr(record, position, tf.constant(block_bytes, tf.int64))
            is_kept = (size > 0) & self._deck.keeps(file, number)
            state = tf.ensure_shape(rest, []), offset + size, number + 1
            return state, (is_kept, (block, file + self._first_number, offset))

        records = self._all_records(file).concatenate(tf.data.Dataset.from_tensors(""))
        blocks = records.scan((tf.constant(""), zero, zero), cut)
        return blocks.filter(lambda is_kept, _: is_kept).map(lambda _, block: block)

    def _all_records(self, file: tf.Tensor) -> tf.data.Dataset:
        """TensorFlow refuses a short last record, so the short one is taken first."""
        path, is_gzip = _paths_and_packing(self._files, file)
        size = tf.gather(np.array([each.size for each in self._files], np.int64), file)
        block_bytes, zero = tf.unstack(tf.constant([self._deck.block_bytes, 0], tf.int64))
        head = (size - 1) % block_bytes + 1
        first = _records(path, is_gzip, head, zero, size - head).take(1)
        return first.concatenate(_records(path, is_gzip, block_bytes, head, zero))
