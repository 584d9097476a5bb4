"""What the formats of records share: finding the text, and what to do with a broken one."""

import dataclasses
import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._base.messages import warn
from tf_bertprep._base.types import Unchecked
from tf_bertprep.corpus import groups
from tf_bertprep.corpus.groups import Blocks
from tf_bertprep.corpus.options import Field, Options

MAX_RECORD_BYTES = 2**28
TOO_LONG = f"longer than the limit of {MAX_RECORD_BYTES} bytes; split the document."
NOT_UTF8 = "not UTF-8; save the file as UTF-8."
IDS_NOT_JOINED = "a field holds ids, which cannot be joined; name only one in text_field."

Buffer = bytes | memoryview


class Broken(bytes):
    """Stands for a broken record, and holds what could be read of its text."""

    fault: str  # The problem, without its location. The C++ bindings read this attribute.

    def __new__(cls, fault: str, rest: bytes = b"") -> "Broken":
        broken = super().__new__(cls, rest)
        broken.fault = fault
        return broken


@dataclasses.dataclass
class Skips:
    """What `on_bad="skip"` has dropped."""

    count: int = 0
    first: str = ""

    def add(self, blocks: Sequence[Blocks], check: _core.TextCheck) -> None:
        """Counts the broken records in `blocks`, and the bad bytes that `check` skipped in them."""
        self.count += sum(len(run.texts.faults()) for run in blocks) + check.skipped_count
        if not self.first:
            first = next(filter(None, map(Blocks.first_fault, blocks)), None)
            self.first = first or check.first_skipped.decode(errors="replace")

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

    holds_ids = True  # The C++ bindings read this attribute to tell ids from text.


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


def checked(run: Blocks, options: Options) -> Blocks:
    """Refuses the first broken record, unless such records are to be skipped."""
    if options.on_bad == "error" and (fault := run.first_fault()):
        raise ValueError(fault)
    return run


def path_to(field: Field, names: Iterable[Any]) -> list[Any]:
    """Returns the keys that lead to a field, the first of which is one of `names`.

    A name that contains a dot is preferred to a dotted path. Letter case matters only if several
    names match.
    """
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
    """Whether the value has named fields, as a dict and a serialized `tf.train.Example` do."""
    return _core.is_example(value) if isinstance(value, bytes) else isinstance(value, Mapping)


def joined(texts: Sequence[bytes]) -> bytes:
    """Returns the document of a record, given the text of each of its fields."""
    if len(texts) == 1:
        return texts[0]
    if any(isinstance(text, Ids) and text for text in texts):
        raise ValueError(IDS_NOT_JOINED)
    return b"\n".join(filter(None, texts))


def text_of(value: object, fields: Sequence[Field]) -> bytes:
    """Returns the document in a text, a list of ids, a null, or a record with `fields`. Refuses
    anything else.
    """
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
    # pandas's missing values print as these strings.
    if value is None or str(value) in ("nan", "<NA>"):
        return b""
    raise ValueError(
        f"{field!r} is {arguments.describe(value)}; it must be a string, or a list of ids."
    )


def in_runs(records: Iterable[tuple[int, bytes]], options: Options) -> Iterator[_core.PlacedTexts]:
    """Batches (position, text) records into lists of about one block's size, as the core's
    `ReadRecords` does. Unless broken records are skipped, one of them ends its list.
    """
    run, size = [], 0
    for place, text in records:
        run.append((place, text))
        size += len(text) + 1
        if size >= groups.BLOCK_BYTES or (options.on_bad == "error" and isinstance(text, Broken)):
            yield _core.PlacedTexts(run)
            run, size = [], 0
    yield _core.PlacedTexts(run)
