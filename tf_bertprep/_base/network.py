"""Retries calls that cross a network. Network errors are never reported as missing files."""

import contextlib
import email.utils
import io
import sys
import time
from collections.abc import Callable, Iterator
from typing import IO, Any, TypeVar

from tf_bertprep._base.arguments import without_secrets

Result = TypeVar("Result")

# What `patiently` raises. Code that reports an OSError as a damaged file must let these through.
FAILURES = (ConnectionError, PermissionError)
PAUSES = (0.5, 2.0, 8.0, 30.0)  # The seconds to wait before each retry.
_MAX_PAUSE = 600  # The longest Retry-After that is honoured, in seconds.
_MIN_READ_AHEAD, _MAX_READ_AHEAD = 2**14, 2**20
_KEPT_BYTES = 2**19

# Each client's errors for a lost connection. A client that has not been imported raises none.
_LOST_CONNECTION = {
    "builtins": ("ConnectionError", "TimeoutError"),
    "asyncio": ("TimeoutError",),
    "aiohttp": ("ClientConnectionError", "ClientPayloadError"),
    "azure.core.exceptions": ("ServiceRequestError", "ServiceResponseError"),
    "botocore.exceptions": ("ConnectionError", "HTTPClientError", "IncompleteReadError"),
    "google.auth.exceptions": ("TransportError",),
    "httpx": ("TransportError",),
    "httpx2": ("TransportError",),
    "requests.exceptions": ("ConnectionError", "Timeout", "ChunkedEncodingError"),
}


def patiently(url: str, call: Callable[[], Result]) -> Result:
    """Returns `call()`, and retries after transient network errors. Raises FileNotFoundError only
    if the server has said that there is no such file.
    """
    for pause in (*PAUSES, None):
        try:
            return call()
        except Exception as error:
            status, cause, asked = status_of(error), list(_causes(error))[-1], _retry_after(error)
            if status in (401, 403):
                token = (
                    ", and that your token may read it (`hf auth login`)" if "hf:" in url else ""
                )
                raise PermissionError(
                    f"{url}: access was refused ({status}: {_told(error)}); check the name{token}."
                ) from error
            is_passing = status in (408, 429) or status >= 500 if status else _is_lost(error)
            if not is_passing:
                raise
            if asked > _MAX_PAUSE:
                raise ConnectionError(
                    f"{url}: the server ({status}) asks for a pause of {asked:,.0f} s, and the "
                    f"limit is {_MAX_PAUSE}; try again then."
                ) from error
            if pause is None:
                raise ConnectionError(
                    f"{url}: the network failed {len(PAUSES) + 1} times "
                    f"({status or type(cause).__name__}: {_told(cause)})."
                ) from error
        time.sleep(max(pause, asked))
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


def _is_lost(error: BaseException) -> bool:
    kinds = tuple(
        getattr(sys.modules.get(module), name, ConnectionError)
        for module, names in _LOST_CONNECTION.items()
        for name in names
    )
    return any(isinstance(each, kinds) for each in _causes(error))


def _retry_after(error: BaseException) -> float:
    """The seconds that the server asks for, as a number or as a date."""
    for each in _causes(error):
        response = getattr(each, "response", each)
        if isinstance(response, dict):
            headers = response.get("ResponseMetadata", {}).get("HTTPHeaders")
        else:
            headers = getattr(response, "headers", None)
        if value := headers and headers.get("retry-after"):
            with contextlib.suppress(ValueError):
                if value.strip().isdecimal():
                    return float(value)
                return email.utils.parsedate_to_datetime(value).timestamp() - time.time()
    return 0


def _told(error: BaseException) -> str:
    return " ".join(without_secrets(str(error)).split())[:300]


class PatientFile(io.RawIOBase):
    """Reads a remote file, and resumes at the same offset after a failure.

    It reads ahead by an eighth of what it has read since the last seek. So a stream takes few
    requests, and a reader of scattered blocks downloads little that it does not use.
    """

    def __init__(self, url: str, open_file: Callable[[], IO[bytes]]) -> None:
        self._url, self._open_file, self._place = url, open_file, 0
        self._held, self._held_start, self._run_start = b"", 0, 0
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
        self._run_start = self._place
        return self._place

    def readinto(self, buffer: Any) -> int:
        if not 0 <= self._place - self._held_start < len(self._held):
            self._fetch(len(buffer))
        data = memoryview(self._held)[self._place - self._held_start :][: len(buffer)]
        buffer[: len(data)] = data
        self._place += len(data)
        return len(data)

    def _fetch(self, size: int) -> None:
        """Fetches `size` bytes and some more. It also keeps the end of the previous fetch, since
        readers of blocks seek back.
        """
        ahead = min(max(_MIN_READ_AHEAD, (self._place - self._run_start) // 8), _MAX_READ_AHEAD)
        data = self._with_file(lambda file: file.read(size + ahead))
        goes_on = self._place == self._held_start + len(self._held)
        kept = self._held[-_KEPT_BYTES:] if goes_on else b""
        self._held, self._held_start = kept + data, self._place - len(kept)

    def _with_file(self, call: Callable[[IO[bytes]], Result]) -> Result:
        def attempt() -> Result:
            file, self._file = self._file or self._open_file(), None
            if file.tell() != self._place:
                file.seek(self._place)
            result = call(file)
            self._file = file  # A file whose call has failed is never used again.
            return result

        return patiently(self._url, attempt)
