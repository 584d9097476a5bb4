"""The files and the manifest of a folder that `prepare` fills. docs/formats.md defines them."""

import dataclasses
import json
import os
from collections.abc import Container, Iterable, Mapping
from typing import Annotated, Any

import msgspec

from tf_bertprep._base import file_system
from tf_bertprep._base.messages import check_format
from tf_bertprep._base.types import Json

FILE = "manifest.json"
SCRATCH = ".unfinished"
JOB_FILE = f"{SCRATCH}/job.json"
CHECKSUMS = "checksums.npy"
SHARD_PREFIX = "train-"

# A manifest's first key, which gives its format's version.
SHARDS, STORE = "tf_bertprep_shards", "tf_bertprep_tokens"
VERSIONS = {SHARDS: 3, STORE: 3}

_MAX_JSON_BYTES = 2**31
_REMEDY = "copy the folder again, or prepare the corpus in a new folder."


_Count = Annotated[int, msgspec.Meta(ge=0, le=2**62)]


def _shape(name: str, **fields: Any) -> type:
    return msgspec.defstruct(name, list(fields.items()))


# The fields that are read from a job's description, and from each kind of manifest.
_JOB = {
    "options": dict,
    "vocab": _shape("Vocab", size=_Count, digest=str),
    "corpus": list[dict[str, Any]],
}
_STORE_ARRAYS = ("ids", "sentence_splits", "document_splits", "document_hashes")
_File, _HashedFile = _shape("File", bytes=_Count), _shape("File", bytes=_Count, sha256=str)
_SHAPES = {
    None: _shape("Job", **_JOB),
    SHARDS: _shape("Shards", **_JOB | {"options": _shape("Options", format=str)}, totals=dict),
    STORE: _shape(
        "Store",
        **_JOB,
        totals=_shape("Totals", tokens=_Count, sentences=_Count, documents=_Count, bytes=_Count),
        files=msgspec.defstruct(
            "Files",
            [*((name, _File) for name in _STORE_ARRAYS), ("checksums", _HashedFile)],
            rename=lambda name: f"{name}.npy",
            forbid_unknown_fields=True,
        ),
    ),
}


@dataclasses.dataclass(frozen=True)
class Shard:
    """The record of one group's output. A group without examples has no file."""

    name: str
    epoch: int
    unit: int
    examples: int
    tokens: int  # The number of tokens in the text that the shard was made from.
    unknown_tokens: int
    kept_tokens: int
    bytes: int = 0
    sha256: str = ""
    skipped: int = 0  # How many broken inputs were skipped. Counted in the first epoch only.
    first_skipped: str = ""

    @staticmethod
    def name_of(epoch: int, unit: int, group: int, format: str) -> str:
        return f"{SHARD_PREFIX}{epoch:04}-{unit:06}-{group:05}.{format}"

    def as_json(self) -> dict[str, Json]:
        return {k: v for k, v in vars(self).items() if self.skipped or not k.endswith("skipped")}


def kind_of(folder: str) -> str | None:
    """Returns SHARDS or STORE, for the kind of job that has filled the folder or begun to, or else
    None.
    """
    if not file_system.is_folder(folder):
        return None
    for path in filter(file_system.exists, (os.path.join(folder, n) for n in (FILE, JOB_FILE))):
        with file_system.open_binary(path) as file:
            opening = file.read(100)
        return next((key for key in (SHARDS, STORE) if key.encode() in opening), None)
    return None


def is_claimed(folder: str, names: Container[str]) -> bool:
    """Whether `prepare` has begun to fill the folder. `names` are the folder's entries."""
    return SCRATCH in names or (FILE in names and kind_of(folder) is not None)


def finished(folder: str, kind: str) -> dict[str, Json]:
    """Returns the manifest of a folder, and refuses one that is unfinished."""
    if kind_of(folder) is None and file_system.exists(os.path.join(folder, CHECKSUMS)):
        raise ValueError(f"{folder} is a token store whose {FILE} is missing or damaged; {_REMEDY}")
    if kind_of(folder) != kind:
        raise FileNotFoundError(f"{folder} is no folder that `prepare` wrote; check the path.")
    if not file_system.exists(path := os.path.join(folder, FILE)):
        raise ValueError(f"{folder} is unfinished; run the command that began it again.")
    return checked(path, read(path), kind)


def checked(path: str, record: dict[str, Json], kind: str) -> dict[str, Json]:
    """Validates a manifest, or the description of an unfinished job, and returns it."""
    check_format(os.path.dirname(path), record.get(kind), VERSIONS[kind])
    try:
        msgspec.convert(record, _SHAPES[None if path.endswith(JOB_FILE) else kind])
    except msgspec.ValidationError as error:
        raise ValueError(f"{path} is damaged ({error}); {_REMEDY}") from None
    return record


def read(path: str) -> dict[str, Json]:
    try:
        record = json.loads(file_system.read_text(path, _MAX_JSON_BYTES))
    except json.JSONDecodeError as error:
        raise ValueError(f"{path}, line {error.lineno}: damaged; {_REMEDY}") from None
    return record if isinstance(record, dict) else {}


def shards_in(folder: str, records: Iterable[Json]) -> list[Shard]:
    """Returns the shards listed in manifests or in receipts (records of finished work)."""
    try:
        shards = [
            msgspec.convert(shard, Shard)
            for record in records
            for shard in record["shards"] + record.get("skipped", {}).get("empty_groups", [])
        ]
        if all(
            os.path.basename(s.name) == s.name and s.name.startswith(SHARD_PREFIX) for s in shards
        ):
            return shards
    except (AttributeError, KeyError, TypeError, msgspec.ValidationError):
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
