"""Takes the texts out of JSON Lines."""

import codecs
import functools
import io
import itertools
import json
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any

import msgspec

from tf_bertprep._base import arguments
from tf_bertprep.corpus.formats import records
from tf_bertprep.corpus.formats.file import CorpusFile, open_unpacked
from tf_bertprep.corpus.formats.records import MAX_RECORD_BYTES, Records
from tf_bertprep.corpus.groups import BLOCK_BYTES
from tf_bertprep.corpus.options import Field, Options


def read(file: CorpusFile, options: Options) -> Iterator[Records]:
    with open_unpacked(file) as data:
        offset = 0
        while lines := _lines(data, BLOCK_BYTES):
            size = sum(map(len, lines))
            yield _parsed(lines, offset, file, options)
            offset += size


def read_span(data: IO[bytes], begin: int, end: int, file: CorpusFile, options: Options) -> Records:
    """Returns the records that start from byte `begin` up to `end`."""
    data.seek(max(0, begin - 1))
    if begin > 0:
        if (line_break := data.read(end - begin).find(b"\n")) < 0:
            return [], []
        begin = data.seek(begin + line_break)
    return _parsed(_lines(data, end - begin), begin, file, options)


def _lines(data: IO[bytes], size: int) -> list[bytes]:
    """Returns those that start in the next `size` bytes."""
    lines = io.BytesIO(data.read(size)).readlines()
    if lines and not lines[-1].endswith(b"\n"):
        lines[-1] += data.readline(MAX_RECORD_BYTES)
    return lines


@functools.cache
def _decoder(fields: Sequence[Field]) -> Callable[[bytes], Any]:
    """Takes some strings out of an object, and builds none of the other fields."""
    names = {"text" + "_" * index: str(field) for index, field in enumerate(fields)}
    shape = msgspec.defstruct("Record", [(name, str) for name in names], rename=names, gc=False)
    return msgspec.json.Decoder(shape).decode


def _parsed(lines: list[bytes], offset: int, file: CorpusFile, options: Options) -> Records:
    """Empties `lines`, so that a huge one is not held longer than it must be."""
    offsets = list(itertools.accumulate(map(len, lines), initial=offset))[:-1]
    for end in (0, -1) if lines else ():  # Only these can be longer than a block.
        if len(lines[end]) > MAX_RECORD_BYTES:
            raise ValueError(_fault(file, offsets[end], records.TOO_LONG))
    try:
        decoded = list(map(_decoder(options.text_fields), lines))
    except (ValueError, RecursionError, msgspec.MsgspecError):
        # A blank line, a null, ids, a dotted path, JSON that only Python writes, or a fault.
        kept = [each for each in zip(offsets, lines, strict=True) if _is_record(each[1])]
        return [at for at, _ in kept], [_text(line, at, file, options) for at, line in kept]
    lines.clear()
    if len(options.text_fields) > 1:
        each_fields = map(msgspec.structs.astuple, decoded)
        return offsets, ["\n".join(filter(None, fields)).encode() for fields in each_fields]
    return offsets, [record.text.encode() for record in decoded]


def _is_record(line: bytes) -> bool:
    return bool(line.removeprefix(codecs.BOM_UTF8).strip())


def _text(line: bytes, offset: int, file: CorpusFile, options: Options) -> bytes:
    rest = b""
    try:
        try:
            return _text_in(line.decode("utf-8-sig"), options.text_fields)
        except UnicodeDecodeError:
            fault = records.NOT_UTF8
            if options.on_bad == "skip":
                rest = _text_in(line.decode("utf-8-sig", "ignore"), options.text_fields)
    except (json.JSONDecodeError, RecursionError) as error:
        fault = f"not JSON Lines ({_cause(error, line)}); each line must be one object, in UTF-8."
        if not line.endswith(b"\n"):  # Never skipped, since the rest of the file may be missing.
            raise ValueError(_fault(file, offset, f"{fault} Is the file cut off?")) from None
    except ValueError as error:
        fault = str(error)
    return records.broken(options, functools.partial(_fault, file, offset, fault), rest)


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


def _fault(file: CorpusFile, offset: int, fault: str) -> str:
    with open_unpacked(file) as data:
        sizes = (min(2**20, offset - done) for done in range(0, offset, 2**20))
        line = 1 + sum(data.read(size).count(b"\n") for size in sizes)
    return f"{file.path}, line {line}: {fault}"
