"""A vocabulary's options, with every default decided."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

from tf_bertprep._base import arguments
from tf_bertprep._base.types import Unchecked

SPECIAL_TOKENS = ("unk_token", "cls_token", "sep_token", "mask_token", "pad_token")
_FLAGS = ("lower_case", "strip_accents", "split_cjk", "keep_special_tokens")


def looks_uncased(tokens: Iterable[str]) -> bool:
    # Not `isupper`: Google's uncased vocabulary holds U+211D, a capital with no small form.
    return all(first == first.lower() for first in {token[:1] for token in tokens})


@dataclasses.dataclass(frozen=True)
class Options:
    lower_case: bool
    strip_accents: bool
    split_cjk: bool = True
    max_chars_per_word: int = 200
    keep_special_tokens: bool = False
    unk_token: str = "[UNK]"
    cls_token: str = "[CLS]"
    sep_token: str = "[SEP]"
    mask_token: str = "[MASK]"
    pad_token: str = "[PAD]"

    @classmethod
    def resolve(cls, tokens: Iterable[str], **given: Unchecked) -> "Options":
        """Checks the options given, and infers the case from `tokens` where it is not."""
        known = [field.name for field in dataclasses.fields(cls)]
        if unknown := [name for name in given if name not in known]:
            raise TypeError(f"There is no option {unknown[0]!r}; a Vocab has {', '.join(known)}.")
        if given.get("lower_case") is None:
            given["lower_case"] = looks_uncased(tokens)
        if given.get("strip_accents") is None:
            given["strip_accents"] = given["lower_case"]
        return cls(**{name: _check(name, value) for name, value in given.items()})

    def for_core(self, ids: Mapping[str, int]) -> dict[str, int]:
        """Returns the options as a serialized vocabulary states them."""
        plain = {name: int(getattr(self, name)) for name in (*_FLAGS, "max_chars_per_word")}
        return plain | {
            name.replace("token", "id"): ids.get(getattr(self, name), -1) for name in SPECIAL_TOKENS
        }


def _check(name: str, value: Unchecked) -> Any:
    if name in _FLAGS:
        return arguments.flag(name, value)
    if name in SPECIAL_TOKENS:
        if not (token := arguments.string(name, value)):
            raise ValueError(f"{name}='' is empty; name a token.")
        return token
    return check_limit(name, value)


def check_limit(name: str, value: Unchecked) -> int:
    if (limit := arguments.integer(name, value)) < 1:
        raise ValueError(f"{name}={limit} leaves every word unknown; use 1 or more.")
    return limit
