"""Divides files into units of work: byte ranges (spans) where a file allows seeking, and otherwise
streams that are read from their start.
"""

import functools
import io
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import IO

from tf_bertprep import _core
from tf_bertprep.corpus import groups, parts
from tf_bertprep.corpus.formats import (
    columnar,
    json_array,
    json_lines,
    lines,
    records,
    tables,
    text,
    tfrecord,
    wet,
)
from tf_bertprep.corpus.formats.file import CorpusFile, open_unpacked
from tf_bertprep.corpus.groups import Blocks, Reader, batched, gathered, side_by_side
from tf_bertprep.corpus.options import DocumentEnd, Options
from tf_bertprep.corpus.parts import WHOLE, Deck, Part

_MIN_STREAM_BLOCK_BYTES = 2**12  # A cut between a stream's blocks is sought within one block.
_PARSERS = {
    "jsonl": json_lines.read,
    "json": json_array.read,
    "csv": tables.read,
    "tsv": tables.read,
    "arrow": columnar.read_arrow,
    "tfrecord": tfrecord.read,
    "wet": wet.read,
    "wikiextractor": lines.read_wikiextractor,
}


def in_spans(
    files: Sequence[CorpusFile], options: Options, group_blocks: int, whole_at: DocumentEnd | None
) -> Reader:
    """Reads text or JSON Lines that allows seeking, or is small. Each unit of work is one group.

    These files get `group_blocks` of a group's blocks.
    With `whole_at`, no document of a text file is cut.
    """
    sizes = [file.size for file in files]
    block_bytes = parts.block_bytes(sum(sizes), options.part[1])
    deck = Deck(
        sizes,
        block_size=block_bytes,
        hand_size=group_blocks,
        part=options.part,
        shuffle=options.shuffle,
    )

    def read(data: IO[bytes], file: CorpusFile, begin: int, end: int) -> _core.PlacedTexts:
        if file.format != "text":
            return json_lines.read_span(data, begin, end, file, options)
        if (begin, end) == (0, file.size):
            return _core.PlacedTexts.concatenated(0, [data.read(end)])
        if whole_at:
            return text.read_documents(data, begin, end, file, whole_at)
        return text.read_span(data, begin, end, file, block_bytes)

    def of_unit(unit: int, key: Sequence[int]) -> Iterator[list[Blocks]]:
        group: list[Blocks] = []
        for index, spans in itertools.groupby(sorted(deck.deal(unit, key)), lambda span: span[0]):
            with open_unpacked(file := files[index]) as unpacked:
                data = io.BytesIO(unpacked.read()) if file.compression else unpacked
                group += (file.blocks(read(data, file, *span[1:])) for span in spans)
        yield group

    return Reader(deck.hand_count, of_unit)


def as_streams(
    files: Sequence[CorpusFile], options: Options, group_blocks: int, whole_at: DocumentEnd | None
) -> Reader:
    """Returns a reader of streams: files or Parquet row groups that must be read from their start.
    Each unit of work has a few streams.
    """
    is_text = files[0].format == "text"
    streams = [(file, *each) for file in files for each in streams_of(file, options)]
    sizes = [size for _, size, _ in streams]
    own = parts.of_streams(sizes, options.part)
    shared = [sizes[stream] for stream, share in own if share != WHOLE]
    least = _core.CUT_WINDOW_BYTES if options.split else _MIN_STREAM_BLOCK_BYTES
    block_bytes = max(least, parts.block_bytes(sum(shared), options.part[1] if shared else 1))
    group_bytes = group_blocks * groups.BLOCK_BYTES
    hand_size = max(groups.MIXED_STREAMS, group_bytes * len(sizes) // max(1, sum(sizes)))
    deck = Deck([len(own)], hand_size=hand_size, shuffle=options.shuffle)

    def of_text(stream: int, share: Part) -> Iterator[list[Blocks]]:
        blocks = text.stream(files[stream], block_bytes, whole_at)
        for number, block in enumerate(blocks, 1):
            if block.byte_count and parts.until_own(stream, number, share) == 0:
                yield [files[stream].blocks(block)]

    def of_records(stream: int, share: Part) -> Iterator[Blocks]:
        (file, _, read), count = streams[stream], 0
        for texts in read():
            run = records.checked(file.blocks(texts), options)
            kept = slice(parts.until_own(stream, count, share), None, share[1])
            yield run if share == WHOLE else run.sliced(kept)
            count += len(texts)

    def of_unit(unit: int, key: Sequence[int]) -> Iterator[list[Blocks]]:
        dealt = (own[number] for _, number, _ in deck.deal(unit, key))
        read = (of_text(*s) if is_text else gathered(of_records(*s), block_bytes) for s in dealt)
        width = groups.MIXED_STREAMS if options.shuffle else 1
        runs = itertools.chain.from_iterable(side_by_side(read, width))
        for group in batched(runs, group_blocks) if is_text else gathered(runs, group_bytes):
            # A file stays open for many groups of text, and might be overwritten meanwhile.
            for number in {run.file for run in group}:
                files[number - files[0].number].check_unchanged()
            yield group

    return Reader(deck.hand_count, of_unit, [(file.number, size) for file, size, _ in streams])


def streams_of(
    file: CorpusFile, options: Options
) -> list[tuple[int, Callable[[], Iterator[_core.PlacedTexts]]]]:
    """Returns the size of each stream in the file, and a function that reads its records."""
    if file.format != "parquet":
        return [(file.size, lambda: _PARSERS[file.format](file, options))]
    path, found = columnar.row_groups(file, options.text_fields)
    return [(g.size, functools.partial(columnar.read_row_group, file, path, g)) for g in found]


def together(readers: Sequence[Reader]) -> Reader:
    """Joins readers, so that each gives a share of every group until it runs out."""
    # A long stream lies in one unit, so the other readers' text must be put in that unit too.
    long = [r for r in readers if sum(size for _, size in r.streams) > groups.GROUP_BYTES]
    count = min(r.unit_count for r in long) if long else max(r.unit_count for r in readers)

    def of_unit(unit: int, key: Sequence[int]) -> Iterator[list[Blocks]]:
        def share(reader: Reader) -> Iterator[list[Blocks]]:
            first, end = (each * reader.unit_count // count for each in (unit, unit + 1))
            for own_unit in range(first, end):
                yield from reader.groups(own_unit, key)

        for shares in itertools.zip_longest(*map(share, readers), fillvalue=()):
            yield list(itertools.chain(*shares))

    return Reader(count, of_unit)
