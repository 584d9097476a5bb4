"""Cuts the lines of CSV and TSV into rows of cells. No line is parsed more than twice."""

import contextlib
import csv
import functools
import itertools
import re
import threading
from collections.abc import Iterator
from typing import NamedTuple

from tf_bertprep.corpus.formats import records
from tf_bertprep.corpus.formats.file import OPENING_BYTES, CorpusFile, opening
from tf_bertprep.corpus.formats.lines import Lines

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_QUOTED_FIELD = re.compile(rb'(?<![^\t\r\n])"[^"]*(?:""[^"]*)*(?:"(?![^\t\r\n])|\Z)')
_limit_lock = threading.RLock()
_earlier_limits: list[int] = []


class Row(NamedTuple):
    number: int  # Of its first line.
    cells: list[str]  # A row with a stray quote has none.
    last_line: str


@contextlib.contextmanager
def allowing_long_fields() -> Iterator[None]:
    """The limit of `csv` belongs to the process, so the last reader to end puts it back."""
    with _limit_lock:
        _earlier_limits.append(csv.field_size_limit(records.MAX_RECORD_BYTES))
    try:
        yield
    finally:
        with _limit_lock:
            csv.field_size_limit(_earlier_limits.pop())


def of(numbered: Lines, separator: str, file: CorpusFile, titles: int) -> Iterator[Row]:
    """Yields each row that is not blank. `titles` is how many lines precede `numbered`."""
    source = _Input(numbered, file)
    rows = (
        _with_tabs(source, file, titles) if separator == "\t" else _with_quotes(source, separator)
    )
    return (row for row in rows if not row.cells or "".join(row.cells).strip())


class _Input:
    """Gives the parser its lines, and keeps those of the row that it is reading."""

    def __init__(self, numbered: Lines, file: CorpusFile) -> None:
        self.rest, self.again, self._file = numbered, list[tuple[int, str]](), file
        self.number, self.taken, self._room = 0, list[str](), 0

    @property
    def place(self) -> str:
        return f"{self._file.path}, line {self.number}"

    def lines(self) -> Lines:
        return enumerate((line[0] for line in _LINE.finditer("".join(self.taken))), self.number)

    def next_text(self) -> str:
        if self.taken:
            return self._to_the_closing_quote()
        self.number, line = self.again.pop() if self.again else next(self.rest, (0, ""))
        self.taken, self._room = [line], records.MAX_RECORD_BYTES - len(line)
        return line

    def _to_the_closing_quote(self) -> str:
        """Reads ahead of the parser, which would take four bytes a character to reach the limit."""
        held, is_closed = bytearray(), False
        for _, line in self.rest:
            held += line.encode(errors="surrogateescape")
            if len(held) > self._room:
                raise ValueError(f"{self.place}: {records.TOO_LONG} Does its quote never end?")
            if is_closed := '"' in line and '"' in line.replace('""', ""):
                break
        self._room -= len(held)
        self.taken.append(held.decode(errors="surrogateescape"))
        if not is_closed:
            raise EOFError
        return self.taken[-1]


def _with_quotes(source: _Input, separator: str) -> Iterator[Row]:
    parse = functools.partial(csv.reader, delimiter=separator, strict=True, skipinitialspace=True)
    while True:
        try:
            for cells in parse(iter(source.next_text, "")):
                yield Row(source.number, cells or [""], source.taken[-1])
                source.taken.clear()
            return
        except EOFError:
            raise ValueError(f"{source.place}: a quote never ends; is it cut off?") from None
        except csv.Error:
            yield Row(source.number, [], "")
        # The stray quote took in later rows, of which only the last can go on past its line.
        for (number, line), following in itertools.pairwise(source.lines()):
            source.again = [following]
            if number > source.number:
                try:
                    yield Row(number, next(parse([line])) or [""], line)
                except csv.Error:
                    yield Row(number, [], line)
        source.taken.clear()


def _with_tabs(source: _Input, file: CorpusFile, titles: int) -> Iterator[Row]:
    """Many files with tabs quote nothing. From the first sign of that on, a quote is text."""
    is_quoted, width = _shows_quoting(file, titles), 0
    parsed = csv.reader(iter(source.next_text, ""), delimiter="\t", strict=True)
    with contextlib.suppress(csv.Error, EOFError):
        for cells in () if is_quoted is False else parsed:
            if is_quoted is None and len(source.taken) > 1:
                tabs = [line.count("\t") for _, line in source.lines() if line.strip()]
                if set(tabs) == {width - 1 if width else tabs[0]}:
                    raise ValueError(
                        f"{source.place}: its quote may join {len(tabs)} lines into one row, or be "
                        "text; save the table as CSV or JSON Lines."
                    )
            width = width or len(cells)
            yield Row(source.number, cells or [""], source.taken[-1])
            source.taken.clear()
    for number, line in itertools.chain(source.lines(), source.rest):
        yield Row(number, line.rstrip("\r\n").split("\t"), line)


def _shows_quoting(file: CorpusFile, titles: int) -> bool | None:
    """Whether the file's opening can be read only with quotes, or only without. None if both."""
    first_lines = opening(file).splitlines()[titles:]
    text = b"\n".join(first_lines)
    if b'"' in _QUOTED_FIELD.sub(b"", text):
        return False
    fields = _QUOTED_FIELD.findall(text)
    whole_lines = first_lines[: -1 if file.size > OPENING_BYTES else None]
    tabs = {line.count(b"\t") for line in whole_lines if line.strip()}
    has_escapes = any(b'""' in field[1:-1] for field in fields)
    # With one column, a wrong join could take in nothing but text.
    is_sure = has_escapes or (len(fields) > 1 if tabs == {0} else len(tabs) > 1)
    return True if fields and is_sure else None
