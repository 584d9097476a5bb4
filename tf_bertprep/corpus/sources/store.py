"""A token store as a corpus. docs/formats.md defines it."""

import dataclasses
import itertools
import os
import tokenize
from collections.abc import Iterator
from typing import Any

import numpy as np

from tf_bertprep import _core
from tf_bertprep._base import file_system
from tf_bertprep._base.types import Json
from tf_bertprep.corpus import manifest
from tf_bertprep.corpus.examples import Maker, PackedExamples
from tf_bertprep.corpus.formats.records import Skips
from tf_bertprep.corpus.groups import GroupKey, Pass
from tf_bertprep.corpus.options import READING, Options
from tf_bertprep.corpus.parts import WHOLE, Part
from tf_bertprep.corpus.sources import survey
from tf_bertprep.corpus.sources.source import Corpus, DocumentGroup

_CHECKED_AT_ONCE_BYTES = 2**27  # A larger store is checked only as it is read.


@dataclasses.dataclass
class _StoredGroup(DocumentGroup):
    store: "Store"
    key: GroupKey
    cut: _core.StoreCut

    def _native(self) -> _core.StoreGroup:
        order = self.key[:3] if self.store.options.shuffle else None
        return _core.StoreGroup(self.store.native, self.cut, self.key.unit, order)

    def documents(self, maker: Maker, skips: Skips) -> _core.Documents:
        return self._native().copy()

    def packed(self, maker: Maker, documents: _core.Documents) -> PackedExamples:
        return self.examples(maker, Skips())

    def examples(self, maker: Maker, skips: Skips) -> PackedExamples:
        return maker.pack(self._native(), self.key, self.store.origin)


class Store(Corpus):
    """A unit is a group."""

    is_random_access = True

    def __init__(self, path: str, options: Options) -> None:
        self.name, self.options = path, options
        described = manifest.finished(path, manifest.STORE)
        try:
            self._check_files(described)
            self._digest, stored = described["vocab"]["digest"], described["options"]
            self._checksum: str = described["files"][manifest.CHECKSUMS]["sha256"]
            # As the core and the op name them.
            self.totals = {k: described["totals"][k] for k in ("tokens", "sentences", "documents")}
            self.totals["has_wide_ids"] = manifest.id_type(described["vocab"]["size"]) == "<i4"
        except (KeyError, TypeError):
            raise self._damage(manifest.FILE, "is damaged") from None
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

    def __copy__(self) -> "Store":
        other = Store.__new__(Store)
        vars(other).update(vars(self))
        return other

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

    def origin(self, place: int) -> str:
        return f"{self.name}, document {self.native.document_at(place)}"

    def _part(self, pass_: Pass) -> Part:
        return WHOLE if pass_.is_whole else self.options.part

    def unit_count(self, pass_: Pass) -> int:
        return self.native.group_count(_core.StoreCut(pass_.length, *self._part(pass_)))

    def groups(self, pass_: Pass, unit: int) -> Iterator[DocumentGroup]:
        part = self._part(pass_)
        key = GroupKey(pass_.seed, pass_.epoch, part[0], unit, 0)
        yield _StoredGroup(self, key, _core.StoreCut(pass_.length, *part))

    def survey(self, maker: Maker, is_repeated: bool = False) -> None:
        if not maker.given_vocab._with_digest(self._digest):
            raise ValueError(
                f"The store {self.name} was tokenized with another vocabulary, or other options "
                "of it; pass the store's folder as the vocabulary too."
            )
        survey.check_count(self.native.document_count, self, maker, Skips())
        survey.check_part(self, maker, is_repeated)
        if maker.options.strategy in survey.JUDGED_STRATEGIES:
            for group in itertools.islice(self.in_order(whole=True), 1):
                id_count = len(group.documents(maker, Skips()).ids)
                survey.warn_of_poor_examples(group.examples(maker, Skips()).packed, id_count, maker)

    def fingerprint(self) -> str:
        return self._checksum[:16]

    def for_job(self, listed: list[Json], is_stored: bool) -> "Store":
        if is_stored:
            raise ValueError(f"{self.name} is a token store already; read it as it is.")
        return self

    def listing(self) -> list[Json]:
        return [{"name": "a token store", "sha256": self._checksum}]
