"""What a file's name says of it."""

import os
import re
from typing import Literal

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


def unpacked(path: str) -> tuple[str, Compression | None]:
    """Returns the path less the suffix of any compression, and that compression."""
    stem, suffix = os.path.splitext(path)
    compression = _COMPRESSIONS.get(suffix.lower())
    return (stem, compression) if compression else (path, None)


def suffix_of(path: str) -> str:
    return os.path.splitext(unpacked(path)[0])[1].lower()


def format_of(path: str) -> CorpusFormat | None:
    return _FORMATS.get(suffix_of(path))


def is_archive(path: str) -> bool:
    return suffix_of(path) in _ARCHIVES


def is_path(item: object) -> bool:
    return isinstance(item, os.PathLike) or (isinstance(item, str) and os.path.exists(item))


def looks_like_path(item: object) -> bool:
    return is_path(item) or (isinstance(item, str) and bool(_PATH.fullmatch(item[-4096:])))


def relative(paths: list[str]) -> list[str]:
    """Returns the paths less the folder that holds them all."""
    rooted = [os.path.join("/", path) for path in paths]  # So that URLs count as paths.
    root = os.path.commonpath(list(map(os.path.dirname, rooted)) or ["/"]).rstrip("/")
    return [os.path.normpath(path)[len(root) + 1 :] for path in rooted]
