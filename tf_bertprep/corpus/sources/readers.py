"""The readers of files: in spans or as streams, of text or of records."""

import abc
import dataclasses
import functools
import io
import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from typing import IO, NamedTuple

from tf_bertprep import _core
from tf_bertprep.corpus import groups, parts
from tf_bertprep.corpus.formats import (
    columnar,
    json_array,
    json_lines,
    records,
    tables,
    text,
    wikiextractor,
)
from tf_bertprep.corpus.formats.file import CorpusFile, open_unpacked
from tf_bertprep.corpus.formats.records import Records
from tf_bertprep.corpus.groups import Blocks, batched, gathered, side_by_side
from tf_bertprep.corpus.options import DocumentEnd, Options
from tf_bertprep.corpus.parts import WHOLE, Deck, Part

_MIN_STREAM_BLOCK_BYTES = 2**12  # A stream's block is also the window for its cut.
_PARSERS = {
    "json": json_array.read,
    "csv": tables.read,
    "tsv": tables.read,
    "wikiextractor": wikiextractor.read,
}


@dataclasses.dataclass
class Files:
    """Those of one kind, and how they are to be read."""

    files: Sequence[CorpusFile]
    first_number: int
    options: Options
    group_blocks: int  # Their share of a group.
    whole_at: DocumentEnd | None  # If set, no document of a text file is cut.

    def blocks(self, index: int, offsets: Sequence[int], texts: Sequence[bytes]) -> Blocks:
        file = self.files[index]
        name, are_records = os.fsencode(file.path), file.format != "text"
        return Blocks(self.first_number + index, name, are_records, offsets, texts)


class Stream(NamedTuple):
    file: int
    size: int
    read: Callable[[], Iterator[Records]]


class Spans:
    """Text or JSON Lines that can be entered anywhere, or is small. A unit is a group."""

    streams: Sequence[Stream] = ()

    def __init__(self, given: Files) -> None:
        self._given, options = given, given.options
        sizes = [file.size for file in given.files]
        self._block_bytes = parts.block_bytes(sum(sizes), options.part[1])
        self._deck = Deck(
            sizes,
            block_size=self._block_bytes,
            hand_size=given.group_blocks,
            part=options.part,
            shuffle=options.shuffle,
        )
        self.unit_count = self._deck.hand_count

    def groups(self, unit: int, key: Sequence[int]) -> Iterator[list[Blocks]]:
        group: list[Blocks] = []
        for index, spans in itertools.groupby(sorted(self._deck.deal(unit, key)), lambda s: s[0]):
            file = self._given.files[index]
            with open_unpacked(file) as unpacked:
                data = io.BytesIO(unpacked.read()) if file.compression else unpacked
                group += (self._given.blocks(index, *self._read(data, file, *s[1:])) for s in spans)
        yield group

    def _read(self, data: IO[bytes], file: CorpusFile, begin: int, end: int) -> Records:
        if file.format != "text":
            return json_lines.read_span(data, begin, end, file, self._given.options)
        if (begin, end) == (0, file.size):
            return [0], [data.read(end)]
        if self._given.whole_at:
            return text.read_documents(data, begin, end, file, self._given.whole_at)
        return text.read_span(data, begin, end, file, self._block_bytes)


class Streams(abc.ABC):
    """What is read from its start: a file, or a row group of Parquet. A unit holds a few."""

    def __init__(self, given: Files) -> None:
        self._given, options = given, given.options
        self.streams = [each for i, file in enumerate(given.files) for each in self._of(i, file)]
        sizes = [stream.size for stream in self.streams]
        self._own = parts.of_streams(sizes, options.part)
        shared = [sizes[stream] for stream, share in self._own if share != WHOLE]
        least = _core.CUT_WINDOW_BYTES if options.split else _MIN_STREAM_BLOCK_BYTES
        self._block_bytes = max(
            least, parts.block_bytes(sum(shared), options.part[1] if shared else 1)
        )
        self._group_bytes = given.group_blocks * groups.BLOCK_BYTES
        hand_size = max(groups.MIXED_STREAMS, self._group_bytes * len(sizes) // max(1, sum(sizes)))
        self._deck = Deck([len(self._own)], hand_size=hand_size, shuffle=options.shuffle)
        self.unit_count = self._deck.hand_count

    def groups(self, unit: int, key: Sequence[int]) -> Iterator[list[Blocks]]:
        streams = (self._kept(*self._own[number]) for _, number, _ in self._deck.deal(unit, key))
        width = groups.MIXED_STREAMS if self._given.options.shuffle else 1
        for group in self._grouped(itertools.chain.from_iterable(side_by_side(streams, width))):
            # A stream stays open, and nothing may be made of what it read after a change.
            for number in {run.file for run in group}:
                self._given.files[number - self._given.first_number].check_unchanged()
            yield group

    @abc.abstractmethod
    def _of(self, index: int, file: CorpusFile) -> Iterator[Stream]: ...

    @abc.abstractmethod
    def _kept(self, stream: int, share: Part) -> Iterator[list[Blocks]]:
        """Yields a share of a stream, about a block at a time."""

    @abc.abstractmethod
    def _grouped(self, runs: Iterator[Blocks]) -> Iterator[list[Blocks]]: ...


class TextStreams(Streams):
    def _of(self, index: int, file: CorpusFile) -> Iterator[Stream]:
        yield Stream(index, file.size, functools.partial(self._cut, file))

    def _cut(self, file: CorpusFile) -> Iterator[Records]:
        return text.stream(file, self._block_bytes, self._given.whole_at)

    def _kept(self, stream: int, share: Part) -> Iterator[list[Blocks]]:
        index, _, read = self.streams[stream]
        for number, (offsets, texts) in enumerate(read(), 1):
            if texts[0] and parts.until_own(stream, number, share) == 0:
                yield [self._given.blocks(index, offsets, texts)]

    def _grouped(self, runs: Iterator[Blocks]) -> Iterator[list[Blocks]]:
        return batched(runs, self._given.group_blocks)


class RecordStreams(Streams):
    def _of(self, index: int, file: CorpusFile) -> Iterator[Stream]:
        if file.format != "parquet":
            yield Stream(index, file.size, functools.partial(self._records, file))
            return
        path, row_groups = columnar.row_groups(file, self._given.options.text_field)
        for each in row_groups:
            yield Stream(
                index, each.size, functools.partial(columnar.read_row_group, file, path, each)
            )

    def _records(self, file: CorpusFile) -> Iterator[Records]:
        options = self._given.options
        if file.format == "arrow":
            return columnar.read_arrow(file, options.text_field)
        if file.format == "jsonl":
            return json_lines.read(file, options)
        return records.in_runs(_PARSERS[file.format](file, options))

    def _kept(self, stream: int, share: Part) -> Iterator[list[Blocks]]:
        index, _, read = self.streams[stream]

        def runs() -> Iterator[Blocks]:
            count = 0
            for offsets, texts in read():
                own = slice(parts.until_own(stream, count, share), None, share[1])
                yield self._given.blocks(index, offsets[own], texts[own])
                count += len(texts)

        return gathered(runs(), self._block_bytes)

    def _grouped(self, runs: Iterator[Blocks]) -> Iterator[list[Blocks]]:
        return gathered(runs, self._group_bytes)


class Together:
    """Several readers as one. Each gives its share of every group, for as long as it has any."""

    def __init__(self, readers: Sequence[Spans | Streams]) -> None:
        self._readers = readers
        # A long stream lies in one unit, and the other readers must keep it company there.
        long = [r for r in readers if sum(each.size for each in r.streams) > groups.GROUP_BYTES]
        counts = [reader.unit_count for reader in long or readers]
        self.unit_count = min(counts) if long else max(counts)

    def groups(self, unit: int, key: Sequence[int]) -> Iterator[list[Blocks]]:
        def of(reader: Spans | Streams) -> Iterator[list[Blocks]]:
            first, end = (u * reader.unit_count // self.unit_count for u in (unit, unit + 1))
            for own_unit in range(first, end):
                yield from reader.groups(own_unit, key)

        for shares in itertools.zip_longest(*map(of, self._readers), fillvalue=()):
            yield list(itertools.chain(*shares))
