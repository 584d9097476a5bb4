"""What Hugging Face's JSON files have in common."""

import contextlib
import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tf_bertprep import _core
from tf_bertprep._base import arguments, file_system
from tf_bertprep._base.types import Json
from tf_bertprep.vocab.added_tokens import Flags

Settings = dict[str, Json]  # Options of `Vocab`.


class Entry(NamedTuple):
    """An added token, as a file states it."""

    content: str
    flags: Flags

    @classmethod
    def of(cls, stated: Json, **defaults: bool) -> "Entry":
        given = defaults | (stated if isinstance(stated, dict) else {"content": stated})
        given.setdefault("normalized", not given.get("special", False))
        flags = (arguments.flag(name, given.get(name, False)) for name in Flags._fields)
        return cls(arguments.string("content", given["content"]), Flags(*flags))

    def stated(self) -> dict[str, Json]:
        return {"content": self.content, **self.flags._asdict()}


def read_object(path: str) -> dict[str, Json]:
    try:
        # JSON spends a few bytes around each token.
        parsed = json.loads(file_system.read_text(path, 4 * _core.MAX_VOCAB_BYTES))
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"{path} is not valid JSON: {error}.") from None
    if not isinstance(parsed, dict):
        raise ValueError(f"{path} holds no JSON object, so it is not a tokenizer's file.")
    return parsed


def render(value: Mapping[str, Json]) -> str:
    return json.dumps(value, indent=2) + "\n"


@contextlib.contextmanager
def expecting_layout(path: str) -> Iterator[None]:
    try:
        yield
    except (AttributeError, LookupError, TypeError) as error:
        raise ValueError(f"{path} is not laid out as such files are: {error}") from error
