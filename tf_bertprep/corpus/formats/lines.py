"""What the formats that are parsed line by line from their start have in common."""

import contextlib
import functools
import io
import re
from collections.abc import Iterator
from typing import IO

from tf_bertprep.corpus.formats import records
from tf_bertprep.corpus.formats.file import CorpusFile, open_unpacked
from tf_bertprep.corpus.formats.records import MAX_RECORD_BYTES
from tf_bertprep.corpus.options import Options

Lines = Iterator[tuple[int, str]]  # Each after its number.

_BAD_BYTE = re.compile("[\udc80-\udcff]")  # As "surrogateescape" keeps it.


@contextlib.contextmanager
def open_text(file: CorpusFile) -> Iterator[IO[str]]:
    with open_unpacked(file) as data:
        yield io.TextIOWrapper(data, "utf-8-sig", "surrogateescape", newline="")


def of(file: CorpusFile) -> Lines:
    with open_text(file) as text:
        read_line = functools.partial(text.readline, MAX_RECORD_BYTES + 1)
        for number, line in enumerate(iter(read_line, ""), 1):
            if len(line) > MAX_RECORD_BYTES:
                raise ValueError(f"{file.path}, line {number}: {records.TOO_LONG}")
            if number == 1 and line.count("\0", 0, 512) > 1:
                raise ValueError(f"{file.path}, line 1: {records.NOT_UTF8}")
            if "\0" in line and "\0" * 4 in line:
                raise ValueError(
                    f"{file.path}, line {number}: a run of NULs, as a broken download leaves; "
                    "fetch the file again, or remove them."
                )
            yield number, line


def has_bad_bytes(text: str) -> bool:
    return not text.isascii() and bool(_BAD_BYTE.search(text))


def encoded(text: str, place: str, options: Options) -> bytes:
    if not has_bad_bytes(text):
        return text.encode(errors="ignore")
    return records.broken(options, f"{place}: {records.NOT_UTF8}", text.encode(errors="ignore"))
