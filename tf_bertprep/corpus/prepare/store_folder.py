"""The folder of a token store: groups in the scratch folder, and the arrays that join them."""

import contextlib
import dataclasses
import functools
import hashlib
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf_bertprep._base import file_system
from tf_bertprep._base.threads import Pool
from tf_bertprep._base.types import Json
from tf_bertprep.corpus import manifest
from tf_bertprep.corpus.manifest import CHECKSUMS, Shard
from tf_bertprep.corpus.prepare import array_files
from tf_bertprep.corpus.prepare.array_files import ArrayWriter
from tf_bertprep.corpus.prepare.folder import ShardFolder, Unit

_GROUPS_READ_AHEAD = 4

_Arrays = list[NDArray[Any]]  # The first fields of a `StoredGroup`, or none for an empty group.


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
            file.write(array_files.header(array.dtype.str, len(array)))
            file.write(array.view(np.uint8).data)


class _Tally:
    """Counts the groups of a store, in order."""

    def __init__(self) -> None:
        self.totals = dict.fromkeys(("documents", "sentences", "tokens", "unknown_tokens"), 0)
        self._is_open = False

    def add(self, shard: Shard, arrays: _Arrays) -> int:
        """Returns 1 if the group continues the previous group's last document, and otherwise 0."""
        ends, document_splits = arrays[:2] or ((False, False), [0])
        goes_on, self._is_open = int(self._is_open and ends[0]), bool(ends[1])
        self.totals["documents"] += len(document_splits) - 1 - goes_on
        self.totals["sentences"] += int(document_splits[-1])
        self.totals["tokens"] += shard.tokens
        self.totals["unknown_tokens"] += shard.unknown_tokens
        return goes_on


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
        described = manifest.checked(self.file(manifest.FILE), self.manifest(), self.kind)
        if not all(file_system.exists(self.file(name)) for name in described["files"]):
            return False
        arrays = manifest.arrays_of(described).items()
        found = [array_files.checksums_of(self.file(name), *array) for name, array in arrays]
        return (
            None not in found
            and hashlib.sha256(_checksums_file(filter(None, found))).hexdigest()
            == file_system.sha256(self.file(CHECKSUMS))
            == described["files"][CHECKSUMS]["sha256"]
        )

    def _records(self) -> list[str]:
        # Leaves out the manifest, since a store's manifest does not list the groups written.
        return super()._records()[1:]

    def begin(self, job: Mapping[str, Json], afresh: bool) -> dict[Unit, list[Shard]]:
        done = super().begin(job, afresh)
        file_system.remove(self.file(manifest.FILE))
        return done

    def _contents(
        self, job: Mapping[str, Json], shards: Iterable[Shard], pool: Pool
    ) -> dict[str, Json]:
        """Joins the groups as they come, while later ones are still being written."""
        expected = _Tally()
        if file_system.is_url(self.path):
            # An upload cannot go back to its header, so it waits for the sizes of all the groups.
            for shard in (shards := list(shards)):
                expected.add(shard, self._arrays(shard, 2))
        arrays = manifest.arrays_of({**job, "totals": expected.totals})
        with contextlib.ExitStack() as stack:
            writers = {}
            for name, array in arrays.items():
                path = self.file(name)
                file = stack.enter_context(file_system.replacing(path, self.scratch))
                writers[name] = ArrayWriter(file, path, *array)
            totals = self._join(shards, list(writers.values()), pool)
            files: dict[str, Json] = {k: {"bytes": each.finish()} for k, each in writers.items()}
        checksums = _checksums_file(each.checksums.as_bytes() for each in writers.values())
        path = self.file(CHECKSUMS)
        with file_system.naming(path), file_system.replacing(path, self.scratch) as file:
            (hashing := file_system.Hashing(file)).write(checksums)
            files[CHECKSUMS] = hashing.receipt()
        totals["bytes"] = sum(file["bytes"] for file in files.values())
        return {"totals": totals, "files": files}

    def _arrays(self, shard: Shard, count: int) -> _Arrays:
        if not shard.examples:
            return []
        with file_system.open_binary(self.shard_file(shard.name)) as file:
            return [np.lib.format.read_array(file) for _ in range(count)]

    def _join(
        self, shards: Iterable[Shard], writers: Sequence[ArrayWriter], pool: Pool
    ) -> dict[str, int]:
        """Appends the groups to the store's four arrays, and returns the totals.

        The pool reads several groups at once. It appends their ids in order, and beside those the
        three small arrays.
        """
        (ids, sentence_splits, document_splits, hashes), tally = writers, _Tally()

        def add_ids(_: Shard, arrays: _Arrays) -> None:
            if arrays:
                ids.add(StoredGroup(*arrays).ids)

        def add_splits(shard: Shard, arrays: _Arrays) -> None:
            before, goes_on = dict(tally.totals), tally.add(shard, arrays)
            if arrays:
                group = StoredGroup(*arrays)
                sentence_splits.add(group.sentence_splits[:-1] + before["tokens"])
                document_splits.add(group.document_splits[goes_on:-1] + before["sentences"])
                hashes.add(group.document_hashes[goes_on:])

        read = functools.partial(self._arrays, count=len(StoredGroup._fields))
        pool.feed(read, shards, (add_ids, add_splits), _GROUPS_READ_AHEAD)
        sentence_splits.add([tally.totals["tokens"]])
        document_splits.add([tally.totals["sentences"]])
        return tally.totals


def _checksums_file(parts: Iterable[bytes]) -> bytes:
    data = b"".join(parts)
    return array_files.header("<u4", len(data) // 4) + data
