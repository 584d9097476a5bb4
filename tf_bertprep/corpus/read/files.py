"""Finds a corpus's files, and tells their formats by their names."""

import contextlib
import dataclasses
import gzip
import os
import zlib
from collections.abc import Iterable, Iterator
from typing import IO, Any, Literal, cast

from tf_bertprep._base import arguments, file_system
from tf_bertprep.corpus.shards.folder import ShardFolder

Format = Literal["text", "jsonl", "parquet"]

_FORMATS: dict[str, Format] = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
}
_REFUSED = {
    **dict.fromkeys([".csv", ".tsv"], "is a table; save it as JSON Lines or Parquet"),
    **dict.fromkeys([".bz2", ".xz", ".zst"], "is not compressed with gzip; unpack it"),
    **dict.fromkeys([".zip", ".tar", ".tgz"], "is an archive; unpack it"),
}
# A gzip file this small is read to its end whatever `verify` says.
_SMALL_FILE_BYTES = 2**18
# So much packed or remote text is read anew for each group, to shuffle it as a whole.
_MAX_REREAD_BYTES = 2**24


@dataclasses.dataclass(frozen=True)
class CorpusFile:
    path: str
    format: Format
    is_gzip: bool
    stored_size: int
    modified_ns: int
    size: int  # Unpacked. Of a gzip file that is not verified, right only modulo 2^32.

    @property
    def is_local_and_plain(self) -> bool:
        return not self.is_gzip and not file_system.is_url(self.path.removeprefix("file://"))


def find(corpus: Any, *, verify: bool) -> list[CorpusFile]:
    """Returns the files of a path, folder, glob or list of those, each once."""
    is_list = isinstance(corpus, Iterable) and not isinstance(corpus, str | bytes)
    sources = sorted(corpus) if isinstance(corpus, set) else list(corpus) if is_list else [corpus]
    if not sources:
        raise ValueError("corpus=[] names no file; pass a file, a folder or a glob.")
    paths: dict[str, str] = {}
    for source in sources:
        if not isinstance(source, str | os.PathLike) or not os.fspath(source):
            raise TypeError(
                f"corpus holds {arguments.describe(source)}; pass a file, a folder, a glob, "
                "a list of those, or a tf.data.Dataset of documents."
            )
        if not (found := _expand(file_system.absolute(source))):
            raise FileNotFoundError(f"No file matches {os.fspath(source)!r}; check the path.")
        for path in found:
            paths.setdefault(path if file_system.is_url(path) else os.path.realpath(path), path)
    described = [_describe(path, verify) for path in paths.values()]
    if verify or has_text_streams(described):
        return described
    # Spans need true sizes, and there is little to verify.
    return [_describe(file.path, True) if _is_sequential(file) else file for file in described]


def has_text_streams(files: Iterable[CorpusFile]) -> bool:
    """Whether too much text cannot be entered midway for it to be read in spans."""
    return sum(file.size for file in files if _is_sequential(file)) > _MAX_REREAD_BYTES


def _is_sequential(file: CorpusFile) -> bool:
    return file.format == "text" and not file.is_local_and_plain and file.size > _SMALL_FILE_BYTES


def _expand(source: str) -> list[str]:
    matches = [source] if file_system.exists(source) else file_system.matching(source)
    paths = [path for match in matches for path in _walk(match)]
    if not any(_suffix(path) in _FORMATS for path in paths):
        return paths
    # Beside records, as in a repository on the hub, these describe the corpus.
    return [path for path in paths if not os.path.basename(path).startswith(("README", "LICENSE"))]


def _walk(path: str) -> Iterator[str]:
    if not file_system.is_folder(path):
        yield path
    elif not ShardFolder(path).is_claimed():
        for name in file_system.names_in(path):
            # Hidden files, and Spark's marker.
            if not name.startswith(".") and name != "_SUCCESS":
                yield from _walk(os.path.join(path, name))


def _suffix(path: str) -> str:
    return os.path.splitext(path.lower().removesuffix(".gz"))[1]


def _describe(path: str, verify: bool) -> CorpusFile:
    if (suffix := _suffix(path)) in _REFUSED:
        raise ValueError(f"{path} {_REFUSED[suffix]}.")
    format_ = _FORMATS.get(suffix, "text")
    # The name .parquet.gz speaks of the compression inside.
    is_gzip = path.lower().endswith(".gz") and format_ != "parquet"
    stored_size, modified_ns = file_system.size_and_time(path)
    file = CorpusFile(path, format_, is_gzip, stored_size, modified_ns, stored_size)
    return dataclasses.replace(file, size=_unpacked_size(file, verify)) if is_gzip else file


def _unpacked_size(file: CorpusFile, verify: bool) -> int:
    if file.stored_size == 0:
        raise ValueError(f"{file.path}: the gzip file is cut off at byte 0; fetch it again.")
    if not verify and file.stored_size > _SMALL_FILE_BYTES:
        with file_system.open_binary(file.path) as packed:
            packed.seek(-4, os.SEEK_END)
            # Zero is the empty last member that bgzip writes.
            if size := int.from_bytes(packed.read(4), "little"):
                return size if size > file.stored_size else size + 2**32
    with open_unpacked(file) as unpacked:
        return sum(map(len, iter(lambda: unpacked.read(2**20), b"")))


@contextlib.contextmanager
def open_unpacked(file: CorpusFile) -> Iterator[IO[bytes]]:
    with file_system.open_binary(file.path) as stored:
        if not file.is_gzip:
            yield stored
            return
        try:
            with gzip.open(stored) as unpacked:
                yield cast(IO[bytes], unpacked)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            fault = "cut off" if isinstance(error, EOFError) else f"damaged ({error})"
            raise ValueError(
                f"{file.path}: the gzip file is {fault} at byte {stored.tell()}; fetch it again."
            ) from None
