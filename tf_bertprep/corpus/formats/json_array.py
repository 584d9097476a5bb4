"""Takes the texts out of one JSON array, with little more than one item in memory."""

from collections.abc import Iterator
from typing import IO

from tf_bertprep.corpus.formats import lines, records
from tf_bertprep.corpus.formats.file import CorpusFile, opening
from tf_bertprep.corpus.formats.records import Skipped
from tf_bertprep.corpus.options import Options


class _Input:
    """Gives the parser UTF-8 alone, and no item past the limit."""

    def __init__(self, text: IO[str], file: CorpusFile, options: Options) -> None:
        self._text, self._file, self._options = text, file, options
        self.item_bytes = self.items = 0
        self.skipped: list[Skipped] = []

    def read(self, size: int) -> bytes:
        place = f"{self._file.path}, after item {self.items}"
        data = lines.encoded(self._text.read(size), place, self._options)
        if isinstance(data, Skipped):
            self.skipped.append(records.broken(self._options, data.message))
        self.item_bytes += len(data)
        if self.item_bytes > records.MAX_RECORD_BYTES:
            raise ValueError(f"{place}: {records.TOO_LONG}")
        return bytes(data)


def read(file: CorpusFile, options: Options) -> Iterator[tuple[int, bytes]]:
    import ijson  # Slow to import.

    if not (start := opening(file)).startswith(b"["):
        if start:
            raise ValueError(
                f"{file.path}: not one JSON array in UTF-8, since it has no opening [."
            )
        return
    with lines.open_text(file) as text:
        source = _Input(text, file, options)
        try:
            items = ijson.items(source, "item")
            for source.items, found in records.texts_of(items, 1, f"{file.path}, item", options):
                source.item_bytes = 0
                while source.skipped:
                    yield source.items, source.skipped.pop()
                yield source.items, found
        except (ijson.JSONError, ArithmeticError, UnicodeError) as error:
            cause = str(error).partition("\n")[0].replace("premature EOF", "it is cut off")
            raise ValueError(
                f"{file.path}, after item {source.items}: not one JSON array in UTF-8 ({cause}); "
                "mend it, and write null for any NaN."
            ) from None
