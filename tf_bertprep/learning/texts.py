"""Any corpus as a stream of texts. Only words matter here, so documents are not kept apart."""

import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep.corpus.read import files, record_formats
from tf_bertprep.corpus.read.files import CorpusFile

Text = str | bytes

_BATCH_SIZE = 2**23
_TEXT_OVERHEAD = 16  # So that a batch of empty texts is bounded too.
_BLOCK_BYTES = 2**20
_SAMPLE_SIZE = 100
_PATH = re.compile(r"[^\s/*]*[/*]\S*|.*\.(txt|gz|jsonl?|ndjson|parquet|pq)", re.IGNORECASE)


class Source(NamedTuple):
    texts: Iterable[Text]
    size: int | None = None  # In bytes, roughly.
    may_be_paths: bool = False  # A few strings, taken for texts.


def read(corpus: Any, field: str) -> Source:
    if hasattr(corpus, "as_numpy_iterator"):
        from tf_bertprep.corpus.read import dataset_reader

        return Source(_checked(dataset_reader.each_document(corpus)))
    if isinstance(corpus, Mapping) or hasattr(corpus, "columns") or hasattr(corpus, "column_names"):
        raise TypeError(f"corpus is a table; pass its column of texts, such as corpus[{field!r}].")
    if hasattr(corpus, "numpy"):
        return Source(_checked(np.ravel(np.asarray(corpus.numpy(), object))))
    if isinstance(corpus, str | bytes) or not isinstance(corpus, Iterable):
        return _read_files(corpus, field)
    if not isinstance(corpus, list | tuple | set):
        items = iter(corpus)
        sample = list(itertools.islice(items, _SAMPLE_SIZE))
        whole = itertools.chain(sample, items)
        if sample and all(map(_is_path, sample)):
            return _read_files(whole, field)
        return Source(_checked(whole), may_be_paths=len(sample) < _SAMPLE_SIZE)
    if not corpus or not all(map(_looks_like_path, corpus)):
        return Source(_checked(corpus), may_be_paths=len(corpus) < _SAMPLE_SIZE)
    try:
        return _read_files(corpus, field)
    except FileNotFoundError as error:
        if any(isinstance(item, os.PathLike) for item in corpus):
            raise
        raise FileNotFoundError(f"{error} If these are texts, pass iter(texts).") from None


def in_batches(texts: Iterable[Text], on_done: Callable[[int], object]) -> Iterator[list[Text]]:
    batch: list[Text] = []
    size = 0
    for text in texts:
        batch.append(text)
        size += len(text)
        if size + _TEXT_OVERHEAD * len(batch) >= _BATCH_SIZE:
            yield batch
            on_done(size)
            batch, size = [], 0
    yield batch
    on_done(size)


def _is_path(item: Any) -> bool:
    return isinstance(item, os.PathLike) or (isinstance(item, str) and os.path.exists(item))


def _looks_like_path(item: Any) -> bool:
    return _is_path(item) or (isinstance(item, str) and bool(_PATH.fullmatch(item[-4096:])))


def _read_files(corpus: Any, field: str) -> Source:
    found = files.find(corpus, verify=False)  # Reading them here verifies them.
    texts = (text for file in found for text in _texts_in(file, field))
    return Source(texts, sum(file.size for file in found))


def _checked(items: Iterable[Any]) -> Iterator[Text]:
    for number, item in enumerate(items, start=1):
        if isinstance(item, bytes):
            _core.check_record_text(b"corpus", number, item)
        elif not isinstance(item, str):
            raise TypeError(
                f"corpus, document {number}: {arguments.describe(item)} is not text; pass strings."
            )
        yield item


def _texts_in(file: CorpusFile, field: str) -> Iterator[bytes]:
    if file.format == "text":
        yield from _blocks_of(file)
    elif file.format == "jsonl":
        yield from (text for _, text in record_formats.read_json_lines(file, field))
    else:
        for group in record_formats.row_groups(file, field):
            for row, text in record_formats.read_row_group(file, field, group):
                _core.check_record_text(os.fsencode(file.path), row, text)
                yield text


def _blocks_of(file: CorpusFile) -> Iterator[bytes]:
    """Cuts between words, however long the lines are."""
    offset, window = 0, b""
    with files.open_unpacked(file) as data:
        while block := window + data.read(_BLOCK_BYTES):
            window = data.read(_core.CUT_WINDOW_BYTES)
            cut = _core.find_cut(window, len(window) < _core.CUT_WINDOW_BYTES, 0)
            block, window = block + window[:cut], window[cut:]
            _core.check_file_text(os.fsencode(file.path), offset, block)
            yield block
            offset += len(block)
