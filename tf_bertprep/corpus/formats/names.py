"""What a file's name says of it."""

import os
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
}
_ARCHIVES = (".zip", ".tar", ".tgz", ".7z")


class Name(NamedTuple):
    unpacked: str  # The path less the suffix of any compression.
    suffix: str  # Of that.
    compression: Compression | None
    format: CorpusFormat | None
    is_archive: bool


def parsed(path: str) -> Name:
    path = file_system.split_query(path)[0]
    stem, suffix = os.path.splitext(path)
    if compression := _COMPRESSIONS.get(suffix.lower()):
        path, suffix = stem, os.path.splitext(stem)[1]
    suffix = suffix.lower()
    return Name(path, suffix, compression, _FORMATS.get(suffix), suffix in _ARCHIVES)


def relative(paths: list[str]) -> list[str]:
    """Returns the paths less the folder that holds them all."""
    paths = [file_system.split_query(path)[0] for path in paths]
    start = os.path.commonprefix(paths).rfind("/") + 1  # noqa: RUF071
    return [path[start:] for path in paths]
