"""The folder that `prepare` fills, and what it records there. docs/formats.md defines it."""

import dataclasses
import hashlib
import itertools
import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from tf_bertprep._base import arguments, file_system
from tf_bertprep._base.messages import check_format

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
COUNTS = ("examples", "tokens", "unknown_tokens", "kept_tokens", "bytes")

_VERSION_KEY = "tf_bertprep_shards"
_MAX_JSON_BYTES = 2**31

# An epoch, and the number of a unit of work in it.
Unit = tuple[int, int]


@dataclasses.dataclass(frozen=True)
class Shard:
    name: str
    epoch: int
    unit: int
    examples: int
    tokens: int  # Of the text that it was made from.
    unknown_tokens: int
    kept_tokens: int
    bytes: int
    sha256: str


@dataclasses.dataclass(frozen=True)
class ShardFolder:
    """Until the manifest is written, a hidden folder holds the job and a receipt for each unit."""

    path: str

    @classmethod
    def at(cls, path: str | os.PathLike[str]) -> "ShardFolder":
        return cls(file_system.absolute(path))

    @property
    def scratch(self) -> str:
        return self.file(".unfinished")

    def file(self, name: str) -> str:
        return os.path.join(self.path, name)

    def is_claimed(self) -> bool:
        """Whether `prepare` has begun to fill it."""
        if file_system.exists(self.scratch):
            return True
        if not file_system.exists(self.file(MANIFEST)):
            return False
        with file_system.open_binary(self.file(MANIFEST)) as file:
            return _VERSION_KEY.encode() in file.read(100)

    def manifest(self) -> dict[str, Any]:
        return _read(self.file(MANIFEST))

    def size_and_checksum(self, name: str) -> tuple[int, str]:
        digest = hashlib.sha256()
        with file_system.open_binary(self.file(name)) as file:
            while data := file.read(2**20):
                digest.update(data)
            return file.tell(), digest.hexdigest()

    def begin(self, job: Mapping[str, Any]) -> dict[Unit, list[Shard]]:
        """Claims the folder for `job`, or refuses. Returns the units that are done."""
        manifest, claim = self.file(MANIFEST), os.path.join(self.scratch, "job.json")
        job = json.loads(json.dumps({_VERSION_KEY: FORMAT_VERSION, **job}))
        earlier = next(
            (_read(path) for path in (manifest, claim) if file_system.exists(path)), None
        )
        if earlier is not None:
            self._check_same(earlier, job)
        elif file_system.exists(self.path) and any(
            n[0] != "." for n in file_system.names_in(self.path)
        ):
            raise ValueError(f"{self.path} holds other files; choose a new or empty folder.")
        shards = {shard.name: shard for shard in self._recorded(earlier or {})}.values()

        file_system.make_folder(self.scratch)
        self._write(claim, job)
        for folder in (self.path, self.scratch):
            for name in file_system.names_in(folder):
                if name.endswith(".partial"):
                    file_system.remove(os.path.join(folder, name))
        done: dict[Unit, list[Shard]] = {}
        for shard in shards:
            done.setdefault((shard.epoch, shard.unit), []).append(shard)
        if broken := [shard for shard in shards if not self._is_intact(shard)]:
            for shard in broken:
                file_system.remove(self.file(shard.name))
                done.pop((shard.epoch, shard.unit), None)
            file_system.remove(manifest)
        return done

    def record(self, unit: Unit, shards: Iterable[Shard]) -> None:
        path = os.path.join(self.scratch, f"{unit[0]}-{unit[1]}.receipt")
        self._write(path, {"shards": list(map(dataclasses.asdict, shards))})

    def finish(self, job: Mapping[str, Any], shards: Iterable[Shard]) -> dict[str, Any]:
        """Writes the manifest, and returns it."""
        listed = [dataclasses.asdict(shard) for shard in sorted(shards, key=lambda s: s.name)]
        totals = {name: sum(shard[name] for shard in listed) for name in COUNTS}
        manifest = {_VERSION_KEY: FORMAT_VERSION, **job, "totals": totals, "shards": listed}
        self._write(self.file(MANIFEST), manifest)
        file_system.remove(self.scratch)
        return manifest

    def _recorded(self, manifest: Mapping[str, Any]) -> list[Shard]:
        names = file_system.names_in(self.scratch) if file_system.exists(self.scratch) else []
        receipts = [os.path.join(self.scratch, name) for name in names if name.endswith(".receipt")]
        records = [manifest, *map(_read, receipts)]
        try:
            shards = [Shard(**shard) for record in records for shard in record.get("shards", [])]
            if all(
                os.path.basename(s.name) == s.name and s.name.startswith("train-") for s in shards
            ):
                return shards
        except TypeError:
            pass
        raise ValueError(f"{self.path}: the list of shards is damaged; choose a new folder.")

    def _is_intact(self, shard: Shard) -> bool:
        exists = file_system.exists(self.file(shard.name))
        return exists and self.size_and_checksum(shard.name) == (shard.bytes, shard.sha256)

    def _check_same(self, earlier: Mapping[str, Any], job: Mapping[str, Any]) -> None:
        if (version := earlier.get(_VERSION_KEY)) is None:
            raise ValueError(f"{self.path} holds another tool's {MANIFEST}; choose a new folder.")
        check_format(self.path, version, FORMAT_VERSION)
        if (difference := _difference(earlier, job)) is not None:
            raise ValueError(
                f"{self.path} was begun with {difference}; to start afresh, delete it or choose a "
                "new folder."
            )

    def _write(self, path: str, record: Mapping[str, Any]) -> None:
        file_system.write_text(path, json.dumps(record, indent=2) + "\n", self.scratch)


def _read(path: str) -> dict[str, Any]:
    try:
        record = json.loads(file_system.read_text(path, _MAX_JSON_BYTES))
    except json.JSONDecodeError as error:
        raise ValueError(f"{path}, line {error.lineno}: damaged; choose a new folder.") from None
    return record if isinstance(record, dict) else {}


def _difference(earlier: Mapping[str, Any], job: Mapping[str, Any]) -> str | None:
    for name, value in job["options"].items():
        if (before := earlier.get("options", {}).get(name)) != value:
            return f"{name}={arguments.describe(before)}, not {value!r}"
    if earlier.get("vocab") != job["vocab"]:
        return "another vocabulary"
    for before, now in itertools.zip_longest(earlier.get("corpus", []), job["corpus"]):
        if before != now:
            return f"other files: {(now or before)['path']} is new, gone or changed"
    return None
