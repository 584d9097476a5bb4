"""A corpus of files, and which reader takes each."""

import dataclasses
import functools
import hashlib
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from tf_bertprep._base import file_system
from tf_bertprep._base.messages import warn
from tf_bertprep._base.types import Json
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.read import columnar, files, finding, groups, names
from tf_bertprep.corpus.read.files import CorpusFile
from tf_bertprep.corpus.read.readers import FileReader, RecordStreams, Spans, Streams, TextStreams

MakeReader = Callable[[Sequence[CorpusFile], int, Options, int], FileReader]
Kind = tuple[MakeReader, object]  # Files of one kind share a reader.

_SAMPLED_FILES = 16
_SAMPLE_BYTES = 2**16
_HUGE_STREAMS_BYTES = 2**26
_HIGH_RATIO = 8  # Of unpacked to packed text.


@dataclasses.dataclass(frozen=True)
class FileCorpus:
    files: list[CorpusFile]
    sources: dict[str, str]  # For each file's path, the argument that found it.
    left_out: finding.LeftOut

    @classmethod
    def find(cls, given: Sequence[str], options: Options) -> "FileCorpus":
        """Takes paths, folders and globs, and each of their files once."""
        sources: dict[str, str] = {}
        left_out: finding.LeftOut = {}
        seen: set[object] = set()
        real_folder = functools.cache(os.path.realpath)
        for source in given:
            paths, its_left_out = finding.find(source, options.corpus_format)
            left_out |= its_left_out
            for path in paths:
                if (real := _real(path, real_folder)) not in seen:
                    seen.add(real)
                    sources[path] = source
        found = files.describe(sources, options)
        if (split := options.validation_split()) and options.documents == "file":
            found = [f for f in found if f.format != "text" or split.keeps(files.opening(f))]
        return cls(found, sources, {k: v for k, v in left_out.items() if k not in sources})

    @property
    def name(self) -> str:
        first, *others = self.sources
        return f"{first} and {len(others)} more files" if others else first

    def readers(self, options: Options) -> list[FileReader]:
        """With shuffling, each kind of file has its share of every group."""
        kinds = self._by_kind()
        sizes = [sum(_text_size(file, options) for file in each) for each in kinds.values()]
        readers: list[FileReader] = []
        for ((make, _), its_files), size in zip(kinds.items(), sizes, strict=True):
            share = size / max(1, sum(sizes)) if options.shuffle and len(kinds) > 1 else 1
            first_number = sum(len(reader.files) for reader in readers)
            group_blocks = max(1, round(groups.GROUP_BLOCKS * share))
            readers.append(make(its_files, first_number, options, group_blocks))
        return readers

    def _by_kind(self) -> dict[Kind, list[CorpusFile]]:
        # Text that cannot be entered midway goes all one way, so that it keeps its order.
        has_streams = files.has_text_streams(self.files)
        kinds: dict[Kind, list[CorpusFile]] = {}
        for file in self.files:
            kind: Kind
            if file.format == "text":
                is_stream = has_streams and not file.can_be_entered
                kind = TextStreams if is_stream else Spans, file.can_be_entered
            else:
                is_stream = file.format != "jsonl" or not file.can_be_entered
                kind = RecordStreams if is_stream else Spans, "records"
            if file.size > 0 or file.format in ("parquet", "arrow"):
                kinds.setdefault(kind, []).append(file)
        return kinds

    def warn_if_hardly_shuffled(self, readers: Sequence[object], options: Options) -> None:
        streams = [
            (size, reader.files[index])
            for reader in readers
            if isinstance(reader, Streams)
            for index, size, _ in reader.streams
        ]
        if sum(size for size, _ in streams) <= _HUGE_STREAMS_BYTES or not options.shuffle:
            return
        size, file = max(streams, key=lambda stream: stream[0])
        if file.compression and not options.verify:  # The size may be a wild guess.
            size = min(size, _HIGH_RATIO * file.stored_size)
        if size * groups.MIXED_STREAMS > sum(_text_size(file, options) for file in self.files):
            warn(
                f"{file.path} can only be read from its start, so the shuffle mixes only 8 MiB of "
                "it at a time, and random partners are near neighbours. Unless its documents are "
                "in random order already, write a token store with `prepare --format tokens`, and "
                "read that."
            )

    def fingerprint(self) -> str:
        """A quick hash of the names, the sizes and a sample of the bytes, wherever they lie."""
        paths = [file.path for file in self.files]
        sizes = [(file.stored_size, file.size) for file in self.files]
        digest = hashlib.sha256(ascii((names.relative(paths), sizes)).encode())
        for file in self.files[:: 1 + len(paths) // _SAMPLED_FILES]:
            with file_system.open_binary(file.path) as stored:
                for half in range(3):
                    stored.seek(max(0, file.stored_size - _SAMPLE_BYTES) * half // 2)
                    digest.update(stored.read(_SAMPLE_BYTES))
        return digest.hexdigest()[:16]

    def verified(self, options: Options) -> "FileCorpus":
        paths = [file.path for file in self.files]
        found = files.describe(paths, dataclasses.replace(options, verify=True))
        return dataclasses.replace(self, files=found)

    def hashed(self) -> "FileCorpus":
        """Reads every file for its checksum."""
        with ThreadPoolExecutor(8) as pool:
            sums = pool.map(file_system.sha256, (file.path for file in self.files))
            found = [
                dataclasses.replace(f, sha256=s) for f, s in zip(self.files, sums, strict=True)
            ]
        return dataclasses.replace(self, files=found)

    def listing(self) -> list[Json]:
        """What a job records of each file."""
        relative = names.relative([file.path for file in self.files])
        return [
            {"path": file.path, "bytes": file.stored_size, "modified_ns": file.modified_ns}
            | {"name": name, "sha256": file.sha256, "planned_bytes": file.size}
            for file, name in zip(self.files, relative, strict=True)
        ]


def _real(path: str, real_folder: Callable[[str], str]) -> str:
    if file_system.is_url(path):
        return path
    folder, _, name = path.rpartition("/")
    return os.path.realpath(path) if os.path.islink(path) else f"{real_folder(folder + '/')}/{name}"


def _text_size(file: CorpusFile, options: Options) -> int:
    if file.format != "parquet":
        return file.size
    return sum(group.size for group in columnar.row_groups(file, options.text_field)[1])
