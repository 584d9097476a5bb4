"""Reads JSON Lines and Parquet in Python, behind stateless ops, so that checkpoints work."""

import collections
import functools
import itertools
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.read import record_formats
from tf_bertprep.corpus.read.decks import SpanDeck, StreamDeck
from tf_bertprep.corpus.read.files import CorpusFile
from tf_bertprep.corpus.read.groups import GROUP_BYTES, Group
from tf_bertprep.corpus.read.record_formats import Record
from tf_bertprep.ops import tensors

# A text, the number of its file, and its place there.
Document = tuple[bytes, int, int]

_RECORD_OVERHEAD = 64  # So that a group of empty records is bounded too.


def _in_graph(read: Callable[..., Iterable[Document]], *arguments: tf.Tensor) -> Group:
    def as_arrays(*values: Any) -> Any:
        documents = list(read(*(value.tolist() for value in values)))
        return [
            np.array([document[i] for document in documents], dtype)
            for i, dtype in enumerate([object, np.int64, np.int64])
        ]

    parts = tf.numpy_function(as_arrays, arguments, [tf.string, tf.int64, tf.int64], stateful=False)
    texts, files, offsets = (tensors.shaped(part, [None]) for part in parts)
    return Group(texts, files, offsets, tf.constant(True))


class JsonSpans:
    """Plain JSON Lines. A unit is a group."""

    def __init__(self, files: Sequence[CorpusFile], first_number: int, options: Options) -> None:
        self._files = files
        self._first_number = first_number
        self._field = options.text_field
        self._deck = SpanDeck([file.size for file in files], options)
        self.unit_count = self._deck.hand_count

    def groups(self, unit: tf.Tensor, key: tf.Tensor) -> tf.data.Dataset:
        spans = tf.data.Dataset.from_tensors(self._deck.deal(unit, key))
        return spans.map(lambda *parts: _in_graph(self._read, *parts))

    def _read(self, *spans: list[int]) -> Iterator[Document]:
        for file, begin, end in zip(*spans, strict=True):
            records = record_formats.read_json_lines(self._files[file], self._field, begin, end)
            yield from ((text, file + self._first_number, offset) for offset, text in records)


class RecordStreams:
    """Gzipped JSON Lines, and the row groups of Parquet: each is read from its start."""

    def __init__(self, files: Sequence[CorpusFile], first_number: int, options: Options) -> None:
        self._streams: list[tuple[int, Callable[[], Iterator[Record]]]] = []
        sizes = []
        field = options.text_field
        for number, file in enumerate(files, first_number):
            if file.format == "jsonl":
                read = functools.partial(record_formats.read_json_lines, file, field)
                self._streams.append((number, read))
                sizes.append(file.size)
                continue
            for group in record_formats.row_groups(file, field):
                read = functools.partial(record_formats.read_row_group, file, field, group)
                self._streams.append((number, read))
                sizes.append(group.size)
        self._deck = StreamDeck(sizes, options)
        self.unit_count = self._deck.hand_count

    def groups(self, unit: tf.Tensor, key: tf.Tensor) -> tf.data.Dataset:
        streams, cursors = self._deck.streams(unit, key), _Cursors(self._read)
        groups = tf.data.Dataset.counter().map(lambda i: _in_graph(cursors.group, streams, i))
        return groups.take_while(lambda group: tf.size(group.texts) > 0)

    def _read(self, streams: list[int]) -> Iterator[list[Document]]:
        blocks = _side_by_side(map(self._blocks, streams), self._deck.side_by_side)
        return _batches(itertools.chain.from_iterable(blocks), GROUP_BYTES)

    def _blocks(self, stream: int) -> Iterator[list[Document]]:
        file, read = self._streams[stream]
        kept = (
            (text, file, offset)
            for number, (offset, text) in enumerate(read())
            if self._deck.keeps(stream, number)
        )
        return _batches(kept, self._deck.block_bytes)


class _Cursors:
    """Makes "group i of these streams" a pure function, and cheap if i - 1 was just asked for."""

    _MAX_OPEN = 64

    def __init__(self, read: Callable[[list[int]], Iterator[list[Document]]]) -> None:
        self._read = read
        self._lock = threading.Lock()
        self._open: collections.deque[tuple[Any, Iterator[list[Document]]]] = collections.deque(
            maxlen=self._MAX_OPEN
        )

    def group(self, streams: list[int], index: int) -> list[Document]:
        with self._lock:
            cursor = next((each for each in self._open if each[0] == (streams, index)), None)
            if cursor:
                self._open.remove(cursor)
        groups = cursor[1] if cursor else itertools.islice(self._read(streams), index, None)
        if group := next(groups, []):
            with self._lock:
                self._open.append(((streams, index + 1), groups))
        return group


def _batches(documents: Iterator[Document], size: int) -> Iterator[list[Document]]:
    def take() -> list[Document]:
        batch, room = [], size
        for document in documents:
            batch.append(document)
            if (room := room - len(document[0]) - _RECORD_OVERHEAD) <= 0:
                break
        return batch

    return iter(take, [])


def _side_by_side(streams: Iterator[Iterator[Any]], width: int) -> Iterator[Any]:
    """Takes an item from each of `width` streams in turn, and replaces those that end."""
    turns = collections.deque(itertools.islice(streams, width))
    while turns:
        stream = turns.popleft()
        if (item := next(stream, None)) is None:
            turns.extend(itertools.islice(streams, 1))
        else:
            turns.append(stream)
            yield item
