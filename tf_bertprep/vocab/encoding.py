"""Writes the serialized vocabulary that the core reads. docs/formats.md defines it."""

import dataclasses
from collections.abc import Mapping, Sequence

from tf_bertprep import _core


@dataclasses.dataclass(frozen=True, eq=False)
class Encoded:
    data: bytes = dataclasses.field(repr=False)
    digest: str


def encode(tokens: Sequence[str], options: Mapping[str, int | str]) -> Encoded:
    header = [f"{name} {value}" for name, value in options.items()]
    lines = [f"bertprep-vocab {_core.VOCAB_FORMAT_VERSION}", *header, "", *tokens, ""]
    try:
        data = "\n".join(lines).encode()
    except UnicodeEncodeError as error:
        found = error.object[error.start]
        raise ValueError(f"A token holds the lone surrogate {found!r}; remove it.") from None
    if len(data) > _core.MAX_VOCAB_BYTES:
        raise ValueError(f"A vocabulary may have at most {_core.MAX_VOCAB_BYTES} bytes.")
    return Encoded(data, _core.digest(data))
