"""What the formats of records share: finding the text, and what to do with a broken one."""

import dataclasses
import functools
import numbers
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._base.messages import warn
from tf_bertprep._base.types import Unchecked
from tf_bertprep.corpus.groups import BLOCK_BYTES, Blocks
from tf_bertprep.corpus.options import Field, Options

MAX_RECORD_BYTES = 2**28
TOO_LONG = f"longer than the limit of {MAX_RECORD_BYTES} bytes; split the document."
NOT_UTF8 = "not UTF-8; save the file as UTF-8."

# Some records of one file: their places, which rise, and their texts in UTF-8.
Records = tuple[Sequence[int], Sequence[bytes]]


class Skipped(bytes):
    """Stands for a broken record, and holds what is left of its text."""

    message: Callable[[], str]


@dataclasses.dataclass
class Skips:
    """What `on_bad="skip"` has dropped."""

    count: int = 0
    first: str = ""

    def add(self, blocks: Sequence[Blocks], check: _core.TextCheck) -> None:
        """Takes some text, and the check that it has been through."""
        broken = [text for run in blocks for text in run.texts if isinstance(text, Skipped)]
        self.count += len(broken) + check.skipped_count
        if not self.first:
            self.first = (
                broken[0].message() if broken else check.first_skipped.decode(errors="replace")
            )

    def merge(self, later: "Skips") -> None:
        self.count, self.first = self.count + later.count, self.first or later.first

    def warn(self) -> None:
        if self.count:
            warn(
                f"Skipped {self.count:,} broken record(s) or run(s) of bad bytes. "
                f"The first was {self.first}"
            )


class Ids(bytes):
    """A document that is ids already, as int32."""

    holds_ids = True  # The bindings look for this name.


def are_ids(value: object) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and isinstance(value[0], numbers.Integral)
    return getattr(value, "ndim", 0) == 1 and np.asarray(value).dtype.kind in "iu"


def ids_of(values: Unchecked, field: str) -> NDArray[np.int32]:
    array = np.asarray(values)
    ids = array.astype(np.int32) if array.dtype.kind in "iu" or not array.size else None
    if ids is None or array.ndim != 1 or (ids != array).any():
        raise ValueError(f"{field!r} is {arguments.describe(values)}; each id must be an int32.")
    return ids


def broken(options: Options, message: str | Callable[[], str], rest: bytes = b"") -> Skipped:
    """Refuses a record, or marks it. `message` may be lazy, since finding a line takes a pass."""
    told = functools.partial(str, message) if isinstance(message, str) else message
    if options.on_bad == "error":
        raise ValueError(told()) from None
    skipped = Skipped(rest)
    skipped.message = told
    return skipped


def path_to(field: Field, names: Iterable[Any]) -> list[Any]:
    """A name with a dot in it goes before a dotted path. Letter case matters only in a tie."""
    names = list(names)
    if isinstance(field, int) and field < len(names):
        return [names[field]]
    for first, *inner in ([str(field)], str(field).split(".")):
        alike = [name for name in names if str(name).strip().casefold() == first.casefold()]
        found = [name for name in names if name == first] or alike
        if len(found) > 1:
            raise ValueError(f"{first!r} names several fields; it must stand only once.")
        if found:
            return [found[0], *inner]
    raise ValueError(
        f"there is no field {field!r}, only {arguments.describe(names)}; "
        "name the one that holds text with text_field=."
    )


def is_record(value: object) -> bool:
    """Whether it has named fields, as a dict and a serialized `tf.train.Example` do."""
    return _core.is_example(value) if isinstance(value, bytes) else isinstance(value, Mapping)


def joined(texts: Sequence[bytes]) -> bytes:
    """Returns the document of a record, given the text of each of its fields."""
    if len(texts) == 1:
        return texts[0]
    if any(isinstance(text, Ids) and text for text in texts):
        raise ValueError("a field holds ids, which cannot be joined; name only one in text_field.")
    return b"\n".join(filter(None, texts))


def text_of(value: object, fields: Sequence[Field]) -> bytes:
    """Takes a text, a list of ids, a null, or a record with `fields`. Refuses anything else."""
    if isinstance(value, bytes):
        return _core.example_text(value, list(map(str, fields)), Ids) if is_record(value) else value
    if isinstance(fields[0], int) and isinstance(value, list | tuple):
        value = {str(number): cell for number, cell in enumerate(value)}
    if len(fields) == 1 or not isinstance(value, Mapping):
        return _text_at(value, str(fields[0]))
    return joined([_text_at(value, str(field)) for field in fields])


def _text_at(value: object, field: str) -> bytes:
    if isinstance(value, Mapping):
        name, *inner = [field] if field in value else path_to(field, value)
        value = value[name]
        if inner and isinstance(value, Mapping):
            return _text_at(value, ".".join(inner))
        if inner and value is not None:
            raise ValueError(f"{name!r} is {arguments.describe(value)}; it must be an object.")
    if isinstance(value, str):
        # Half of a surrogate pair is no character. The tokenizer would delete its bytes too.
        return value.encode(errors="ignore")
    if isinstance(value, bytes):
        return value
    if are_ids(value) or (isinstance(value, list | tuple | np.ndarray) and not len(value)):
        return Ids(ids_of(value, field).tobytes())
    if value is None or str(value) in ("nan", "<NA>"):  # pandas's nulls.
        return b""
    raise ValueError(
        f"{field!r} is {arguments.describe(value)}; it must be a string, or a list of ids."
    )


def texts_of(
    values: Iterable[object], first: int, place: str, options: Options
) -> Iterator[tuple[int, bytes]]:
    """Numbers the values from `first`. `place` precedes the number in a message."""
    fields = options.text_fields
    for number, value in enumerate(values, first):
        try:
            text = text_of(value, fields)
        except ValueError as error:
            text = broken(options, f"{place} {number}: {error}")
        yield number, text


def in_runs(records: Iterable[tuple[int, bytes]]) -> Iterator[Records]:
    places: list[int] = []
    texts: list[bytes] = []
    size = 0
    for place, text in records:
        places.append(place)
        texts.append(text)
        if (size := size + len(text) + 1) >= BLOCK_BYTES:
            yield places, texts
            places, texts, size = [], [], 0
    yield places, texts
