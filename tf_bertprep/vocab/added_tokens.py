"""Tokens that are matched whole, before the model sees the text around them."""

from typing import NamedTuple

from tf_bertprep._base import arguments
from tf_bertprep._base.types import Json


class Flags(NamedTuple):
    """The flags of Hugging Face's `AddedToken`."""

    special: bool = False
    normalized: bool = False
    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False

    def names(self) -> list[str]:
        return [name for name, is_set in self._asdict().items() if is_set]


SPECIAL, ORDINARY = Flags(special=True), Flags(normalized=True)


class AddedToken(NamedTuple):
    content: str
    flags: Flags

    @classmethod
    def of(cls, stated: Json, **defaults: bool) -> "AddedToken":
        """Parses a token from Hugging Face's JSON, where it is a string or an object with flags."""
        given = defaults | (stated if isinstance(stated, dict) else {"content": stated})
        given.setdefault("normalized", not given.get("special", False))
        flags = (arguments.flag(name, given.get(name, False)) for name in Flags._fields)
        return cls(arguments.string("content", given.get("content")), Flags(*flags))

    def stated(self) -> dict[str, Json]:
        return {"content": self.content, **self.flags._asdict()}
