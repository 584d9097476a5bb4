"""The folder of a token store: groups in the scratch folder, and at the end the joined arrays."""

import concurrent.futures
import contextlib
import dataclasses
import functools
import hashlib
import io
import itertools
from collections.abc import Iterable, Mapping
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tf_bertprep import _core
from tf_bertprep._base import file_system
from tf_bertprep._base.threads import Pool
from tf_bertprep._base.types import Json
from tf_bertprep.corpus import manifest
from tf_bertprep.corpus.manifest import CHECKSUMS, Shard
from tf_bertprep.corpus.prepare.folder import ShardFolder, Unit

_GROUPS_READ_AHEAD = 2


class StoredGroup(NamedTuple):
    """The documents of one group. The small fields come first, so that they can be read alone."""

    # Two flags: whether the first document might begin before the group, and whether the last might
    # continue after it.
    ends: NDArray[np.bool_]
    document_splits: NDArray[np.int64]
    document_hashes: NDArray[np.uint32]
    sentence_splits: NDArray[np.int64]
    ids: NDArray[Any]

    def write(self, file: io.RawIOBase) -> None:
        for array in self:
            # `np.save` would copy the values, with the GIL held.
            file.write(_header(array.dtype.str, len(array)))
            file.write(array.view(np.uint8).data)


@dataclasses.dataclass(frozen=True)
class StoreFolder(ShardFolder):
    """Here a `Shard` stands for a stored group, and its `examples` count documents."""

    kind = manifest.STORE

    def shard_file(self, name: str) -> str:
        return self._scratch_file(name)

    def is_whole(self) -> bool:
        """Whether the store is finished and undamaged. This reads all of its files."""
        if not self.is_finished:
            return False
        files = {self.file(k): v["sha256"] for k, v in self.manifest()["files"].items()}
        return all(
            file_system.exists(path) and file_system.sha256(path) == digest
            for path, digest in files.items()
        )

    def _records(self) -> list[str]:
        # Leaves out the manifest, since a store's manifest does not list the groups written.
        return super()._records()[1:]

    def begin(self, job: Mapping[str, Json], afresh: bool) -> dict[Unit, list[Shard]]:
        done = super().begin(job, afresh)
        file_system.remove(self.file(manifest.FILE))
        return done

    def _contents(
        self, job: Mapping[str, Json], shards: list[Shard], pool: Pool
    ) -> dict[str, Json]:
        totals = {"documents": 0, "sentences": 0}
        for name in ("tokens", "unknown_tokens"):
            totals[name] = sum(getattr(shard, name) for shard in shards)
        # Each group, with 1 if its text continues the previous group's last document, or else 0.
        groups: list[tuple[Shard, int]] = []
        is_open = False
        for shard in shards:
            if not shard.examples:
                is_open = False
                continue
            ends, document_splits = self._arrays(shard, 2)
            goes_on, is_open = int(is_open and ends[0]), ends[1]
            groups.append((shard, goes_on))
            totals["documents"] += len(document_splits) - 1 - goes_on
            totals["sentences"] += int(document_splits[-1])
        files = self._join(groups, manifest.arrays_of({**job, "totals": totals}), pool)
        totals["bytes"] = sum(file["bytes"] for file in files.values())
        return {"totals": totals, "files": files}

    def _arrays(self, shard: Shard, count: int) -> list[NDArray[Any]]:
        """Reads the first `count` fields of a `StoredGroup`."""
        with file_system.open_binary(self.shard_file(shard.name)) as file:
            return [np.lib.format.read_array(file) for _ in range(count)]

    def _join(
        self, groups: list[tuple[Shard, int]], arrays: dict[str, tuple[str, int]], pool: Pool
    ) -> dict[str, Json]:
        """Concatenates the groups into the store's arrays, and returns each file's size and
        SHA-256.

        Hashing the ids is serial, and cannot begin until their header is known. So this thread does
        nothing else, while the pool's threads read and write.
        """

        def read(group: tuple[Shard, int]) -> tuple[StoredGroup, int]:
            return StoredGroup(*self._arrays(group[0], len(StoredGroup._fields))), group[1]

        def add_splits(group: StoredGroup, goes_on: int, tokens: int, sentences: int) -> None:
            sentence_splits.add(group.sentence_splits[:-1] + tokens)
            document_splits.add(group.document_splits[goes_on:-1] + sentences)
            hashes.add(group.document_hashes[goes_on:])

        with contextlib.ExitStack() as stack:

            def opened(name: str, dtype: str, size: int) -> _ArrayFile:
                file = stack.enter_context(file_system.replacing(self.file(name), self.scratch))
                return _ArrayFile(file, dtype, size)

            files = {name: opened(name, *array) for name, array in arrays.items()}
            ids, sentence_splits, document_splits, hashes = files.values()
            tokens = sentences = 0
            for group, goes_on in pool.map(read, groups, _GROUPS_READ_AHEAD):
                data = ids.bytes_of(group.ids)
                tasks = [
                    pool.submit(functools.partial(ids.write, data)),
                    pool.submit(functools.partial(add_splits, group, goes_on, tokens, sentences)),
                ]
                ids.digest.update(data.data)
                for task in concurrent.futures.wait(tasks).done:
                    task.result()
                tokens += len(group.ids)
                sentences += len(group.sentence_splits) - 1
            sentence_splits.add([tokens])
            document_splits.add([sentences])
            checksums = list(itertools.chain(*(file.checksums() for file in files.values())))
            files[CHECKSUMS] = opened(CHECKSUMS, "<u4", len(checksums))
            files[CHECKSUMS].add(checksums)
            return {name: file.receipt() for name, file in files.items()}


def _header(dtype: str, size: int) -> bytes:
    """The start of a `.npy` file of so many values."""
    header = io.BytesIO()
    described = {"descr": dtype, "fortran_order": False, "shape": (size,)}
    np.lib.format.write_array_header_1_0(header, described)
    return header.getvalue()


class _ArrayFile:
    """Writes a `.npy` file in parts, with its SHA-256 and the CRC of each chunk of its values."""

    def __init__(self, file: IO[bytes], dtype: str, size: int) -> None:
        file.write(header := _header(dtype, size))
        self._file, self._dtype, self.digest = file, dtype, hashlib.sha256(header)
        self._checksums: list[int] = []
        self._open_chunk = np.zeros(0, np.uint8)

    def bytes_of(self, values: ArrayLike) -> NDArray[np.uint8]:
        return np.ascontiguousarray(values, self._dtype).view(np.uint8)

    def add(self, values: ArrayLike) -> None:
        self.write(data := self.bytes_of(values))
        self.digest.update(data.data)

    def write(self, data: NDArray[np.uint8]) -> None:
        """Writes the bytes and updates the CRCs. The caller must update `digest`."""
        self._file.write(data.data)
        room = _core.CHUNK_BYTES - len(self._open_chunk)
        self._open_chunk = np.append(self._open_chunk, data[:room])
        if len(data) >= room:
            end = len(data) - (len(data) - room) % _core.CHUNK_BYTES
            self._checksums += _core.chunk_checksums(self._open_chunk)
            self._checksums += _core.chunk_checksums(data[room:end])
            self._open_chunk = data[end:]

    def checksums(self) -> Iterable[int]:
        return self._checksums + _core.chunk_checksums(self._open_chunk)

    def receipt(self) -> dict[str, Json]:
        return {"bytes": self._file.tell(), "sha256": self.digest.hexdigest()}
