"""Describes one file of a corpus, and opens it."""

import codecs
import contextlib
import dataclasses
import functools
import io
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import IO

from tf_bertprep import _core
from tf_bertprep._base import file_system, network
from tf_bertprep._base.file_system import FolderEntry
from tf_bertprep._base.threads import Pool, default_count
from tf_bertprep.corpus.formats import names
from tf_bertprep.corpus.formats.compression import unpacked_quickly, unpacking
from tf_bertprep.corpus.formats.names import Compression
from tf_bertprep.corpus.groups import Blocks
from tf_bertprep.corpus.options import CorpusFormat, Options

OPENING_BYTES = 2**16
# A compressed file this small is decompressed to find its size, even with verify=False.
_SMALL_FILE_BYTES = 2**18
# Up to so much compressed text is decompressed again for each group, so that all of it is shuffled.
_MAX_REREAD_BYTES = 2**24
_TINY_FILE_BYTES = 2**12
_USUAL_RATIO = 4  # The usual ratio of decompressed size to compressed size.
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_LFS_POINTER_BYTES = range(100, 200)
_PLACE_UNITS = {"text": "byte", "jsonl": "byte", "json": "item", "parquet": "row", "arrow": "row"}
_PLACE_UNITS |= {"tfrecord": "record", "wet": "record"}


@dataclasses.dataclass(frozen=True)
class CorpusFile:
    path: str
    format: CorpusFormat
    compression: Compression | None
    stored_size: int
    modified_ns: int
    # The decompressed size in bytes, which is a guess for a large compressed file. It decides how
    # the corpus is divided into units of work.
    size: int
    sha256: str | None = None  # The file's checksum, which only `prepare` computes.
    number: int = 0  # The file's index in its corpus.
    # The text of a tiny compressed file, which costs more to open again than to hold.
    content: bytes | None = dataclasses.field(default=None, compare=False, repr=False)

    def blocks(self, texts: _core.PlacedTexts) -> Blocks:
        name = os.fsencode(self.path)
        return Blocks(self.number, name, self.format != "text", texts, self.locate)

    def place_name(self, place: int) -> str:
        """Returns a location such as "path, byte 12" for messages, without reading the file."""
        return f"{self.path}, {_PLACE_UNITS.get(self.format, 'line')} {place}"

    def locate(self, place: int) -> str:
        """Returns a location for messages. For JSON Lines, it reads the file up to the byte offset
        `place`, to give a line number.
        """
        if self.format != "jsonl":
            return self.place_name(place)
        with open_unpacked(self) as data:
            sizes = (min(2**20, place - done) for done in range(0, place, 2**20))
            line = 1 + sum(data.read(size).count(b"\n") for size in sizes)
        return f"{self.path}, line {line}"

    def check_unchanged(self) -> None:
        _, size, time = file_system.entry(self.path) or (None, None, 0)
        # A copy on another machine has another modification time, so its checksum decides.
        if size != self.stored_size or (
            time != self.modified_ns
            and not (self.sha256 and self.sha256 == _sha256_at(self.path, time))
        ):
            raise ValueError(
                f"{self.path} had {self.stored_size} bytes and has changed since; keep a corpus "
                "unchanged while it is read."
            )


@functools.lru_cache(2**16)
def _sha256_at(path: str, _modified_ns: int) -> str:
    return file_system.sha256(path)


def describe(entries: Mapping[str, FolderEntry], options: Options) -> list[CorpusFile]:
    files, room = [], _MAX_REREAD_BYTES
    for path, entry in entries.items():
        files.append(_describe(path, entry, options, may_hold=room > 0))
        room -= len(files[-1].content or b"")
    files = _verified(files, options) if options.verify else files
    if has_text_streams(files):
        return files
    # Reading by byte range needs true sizes, and there is little to measure.
    return [
        _measured(file) if _is_sequential(file) and _is_guessed(file, options) else file
        for file in files
    ]


def _verified(files: list[CorpusFile], options: Options) -> list[CorpusFile]:
    """Decompresses the large compressed files, several at once, to find any damage now."""

    def verified(file: CorpusFile) -> CorpusFile:
        measured = _measured(file)
        # A guessed size stays, so that `verify` changes no example.
        return file if _is_guessed(file, options) else measured

    large = list(filter(_is_large_and_compressed, files))
    with contextlib.closing(Pool(default_count())) as pool:
        found = {each.path: each for each in pool.map(verified, large, len(large))}
    return [found.get(file.path, file) for file in files]


def _is_large_and_compressed(file: CorpusFile) -> bool:
    return file.compression is not None and file.stored_size > _SMALL_FILE_BYTES


def has_text_streams(files: Iterable[CorpusFile]) -> bool:
    """Whether there is too much compressed text to decompress it again for each group."""
    return sum(file.size for file in files if _is_sequential(file)) > _MAX_REREAD_BYTES


def _is_sequential(file: CorpusFile) -> bool:
    return file.format == "text" and file.size > _SMALL_FILE_BYTES and bool(file.compression)


def _is_guessed(file: CorpusFile, options: Options) -> bool:
    return _is_large_and_compressed(file) and not (options.verify and file.compression == "gzip")


def _describe(path: str, entry: FolderEntry, options: Options, may_hold: bool) -> CorpusFile:
    name = names.parsed(path)
    if name.is_archive:
        raise ValueError(f"{path} is an archive; unpack it.")
    format_ = options.corpus_format or name.format or "text"
    if name.suffix in names.MARKUP_SUFFIXES and not options.corpus_format:
        raise ValueError(
            f"{path} has the suffix of a format with tags, which would be trained on; save its "
            "text alone, or pass corpus_format='text' to read it as it is."
        )
    # The suffix of a .parquet.gz file names the compression of its pages.
    compression = None if format_ == "parquet" else name.compression
    kind, stored_size, modified_ns = entry
    if kind != "file":
        raise ValueError(f"{path} is a pipe or device, or a broken link; use a file.")
    if stored_size is None:
        raise ValueError(f"{path} has no known size, so it cannot be divided; download it.")
    file = CorpusFile(path, format_, compression, stored_size, modified_ns, stored_size)
    if stored_size in _LFS_POINTER_BYTES:
        with file_system.open_binary(path) as stored:
            if stored.read(len(_LFS_POINTER)) == _LFS_POINTER:
                raise ValueError(f"{path} is a Git LFS pointer; run `git lfs pull` for the file.")
    if format_ == "tfrecord" and not compression and _is_gzipped_tfrecord(path):
        file = dataclasses.replace(file, compression=(compression := "gzip"))
    if compression and stored_size == 0:
        raise ValueError(f"{path}: the {compression} file is cut off at byte 0; fetch it again.")
    if _is_guessed(file, options):
        file = dataclasses.replace(file, size=_guessed_size(file))
    elif compression and may_hold and stored_size <= _TINY_FILE_BYTES:
        file = _held(file)
    elif compression and not _is_large_and_compressed(file):
        # Large compressed files are measured later, by `_verified`.
        file = _measured(file)
    if format_ == "json" and not options.corpus_format and not opening(file).startswith(b"["):
        return dataclasses.replace(file, format="jsonl")
    return file


def _is_gzipped_tfrecord(path: str) -> bool:
    """TensorFlow's writer takes its compression from an option, and adds no suffix."""
    with file_system.open_binary(path) as stored:
        start = stored.read(12)
    return start.startswith(b"\x1f\x8b") and not _core.starts_with_tf_record(start)


def _held(file: CorpusFile) -> CorpusFile:
    with file_system.open_binary(file.path) as stored:
        content = unpacked_quickly(stored.read(), file.compression, _SMALL_FILE_BYTES)
    if content is None:
        return _measured(file)
    return dataclasses.replace(file, size=len(content), content=content)


def _measured(file: CorpusFile) -> CorpusFile:
    with open_unpacked(file) as unpacked:
        return dataclasses.replace(file, size=sum(map(len, file_system.pieces_of(unpacked))))


def _guessed_size(file: CorpusFile) -> int:
    """Estimates the decompressed size. A gzip file ends with that of its last member, modulo
    2^32.
    """
    if file.compression != "gzip":
        return _USUAL_RATIO * file.stored_size
    with file_system.open_binary(file.path) as packed:
        packed.seek(-4, os.SEEK_END)
        size = int.from_bytes(packed.read(4), "little")
    if size == 0:  # bgzip ends a file with an empty gzip member.
        return _measured(file).size
    return size if size > file.stored_size else size + 2**32


def opening(file: CorpusFile, size: int = OPENING_BYTES) -> bytes:
    """Returns the first bytes, without any BOM or leading white space."""
    with open_unpacked(file) as data:
        return data.read(size).removeprefix(codecs.BOM_UTF8).lstrip()


@contextlib.contextmanager
def open_unpacked(file: CorpusFile) -> Iterator[IO[bytes]]:
    """Opens the file, decompressed. On exit it checks that the file is unchanged, since a change
    would explain any error.
    """
    if file.content is not None:
        file.check_unchanged()
        yield io.BytesIO(file.content)
        return
    try:
        with file_system.open_binary(file.path) as stored:
            if file.compression:
                with unpacking(stored, file.compression, file.path) as unpacked:
                    yield unpacked
            else:
                yield stored
    except network.FAILURES:
        raise
    except Exception as error:
        file.check_unchanged()
        if isinstance(error, OSError) and error.errno and not error.filename:
            error.filename = file.path  # The OSError from a failed read has no file name.
        raise
    file.check_unchanged()
