"""Writes and checks the `.npy` files of a token store."""

import io
from typing import IO

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tf_bertprep import _core
from tf_bertprep._base import file_system


def header(dtype: str, size: int) -> bytes:
    """The start of a `.npy` file of so many values. It is equally long for every size."""
    written = io.BytesIO()
    described = {"descr": dtype, "fortran_order": False, "shape": (size,)}
    np.lib.format.write_array_header_1_0(written, described)
    return written.getvalue()


class ChunkChecksums:
    """The CRC of each chunk of some bytes, which are given in parts of any size."""

    def __init__(self) -> None:
        self._checksums: list[int] = []
        self._open_chunk = np.zeros(0, np.uint8)

    def add(self, data: NDArray[np.uint8]) -> None:
        room = _core.CHUNK_BYTES - len(self._open_chunk)
        self._open_chunk = np.append(self._open_chunk, data[:room])
        if len(data) >= room:
            end = len(data) - (len(data) - room) % _core.CHUNK_BYTES
            self._checksums += _core.chunk_checksums(self._open_chunk)
            self._checksums += _core.chunk_checksums(data[room:end])
            self._open_chunk = data[end:]

    def as_bytes(self) -> bytes:
        """Returns the checksums as they are stored."""
        return np.array(self._checksums + _core.chunk_checksums(self._open_chunk), "<u4").tobytes()


class ArrayWriter:
    """Writes a `.npy` file in parts. The file must allow seeking if `expected_size` is wrong."""

    def __init__(self, file: IO[bytes], path: str, dtype: str, expected_size: int) -> None:
        self._file, self._path, self._dtype = file, path, dtype
        self._expected_size, self._size = expected_size, 0
        self.checksums = ChunkChecksums()
        file.write(header(dtype, expected_size))

    def add(self, values: ArrayLike) -> None:
        values = np.ascontiguousarray(values, self._dtype)
        with file_system.naming(self._path):
            self._file.write((data := values.view(np.uint8)).data)
        self.checksums.add(data)
        self._size += len(values)

    def finish(self) -> int:
        """Corrects the header, and returns the file's size in bytes."""
        end = self._file.tell()
        if self._size != self._expected_size:
            with file_system.naming(self._path):
                self._file.seek(0)
                self._file.write(header(self._dtype, self._size))
        return end


def checksums_of(path: str, dtype: str, size: int) -> bytes | None:
    """Reads a whole file for its checksums. Returns None if it has another header."""
    checksums, expected = ChunkChecksums(), header(dtype, size)
    with file_system.open_binary(path) as file:
        if file.read(len(expected)) != expected:
            return None
        for piece in file_system.pieces_of(file):
            checksums.add(np.frombuffer(piece, np.uint8))
    return checksums.as_bytes()
