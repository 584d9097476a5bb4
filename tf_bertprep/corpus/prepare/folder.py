"""The folder that `prepare` fills, and what it records there. docs/formats.md defines it."""

import collections
import dataclasses
import json
import os
from collections.abc import Container, Iterable, Mapping

from tf_bertprep._base import file_system
from tf_bertprep._base.messages import check_format
from tf_bertprep._base.types import Json

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
COUNTS = ("examples", "tokens", "unknown_tokens", "kept_tokens", "bytes")

SHARDS_KEY = "tf_bertprep_shards"  # A manifest's first key, which gives its format's version.
STORE_KEY = "tf_bertprep_tokens"

_SCRATCH = ".unfinished"
_PREFIX = "train-"
_MAX_JSON_BYTES = 2**31

# An epoch, and the number of a unit of work in it.
Unit = tuple[int, int]


@dataclasses.dataclass(frozen=True)
class Shard:
    """What became of one group. Without examples, it has no file."""

    name: str
    epoch: int
    unit: int
    examples: int
    tokens: int  # Of the text that it was made from.
    unknown_tokens: int
    kept_tokens: int
    bytes: int = 0
    sha256: str = ""
    skipped: int = 0  # Counted in the first pass only.
    first_skipped: str = ""

    @staticmethod
    def name_of(epoch: int, unit: int, group: int, format: str) -> str:
        return f"{_PREFIX}{epoch:04}-{unit:06}-{group:05}.{format}"

    def as_json(self) -> dict[str, Json]:
        fields = dataclasses.asdict(self)
        return {k: v for k, v in fields.items() if self.skipped or not k.endswith("skipped")}


@dataclasses.dataclass(frozen=True)
class ShardFolder:
    """Until the manifest is written, a hidden folder holds the job and its receipts."""

    path: str
    version_key = SHARDS_KEY

    @property
    def scratch(self) -> str:
        return self.file(_SCRATCH)

    def file(self, name: str) -> str:
        return os.path.join(self.path, name)

    def shard_file(self, name: str) -> str:
        return self.file(name)

    def kind(self) -> str | None:
        """Returns the version key of the job that has filled it or begun to."""
        if not file_system.is_folder(self.path):
            return None
        for path in filter(file_system.exists, self._descriptions()):
            with file_system.open_binary(path) as file:
                opening = file.read(100)
            return next((key for key in (SHARDS_KEY, STORE_KEY) if key.encode() in opening), None)
        return None

    def is_claimed(self, names: Container[str]) -> bool:
        """Whether `prepare` has begun to fill it, given the names in it."""
        return _SCRATCH in names or (MANIFEST in names and self.kind() is not None)

    def manifest(self) -> dict[str, Json]:
        return _read(self.file(MANIFEST))

    def finished(self) -> dict[str, Json]:
        """Returns the manifest, for reading what it lists."""
        if self.kind() != self.version_key:
            raise FileNotFoundError(
                f"{self.path} is no folder that `prepare` wrote; check the path."
            )
        if not file_system.exists(self.file(MANIFEST)):
            raise ValueError(f"{self.path} is unfinished; run the command that began it again.")
        manifest = self.manifest()
        check_format(self.path, manifest.get(self.version_key), FORMAT_VERSION)
        return manifest

    def earlier_job(self) -> dict[str, Json] | None:
        """Returns the job that has filled it or begun to. Refuses a folder in other use."""
        for path in self._descriptions():
            if file_system.exists(path):
                job = _read(path)
                if (version := job.get(SHARDS_KEY, job.get(STORE_KEY))) is None:
                    raise ValueError(
                        f"{self.path} holds another tool's {MANIFEST}; choose a new folder."
                    )
                check_format(self.path, version, FORMAT_VERSION)
                return job
        if any(name[0] != "." for name in _names_in(self.path)):
            raise ValueError(f"{self.path} holds other files; choose a new or empty folder.")
        return None

    def begin(self, job: Mapping[str, Json], afresh: bool) -> dict[Unit, list[Shard]]:
        """Claims the folder for `job`, and returns the units that are done.

        The steps are in such an order that the next run can follow a kill after any of them.
        """
        shards = self._recorded()
        endings = (".partial", ".receipt", ".shard") if afresh else (".partial",)
        for folder in (self.scratch, self.path):
            for name in _names_in(folder):
                if name.endswith(endings) or (afresh and name.startswith(_PREFIX)):
                    file_system.remove(os.path.join(folder, name))
        file_system.make_folder(self.scratch)
        self._write(self._scratch_file("job.json"), {self.version_key: FORMAT_VERSION, **job})

        intact = [] if afresh else list(filter(self._is_intact, shards))
        undone = {(shard.epoch, shard.unit) for shard in set(shards) - set(intact)}
        done = collections.defaultdict(list)
        for shard in intact:
            if undone and shard.examples and file_system.exists(self.file(MANIFEST)):
                self.vouch_for(shard)
            if (shard.epoch, shard.unit) not in undone:
                done[shard.epoch, shard.unit].append(shard)
        if undone or afresh:
            file_system.remove(self.file(MANIFEST))
        return done

    def vouch_for(self, shard: Shard) -> None:
        self._write(self._scratch_file(f"{shard.name}.shard"), {"shards": [shard.as_json()]})

    def vouched(self, name: str) -> Shard | None:
        """Returns the shard of that name, if it has a receipt and is as the receipt says."""
        if not file_system.exists(receipt := self._scratch_file(f"{name}.shard")):
            return None
        return next(filter(self._is_intact, self.shards_in([_read(receipt)])), None)

    def record(self, unit: Unit, shards: Iterable[Shard]) -> None:
        path = self._scratch_file(f"{unit[0]}-{unit[1]}.receipt")
        self._write(path, {"shards": [shard.as_json() for shard in shards]})

    def finish(self, job: Mapping[str, Json], shards: Iterable[Shard]) -> dict[str, Json]:
        """Writes the manifest, and returns it."""
        shards = sorted(shards, key=lambda shard: shard.name)
        manifest = {self.version_key: FORMAT_VERSION, **job, **self._manifest(job, shards)}
        if skipping := [shard for shard in shards if shard.skipped]:
            manifest["skipped"] = {
                "count": sum(shard.skipped for shard in skipping),
                "first": skipping[0].first_skipped,
                "empty_groups": [shard.as_json() for shard in skipping if not shard.examples],
            }
        self._write(self.file(MANIFEST), manifest)
        self.tidy()
        return manifest

    def tidy(self) -> None:
        file_system.remove(self.scratch)

    def _manifest(self, job: Mapping[str, Json], shards: list[Shard]) -> dict[str, Json]:
        listed = [shard.as_json() for shard in shards if shard.examples]
        totals = {name: sum(shard[name] for shard in listed) for name in COUNTS}
        return {"totals": totals, "shards": listed}

    def _descriptions(self) -> list[str]:
        return [self.file(MANIFEST), self._scratch_file("job.json")]

    def _scratch_file(self, name: str) -> str:
        return os.path.join(self.scratch, name)

    def _records(self) -> list[str]:
        receipts = (name for name in _names_in(self.scratch) if name.endswith(".receipt"))
        return [self.file(MANIFEST), *map(self._scratch_file, receipts)]

    def _recorded(self) -> list[Shard]:
        shards = self.shards_in(map(_read, filter(file_system.exists, self._records())))
        return list({shard.name: shard for shard in shards}.values())

    def shards_in(self, records: Iterable[Json]) -> list[Shard]:
        try:
            shards = [
                Shard(**shard)
                for record in records
                for shard in record["shards"] + record.get("skipped", {}).get("empty_groups", [])
            ]
            if all(
                os.path.basename(s.name) == s.name and s.name.startswith(_PREFIX) for s in shards
            ):
                return shards
        except (AttributeError, KeyError, TypeError):
            pass
        raise ValueError(f"{self.path}: the list of shards is damaged; choose a new folder.")

    def _is_intact(self, shard: Shard) -> bool:
        path = self.shard_file(shard.name)
        return not shard.examples or (
            file_system.exists(path) and file_system.sha256(path) == shard.sha256
        )

    def _write(self, path: str, record: Mapping[str, Json]) -> None:
        file_system.write_text(path, json.dumps(record, indent=2) + "\n", self.scratch)


def _names_in(folder: str) -> list[str]:
    return list(file_system.entries(folder)) if file_system.exists(folder) else []


def _read(path: str) -> dict[str, Json]:
    try:
        record = json.loads(file_system.read_text(path, _MAX_JSON_BYTES))
    except json.JSONDecodeError as error:
        raise ValueError(f"{path}, line {error.lineno}: damaged; choose a new folder.") from None
    return record if isinstance(record, dict) else {}
