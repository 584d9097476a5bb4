"""Takes the texts out of CSV and TSV: finds the header and the columns, and checks each row."""

import contextlib
import csv
import itertools
from collections.abc import Iterator, Sequence

from tf_bertprep.corpus.formats import lines, records, table_rows
from tf_bertprep.corpus.formats.file import CorpusFile
from tf_bertprep.corpus.options import Field, Options

_SEPARATORS = {"csv": ",;\t|", "tsv": "\t,;|"}
_MAX_TITLE_LINES = 8
_MAX_HEADER_CHARS = 2**20


def read(file: CorpusFile, options: Options) -> Iterator[tuple[int, bytes]]:
    rest = itertools.dropwhile(lambda line: not line[1].strip(), lines.of(file))
    if not (start := list(itertools.islice(rest, _MAX_TITLE_LINES + 1))):
        return
    first_lines = [line[:_MAX_HEADER_CHARS] for _, line in start]
    columns = [field for field in options.text_fields if isinstance(field, int)]
    with table_rows.allowing_long_fields():
        if has_header := not columns:
            titles, separator, columns = _header(first_lines, file, options.text_fields)
        else:
            titles, separator = 0, _separator(first_lines, file)
        rows = table_rows.of(itertools.chain(start[titles:], rest), separator, file, titles)
        first = next(rows, table_rows.Row(start[0][0], [], ""))
        length = width = len(first.cells)
        while has_header and width and not first.cells[width - 1].strip():
            width -= 1
        if max(columns) >= width:
            raise ValueError(
                f"{file.path}, line {first.number}: {width} columns, so none has the number "
                f"{max(columns)}; count from 0, and check the quotes of that line."
            )
        # Empty cells past the header's may come from a separator in a text, unless that is last.
        length = records.MAX_RECORD_BYTES if max(columns) == width - 1 else length
        for number, cells, line in rows if has_header else itertools.chain([first], rows):
            place = f"{file.path}, line {number}"
            if width <= len(cells) <= length and not "".join(cells[width:]).strip():
                text = "\n".join(filter(None, (cells[column] for column in columns)))
                yield number, lines.encoded(text, place, options)
                continue
            if 0 < len(cells) < width and not line.endswith(("\r", "\n")):
                raise ValueError(f"{place}: the row is cut off.")
            fault = f"{len(cells)} columns, and the first row has {width}"
            remedy = "put a text with separators in quotes, and double its own."
            message = f"{place}: {fault if cells else 'a stray quote'}; {remedy}"
            yield number, records.broken(options, message)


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
        f"{file.path}, line 1: {min(faults)[2]} If the table has no header, give text_field the "
        "number of the column, from 0."
    )


def _separator(first_lines: Sequence[str], file: CorpusFile) -> str:
    """Without a header, a CSV file's is the first that divides its first rows alike."""
    for separator in _SEPARATORS["csv"] if file.format == "csv" else "":
        *widths, last = map(len, filter(None, csv.reader(first_lines, delimiter=separator)))
        if min(widths, default=last) == max(widths, default=last) > 1:
            return separator
    return _SEPARATORS[file.format][0]


def _cells(line: str, separator: str) -> list[str]:
    with contextlib.suppress(csv.Error):
        reader = csv.reader([line], delimiter=separator, skipinitialspace=True)
        return [cell.strip() for cell in next(reader, [])]
    return []
