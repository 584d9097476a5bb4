"""Takes the texts out of JSON Lines. The core parses them, and `json` supplies the error
messages.
"""

import functools
import json
from collections.abc import Iterator, Sequence
from typing import IO

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep.corpus import groups
from tf_bertprep.corpus.formats import records
from tf_bertprep.corpus.formats.file import CorpusFile, open_unpacked
from tf_bertprep.corpus.options import Field, Options


def read(file: CorpusFile, options: Options) -> Iterator[_core.PlacedTexts]:
    with open_unpacked(file) as data:
        offset = 0
        while block := data.read(groups.BLOCK_BYTES):
            lines = _lines(block, 0, data, offset, file)
            size = sum(map(len, lines))
            yield _parsed(lines, offset, file, options)
            offset += size


def read_span(
    data: IO[bytes], begin: int, end: int, file: CorpusFile, options: Options
) -> _core.PlacedTexts:
    """Returns the records that start from byte `begin` up to `end`."""
    # The byte before the span shows whether a line starts at `begin`. One read takes both, since
    # for a remote file each read may be a request.
    offset = data.seek(max(0, begin - 1))
    block = data.read(end - offset)
    first = block.find(b"\n") + 1 if begin > 0 else 0
    if begin > 0 and first == 0:
        return _core.PlacedTexts([])
    return _parsed(_lines(block, first, data, offset, file), offset + first, file, options)


def _lines(
    block: bytes, first: int, data: IO[bytes], offset: int, file: CorpusFile
) -> list[records.Buffer]:
    """Returns the lines of `block[first:]` in two pieces, and reads the rest of the last line.

    `block` was just read from `data`, at `offset`.
    """
    whole = block.rfind(b"\n") + 1
    if last := block[whole:]:
        last += data.readline(records.MAX_RECORD_BYTES)
    if len(last) > records.MAX_RECORD_BYTES:
        raise ValueError(f"{file.locate(offset + whole)}: {records.TOO_LONG}")
    return [memoryview(block)[first:whole], last]


def _parsed(
    lines: list[records.Buffer], offset: int, file: CorpusFile, options: Options
) -> _core.PlacedTexts:
    """Empties `lines`, so that a huge line is freed before its text is tokenized."""
    fields = list(map(str, options.text_fields))
    texts = _core.read_json_lines(
        lines, offset, fields, functools.partial(_declined, file, options)
    )
    lines.clear()
    return texts


def _declined(file: CorpusFile, options: Options, line: bytes, offset: int) -> bytes:
    """Parses a line that the core's parser rejected. Nearly always the line is broken, and then
    this raises, or returns a `Broken` if such lines are to be skipped.
    """
    rest, is_cut_off = b"", False
    try:
        try:
            return _text_in(line.decode("utf-8-sig"), options.text_fields)
        except UnicodeDecodeError:
            fault = records.NOT_UTF8
            if options.on_bad == "skip":
                rest = _text_in(line.decode("utf-8-sig", "ignore"), options.text_fields)
    except (json.JSONDecodeError, RecursionError) as error:
        fault = f"not JSON Lines ({_cause(error, line)}); each line must be one object, in UTF-8."
        if is_cut_off := not line.endswith(b"\n"):
            fault += " Is the file cut off?"
    except ValueError as error:
        fault = str(error)
    # A file that is cut off is never skipped, since much more of it may be missing.
    if is_cut_off or options.on_bad == "error":
        raise ValueError(f"{file.locate(offset)}: {fault}")
    return records.Broken(fault, rest)


def _text_in(line: str, fields: Sequence[Field]) -> bytes:
    if not isinstance(record := json.loads(line), dict):
        raise ValueError(f"{arguments.describe(record)} is not an object; each line must be one.")
    return records.text_of(record, fields)


def _cause(error: Exception, line: bytes) -> str:
    if b"\r" in line.strip():
        return "a lone CR ends no line"
    if line.strip() in (b"[", b"{"):
        return "it is spread over several lines"
    return str(getattr(error, "msg", "Too deeply nested")).removesuffix(" at")
