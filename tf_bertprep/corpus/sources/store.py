"""A token store as a corpus. docs/formats.md defines it."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep._base import file_system
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.read.groups import Blocks, Group
from tf_bertprep.corpus.shards.store_folder import CHECKSUMS, StoreFolder, arrays_of
from tf_bertprep.vocab import Vocab

# How the text was read, which a store cannot do again.
READING_OPTIONS = ("documents", "text_field", "split_sentences", "corpus_format", "on_bad")

_CHECKED_AT_ONCE_BYTES = 2**27  # A larger store is checked only as it is read.


class StoredGroup(list[Blocks]):
    """A group that has no text, since its documents are ids already."""

    def __init__(self, documents: _core.StoreGroup) -> None:
        super().__init__()
        self.documents = documents


class Store:
    def __init__(self, path: str, options: Options) -> None:
        if file_system.is_url(path):
            raise ValueError(f"{path} is a token store, which is mapped; copy it to a local disk.")
        self.name, self._options = path, options
        self._folder = StoreFolder(path)
        manifest = self._folder.finished()
        try:
            self._sizes = {name: self._size(name) for name in manifest["files"]}
            for name, size in self._sizes.items():
                if size != (written := manifest["files"][name]["bytes"]):
                    raise self._damage(
                        name, f"has {size:,} bytes, and was written with {written:,}"
                    )
            self._vocab, stored = manifest["vocab"], manifest["options"]
            self.checksum: str = manifest["files"][CHECKSUMS]["sha256"]
            arrays = tuple(self._arrays(manifest))
        except (KeyError, TypeError):
            raise self._damage("manifest.json", "is damaged") from None
        for name in READING_OPTIONS:
            if (value := getattr(options, name)) not in (getattr(Options, name), stored.get(name)):
                raise ValueError(
                    f"{name}={value!r} is for text, and the store {path} was tokenized with "
                    f"{stored.get(name)!r}; drop it, or write another store."
                )
        if options.segmented:
            raise ValueError(
                f"{path} is a token store, which shows no spaces; drop segmented=True."
            )
        self.native = _core.TokenStore(arrays, options.validation_split())
        if options.verify and sum(array.nbytes for _, array, _ in arrays) <= _CHECKED_AT_ONCE_BYTES:
            self.native.check_all()

    def __reduce__(self) -> tuple[Any, ...]:
        return Store, (self.name, self._options)

    def _arrays(self, manifest: dict[str, Any]) -> Iterator[tuple[bytes, NDArray[Any], Any]]:
        if file_system.sha256(self._folder.file(CHECKSUMS)) != self.checksum:
            raise self._damage(CHECKSUMS, "is damaged")
        checksums = np.load(self._folder.file(CHECKSUMS))
        for name, (dtype, size) in arrays_of(manifest).items():
            path = self._folder.file(name)
            try:
                array = np.lib.format.open_memmap(path, "r")
            except Exception:  # NumPy's parser of headers raises many kinds.
                raise self._damage(name, "has a damaged header") from None
            if array.dtype != np.dtype(dtype) or array.shape != (size,):
                raise self._damage(name, "is not as manifest.json describes it")
            own, checksums = np.split(checksums, [-(-array.nbytes // _core.CHUNK_BYTES)])
            yield os.fsencode(path), array, own

    def _size(self, name: str) -> int:
        if not file_system.exists(self._folder.file(name)):
            raise self._damage(name, "is missing")
        return file_system.size_and_time(self._folder.file(name))[0]

    def _damage(self, name: str, fault: str) -> ValueError:
        return ValueError(
            f"{self._folder.file(name)} {fault}; copy the store again, or run the command that "
            "wrote it."
        )

    def check_unchanged(self) -> None:
        """Reading past the end of a mapped file that has been cut would end the process."""
        for name, size in self._sizes.items():
            if self._size(name) != size:
                raise self._damage(name, "has changed while it was read")

    def check_vocab(self, vocab: Vocab) -> None:
        if not vocab._with_digest(self._vocab["digest"]):
            raise ValueError(
                f"The store {self.name} was tokenized with another vocabulary, or other options "
                "of it; pass the store's folder as the vocabulary too."
            )

    def readers(self, options: Options) -> list["_Cells"]:
        return [_Cells(self, options)]

    def fingerprint(self) -> str:
        return self.checksum[:16]


class _Cells:
    """A unit is a group."""

    def __init__(self, store: Store, options: Options) -> None:
        self._store, self._options = store, options
        self.unit_count = store.native.group_count(options.max_seq_length)

    def groups(self, unit: int, key: Sequence[int]) -> Iterator[Group]:
        self._store.check_unchanged()
        length, order = self._options.max_seq_length, key if self._options.shuffle else None
        yield StoredGroup(_core.StoreGroup(self._store.native, unit, length, order))
