"""Calls that cross a network: a passing failure is tried again, and none passes for another."""

import io
import time
from collections.abc import Callable, Iterator
from typing import IO, Any, TypeVar

Result = TypeVar("Result")

# What `patiently` raises. Whoever takes an OSError for damage must let these through.
FAILURES = (ConnectionError, PermissionError)
PAUSES = (0.5, 2.0, 8.0, 30.0)  # In seconds, before each further try.


def patiently(url: str, call: Callable[[], Result]) -> Result:
    """Raises FileNotFoundError only if the server has said that there is no such file."""
    for pause in (*PAUSES, None):
        try:
            return call()
        except Exception as error:
            status, cause = status_of(error), list(_causes(error))[-1]
            if status in (401, 403):
                token = (
                    ", and that your token may read it (`hf auth login`)" if "hf:" in url else ""
                )
                raise PermissionError(
                    f"{url}: access was refused ({status}: {_told(error)}); check the name{token}."
                ) from error
            is_passing = status in (408, 429) or status >= 500 if status else _is_broken(error)
            if not is_passing:
                raise
            if pause is None:
                raise ConnectionError(
                    f"{url}: the network failed {len(PAUSES) + 1} times "
                    f"({status or type(cause).__name__}: {_told(cause)})."
                ) from error
        time.sleep(pause)
    raise AssertionError


def status_of(error: BaseException) -> int | None:
    """The HTTP status behind an error of aiohttp, botocore, gcsfs or the hub's client."""
    for each in _causes(error):
        response = getattr(each, "response", None)
        if isinstance(response, dict):
            status = response.get("ResponseMetadata", {}).get("HTTPStatusCode")
        else:
            status = getattr(response, "status_code", None)
        status = status or getattr(each, "status", None) or getattr(each, "code", None)
        if isinstance(status, int) and 400 <= status < 600:
            return status
    return None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _is_broken(error: BaseException) -> bool:
    """Each client has classes of its own for a lost connection, and they share no base."""
    names = (kind.__name__ for each in _causes(error) for kind in type(each).__mro__)
    return any(
        word in name for name in names for word in ("Connect", "Timeout", "Transport", "Payload")
    )


def _told(error: BaseException) -> str:
    return " ".join(str(error).split())[:300]


class PatientFile(io.RawIOBase):
    """Reads a remote file, and goes on from the same place after a failure."""

    def __init__(self, url: str, open_file: Callable[[], IO[bytes]]) -> None:
        self._url, self._open_file, self._place = url, open_file, 0
        self._file: IO[bytes] | None = patiently(url, open_file)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._place

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_END:
            self._place = self._with_file(lambda file: file.seek(offset, whence))
        else:
            self._place = offset + (self._place if whence == io.SEEK_CUR else 0)
        return self._place

    def readinto(self, buffer: Any) -> int:
        data = self._with_file(lambda file: file.read(len(buffer)))
        buffer[: len(data)] = data
        self._place += len(data)
        return len(data)

    def _with_file(self, call: Callable[[IO[bytes]], Result]) -> Result:
        def attempt() -> Result:
            file, self._file = self._file or self._open_file(), None
            if file.tell() != self._place:
                file.seek(self._place)
            result = call(file)
            self._file = file  # Only one that has not failed is used again.
            return result

        return patiently(self._url, attempt)
