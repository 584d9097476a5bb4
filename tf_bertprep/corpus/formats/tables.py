"""Takes the texts out of CSV and TSV."""

import collections
import contextlib
import functools
import importlib.util
import itertools
import re
from collections.abc import Iterator
from typing import Any

from tf_bertprep.corpus.formats import lines, records
from tf_bertprep.corpus.formats.file import CorpusFile, opening
from tf_bertprep.corpus.formats.lines import Lines
from tf_bertprep.corpus.options import Options

_SEPARATORS = {"csv": ",;\t|", "tsv": "\t,;|"}
_MAX_TITLE_LINES = 8
_QUOTED_FIELD = re.compile(rb'(?<![^\t\r\n])"[^"]*(?:""[^"]*)*(?:"(?![^\t\r\n])|\Z)')


@functools.cache
def _csv() -> Any:
    """A copy of the parser, since its limit on a field's size belongs to the whole module."""
    spec: Any = importlib.util.find_spec("_csv")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(records.MAX_RECORD_BYTES)
    return module


def read(file: CorpusFile, options: Options) -> Iterator[tuple[int, bytes]]:
    rest = itertools.dropwhile(lambda line: not line[1].strip(), lines.of(file))
    if not (start := list(itertools.islice(rest, _MAX_TITLE_LINES + 1))):
        return
    first, separator, column = _header(start, file, options.text_field)
    rows = _rows(itertools.chain(start[first:], rest), separator, file)
    header = next(rows)[1] or []
    width = max(i for i, name in enumerate(["", *header]) if name.strip() or not i)
    for number, row in rows:
        place = f"{file.path}, line {number}"
        if row and len(row) >= width and not "".join(row[len(header) :]).strip():
            yield number, lines.encoded(row[column], place, options)
            continue
        fault = f"{len(row)} columns, and the header has {width}" if row else "a stray quote"
        message = f"{place}: {fault}; put a text with separators in quotes, and double its own."
        yield number, records.broken(options, message)


def _header(start: list[tuple[int, str]], file: CorpusFile, field: str) -> tuple[int, str, int]:
    """Returns which of the first lines is the header, its separator, and the column of the text.

    Above a header of several names there may be a title: lines with one cell at most.
    """
    separators, faults = _SEPARATORS[file.format], []
    for (index, (_, line)), separator in itertools.product(enumerate(start), separators):
        names = _cells(line, separator)
        above = (list(filter(None, _cells(each, separator))) for _, each in start[:index])
        if index and (len(names) < 2 or any(len(cells) > 1 for cells in above)):
            continue
        try:
            name, *inner = records.path_to(field, names)
        except ValueError as error:
            faults.append((index, -len(names), str(error)))
        else:
            if not inner:
                return index, separator, names.index(name)
            faults.append((index, -len(names), f"{field!r} is a dotted path, and this is a table."))
    raise ValueError(
        f"{file.path}, line {start[0][0]}: {min(faults)[2]} The first row must be a header."
    )


def _cells(line: str, separator: str) -> list[str]:
    with contextlib.suppress(_csv().Error):
        reader = _csv().reader([line], delimiter=separator, skipinitialspace=True)
        return [cell.strip() for cell in next(reader, [])]
    return []


def _rows(
    numbered: Lines, separator: str, file: CorpusFile
) -> Iterator[tuple[int, list[str] | None]]:
    """Yields each row that is not blank, after the number of its line. A broken one is None.

    Many files with tabs quote nothing, so that a quote in them is text.
    """
    has_tabs, width = separator == "\t", 0
    is_quoted = _shows_quoting(opening(file)) if has_tabs else True
    waiting: collections.deque[tuple[int, str]] = collections.deque()
    taken: list[tuple[int, str]] = []

    def next_line() -> str:
        taken.append(waiting.popleft() if waiting else next(numbered, (0, "")))
        return taken[-1][1]

    while True:
        reader = _csv().reader(
            iter(next_line, ""), delimiter=separator, strict=True, skipinitialspace=not has_tabs
        )
        try:
            for row in reader:
                if not is_quoted and len(taken) > 1 and _are_whole_rows(taken, width):
                    if is_quoted is False:
                        break
                    raise ValueError(
                        f"{file.path}, line {taken[0][0]}: its quote may join {len(taken)} lines "
                        "into one row, or be text; save the table as CSV or JSON Lines."
                    )
                if "".join(row).strip():
                    if len(row) < width and not taken[-1][1].endswith(("\r", "\n")):
                        raise ValueError(f"{file.path}, line {taken[0][0]}: the row is cut off.")
                    width = width or len(row)
                    yield taken[0][0], row
                taken.clear()
            else:
                return
        except _csv().Error:
            is_quoted = not has_tabs
        (number, line), *others = taken
        if not has_tabs and not taken[-1][1]:
            raise ValueError(f"{file.path}, line {number}: a quote never ends; is it cut off?")
        yield number, line.rstrip("\r\n").split("\t") if has_tabs else None
        waiting.extendleft(reversed(others))
        taken.clear()


def _shows_quoting(start: bytes) -> bool | None:
    """A writer that quotes leaves no quote outside a quoted field. Just one proves nothing."""
    rest, count = _QUOTED_FIELD.subn(b"", start)
    return False if b'"' in rest else True if count > 1 else None


def _are_whole_rows(numbered: list[tuple[int, str]], width: int) -> bool:
    return all(line.count("\t") == width - 1 for _, line in numbered if line.strip())
