"""Takes the pages out of Common Crawl's text files, which are WARC records of type `conversion`."""

import codecs
import itertools
from collections.abc import Iterator
from typing import IO

from tf_bertprep import _core
from tf_bertprep.corpus.formats import records
from tf_bertprep.corpus.formats.file import CorpusFile, open_unpacked
from tf_bertprep.corpus.options import Options

_MAX_HEADER_BYTES = 2**20
_CUT_OFF = "the file is cut off; fetch it again."


def read(file: CorpusFile, options: Options) -> Iterator[_core.PlacedTexts]:
    return records.in_runs(_pages(file), options)


def _pages(file: CorpusFile) -> Iterator[tuple[int, bytes]]:
    with open_unpacked(file) as data:
        starts = filter(bytes.strip, iter(lambda: data.readline(_MAX_HEADER_BYTES), b""))
        for number, start in zip(itertools.count(1), starts):
            kind, text = _record(start, data, file.locate(number))
            if kind == b"conversion":
                yield number, text
            elif kind != b"warcinfo":
                fault = "its WARC-Type is not `conversion`; pass the crawl's WET files."
                yield number, records.Broken(fault)


def _record(start: bytes, data: IO[bytes], place: str) -> tuple[bytes | None, bytes]:
    """Returns the type and the content of the record whose first line is `start`."""
    headers, room = {}, _MAX_HEADER_BYTES
    while (line := data.readline(room)).strip():
        name, _, value = line.partition(b":")
        headers[name.lower()], room = value.strip(), room - len(line)
    if room and not line:
        raise ValueError(f"{place}: {_CUT_OFF}")
    length = headers.get(b"content-length", b"")
    is_warc = start.removeprefix(codecs.BOM_UTF8).startswith(b"WARC/")
    if not (is_warc and room and length.isdigit() and len(length) < 20):
        raise ValueError(f"{place}: no WARC header with a Content-Length; check corpus_format.")
    if int(length) > records.MAX_RECORD_BYTES:
        raise ValueError(f"{place}: {records.TOO_LONG}")
    if len(text := data.read(int(length))) < int(length):
        raise ValueError(f"{place}: {_CUT_OFF}")
    if data.readline(2).strip():
        raise ValueError(
            f"{place}: it does not end where its Content-Length says; fetch the file again, and "
            "leave its line ends as they are."
        )
    return headers.get(b"warc-type"), text
