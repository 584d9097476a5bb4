"""The formats that the core parses line by line, from the start of a file."""

import contextlib
from collections.abc import Iterator

from tf_bertprep import _core
from tf_bertprep.corpus import groups
from tf_bertprep.corpus.formats import records
from tf_bertprep.corpus.formats.file import CorpusFile, open_unpacked
from tf_bertprep.corpus.options import Options


@contextlib.contextmanager
def opened(file: CorpusFile) -> Iterator[_core.FileLines]:
    """Adds the file's path to errors, whose messages must begin with "line N: "."""
    with open_unpacked(file) as data:
        try:
            yield _core.FileLines(lambda: data.read(groups.BLOCK_BYTES), records.MAX_RECORD_BYTES)
        except ValueError as error:
            raise ValueError(f"{file.path}, {error}") from None


def runs(
    lines: _core.FileLines, reader: _core.TableReader | _core.ArticleReader, options: Options
) -> Iterator[_core.PlacedTexts]:
    while texts := lines.read(reader, groups.BLOCK_BYTES, options.on_bad == "error"):
        yield texts


def read_wikiextractor(file: CorpusFile, options: Options) -> Iterator[_core.PlacedTexts]:
    with opened(file) as lines:
        yield from runs(lines, _core.ArticleReader(lines), options)
