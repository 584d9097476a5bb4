"""Local files and URLs behind one face. Only a URL imports TensorFlow."""

import contextlib
import os
import uuid
from collections.abc import Iterator
from typing import Any


def is_url(path: str) -> bool:
    return "://" in path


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


def make_folder(path: str) -> None:
    if not is_url(path):
        return os.makedirs(path, exist_ok=True)
    with _gfile(path) as gfile:
        gfile.makedirs(path)
    return None


def read_text(path: str, max_bytes: int) -> str:
    """Returns a UTF-8 file without its BOM, and with its line ends as they are."""
    if is_url(path):
        with _gfile(path) as gfile, gfile.GFile(path, "rb") as remote:
            data: bytes = remote.read(min(remote.size(), max_bytes + 1))
    else:
        with open(path, "rb") as local:
            data = local.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise ValueError(f"{path} is larger than the limit of {max_bytes} bytes.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}, line {line}: not UTF-8; save the file as UTF-8.") from None


def write_text(path: str, text: str) -> None:
    """Writes UTF-8. A failure leaves the old file, not half of the new one."""
    partial = f"{path}.{uuid.uuid4().hex}.partial"
    if is_url(path):
        with _gfile(path) as gfile:
            with gfile.GFile(partial, "wb") as remote:
                remote.write(text.encode())
            gfile.rename(partial, path, overwrite=True)
        return
    try:
        with open(partial, "wb") as local:
            local.write(text.encode())
        os.replace(partial, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.remove(partial)
