"""Finds the file system of a URL. All are fsspec's, and one of them stands on `tf.io.gfile`."""

import contextlib
import importlib.util
import io
import os
import sys
from collections.abc import Iterator
from typing import Any

import fsspec

_PACKAGES = {"s3": "s3fs", "s3a": "s3fs", "gs": "gcsfs", "gcs": "gcsfs", "http": "aiohttp"}


def is_tensorflows(url: str) -> bool:
    """Whether TensorFlow's own ops can read it."""
    scheme, tf = url.partition("://")[0], sys.modules.get("tensorflow")
    return scheme in ("gs", "ram") or bool(tf and scheme in tf.io.gfile.get_registered_schemes())


def file_system_of(url: str) -> Any:
    scheme = url.partition("://")[0]
    if is_tensorflows(url):
        is_needless = scheme == "gs" and importlib.util.find_spec("gcsfs")
        if "tensorflow" in sys.modules or (
            not is_needless and importlib.util.find_spec("tensorflow")
        ):
            return _GFiles()
    try:
        return fsspec.core.url_to_fs(url)[0]
    except ImportError as error:
        package = _PACKAGES.get(scheme)
        remedy = f"run `pip install {package}`." if package else str(error)
        raise ModuleNotFoundError(f"{url} needs a package that is missing; {remedy}") from error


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


class _GFiles:
    """The few methods of an fsspec file system that `file_system` calls."""

    def invalidate_cache(self, path: str | None = None) -> None:
        """There is none."""

    def info(self, path: str) -> dict[str, Any]:
        with _gfile(path) as gfile:
            if gfile.isdir(path):
                return {"name": path, "type": "directory"}
            found = gfile.stat(path)
        return {"name": path, "type": "file", "size": found.length, "mtime": found.mtime_nsec}

    def ls(self, path: str, detail: bool) -> list[dict[str, Any]]:
        with _gfile(path) as gfile:
            return [self.info(os.path.join(path, name.strip("/"))) for name in gfile.listdir(path)]

    def makedirs(self, path: str, exist_ok: bool) -> None:
        with _gfile(path) as gfile:
            gfile.makedirs(path)

    def rm(self, path: str, recursive: bool) -> None:
        with _gfile(path) as gfile:
            (gfile.rmtree if gfile.isdir(path) else gfile.remove)(path)

    def mv(self, source: str, target: str) -> None:
        with _gfile(target) as gfile:
            gfile.rename(source, target, overwrite=True)

    @contextlib.contextmanager
    def open(self, path: str, mode: str, block_size: int | None) -> Iterator[Any]:
        buffered = io.BufferedReader if mode == "rb" else io.BufferedWriter
        with (
            _gfile(path) as gfile,
            gfile.GFile(path, mode) as remote,
            buffered(_RawGFile(remote, mode)) as file,
        ):
            yield file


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
