"""A corpus of files, and the choice of a reader for each kind of file."""

import dataclasses
import hashlib
import itertools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from tf_bertprep import _core
from tf_bertprep._base import file_system
from tf_bertprep._base.arguments import without_secrets
from tf_bertprep._base.cached import cached
from tf_bertprep._base.messages import warn
from tf_bertprep._base.threads import default_count
from tf_bertprep._base.types import Json
from tf_bertprep.corpus import groups
from tf_bertprep.corpus.examples import Maker
from tf_bertprep.corpus.formats import columnar, names, text
from tf_bertprep.corpus.formats.file import CorpusFile, describe, has_text_streams, opening
from tf_bertprep.corpus.formats.records import Skips
from tf_bertprep.corpus.groups import Reader
from tf_bertprep.corpus.options import DocumentEnd, Options
from tf_bertprep.corpus.sources import finding, held_streams
from tf_bertprep.corpus.sources.readers import as_streams, in_spans, together
from tf_bertprep.corpus.sources.source import DocumentGroup, Survey
from tf_bertprep.corpus.sources.text import TextCorpus

_RECORD_STREAMS = (False, True)  # The key in `_kinds` of record files that allow no seeking.
_SAMPLED_FILES = 16
_SAMPLE_BYTES = 2**16
_HIGH_RATIO = 8  # A high ratio of decompressed to compressed size.
# A group whose text comes from this many streams (files read in order) is mixed well enough.
_WELL_MIXED_STREAMS = 16


class FileCorpus(TextCorpus):
    reads_on_any_thread = True

    def __init__(
        self, found: finding.Found, files: list[CorpusFile], options: Options, for_store: bool
    ) -> None:
        first, *others = found.entries
        super().__init__(f"{first} and {len(others)} more files" if others else first, options)
        self.found, self._for_store = found, for_store
        formats = {file.format for file in files}
        is_unused = {
            "documents": "text" not in formats,
            "text_field": formats <= {"text", "wet"},
            "config": not found.uses_config,
        }
        self.unused_options = frozenset(name for name in is_unused if is_unused[name])
        if (split := options.validation_split()) and options.documents == "file":
            files = [f for f in files if f.format != "text" or split.keeps(opening(f))]
        self.described, self.size = files, sum(file.size for file in files)

    @classmethod
    def of(cls, given: Sequence[str], options: Options) -> "FileCorpus":
        """Opens paths, folders and globs. A file that several of them match is read once."""
        found = finding.find(given, options)
        if found.is_split_by_name:
            options = dataclasses.replace(options, split=None)
        return cls(found, describe(found.entries, options), options, for_store=False)

    @property
    def whole_at(self) -> DocumentEnd | None:
        """What ends a document, if none may be cut: a split and a store hash whole documents."""
        is_hashed = self.options.split or self._for_store
        return self.options.document_end if is_hashed and self.options.documents != "file" else None

    @cached
    def _kinds(self) -> dict[tuple[bool, bool], list[CorpusFile]]:
        """The files, by whether they are text and whether they must be read from their start."""
        kinds: dict[tuple[bool, bool], list[CorpusFile]] = {}
        for file in self.described:
            if file.size > 0 or file.format in ("parquet", "arrow"):
                is_sequential = bool(file.compression) or file.format not in ("text", "jsonl")
                kinds.setdefault((file.format == "text", is_sequential), []).append(file)
        numbers = itertools.count()  # The files of one kind get consecutive numbers.
        return {
            kind: [dataclasses.replace(file, number=next(numbers)) for file in files]
            for kind, files in kinds.items()
        }

    @cached
    def _numbered(self) -> list[CorpusFile]:
        return list(itertools.chain(*self._kinds.values()))

    def readers_by_kind(self, options: Options) -> list[Reader]:
        """Returns a reader for each kind of file. With shuffling, each kind gets a share of every
        group in proportion to its size.
        """
        readers, has_streams = [], has_text_streams(self.described)
        sizes = [sum(map(self._text_size, files)) for files in self._kinds.values()]
        for ((is_text, is_sequential), files), size in zip(self._kinds.items(), sizes, strict=True):
            share = size / max(1, sum(sizes)) if options.shuffle and len(sizes) > 1 else 1
            blocks = max(1, round(groups.GROUP_BLOCKS * share))
            # All compressed text goes to the same kind of reader, so that it keeps its order.
            read = as_streams if is_sequential and (has_streams or not is_text) else in_spans
            if options.shuffle and is_sequential and not is_text and self.holds_records:
                in_order = dataclasses.replace(options, shuffle=False)
                streams = as_streams(files, in_order, groups.GROUP_BLOCKS, self.whole_at)
                readers.append(held_streams.dealt(streams, files, size // options.part[1], blocks))
            else:
                readers.append(read(files, options, blocks, self.whole_at))
        return readers

    def _readers(self, options: Options) -> list[Reader]:
        busy = [reader for reader in self.readers_by_kind(options) if reader.unit_count > 0]
        return [together(busy)] if options.shuffle and len(self._kinds) > 1 and busy else busy

    def _text_size(self, file: CorpusFile) -> int:
        if file.format != "parquet":
            return file.size
        return sum(group.size for group in columnar.row_groups(file, self.options.text_fields)[1])

    def _describe(self, file: int, offset: int) -> str:
        return self._numbered[file].place_name(offset)

    def documents(self, group: DocumentGroup, maker: Maker, skips: Skips) -> _core.Documents:
        documents = super().documents(group, maker, skips)
        if self._for_store and self.options.documents == "file":
            files, texts = self._numbered, (run for run in group.data if not run.are_records)
            for cut in {run.file for run in texts if run.texts.byte_count < files[run.file].size}:
                documents.hashes[documents.files == cut] = _core.document_hash(opening(files[cut]))
        return documents

    def survey(self, maker: Maker, is_repeated: bool = False) -> Survey:
        options = self.options
        if options.split or self._for_store or maker.options.strategy not in ("blocks", "lines"):
            self._check_documents_are_told()
        survey = super().survey(maker, is_repeated)
        readers = self.readers_by_kind(dataclasses.replace(options, shuffle=False, shard=None))
        for reader in readers[1:]:
            for blocks in itertools.islice(reader.groups(0, [0]), 1) if reader.unit_count else ():
                maker.glancing().read(blocks, options, Skips())
        if options.shuffle:
            self._warn_if_hardly_shuffled()
        return survey

    def _check_documents_are_told(self) -> None:
        texts = [] if self.options.documents else [f for f in self.described if f.format == "text"]
        if file := next(filter(text.lacks_blank_lines, texts), None):
            raise ValueError(
                f"{file.path} has no blank line in its first MiB, so it is unclear where its "
                "documents end; pass documents='line' if each line is one, 'file' if the file is "
                "one, or 'blank_line' if they are that long."
            )

    @cached
    def _long_streams(self) -> list[tuple[int, CorpusFile]]:
        """The size and file of each stream (text that allows no seeking) that is too long to
        shuffle well. The list is empty unless those streams total more than two groups.
        """
        readers = self.readers_by_kind(dataclasses.replace(self.options, shuffle=False, shard=None))
        long = []
        for number, size in (stream for reader in readers for stream in reader.streams):
            file = self._numbered[number]
            # The decompressed size might be a poor guess.
            if file.compression and not self.options.verify:
                size = min(size, _HIGH_RATIO * file.stored_size)
            if size > groups.GROUP_BYTES / _WELL_MIXED_STREAMS:
                long.append((size, file))
        return long if sum(size for size, _ in long) > 2 * groups.GROUP_BYTES else []

    @cached
    def holds_records(self) -> bool:
        """Whether records that allow no seeking are held in memory, so that a pass can shuffle
        them.
        """
        size = sum(map(self._text_size, self._kinds.get(_RECORD_STREAMS, ())))
        is_needed = any(file.format != "text" for _, file in self._long_streams)
        return is_needed and size <= held_streams.MAX_GROUPS * groups.GROUP_BYTES

    def _warn_if_hardly_shuffled(self) -> None:
        is_held = self.holds_records
        if long := [
            (n, f.path) for n, f in self._long_streams if f.format == "text" or not is_held
        ]:
            warn(
                f"{max(long)[1]} and any file like it can only be read from the start, so the "
                "shuffle mixes only a few at a time. Unless the documents are in random order "
                "already, write a token store with `prepare --format tokens`, and read that."
            )

    def fingerprint(self) -> str:
        """Hashes the relative names, the sizes and a sample of the bytes, so files may move."""
        paths = [file.path for file in self.described]
        sizes = [(file.stored_size, file.size) for file in self.described]
        digest = hashlib.sha256(ascii((names.relative(paths), sizes)).encode())
        for file in self.described[:: 1 + len(paths) // _SAMPLED_FILES]:
            with file_system.open_binary(file.path) as stored:
                for half in range(3):
                    stored.seek(max(0, file.stored_size - _SAMPLE_BYTES) * half // 2)
                    digest.update(stored.read(_SAMPLE_BYTES))
        return digest.hexdigest()[:16]

    def files(self) -> tuple[dict[str, str], dict[str, str]]:
        return {f.path: self.found.sources[f.path] for f in self.described}, self.found.left_out

    def for_job(self, listed: list[Json], for_store: bool) -> "FileCorpus":
        """Reads every file for its checksum. Unverified files keep an earlier run's sizes."""
        planned = {each.get("sha256"): each.get("planned_bytes") for each in listed}
        with ThreadPoolExecutor(max(8, default_count())) as pool:
            sums = list(pool.map(file_system.sha256, (file.path for file in self.described)))
        files = []
        for file, sha256 in zip(self.described, sums, strict=True):
            size = file.size if self.options.verify else planned.get(sha256) or file.size
            files.append(dataclasses.replace(file, sha256=sha256, size=size))
        return FileCorpus(self.found, files, self.options, for_store)

    def listing(self) -> list[Json]:
        paths = [without_secrets(file.path) for file in self.described]
        return [
            {"path": path, "bytes": file.stored_size, "name": name}
            | {"sha256": file.sha256, "planned_bytes": file.size}
            for file, path, name in zip(self.described, paths, names.relative(paths), strict=True)
        ]
