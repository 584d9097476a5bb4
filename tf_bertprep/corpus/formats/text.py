"""Cuts a text file into blocks. The readers of two neighbouring blocks agree on their border."""

import itertools
from collections.abc import Iterator
from typing import IO

from tf_bertprep import _core
from tf_bertprep.corpus.formats import records
from tf_bertprep.corpus.formats.file import CorpusFile, open_unpacked, opening
from tf_bertprep.corpus.options import DocumentEnd

_TELLING_BYTES = 2**20


def lacks_blank_lines(file: CorpusFile) -> bool:
    if file.size <= _TELLING_BYTES:
        return False
    return _core.next_document_end(opening(file, _TELLING_BYTES), 0, False, False) is None


def read_span(
    data: IO[bytes], begin: int, end: int, file: CorpusFile, block_bytes: int
) -> _core.PlacedTexts:
    """Returns the text from about byte `begin` to about `end`. Each cut is at a document's end if
    one is near, and otherwise inside the document.
    """
    stop = min(end + _core.CUT_WINDOW_BYTES, file.size)
    data.seek(begin)
    text = data.read(stop - begin)
    first, last = (
        _core.next_cut(text, pos, stop == file.size, block_bytes) for pos in (0, end - begin)
    )
    first = first if begin else 0
    return _block(begin + first, memoryview(text)[first:last])


def read_documents(
    data: IO[bytes], begin: int, end: int, file: CorpusFile, ends: DocumentEnd
) -> _core.PlacedTexts:
    """Returns whole documents: the text from the first document boundary after byte `begin` to the
    first after byte `end`.
    """
    data.seek(begin)
    size = end - begin
    text = data.read(size + _core.CUT_WINDOW_BYTES)

    def cut(pos: int) -> int | None:
        return _core.next_document_end(text, pos, begin + len(text) >= file.size, ends == "line")

    has_text = _core.has_visible_text
    # Inside a long document both cuts are at its end, so there is no need to find that.
    if begin and cut(0) is None and (has_text(text[size:]) or not has_text(text[:size])):
        return _block(begin)
    while (last := cut(size)) is None:
        _check_size(len(text), file, begin)
        if not (more := data.read(len(text))):
            raise EOFError  # The file has shrunk, which `open_unpacked` then reports.
        text += more
    first = (cut(0) or 0) if begin else 0
    return _block(begin + first, memoryview(text)[first:last])


def stream(
    file: CorpusFile, size: int, whole_at: DocumentEnd | None
) -> Iterator[_core.PlacedTexts]:
    """Yields a block for each `size` bytes. With `whole_at`, no document is cut."""
    with open_unpacked(file) as data:
        offset = 0
        held: list[records.Buffer] = [data.read((file.size - 1) % size + 1)]
        for ahead in itertools.chain(iter(lambda: data.read(size), b""), [b""]):
            is_last = len(ahead) < size
            if not whole_at:
                cut: int | None = _core.next_cut(ahead, 0, is_last, size)
            else:
                cut = _core.next_document_end(ahead, 0, is_last, whole_at == "line")
            if cut is None:
                _check_size(size * len(held), file, offset)
                held.append(ahead)
                yield _block(offset)
            else:
                block = _block(offset, *held, memoryview(ahead)[:cut])
                offset, held = offset + block.byte_count, [memoryview(ahead)[cut:]]
                yield block


def _block(offset: int, *pieces: records.Buffer) -> _core.PlacedTexts:
    return _core.PlacedTexts.concatenated(offset, list(pieces))


def _check_size(size: int, file: CorpusFile, offset: int) -> None:
    if size > records.MAX_RECORD_BYTES:
        raise ValueError(
            f"{file.path}, near byte {offset}: a document is longer than the limit of "
            f"{records.MAX_RECORD_BYTES} bytes for a split or a store; pass documents='file' if "
            "the file is one document."
        )
