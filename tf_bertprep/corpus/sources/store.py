"""A token store as a corpus. docs/formats.md defines it."""

import itertools
import os
import tokenize
from collections.abc import Iterator
from typing import Any

import numpy as np

from tf_bertprep import _core
from tf_bertprep._base import file_system
from tf_bertprep._base.types import Json
from tf_bertprep.corpus import manifest, stored_vocab
from tf_bertprep.corpus.examples import Maker, PackedExamples
from tf_bertprep.corpus.formats import names
from tf_bertprep.corpus.formats.records import Skips
from tf_bertprep.corpus.options import READING, Options
from tf_bertprep.corpus.sources import checks
from tf_bertprep.corpus.sources.source import Corpus, DocumentGroup, Pass, RawGroup, Survey

# A token store above this size is checked as it is read, instead of all at once.
_CHECKED_AT_ONCE_BYTES = 2**27


class Store(Corpus):
    """A token store. Each unit of work is one group."""

    is_random_access = reads_on_any_thread = True

    def __init__(self, path: str, options: Options) -> None:
        self.name, self.options = path, options
        described = manifest.finished(path, manifest.STORE)
        self._check_files(described)
        self._digest, stored = described["vocab"]["digest"], described["options"]
        self.written_split: str | None = stored.get("split")
        self._checksum: str = described["files"][manifest.CHECKSUMS]["sha256"]
        # The keys are the names that the core and the op use.
        self.totals = {k: described["totals"][k] for k in ("tokens", "sentences", "documents")}
        self.totals["has_wide_ids"] = manifest.id_type(described["vocab"]["size"]) == "<i4"
        # If the job cut lines into sentences by default, the strategy "lines" cannot work.
        self._lost_its_lines = _cuts_sentences_by_default(described)
        stored = stored | ({"split_sentences": True} if self._lost_its_lines else {})
        for name in Options.names(READING):
            if (value := getattr(options, name)) not in (getattr(Options, name), stored.get(name)):
                raise ValueError(
                    f"{name}={value!r} is for text, and the store {path} was tokenized with "
                    f"{stored.get(name)!r}; drop it, or write another store."
                )
        if options.segmented:
            raise ValueError(
                f"{path} is a token store, which shows no spaces; drop segmented=True."
            )
        self.native = _core.TokenStore(
            os.fsencode(path), **self.totals, split=options.validation_split()
        )
        if options.verify and described["totals"]["bytes"] <= _CHECKED_AT_ONCE_BYTES:
            self.native.check_all()
        self.is_small = self.totals["tokens"] < 2**16 * options.part[1] and not options.elastic

    def __reduce__(self) -> tuple[Any, ...]:
        return Store, (self.name, self.options)

    def _check_files(self, described: dict[str, Json]) -> None:
        entries = file_system.entries(self.name)
        for name, written in described["files"].items():
            if name not in entries:
                raise self._damage(name, "is missing")
            if (size := entries[name].size) != written["bytes"]:
                raise self._damage(
                    name, f"has {size:,} bytes, and was written with {written['bytes']:,}"
                )
        checksums = os.path.join(self.name, manifest.CHECKSUMS)
        if file_system.sha256(checksums) != described["files"][manifest.CHECKSUMS]["sha256"]:
            raise self._damage(manifest.CHECKSUMS, "is damaged")
        for name, (dtype, size) in manifest.arrays_of(described).items():
            with file_system.open_binary(os.path.join(self.name, name)) as file:
                try:
                    np.lib.format.read_magic(file)
                    shape, _, found = np.lib.format.read_array_header_1_0(file)
                except (ValueError, SyntaxError, TypeError, tokenize.TokenError):
                    raise self._damage(name, "has a damaged header") from None
            if (found, shape) != (np.dtype(dtype), (size,)):
                raise self._damage(name, "is not as manifest.json describes it")

    def _damage(self, name: str, fault: str) -> ValueError:
        return ValueError(
            f"{os.path.join(self.name, name)} {fault}; copy the store again, or run the command "
            "that wrote it."
        )

    def unit_count(self, pass_: Pass) -> int:
        return self.native.group_count(_cut(pass_))

    def groups(self, pass_: Pass, unit: int) -> Iterator[DocumentGroup]:
        yield RawGroup(pass_, unit, 0, [])

    def _read(self, group: DocumentGroup) -> _core.StoreGroup:
        order = group.key[:3] if group.pass_.shuffle else None
        return _core.StoreGroup(self.native, _cut(group.pass_), group.unit, order)

    def documents(self, group: DocumentGroup, maker: Maker, skips: Skips) -> _core.Documents:
        try:
            return self._read(group).copy()
        finally:
            self.native.check_unchanged()

    def packed(
        self, group: DocumentGroup, maker: Maker, survey: Survey, read: _core.Documents
    ) -> PackedExamples:
        return self.examples(group, maker, survey, Skips())

    def examples(
        self, group: DocumentGroup, maker: Maker, survey: Survey, skips: Skips
    ) -> PackedExamples:
        try:
            return maker.pack(self._read(group), group.key, self._locate, self.native)
        finally:
            self.native.check_unchanged()

    def _locate(self, place: int) -> str:
        return f"{self.name}, document {self.native.document_at(place)}"

    def survey(self, maker: Maker, is_repeated: bool = False) -> Survey:
        if maker.for_store:
            raise ValueError(f"{self.name} is a token store already; read it as it is.")
        if not stored_vocab.is_folders_own(maker.given_vocab, self.name, self._digest):
            raise ValueError(
                f"The store {self.name} was tokenized with another vocabulary, or other options "
                "of it; leave the vocabulary out, and the store's own is used."
            )
        if (
            maker.options.strategy == "lines"
            and self._lost_its_lines
            and not self.options.split_sentences
        ):
            raise ValueError(
                f"The lines of the store {self.name} were cut into sentences, so strategy='lines' "
                "cannot give them; write it with split_sentences=False, or pass "
                "split_sentences=True here to get a row for each sentence."
            )
        checks.check_count(self.native.document_count, self, maker, Skips())
        checks.check_part(self, maker, is_repeated)
        if maker.options.strategy in checks.JUDGED_STRATEGIES:
            for group in itertools.islice(self.in_order(whole=True), 1):
                read = self.documents(group, maker, Skips())
                packed = self.packed(group, maker, Survey(), read).packed
                checks.warn_of_poor_examples(packed, len(read.ids), maker)
        return Survey()

    def fingerprint(self) -> str:
        return self._checksum[:16]

    def listing(self) -> list[Json]:
        return [{"name": "a token store", "sha256": self._checksum}]


def _cut(pass_: Pass) -> _core.StoreCut:
    return _core.StoreCut(pass_.length, *pass_.part, pass_.in_stripes)


def _cuts_sentences_by_default(described: dict[str, Json]) -> bool:
    """Whether the job read records or a document to a line, and left `split_sentences` unset."""
    options, totals = described["options"], described["totals"]
    if options.get("split_sentences") is not None or totals["sentences"] == totals["documents"]:
        return False
    formats = {
        options.get("corpus_format") or names.parsed(each["path"]).format or "text"
        if "path" in each
        else "dataset"
        for each in described.get("corpus", ())
    }
    return options.get("documents") == "line" or bool(formats - {"text"})
