"""One interface, built on fsspec, for local files and URLs."""

import contextlib
import functools
import hashlib
import io
import os
import re
import uuid
import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import IO, Any, Literal, NamedTuple

import fsspec

from tf_bertprep._base import network

_READ_BYTES = 2**20
_URL = re.compile(r"[\w+.:-]+://")
_AT_A_COMMIT = re.compile(r"hf://[^@]*@[0-9a-f]{40}(/.*)?")
# These list a whole tree in a few requests, and have no true folders.
_OBJECT_STORES = ("s3://", "s3a://", "gs://", "gcs://", "hf://")
_PACKAGES = {
    "s3": "s3fs",
    "s3a": "s3fs",
    "gs": "gcsfs",
    "gcs": "gcsfs",
}
_PACKAGES |= dict.fromkeys(("http", "https"), "aiohttp")
# The key under which each file system reports a file's version.
_VERSION_KEYS = ("ETag", "etag", "blob_id", "mtime", "created")


class FolderEntry(NamedTuple):
    kind: str  # "file", "directory" or "other".
    size: int | None
    version: int  # The modification time in nanoseconds, or a hash of the ETag or the like.

    @classmethod
    def of(cls, info: Mapping[str, Any]) -> "FolderEntry":
        version = next((info[key] for key in _VERSION_KEYS if key in info), 0)
        number = version * 1e9 if isinstance(version, float) else zlib.crc32(str(version).encode())
        return cls(info["type"], info.get("size"), int(number))


def is_url(path: str) -> bool:
    return bool(_URL.match(path)) and not path.startswith("file://")


def absolute(path: str | os.PathLike[str]) -> str:
    path = os.path.expanduser(path)
    return path if is_url(path) else os.path.abspath(path.removeprefix("file://"))


def split_query(path: str) -> tuple[str, str]:
    """Splits an http(s) URL into its name and its query string. Other paths have no query."""
    name, mark, query = path.partition("?")
    return (name, mark + query) if path.startswith(("http://", "https://")) else (path, "")


def pinned(path: str) -> str:
    """Returns a Hugging Face hub path with its current commit filled in, so that its files cannot
    change. Other paths are returned unchanged.
    """
    if not path.startswith("hf://") or _AT_A_COMMIT.fullmatch(path):
        return path
    import huggingface_hub  # Imported here because the import is slow.

    place = _call(path, "resolve_path")
    if not hasattr(place, "repo_id"):  # The path is in a bucket, not a repository.
        return path
    info = functools.partial(
        huggingface_hub.HfApi(_file_system(path).endpoint, _file_system(path).token).repo_info,
        place.repo_id,
        revision=place.revision,
        repo_type=place.repo_type,
    )
    kind = "" if place.repo_type == "model" else f"{place.repo_type}s/"
    commit = network.patiently(path, info).sha
    return f"hf://{kind}{place.repo_id}@{commit}/{place.path_in_repo}".rstrip("/")


@functools.cache
def _local() -> Any:
    return fsspec.filesystem("file")


def _file_system(path: str) -> Any:
    if not is_url(path):
        return _local()
    try:
        return fsspec.core.url_to_fs(path)[0]
    except ImportError as error:
        package = _PACKAGES.get(path.partition("://")[0])
        remedy = f"run `pip install {package}`." if package else str(error)
        raise ModuleNotFoundError(f"{path} needs a package that is missing; {remedy}") from error


def _call(path: str, method: str, *others: Any, **options: Any) -> Any:
    system = _file_system(path)
    call = functools.partial(getattr(system, method), path, *others, **options)
    if not is_url(path):
        return call()
    if not _AT_A_COMMIT.fullmatch(path) and method != "resolve_path":
        system.invalidate_cache()
    return network.patiently(path, call)


def entry(path: str) -> FolderEntry | None:
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        found = FolderEntry.of(_call(path, "info"))
        # Some tools mark a folder with an empty object of its name.
        if path.startswith(_OBJECT_STORES) and found.size == 0 and found.kind == "file":
            return found._replace(kind="directory") if _objects(path) else found
        return found
    return None


def exists(path: str) -> bool:
    return entry(path) is not None


def is_folder(path: str) -> bool:
    return (found := entry(path)) is not None and found.kind == "directory"


def entries(folder: str) -> dict[str, FolderEntry]:
    """Returns what is in a folder, by name and in order. A folder that is missing is empty."""
    try:
        listed = _call(folder, "ls", detail=True)
    except FileNotFoundError:
        return {}
    found = {}
    for info in listed:
        name, own = os.path.basename(info["name"].rstrip("/")), FolderEntry.of(info)
        found[name] = (entry(os.path.join(folder, name)) or own) if info.get("islink") else own
    return dict(sorted(found.items()))


def tree(folder: str, enters: Callable[[str], bool] = lambda _: True) -> dict[str, FolderEntry]:
    """Returns the files below a folder by their relative paths, and any folder not entered.

    fsspec's own walk would pass over linked folders, and over any that it fails to list.
    """
    if folder.startswith(_OBJECT_STORES):
        return _objects(folder)

    def below(name: str, above: frozenset[str]) -> Iterator[tuple[str, FolderEntry]]:
        path = os.path.join(folder, name)
        if (real := path if is_url(path) else os.path.realpath(path)) in above:
            return  # Symbolic links have formed a cycle.
        for inner, found in entries(path).items():
            if found.kind == "directory" and enters(name + inner):
                yield from below(f"{name}{inner}/", above | {real})
            else:
                yield name + inner, found

    return dict(below("", frozenset()))


def _objects(folder: str) -> dict[str, FolderEntry]:
    start = folder.partition("://")[2].rstrip("/") + "/"
    listed = _call(folder.rstrip("/") + "/", "find", detail=True).items()
    found = {
        k.removeprefix(start): FolderEntry.of(v) for k, v in listed if k.startswith(start) and v
    }
    folders = {name[:end] for name in found for end, char in enumerate(name) if char == "/"}
    marks = {"", *folders}
    return {k: v for k, v in found.items() if v.size or not (k in marks or k.endswith("/"))}


def make_folder(path: str) -> None:
    _call(path, "makedirs", exist_ok=True)


def remove(path: str) -> None:
    """Removes a file or a whole folder, if it is there."""
    with contextlib.suppress(FileNotFoundError):
        if not is_folder(path):
            _call(path, "rm_file")
        elif path.startswith(_OBJECT_STORES):
            # An object store's recursive `rm` treats brackets in a name as a glob pattern.
            for name in tree(path):
                _call(os.path.join(path, name), "rm_file")
        else:
            _call(path, "rm", recursive=True)


def rename(source: str, target: str) -> None:
    if is_url(target):
        _call(source, "cp_file", target)
        _call(source, "rm_file")
    else:
        os.replace(source.removeprefix("file://"), target.removeprefix("file://"))


def open_binary(path: str, mode: Literal["rb", "wb"] = "rb") -> IO[bytes]:
    if not is_url(path):
        return open(path.removeprefix("file://"), mode)
    if mode == "wb":
        file: IO[bytes] = _call(path, "open", mode)
        return file
    # By default a store reads tens of MiB ahead, which a reader of blocks would throw away.
    reopen = functools.partial(_file_system(path).open, path, mode, cache_type="none")
    return io.BufferedReader(network.PatientFile(path, reopen))


def pieces_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(_READ_BYTES), b"")


def sha256(path: str) -> str:
    digest = hashlib.sha256()
    with open_binary(path) as file:
        for piece in pieces_of(file):
            digest.update(piece)
    return digest.hexdigest()


@contextlib.contextmanager
def naming(path: str) -> Iterator[None]:
    """Puts the path in a system call's error. A failed write names no file by itself."""
    try:
        yield
    except OSError as error:
        if error.errno:
            error.filename = path
        raise


@contextlib.contextmanager
def replacing(path: str, scratch_folder: str | None = None) -> Iterator[IO[bytes]]:
    """Yields a temporary file to write, which replaces `path` only if writing succeeds.

    Errors inside the block are left as they are, so write the file under `naming`.
    """
    folder, name = os.path.split(path)
    partial = os.path.join(scratch_folder or folder, f"{name}.{uuid.uuid4().hex}.partial")
    with naming(path):
        file = open_binary(partial, "wb")
    try:
        yield file
        with naming(path):
            if not is_url(path):
                file.flush()
                os.fsync(file)  # Otherwise a power cut could leave an empty file under the name.
            file.close()
            rename(partial, path)
    except BaseException:
        with contextlib.suppress(OSError):  # Closing might fail as writing did.
            file.close()
        remove(partial)
        raise


class Hashing(io.RawIOBase):
    """Passes bytes on to a file, so that it need not be read again for its checksum."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._digest = hashlib.sha256()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._digest.update(data)
        return self._file.write(data)

    def tell(self) -> int:
        return self._file.tell()

    def receipt(self) -> dict[str, Any]:
        return {"bytes": self.tell(), "sha256": self._digest.hexdigest()}


def read_bytes(path: str, max_bytes: int) -> bytearray:
    data = bytearray()
    with open_binary(path) as file:
        # A single `read(max_bytes)` would allocate all of `max_bytes`, even for a small file.
        for piece in pieces_of(file):
            data += piece
            if len(data) > max_bytes:
                raise ValueError(f"{path} is larger than the limit of {max_bytes} bytes.")
    return data


def read_text(path: str, max_bytes: int) -> str:
    """Returns a UTF-8 file without its BOM, and with its line ends as they are."""
    try:
        return read_bytes(path, max_bytes).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}, line {line}: not UTF-8; save the file as UTF-8.") from None


def write_text(path: str, text: str, scratch_folder: str | None = None) -> None:
    """Writes UTF-8. A failure leaves the old file, not half of the new one."""
    with naming(path), replacing(path, scratch_folder) as file:
        file.write(text.encode())
