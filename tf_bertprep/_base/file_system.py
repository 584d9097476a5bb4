"""Local files and URLs behind one face. Only a URL imports TensorFlow."""

import contextlib
import glob
import io
import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from typing import IO, Any, Literal


def is_url(path: str) -> bool:
    return "://" in path


def absolute(path: str | os.PathLike[str]) -> str:
    path = os.path.expanduser(path)
    return path if is_url(path) else os.path.abspath(path)


@contextlib.contextmanager
def _gfile(path: str) -> Iterator[Any]:
    """Gives `tf.io.gfile`, and turns its errors into Python's."""
    import tensorflow as tf

    try:
        yield tf.io.gfile
    except tf.errors.NotFoundError as error:
        raise FileNotFoundError(f"{path}: no such file.") from error
    except tf.errors.OpError as error:
        raise OSError(f"{path}: {error.message}") from error


def exists(path: str) -> bool:
    if not is_url(path):
        return os.path.exists(path)
    with _gfile(path) as gfile:
        return bool(gfile.exists(path))


def is_folder(path: str) -> bool:
    if not is_url(path):
        return os.path.isdir(path)
    with _gfile(path) as gfile:
        return bool(gfile.isdir(path))


def names_in(folder: str) -> list[str]:
    if not is_url(folder):
        return sorted(os.listdir(folder))
    with _gfile(folder) as gfile:
        return sorted(name.strip("/") for name in gfile.listdir(folder))


def walk(path: str) -> Iterator[str]:
    """Yields every file in a folder and its subfolders."""
    for name in names_in(path):
        inner = os.path.join(path, name)
        yield from walk(inner) if is_folder(inner) else [inner]


def matching(pattern: str) -> list[str]:
    if not is_url(pattern):
        return sorted(glob.glob(pattern, recursive=True))
    with contextlib.suppress(FileNotFoundError), _gfile(pattern) as gfile:
        return sorted(gfile.glob(pattern))
    return []


def size_and_time(path: str) -> tuple[int, int]:
    """Returns a file's bytes, and when it was last changed, in nanoseconds."""
    if is_url(path):
        with _gfile(path) as gfile:
            remote = gfile.stat(path)
        return remote.length, remote.mtime_nsec
    local = os.stat(path)
    if not stat.S_ISREG(local.st_mode):
        raise ValueError(f"{path} is a pipe or device, which cannot be read twice; use a file.")
    return local.st_size, local.st_mtime_ns


def make_folder(path: str) -> None:
    if not is_url(path):
        return os.makedirs(path, exist_ok=True)
    with _gfile(path) as gfile:
        gfile.makedirs(path)
    return None


def remove(path: str) -> None:
    """Removes a file or a whole folder, if it is there."""
    with contextlib.suppress(FileNotFoundError):
        if is_url(path):
            with _gfile(path) as gfile:
                (gfile.rmtree if gfile.isdir(path) else gfile.remove)(path)
        elif os.path.isdir(path):
            shutil.rmtree(path)
        else:
            os.remove(path)


def rename(source: str, target: str) -> None:
    if not is_url(target):
        return os.replace(source, target)
    with _gfile(target) as gfile:
        gfile.rename(source, target, overwrite=True)
    return None


class _RawGFile(io.RawIOBase):
    """A GFile with the methods that gzip and pyarrow expect of a file."""

    def __init__(self, file: Any, mode: str) -> None:
        self._file = file
        self._is_read = mode == "rb"

    def readable(self) -> bool:
        return self._is_read

    def seekable(self) -> bool:
        return self._is_read

    def writable(self) -> bool:
        return not self._is_read

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def write(self, data: Any) -> int:
        self._file.write(bytes(data))
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._file.seek(offset, whence)
        return self.tell()

    def tell(self) -> int:
        return int(self._file.tell())


@contextlib.contextmanager
def open_binary(path: str, mode: Literal["rb", "wb"] = "rb") -> Iterator[IO[bytes]]:
    if not is_url(path):
        with open(path, mode) as local:
            yield local
        return
    buffered = io.BufferedReader if mode == "rb" else io.BufferedWriter
    with (
        _gfile(path) as gfile,
        gfile.GFile(path, mode) as remote,
        buffered(_RawGFile(remote, mode)) as file,
    ):
        yield file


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


def read_text(path: str, max_bytes: int) -> str:
    """Returns a UTF-8 file without its BOM, and with its line ends as they are."""
    with open_binary(path) as file:
        data = file.read(max_bytes + 1)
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
