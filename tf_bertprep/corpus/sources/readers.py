"""The readers of files: in spans or as streams, of text or of records."""

import abc
import functools
import io
import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from typing import IO

from tf_bertprep import _core
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.read import columnar, json_lines, text_records
from tf_bertprep.corpus.read.decks import SpanDeck, StreamDeck
from tf_bertprep.corpus.read.files import CorpusFile, open_unpacked
from tf_bertprep.corpus.read.groups import Blocks, Group, batched, gathered, side_by_side
from tf_bertprep.corpus.read.records import Records

Stream = tuple[int, Callable[[], Iterator[Records]]]  # Its size, and a function that reads it.


class FileReader(abc.ABC):
    """Reads files that are numbered from `first_number`, `group_blocks` blocks to a group."""

    unit_count: int

    def __init__(self, files: Sequence[CorpusFile], first_number: int, options: Options) -> None:
        self.files = files
        self.first_number = first_number
        self.options = options
        self._is_split = options.split is not None

    @abc.abstractmethod
    def groups(self, unit: int, key: Sequence[int]) -> Iterator[Group]: ...

    def _blocks(self, index: int, offsets: Sequence[int], texts: Sequence[bytes]) -> Blocks:
        file = self.files[index]
        name, are_records = os.fsencode(file.path), file.format != "text"
        return Blocks(self.first_number + index, name, are_records, offsets, texts)


class Spans(FileReader):
    """Text or JSON Lines that can be entered anywhere, or is small. A unit is a group."""

    def __init__(
        self, files: Sequence[CorpusFile], first_number: int, options: Options, group_blocks: int
    ) -> None:
        super().__init__(files, first_number, options)
        self.deck = SpanDeck([file.size for file in files], options, group_blocks)
        self.unit_count = self.deck.hand_count

    def groups(self, unit: int, key: Sequence[int]) -> Iterator[Group]:
        group: Group = []
        for index, spans in itertools.groupby(sorted(self.deck.deal(unit, key)), lambda s: s[0]):
            file = self.files[index]
            with open_unpacked(file) as unpacked:
                data = io.BytesIO(unpacked.read()) if file.compression else unpacked
                group += (self._blocks(index, *self._read(data, file, *s[1:])) for s in spans)
        yield group

    def _read(self, data: IO[bytes], file: CorpusFile, begin: int, end: int) -> Records:
        if file.format != "text":
            return json_lines.read_span(data, begin, end, file, self.options)
        if (begin, end) == (0, file.size):
            return [0], [data.read(end)]
        stop = min(end + _core.CUT_WINDOW_BYTES, file.size)
        data.seek(begin)
        text = data.read(stop - begin)
        first, last = (
            _core.next_cut(text, pos, stop == file.size, self.deck.block_bytes, self._is_split)
            for pos in (0, end - begin)
        )
        first = first if begin else 0
        return [begin + first], [text[first:last]]


class Streams(FileReader):
    """What is read from its start: a file, or a row group of Parquet."""

    def __init__(
        self, files: Sequence[CorpusFile], first_number: int, options: Options, group_blocks: int
    ) -> None:
        super().__init__(files, first_number, options)
        self.streams = [
            (index, *stream) for index, file in enumerate(files) for stream in self._streams(file)
        ]
        self.deck = StreamDeck([size for _, size, _ in self.streams], options, group_blocks)
        self.unit_count = self.deck.hand_count

    def groups(self, unit: int, key: Sequence[int]) -> Iterator[Group]:
        streams = map(self._kept, self.deck.streams(unit, key))
        runs = itertools.chain.from_iterable(side_by_side(streams, self.deck.side_by_side))
        for group in self._grouped(runs):
            # A stream stays open, and nothing may be made of what it read after a change.
            for number in {run.file for run in group}:
                self.files[number - self.first_number].check_unchanged()
            yield group

    @abc.abstractmethod
    def _streams(self, file: CorpusFile) -> Iterator[Stream]: ...

    @abc.abstractmethod
    def _kept(self, stream: int) -> Iterator[Group]:
        """Yields what this part keeps of a stream, about a block at a time."""

    @abc.abstractmethod
    def _grouped(self, runs: Iterator[Blocks]) -> Iterator[Group]: ...


class TextStreams(Streams):
    def _streams(self, file: CorpusFile) -> Iterator[Stream]:
        yield file.size, functools.partial(self._cut, file)

    def _cut(self, file: CorpusFile) -> Iterator[Records]:
        """The short block comes first, as it must for TensorFlow's reader of fixed records."""
        size = self.deck.block_bytes
        with open_unpacked(file) as data:
            offset, held = 0, data.read((file.size - 1) % size + 1)
            for ahead in itertools.chain(iter(lambda: data.read(size), b""), [b""]):
                cut = _core.next_cut(ahead, 0, len(ahead) < size, size, self._is_split)
                yield [offset], [held + ahead[:cut]]
                offset, held = offset + len(held) + cut, ahead[cut:]

    def _kept(self, stream: int) -> Iterator[Group]:
        index, _, read = self.streams[stream]
        for number, (offsets, texts) in enumerate(read(), 1):
            if texts[0] and self.deck.until_kept(stream, number) == 0:
                yield [self._blocks(index, offsets, texts)]

    def _grouped(self, runs: Iterator[Blocks]) -> Iterator[Group]:
        return batched(runs, self.deck.group_blocks)


class RecordStreams(Streams):
    def _streams(self, file: CorpusFile) -> Iterator[Stream]:
        if file.format == "parquet":
            path, groups = columnar.row_groups(file, self.options.text_field)
            for group in groups:
                yield group.size, functools.partial(columnar.read_row_group, file, path, group)
        elif file.format == "arrow":
            yield file.size, functools.partial(columnar.read_arrow, file, self.options.text_field)
        else:
            read = json_lines.read if file.format == "jsonl" else text_records.read
            yield file.size, functools.partial(read, file, self.options)

    def _kept(self, stream: int) -> Iterator[Group]:
        index, _, read = self.streams[stream]

        def runs() -> Iterator[Blocks]:
            count, step = 0, self.deck.of_blocks[1]
            for offsets, texts in read():
                first = self.deck.until_kept(stream, count)
                yield self._blocks(index, offsets[first::step], texts[first::step])
                count += len(texts)

        return gathered(runs(), self.deck.block_bytes)

    def _grouped(self, runs: Iterator[Blocks]) -> Iterator[Group]:
        return gathered(runs, self.deck.group_bytes)
