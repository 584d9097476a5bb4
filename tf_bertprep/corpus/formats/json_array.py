"""Takes the texts out of one JSON array, with little more than one item in memory."""

import json
import re
from collections.abc import Iterator
from typing import IO

from tf_bertprep.corpus.formats import lines, records
from tf_bertprep.corpus.formats.file import CorpusFile
from tf_bertprep.corpus.formats.records import MAX_RECORD_BYTES
from tf_bertprep.corpus.groups import BLOCK_BYTES
from tf_bertprep.corpus.options import Options

_SPACE = re.compile(r"[ \t\r\n]*")
_LONGEST_WORD = 16  # Of JSON's literals and escapes, which the end of a read may cut in two.
_decode = json.JSONDecoder().raw_decode


class _Input:
    def __init__(self, text: IO[str]) -> None:
        self._text, self._held, self._pos = text, "", 0

    def _read_more(self) -> bool:
        """The reads double inside a long item, so that parsing it again takes linear time."""
        size = len(self._held) - self._pos
        if size > MAX_RECORD_BYTES:
            raise OverflowError
        if more := self._text.read(min(max(BLOCK_BYTES, size), MAX_RECORD_BYTES + 1 - size)):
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
        """Returns the next value, and its spelling."""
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


def _items(source: _Input) -> Iterator[tuple[object, str]]:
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
    with lines.open_text(file) as text:
        try:
            for count, item in enumerate(_items(_Input(text)), 1):
                yield count, item
        except OverflowError:
            raise ValueError(f"{file.path}, item {count + 1}: {records.TOO_LONG}") from None
        except (ValueError, RecursionError) as error:
            cause = error if isinstance(error, ValueError) else "too deeply nested"
            raise ValueError(
                f"{file.path}, after item {count}: not one JSON array in UTF-8 ({cause}); mend it."
            ) from None


def read(file: CorpusFile, options: Options) -> Iterator[tuple[int, bytes]]:
    for number, (value, spelling) in _numbered(file):
        try:
            text = records.text_of(value, options.text_fields)
            fault = records.NOT_UTF8 if lines.has_bad_bytes(spelling) else ""
        except ValueError as error:
            text, fault = b"", str(error)
        if fault:
            text = records.broken(options, f"{file.path}, item {number}: {fault}", text)
        yield number, text
