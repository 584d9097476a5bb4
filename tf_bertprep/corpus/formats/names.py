"""Tells a file's format and compression from its name."""

import os
import re
from typing import Literal, NamedTuple

from tf_bertprep._base import file_system
from tf_bertprep.corpus.options import CorpusFormat

Compression = Literal["gzip", "zstd", "bzip2", "xz"]

_COMPRESSIONS: dict[str, Compression] = {
    ".gz": "gzip",
    ".zst": "zstd",
    ".zstd": "zstd",
    ".bz2": "bzip2",
    ".xz": "xz",
}
_FORMATS: dict[str, CorpusFormat] = {
    ".txt": "text",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".arrow": "arrow",
    ".arrows": "arrow",
    ".feather": "arrow",
    ".tfrecord": "tfrecord",
    ".tfrecords": "tfrecord",
    ".tfrec": "tfrecord",
    ".wet": "wet",
}
RECORD_FORMATS = frozenset(_FORMATS.values()) - {"text"}
# Files that are valid as text, and mostly tags.
MARKUP_SUFFIXES = (".conll", ".conllu", ".iob", ".htm", ".html", ".xml", ".warc", ".wat")
# A shard number such as "-00001-of-00008", which TensorFlow and Beam put after a file's suffix.
_SHARD_NUMBER = re.compile(r"-\d+-of-\d+$")
_ARCHIVES = (".zip", ".tar", ".tgz", ".7z")


class Name(NamedTuple):
    stem: str  # The path without its suffix, and without that of any compression.
    suffix: str
    compression: Compression | None
    format: CorpusFormat | None
    is_archive: bool


def parsed(path: str) -> Name:
    path = file_system.split_query(path)[0]
    stem, suffix = _split_suffix(path)
    if compression := _COMPRESSIONS.get(suffix):
        stem, suffix = _split_suffix(stem)
    return Name(stem, suffix, compression, _FORMATS.get(suffix), suffix in _ARCHIVES)


def _split_suffix(path: str) -> tuple[str, str]:
    stem, suffix = os.path.splitext(path)
    shard = number[0] if (number := _SHARD_NUMBER.search(suffix)) else ""
    return stem + shard, suffix.removesuffix(shard).lower()


def relative(paths: list[str]) -> list[str]:
    """Returns the paths relative to the folder that holds them all."""
    paths = [file_system.split_query(path)[0] for path in paths]
    start = os.path.commonprefix(paths).rfind("/") + 1  # noqa: RUF071
    return [path[start:] for path in paths]
