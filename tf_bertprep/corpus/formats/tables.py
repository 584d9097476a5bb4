"""Works out the layout of a CSV or TSV file from its first lines. The core parses the rows."""

import itertools
import re
from collections.abc import Iterator, Sequence

from tf_bertprep import _core
from tf_bertprep.corpus.formats import lines, records
from tf_bertprep.corpus.formats.file import OPENING_BYTES, CorpusFile, opening
from tf_bertprep.corpus.options import Field, Options

_SEPARATORS = {"csv": ",;\t|", "tsv": "\t,;|"}
_MAX_TITLE_LINES = 8
_MAX_HEADER_BYTES = 2**20
_IN_QUOTES = '[^"]*(?:""[^"]*)*'
_QUOTED_TSV_CELL = re.compile(rf'(?<![^\t\r\n])"{_IN_QUOTES}(?:"(?![^\t\r\n])|\Z)'.encode())


def read(file: CorpusFile, options: Options) -> Iterator[_core.PlacedTexts]:
    with lines.opened(file) as source:
        start = (line[:_MAX_HEADER_BYTES] for line in source.peek(_MAX_TITLE_LINES + 1))
        first_lines = [line.decode(errors="surrogateescape").rstrip("\r\n") for line in start]
        if not first_lines:
            return
        columns = [field for field in options.text_fields if isinstance(field, int)]
        if has_header := not columns:
            titles, separator, columns = _header(first_lines, file, options.text_fields)
        else:
            titles, separator = 0, _separator(first_lines, file)
        source.skip(titles)
        is_quoted = _shows_quoting(file, titles) if separator == "\t" else True
        reader = _core.TableReader(source, separator, is_quoted, has_header, columns)
        yield from lines.runs(source, reader, options)


def _header(
    first_lines: Sequence[str], file: CorpusFile, fields: Sequence[Field]
) -> tuple[int, str, list[int]]:
    """Returns which of the lines is the header, its separator, and the columns of the text.

    Above a header of several names there may be a title: lines with one cell at most.
    """
    faults = []
    for index, separator in itertools.product(range(len(first_lines)), _SEPARATORS[file.format]):
        *above, names = (_cells(line, separator) for line in first_lines[: index + 1])
        if above and (len(names) < 2 or any(sum(map(bool, cells)) > 1 for cells in above)):
            continue
        try:
            paths = [records.path_to(field, names) for field in fields]
            if any(len(path) > 1 for path in paths):
                raise ValueError("text_field is a dotted path, and this is a table.")
            return index, separator, [names.index(name) for [name] in paths]
        except ValueError as error:
            faults.append((index, -len(names), str(error)))
    raise ValueError(
        f"line 1: {min(faults)[2]} If the table has no header, give text_field the number of the "
        "column, from 0."
    )


def _cells(line: str, separator: str) -> list[str]:
    """Splits one line, and tolerates stray quotes. `csv` would refuse a long cell."""
    cell = f'[{separator}] *(?:"({_IN_QUOTES})"?)?([^{separator}]*)'
    found = re.findall(cell, separator + line)
    return [(quoted.replace('""', '"') + rest).strip() for quoted, rest in found]


def _separator(first_lines: Sequence[str], file: CorpusFile) -> str:
    """For a file with no header: the first separator that gives its first rows equal widths."""
    for separator in _SEPARATORS["csv"] if file.format == "csv" else "":
        unquoted = re.sub(f'(?<![^{separator}\n])"{_IN_QUOTES}"?', "_", "\n".join(first_lines))
        counts = [row.count(separator) for row in unquoted.split("\n") if row]
        whole = set(counts[:-1] or counts)  # The last row may go on past these lines.
        if len(whole) == 1 and whole != {0}:
            return separator
    return _SEPARATORS[file.format][0]


def _shows_quoting(file: CorpusFile, titles: int) -> bool | None:
    """Whether the start of a TSV file can be read only with quotes, or only without.

    Returns None if it can be read both ways.
    """
    first_lines = opening(file).splitlines()[titles:]
    text = b"\n".join(first_lines)
    if b'"' in _QUOTED_TSV_CELL.sub(b"", text):
        return False
    cells = _QUOTED_TSV_CELL.findall(text)
    whole_lines = first_lines[: -1 if file.size > OPENING_BYTES else None]
    tabs = {line.count(b"\t") for line in whole_lines if line.strip()}
    has_escapes = any(b'""' in cell[1:-1] for cell in cells)
    # With one column, lines that are wrongly joined hold nothing but text, so little is at stake.
    is_sure = has_escapes or (len(cells) > 1 if tabs == {0} else len(tabs) > 1)
    return True if cells and is_sure else None
