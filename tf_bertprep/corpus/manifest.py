"""What a folder that `prepare` fills is made of. docs/formats.md defines it."""

import dataclasses
import json
import os
from collections.abc import Container, Iterable, Mapping

from tf_bertprep._base import file_system
from tf_bertprep._base.messages import check_format
from tf_bertprep._base.types import Json

FORMAT_VERSION = 2
FILE = "manifest.json"
SCRATCH = ".unfinished"
JOB_FILE = f"{SCRATCH}/job.json"
CHECKSUMS = "checksums.npy"
SHARD_PREFIX = "train-"

# A manifest's first key, which gives its format's version.
SHARDS, STORE = "tf_bertprep_shards", "tf_bertprep_tokens"

_MAX_JSON_BYTES = 2**31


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
        return f"{SHARD_PREFIX}{epoch:04}-{unit:06}-{group:05}.{format}"

    def as_json(self) -> dict[str, Json]:
        fields = dataclasses.asdict(self)
        return {k: v for k, v in fields.items() if self.skipped or not k.endswith("skipped")}


def kind_of(folder: str) -> str | None:
    """Returns SHARDS or STORE, if such a job has filled the folder or begun to."""
    if not file_system.is_folder(folder):
        return None
    for path in filter(file_system.exists, (os.path.join(folder, n) for n in (FILE, JOB_FILE))):
        with file_system.open_binary(path) as file:
            opening = file.read(100)
        return next((key for key in (SHARDS, STORE) if key.encode() in opening), None)
    return None


def is_claimed(folder: str, names: Container[str]) -> bool:
    """Whether `prepare` has begun to fill it, given the names in it."""
    return SCRATCH in names or (FILE in names and kind_of(folder) is not None)


def finished(folder: str, kind: str) -> dict[str, Json]:
    """Returns the manifest, for reading what it lists."""
    if kind_of(folder) != kind:
        raise FileNotFoundError(f"{folder} is no folder that `prepare` wrote; check the path.")
    if not file_system.exists(path := os.path.join(folder, FILE)):
        raise ValueError(f"{folder} is unfinished; run the command that began it again.")
    manifest = read(path)
    check_format(folder, manifest.get(kind), FORMAT_VERSION)
    return manifest


def read(path: str) -> dict[str, Json]:
    try:
        record = json.loads(file_system.read_text(path, _MAX_JSON_BYTES))
    except json.JSONDecodeError as error:
        raise ValueError(f"{path}, line {error.lineno}: damaged; choose a new folder.") from None
    return record if isinstance(record, dict) else {}


def shards_in(folder: str, records: Iterable[Json]) -> list[Shard]:
    """Takes manifests or receipts."""
    try:
        shards = [
            Shard(**shard)
            for record in records
            for shard in record["shards"] + record.get("skipped", {}).get("empty_groups", [])
        ]
        if all(
            os.path.basename(s.name) == s.name and s.name.startswith(SHARD_PREFIX) for s in shards
        ):
            return shards
    except (AttributeError, KeyError, TypeError):
        pass
    raise ValueError(f"{folder}: the list of shards is damaged; choose a new folder.")


def id_type(vocab_size: int) -> str:
    return "<u2" if vocab_size <= 2**16 else "<i4"


def arrays_of(manifest: Mapping[str, Json]) -> dict[str, tuple[str, int]]:
    """The type and size of each array of a store, except the checksums."""
    totals = manifest["totals"]
    return {
        "ids.npy": (id_type(manifest["vocab"]["size"]), totals["tokens"]),
        "sentence_splits.npy": ("<i8", totals["sentences"] + 1),
        "document_splits.npy": ("<i8", totals["documents"] + 1),
        "document_hashes.npy": ("<u4", totals["documents"]),
    }
