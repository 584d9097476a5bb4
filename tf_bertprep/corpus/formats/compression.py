"""Decompresses a file, and refuses one that is cut off or damaged anywhere."""

import bz2
import contextlib
import io
import lzma
import sys
from collections.abc import Callable, Iterator
from typing import IO, Any

import numpy as np
from zlib_ng import gzip_ng, zlib_ng  # Over twice as fast as the standard library's.

from tf_bertprep._base import network
from tf_bertprep.corpus.formats.names import Compression

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_READ_BYTES = 2**17
_DECOMPRESSORS: dict[Compression, Callable[[], Any]] = {
    "bzip2": bz2.BZ2Decompressor,
    "xz": lzma.LZMADecompressor,
    # Large dumps are compressed with `--long=31`.
    "zstd": lambda: zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: 31}),
}


class _Frames(io.RawIOBase):
    """Decompresses concatenated frames. `bz2.open` and `lzma.open` would stop silently at a damaged
    frame after the first.
    """

    def __init__(self, stored: IO[bytes], compression: Compression) -> None:
        self._stored, self._make = stored, _DECOMPRESSORS[compression]
        self._padding = b"\0" if compression == "xz" else b""
        self._frame = self._make()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            packed = b""
            if self._frame.eof:
                packed = self._frame.unused_data
                while not (packed := packed.lstrip(self._padding)):
                    if not (packed := self._stored.read(_READ_BYTES)):
                        return 0
                self._frame = self._make()
            elif self._frame.needs_input and not (packed := self._stored.read(_READ_BYTES)):
                raise EOFError
            if data := self._frame.decompress(packed, len(buffer)):
                # NumPy copies without the GIL.
                np.frombuffer(buffer, np.uint8)[: len(data)] = np.frombuffer(data, np.uint8)
                return len(data)


@contextlib.contextmanager
def unpacking(stored: IO[bytes], compression: Compression, path: str) -> Iterator[IO[bytes]]:
    unpacked: Any
    if compression == "gzip":
        unpacked = gzip_ng.open(stored)
    else:
        unpacked = io.BufferedReader(_Frames(stored, compression))
    try:
        with unpacked:
            yield unpacked
    except (EOFError, OSError, zlib_ng.error, lzma.LZMAError, zstd.ZstdError) as error:
        if getattr(error, "errno", None) or isinstance(error, network.FAILURES):
            raise
        fault = "cut off" if isinstance(error, EOFError) else f"damaged ({error})"
        raise ValueError(
            f"{path}: the {compression} file is {fault} at byte {stored.tell()}; fetch it again."
        ) from None


def unpacked_quickly(packed: bytes, compression: Compression | None, limit: int) -> bytes | None:
    """Decompresses one whole frame of at most `limit` bytes. Returns None for anything else."""
    make = _DECOMPRESSORS.get(compression or "gzip")
    frame = make() if make else zlib_ng.decompressobj(wbits=31)
    with contextlib.suppress(OSError, zlib_ng.error, lzma.LZMAError, zstd.ZstdError):
        content: bytes = frame.decompress(packed, limit)
        if frame.eof and not frame.unused_data:
            return content
    return None
