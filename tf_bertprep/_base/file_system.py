"""Local files and URLs behind one face."""

import contextlib
import hashlib
import io
import os
import re
import shutil
import stat
import uuid
import zlib
from collections.abc import Iterator
from typing import IO, Any, Literal

_READ_BYTES = 2**20
_URL = re.compile(r"[\w+.:-]+://")
# What each kind of store calls the thing that changes whenever a file does.
_VERSION_KEYS = ("ETag", "etag", "blob_id", "mtime", "created")


def is_url(path: str) -> bool:
    return bool(_URL.match(path)) and not path.startswith("file://")


def absolute(path: str | os.PathLike[str]) -> str:
    path = os.path.expanduser(path)
    return path if is_url(path) else os.path.abspath(_local(path))


def _local(path: str) -> str:
    return path.removeprefix("file://")


def _remote(url: str) -> Any:
    from tf_bertprep._base import urls  # Slow to import.

    file_system = urls.file_system_of(url)
    file_system.invalidate_cache()
    return file_system


def is_read_by_tensorflow(path: str) -> bool:
    """Whether it is a URL that TensorFlow's own ops can read."""
    if not is_url(path):
        return False
    from tf_bertprep._base import urls

    return urls.is_tensorflows(path)


def _kind_of(url: str) -> str | None:
    with contextlib.suppress(FileNotFoundError):
        return str(_remote(url).info(url)["type"])
    return None


def exists(path: str) -> bool:
    return _kind_of(path) is not None if is_url(path) else os.path.exists(_local(path))


def is_folder(path: str) -> bool:
    return _kind_of(path) == "directory" if is_url(path) else os.path.isdir(_local(path))


def entries(folder: str) -> dict[str, bool]:
    """Returns the names in a folder, in order, and whether each is a folder too."""
    if not is_url(folder):
        with os.scandir(_local(folder)) as found:
            return dict(sorted((entry.name, entry.is_dir()) for entry in found))
    with contextlib.suppress(FileNotFoundError):  # A bucket has no empty folders.
        listed = _remote(folder).ls(folder, detail=True)
        named = ((os.path.basename(each["name"]), each["type"] == "directory") for each in listed)
        return {name: is_folder for name, is_folder in sorted(named) if name}
    return {}


def walk(path: str) -> Iterator[str]:
    """Yields every file in a folder and its subfolders."""
    for name, has_more in entries(path).items():
        inner = os.path.join(path, name)
        yield from walk(inner) if has_more else [inner]


def size_and_time(path: str) -> tuple[int, int]:
    """Returns a file's bytes, and its last change in nanoseconds or a hash of its version."""
    if is_url(path):
        info = _remote(path).info(path)
        version = next((info[key] for key in _VERSION_KEYS if key in info), 0)
        if info["size"] is None:
            raise ValueError(f"{path} has no known size, so it cannot be divided; download it.")
        return info["size"], version if type(version) is int else zlib.crc32(str(version).encode())
    local = os.stat(_local(path))
    if not stat.S_ISREG(local.st_mode):
        raise ValueError(f"{path} is a pipe or device, which cannot be read twice; use a file.")
    return local.st_size, local.st_mtime_ns


def make_folder(path: str) -> None:
    if is_url(path):
        _remote(path).makedirs(path, exist_ok=True)
    else:
        os.makedirs(_local(path), exist_ok=True)


def remove(path: str) -> None:
    """Removes a file or a whole folder, if it is there."""
    with contextlib.suppress(FileNotFoundError):
        if is_url(path):
            _remote(path).rm(path, recursive=True)
        elif is_folder(path):
            shutil.rmtree(_local(path))
        else:
            os.remove(_local(path))


def rename(source: str, target: str) -> None:
    if is_url(target):
        _remote(target).mv(source, target)
    else:
        os.replace(_local(source), _local(target))


def open_binary(
    path: str, mode: Literal["rb", "wb"] = "rb"
) -> contextlib.AbstractContextManager[IO[bytes]]:
    if not is_url(path):
        return open(_local(path), mode)
    # By default a store reads tens of MiB ahead, which a reader of blocks would throw away.
    block_size = _READ_BYTES if mode == "rb" else None
    file: IO[bytes] = _remote(path).open(path, mode, block_size=block_size)
    # The `readline` of fsspec's own files takes no limit.
    return io.BufferedReader(file) if mode == "rb" and hasattr(file, "readuntil") else file  # type: ignore[type-var]


def pieces_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(_READ_BYTES), b"")


def sha256(path: str) -> str:
    digest = hashlib.sha256()
    with open_binary(path) as file:
        for piece in pieces_of(file):
            digest.update(piece)
    return digest.hexdigest()


@contextlib.contextmanager
def replacing(path: str, scratch_folder: str | None = None) -> Iterator[IO[bytes]]:
    """Gives a file to write, which takes the place of `path` whole or not at all."""
    folder, name = os.path.split(path)
    partial = os.path.join(scratch_folder or folder, f"{name}.{uuid.uuid4().hex}.partial")
    try:
        with open_binary(partial, "wb") as file:
            yield file
            if not is_url(path):
                file.flush()
                os.fsync(file)  # Or a power cut could leave the name without the bytes.
        rename(partial, path)
    except BaseException as error:
        remove(partial)
        if isinstance(error, OSError) and error.errno:
            error.filename = path  # A failed write names no file.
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


def read_text(path: str, max_bytes: int) -> str:
    """Returns a UTF-8 file without its BOM, and with its line ends as they are."""
    data = bytearray()
    with open_binary(path) as file:
        for piece in pieces_of(file):  # One read would take all of `max_bytes` at once.
            data += piece
            if len(data) > max_bytes:
                raise ValueError(f"{path} is larger than the limit of {max_bytes} bytes.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}, line {line}: not UTF-8; save the file as UTF-8.") from None


def write_text(path: str, text: str, scratch_folder: str | None = None) -> None:
    """Writes UTF-8. A failure leaves the old file, not half of the new one."""
    with replacing(path, scratch_folder) as file:
        file.write(text.encode())
