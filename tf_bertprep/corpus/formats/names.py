"""What a file's name says of it."""

import itertools
import operator
import os
import re
from typing import Literal, NamedTuple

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
    ".feather": "arrow",
}
_ARCHIVES = (".zip", ".tar", ".tgz", ".7z")
_SUFFIXES = "|".join(re.escape(suffix) for suffix in [*_COMPRESSIONS, *_FORMATS])
_PATH = re.compile(rf"[^\s/*]*[/*]\S*|.*({_SUFFIXES})", re.IGNORECASE)


class Name(NamedTuple):
    unpacked: str  # The path less the suffix of any compression.
    suffix: str  # Of that.
    compression: Compression | None
    format: CorpusFormat | None
    is_archive: bool


def parsed(path: str) -> Name:
    stem, suffix = os.path.splitext(path)
    if compression := _COMPRESSIONS.get(suffix.lower()):
        path, suffix = stem, os.path.splitext(stem)[1]
    suffix = suffix.lower()
    return Name(path, suffix, compression, _FORMATS.get(suffix), suffix in _ARCHIVES)


def is_path(item: object) -> bool:
    return isinstance(item, os.PathLike) or (isinstance(item, str) and os.path.exists(item))


def looks_like_path(item: object) -> bool:
    return is_path(item) or (isinstance(item, str) and bool(_PATH.fullmatch(item[-4096:])))


def relative(paths: list[str]) -> list[str]:
    """Returns the paths less the folder that holds them all."""
    # Whatever the first and the last in order share, all do.
    first, last = min(paths, default=""), max(paths, default="")
    shared = sum(1 for _ in itertools.takewhile(bool, map(operator.eq, first, last)))
    start = first.rfind("/", 0, shared) + 1
    return [path[start:] for path in paths]
