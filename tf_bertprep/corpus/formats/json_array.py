"""Takes the texts out of one JSON array, with little more than one item in memory."""

import io
import json
import re
from collections.abc import Iterator
from typing import IO

from tf_bertprep import _core
from tf_bertprep.corpus import groups
from tf_bertprep.corpus.formats import records
from tf_bertprep.corpus.formats.file import CorpusFile, open_unpacked
from tf_bertprep.corpus.options import Options

_SPACE = re.compile(r"[ \t\r\n]*")
# Matches a byte of invalid UTF-8, after decoding with "surrogateescape".
_BAD_BYTE = re.compile("[\udc80-\udcff]")
# No JSON literal or escape is longer than this. One that is this near to the end of the text read
# so far might be cut in two.
_LONGEST_WORD = 16
_decode = json.JSONDecoder().raw_decode


class _JsonStream:
    def __init__(self, text: IO[str]) -> None:
        self._text, self._held, self._pos = text, "", 0

    def _read_more(self) -> bool:
        """Reads more text, and returns False at the end of the file. The reads double in size
        inside a long item, so that parsing it again takes linear time.
        """
        size, limit = len(self._held) - self._pos, records.MAX_RECORD_BYTES
        if size > limit:
            raise OverflowError
        if more := self._text.read(min(max(groups.BLOCK_BYTES, size), limit + 1 - size)):
            self._held, self._pos = self._held[self._pos :] + more, 0
        return bool(more)

    def next_char(self) -> str:
        """Passes over white space, and returns what follows without taking it."""
        while True:
            self._pos = space.end() if (space := _SPACE.match(self._held, self._pos)) else self._pos
            if self._pos < len(self._held) or not self._read_more():
                return self._held[self._pos : self._pos + 1]

    def takes(self, char: str) -> bool:
        if is_next := self.next_char() == char:
            self._pos += 1
        return is_next

    def item(self) -> tuple[object, str]:
        """Returns the next value, and its JSON source text."""
        self.next_char()
        while True:
            value, end, fault = _parsed(self._held, self._pos)
            if end < len(self._held) - _LONGEST_WORD or not self._read_more():
                break
        if fault:
            is_at_the_end = end >= len(self._held) - _LONGEST_WORD
            raise ValueError(f"{fault}; is it cut off?" if is_at_the_end else fault)
        begin, self._pos = self._pos, end
        return value, self._held[begin:end]


def _parsed(text: str, pos: int) -> tuple[object, int, str]:
    """Returns a value and its end, or else how far the parser came and what it found wrong."""
    try:
        return *_decode(text, pos), ""
    except json.JSONDecodeError as error:
        end = len(text) if error.msg.startswith("Unterminated") else error.pos
        return None, end, error.msg.removesuffix(" at")


def _items(source: _JsonStream) -> Iterator[tuple[object, str]]:
    if not source.next_char():
        return
    if not source.takes("["):
        raise ValueError("it has no opening [")
    while not source.takes("]"):
        yield source.item()
        if not source.takes(",") and (char := source.next_char()) != "]":
            raise ValueError("a comma is missing" if char else "it is cut off")
    if source.next_char():
        raise ValueError("it has trailing garbage")


def _numbered(file: CorpusFile) -> Iterator[tuple[int, tuple[object, str]]]:
    count = 0
    with open_unpacked(file) as data:
        text = io.TextIOWrapper(data, "utf-8-sig", "surrogateescape", newline="")
        try:
            for count, item in enumerate(_items(_JsonStream(text)), 1):
                yield count, item
        except OverflowError:
            raise ValueError(f"{file.path}, item {count + 1}: {records.TOO_LONG}") from None
        except (ValueError, RecursionError) as error:
            cause = error if isinstance(error, ValueError) else "too deeply nested"
            raise ValueError(
                f"{file.path}, after item {count}: not one JSON array in UTF-8 ({cause}); mend it."
            ) from None


def _text(value: object, spelling: str, options: Options) -> bytes:
    try:
        text = records.text_of(value, options.text_fields)
    except ValueError as error:
        return records.Broken(str(error))
    has_bad_bytes = not spelling.isascii() and _BAD_BYTE.search(spelling)
    return records.Broken(records.NOT_UTF8, text) if has_bad_bytes else text


def read(file: CorpusFile, options: Options) -> Iterator[_core.PlacedTexts]:
    texts = ((number, _text(*item, options)) for number, item in _numbered(file))
    return records.in_runs(texts, options)
