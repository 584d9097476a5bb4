"""The folder of a token store: groups in the scratch folder, and at the end the joined arrays."""

import contextlib
import dataclasses
import io
import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tf_bertprep import _core
from tf_bertprep._base import file_system
from tf_bertprep._base.types import Json
from tf_bertprep.corpus import manifest
from tf_bertprep.corpus.manifest import CHECKSUMS, Shard
from tf_bertprep.corpus.prepare.folder import ShardFolder, Unit


class StoredGroup(NamedTuple):
    """The documents of one group. The cheap fields come first, so that they can be read alone."""

    ends: NDArray[np.bool_]  # Whether the first began before it, and the last may go on.
    document_splits: NDArray[np.int64]
    document_hashes: NDArray[np.uint32]
    sentence_splits: NDArray[np.int64]
    ids: NDArray[Any]

    def write(self, file: io.RawIOBase) -> None:
        for array in self:
            np.save(file, array)


@dataclasses.dataclass(frozen=True)
class StoreFolder(ShardFolder):
    """Its shards are groups, and their `examples` are documents."""

    kind = manifest.STORE

    def shard_file(self, name: str) -> str:
        return self._scratch_file(name)

    def is_whole(self) -> bool:
        """Reads every file of a finished store."""
        if not self.is_finished:
            return False
        files = {self.file(k): v["sha256"] for k, v in self.manifest()["files"].items()}
        return all(
            file_system.exists(path) and file_system.sha256(path) == digest
            for path, digest in files.items()
        )

    def _records(self) -> list[str]:
        return super()._records()[1:]  # The manifest lists no groups.

    def begin(self, job: Mapping[str, Json], afresh: bool) -> dict[Unit, list[Shard]]:
        done = super().begin(job, afresh)
        file_system.remove(self.file(manifest.FILE))
        return done

    def _contents(self, job: Mapping[str, Json], shards: list[Shard]) -> dict[str, Json]:
        totals = {"documents": 0, "sentences": 0}
        for name in ("tokens", "unknown_tokens"):
            totals[name] = sum(getattr(shard, name) for shard in shards)
        for goes_on, (splits,) in self._groups(shards, fields=1):
            totals["documents"] += len(splits) - 1 - goes_on
            totals["sentences"] += int(splits[-1])
        files = self._join(shards, manifest.arrays_of({**job, "totals": totals}))
        totals["bytes"] = sum(file["bytes"] for file in files.values())
        return {"totals": totals, "files": files}

    def _groups(
        self, shards: list[Shard], fields: int
    ) -> Iterator[tuple[bool, list[NDArray[Any]]]]:
        """Yields whether each group goes on with the last document, and its first fields."""
        is_open = False
        for shard in shards:
            if not shard.examples:
                is_open = False
                continue
            with file_system.open_binary(self.shard_file(shard.name)) as file:
                ends, *arrays = (np.lib.format.read_array(file) for _ in range(1 + fields))
            yield bool(is_open and ends[0]), arrays
            is_open = ends[1]

    def _join(self, shards: list[Shard], arrays: dict[str, tuple[str, int]]) -> dict[str, Json]:
        with contextlib.ExitStack() as stack:

            def opened(name: str, dtype: str, size: int) -> _ArrayFile:
                file = stack.enter_context(file_system.replacing(self.file(name), self.scratch))
                return _ArrayFile(file, dtype, size)

            files = {name: opened(name, *array) for name, array in arrays.items()}
            ids, sentence_splits, document_splits, hashes = files.values()
            tokens = sentences = 0
            for goes_on, fields in self._groups(shards, len(StoredGroup._fields) - 1):
                group = StoredGroup(np.zeros(0, bool), *fields)
                ids.add(group.ids)
                sentence_splits.add(group.sentence_splits[:-1] + tokens)
                document_splits.add(group.document_splits[int(goes_on) : -1] + sentences)
                hashes.add(group.document_hashes[int(goes_on) :])
                tokens += len(group.ids)
                sentences += len(group.sentence_splits) - 1
            sentence_splits.add([tokens])
            document_splits.add([sentences])
            checksums = list(itertools.chain(*(file.checksums() for file in files.values())))
            files[CHECKSUMS] = opened(CHECKSUMS, "<u4", len(checksums))
            files[CHECKSUMS].add(checksums)
            return {name: file.hashing.receipt() for name, file in files.items()}


class _ArrayFile:
    """Writes a `.npy` file a stretch at a time."""

    def __init__(self, file: IO[bytes], dtype: str, size: int) -> None:
        self.hashing = file_system.Hashing(file)
        header = {"descr": dtype, "fortran_order": False, "shape": (size,)}
        np.lib.format.write_array_header_1_0(self.hashing, header)
        self._dtype = dtype
        self._checksums: list[int] = []
        self._rest = b""

    def add(self, values: ArrayLike) -> None:
        data = np.asarray(values, self._dtype).tobytes()
        self.hashing.write(data)
        data = self._rest + data
        whole = len(data) // _core.CHUNK_BYTES
        self._checksums += _core.chunk_checksums(data)[:whole]
        self._rest = data[whole * _core.CHUNK_BYTES :]

    def checksums(self) -> Iterable[int]:
        return self._checksums + _core.chunk_checksums(self._rest)
