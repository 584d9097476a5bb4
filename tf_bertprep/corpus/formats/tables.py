"""Takes the texts out of the formats that must be parsed from their start: all but JSON Lines."""

import collections
import csv
import functools
import io
import json
import re
from collections.abc import Callable, Iterator
from typing import IO

from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.read import records
from tf_bertprep.corpus.read.files import CorpusFile, open_unpacked
from tf_bertprep.corpus.read.groups import BLOCK_BYTES
from tf_bertprep.corpus.read.records import MAX_RECORD_BYTES, Records

_SPACE = re.compile(r"[ \t\r\n]*")
_BAD_BYTE = re.compile("[\udc80-\udcff]")  # As "surrogateescape" keeps it.

Texts = Iterator[tuple[int, bytes]]


def read(file: CorpusFile, options: Options) -> Iterator[Records]:
    parsers: dict[str, Callable[[IO[str], CorpusFile, Options], Texts]] = {
        "json": _json_array,
        "csv": _table,
        "tsv": _table,
        "wikiextractor": _articles,
    }
    with open_unpacked(file) as data:
        text = io.TextIOWrapper(data, "utf-8-sig", "surrogateescape", newline="")
        yield from records.in_runs(parsers[file.format](text, file, options))


def _encoded(text: str, place: str, options: Options) -> bytes:
    if text.isascii() or not _BAD_BYTE.search(text):
        return text.encode(errors="ignore")
    message = f"{place}: {records.NOT_UTF8}"
    return records.broken(options, message, text.encode(errors="ignore"))


def _lines(text: IO[str], file: CorpusFile) -> Iterator[tuple[int, str]]:
    read_line = functools.partial(text.readline, MAX_RECORD_BYTES + 1)
    for number, line in enumerate(iter(read_line, ""), 1):
        if len(line) > MAX_RECORD_BYTES:
            raise ValueError(f"{file.path}, line {number}: {records.TOO_LONG}")
        if number == 1 and line.count("\0", 0, 512) > 1:
            raise ValueError(f"{file.path}, line 1: {records.NOT_UTF8}")
        yield number, line


def _json_array(text: IO[str], file: CorpusFile, options: Options) -> Texts:
    def keep_bad_bytes(pairs: list[tuple[str, object]]) -> dict[str, object]:
        return {name: _as_bytes(value) for name, value in pairs}

    items = _ArrayItems(text, file.path, json.JSONDecoder(object_pairs_hook=keep_bad_bytes))
    return records.texts_of(map(_as_bytes, items), 1, f"{file.path}, item", options)


def _as_bytes(value: object) -> object:
    """Gives a string back the bytes that were not UTF-8, for the core to refuse or to count."""
    if isinstance(value, str) and not value.isascii() and _BAD_BYTE.search(value):
        return value.encode(errors="surrogatepass")
    return value


class _ArrayItems:
    """The items of one JSON array, with little more than one of them in memory."""

    def __init__(self, text: IO[str], path: str, decoder: json.JSONDecoder) -> None:
        self._text, self._path, self._decode = text, path, decoder.raw_decode
        self._buffer, self._pos, self._line = "", 0, 1

    def __iter__(self) -> Iterator[object]:
        if self._peek():
            self._take("[")
            is_open = self._peek() != "]" or not self._take("]")
            while is_open:
                yield self._value()
                is_open = self._take(",]") == ","
        if self._peek():
            raise self._refusal("more follows the array")

    def _read_more(self) -> bool:
        self._line += self._buffer.count("\n", 0, self._pos)
        rest = self._buffer[self._pos :]
        self._buffer, self._pos = rest + self._text.read(max(BLOCK_BYTES, len(rest))), 0
        return len(self._buffer) > len(rest)

    def _peek(self) -> str:
        while True:
            self._pos = next(_SPACE.finditer(self._buffer, self._pos)).end()
            if self._pos < len(self._buffer) or not self._read_more():
                return self._buffer[self._pos : self._pos + 1]

    def _take(self, wanted: str) -> str:
        if not (char := self._peek()) or char not in wanted:
            raise self._refusal(f"expecting {' or '.join(wanted)}" if char else "it is cut off")
        self._pos += 1
        return char

    def _value(self) -> object:
        self._peek()
        while True:
            try:
                value, end = self._decode(self._buffer, self._pos)
                fault = None if end < len(self._buffer) else "expecting ]"
            except (json.JSONDecodeError, RecursionError) as error:
                fault = getattr(error, "msg", "Too deeply nested").removesuffix(" at")
            if fault is None:
                self._pos = end
                return value
            if len(self._buffer) - self._pos > MAX_RECORD_BYTES:
                raise self._refusal(f"{fault}, or an item is past {MAX_RECORD_BYTES} bytes")
            if not self._read_more():
                is_cut = not self._buffer.rstrip().endswith("]")
                raise self._refusal("it is cut off" if is_cut else fault)

    def _refusal(self, fault: str) -> ValueError:
        line = self._line + self._buffer.count("\n", 0, self._pos)
        return ValueError(f"{self._path}, line {line}: not one JSON array in UTF-8 ({fault}).")


def _table(text: IO[str], file: CorpusFile, options: Options) -> Texts:
    rows = _rows(_lines(text, file), file)
    number, header = next(rows, (0, []))
    if not number:
        return
    names, field = [name.strip() for name in header or []], options.text_field
    try:
        if records.path_to(field, names) != [field]:
            raise ValueError(f"{field!r} is a dotted path, and a table has no fields in fields.")
    except ValueError as error:
        parted = "commas" if file.format == "csv" else "tabs"
        raise ValueError(
            f"{file.path}, line {number}: {error} The first row must be a header, with {parted} "
            "between its names."
        ) from None
    column = names.index(field)
    while not names[-1]:
        names.pop()
    for number, row in rows:
        place = f"{file.path}, line {number}"
        if row and len(row) >= len(names) and not "".join(row[len(header or []) :]).strip():
            yield number, _encoded(row[column], place, options)
            continue
        fault = f"{len(row)} columns, and the header has {len(names)}" if row else "a stray quote"
        message = f"{place}: {fault}; put a text with separators in quotes, and double its own."
        yield number, records.broken(options, message)


def _rows(
    lines: Iterator[tuple[int, str]], file: CorpusFile
) -> Iterator[tuple[int, list[str] | None]]:
    """Yields each row that is not blank, after the number of its line. A broken one is None."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    is_tsv, width = file.format == "tsv", 0
    waiting: collections.deque[tuple[int, str]] = collections.deque()
    taken: list[tuple[int, str]] = []

    def next_line() -> str:
        taken.append(waiting.popleft() if waiting else next(lines, (0, "")))
        return taken[-1][1]

    while True:
        reader = csv.reader(
            iter(next_line, ""),
            delimiter="\t" if is_tsv else ",",
            strict=True,
            skipinitialspace=not is_tsv,
        )
        try:
            for row in reader:
                if len(taken) > 1 and is_tsv and _are_whole_rows(taken, width):
                    break
                if "".join(row).strip():
                    if len(row) < width and not taken[-1][1].endswith(("\r", "\n")):
                        raise ValueError(f"{file.path}, line {taken[0][0]}: the row is cut off.")
                    width = width or len(row)
                    yield taken[0][0], row
                taken.clear()
            else:
                return
        except csv.Error:
            pass
        (number, line), *others = taken
        if not is_tsv and not taken[-1][1]:
            raise ValueError(f"{file.path}, line {number}: a quote never ends; is it cut off?")
        # Many TSV files quote nothing, so that a quote in them is text.
        yield number, line.rstrip("\r\n").split("\t") if is_tsv else None
        waiting.extendleft(reversed(others))
        taken.clear()


def _are_whole_rows(lines: list[tuple[int, str]], width: int) -> bool:
    """If so, a quotation only seemed to be one field of several lines."""
    return width > 1 and all(line.count("\t") == width - 1 for _, line in lines if line.strip())


def _unescaped(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _articles(text: IO[str], file: CorpusFile, options: Options) -> Texts:
    first, size = 0, 0  # Of the article that is open.
    body: list[str] = []
    for number, line in _lines(text, file):
        if line.lstrip().startswith("<doc "):
            if first:
                fault = f"{file.path}, line {first}: this <doc> has no </doc>; extract it again."
                yield first, records.broken(options, fault)
            first, size, body = number, 0, []
        elif first and line.strip() == "</doc>":
            yield first, _encoded(_unescaped("".join(body)), f"{file.path}, line {first}", options)
            first = 0
        elif first:
            body.append(line)
            if (size := size + len(line)) > MAX_RECORD_BYTES:
                raise ValueError(f"{file.path}, line {first}: {records.TOO_LONG}")
        elif line.strip() and "<doc".startswith(line):
            first = number
        elif line.strip():
            fault = f"{file.path}, line {number}: text outside <doc>; check corpus_format."
            yield number, records.broken(options, fault)
    if first:
        raise ValueError(f"{file.path}, line {first}: this <doc> is cut off; fetch it again.")
