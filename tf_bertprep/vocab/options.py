"""Validates the options of `Vocab` and `Vocab.load`."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Literal, get_args

from tf_bertprep._base import arguments
from tf_bertprep._base.types import Unchecked

Rules = Literal["google", "huggingface"]

ROLES = ("unk_token", "cls_token", "sep_token", "mask_token", "pad_token")
_FLAGS = ("lower_case", "strip_accents", "split_cjk", "keep_special_tokens")
# The options for which None means the default.
_OPTIONAL = ("lower_case", "strip_accents", "max_chars_per_word", "keep_special_tokens", "rules")


@dataclasses.dataclass(frozen=True)
class TextOptions:
    """How a model normalizes text and splits it into words."""

    lower_case: bool
    strip_accents: bool
    split_cjk: bool = True
    max_chars_per_word: int = 200
    rules: Rules = "google"


@dataclasses.dataclass(frozen=True)
class SpecialTokens:
    """The special token for each role, such as `cls_token`, and which special tokens are recognized
    in input text.
    """

    # True recognizes all special tokens in text, False none, and a tuple only those listed. None,
    # the default under Hugging Face's rules, is like True, except that the five standard ones
    # (unknown, CLS, separator, mask and padding) are plain text in a pre-training corpus.
    keep_special_tokens: bool | tuple[str, ...] | None = False
    unk_token: str = "[UNK]"
    cls_token: str = "[CLS]"
    sep_token: str = "[SEP]"
    mask_token: str = "[MASK]"
    pad_token: str = "[PAD]"

    @property
    def by_role(self) -> dict[str, str]:
        return {role: getattr(self, role) for role in ROLES}

    @property
    def keeps_all(self) -> bool:
        return self.keep_special_tokens in (True, None)

    @property
    def kept_by_name(self) -> tuple[str, ...]:
        kept = self.keep_special_tokens
        return kept if isinstance(kept, tuple) else ()


_OF_TEXT, _OF_SPECIAL_TOKENS = (
    [field.name for field in dataclasses.fields(record)] for record in (TextOptions, SpecialTokens)
)


def checked(given: Mapping[str, Unchecked]) -> dict[str, Any]:
    """Validates the options of `Vocab`, and drops those whose None means the default."""
    known = _OF_TEXT + _OF_SPECIAL_TOKENS
    if unknown := [name for name in given if name not in known]:
        raise TypeError(f"There is no option {unknown[0]!r}; a Vocab has {', '.join(known)}.")
    return {k: _check(k, v) for k, v in given.items() if v is not None or k not in _OPTIONAL}


def divided(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Splits options into the fields of `TextOptions` and the fields of `SpecialTokens`."""
    of_text = {name: value for name, value in options.items() if name in _OF_TEXT}
    return of_text, {name: value for name, value in options.items() if name not in of_text}


def _check(name: str, value: Unchecked) -> Any:
    if name == "rules":
        return arguments.choice(name, value, get_args(Rules))
    if name == "keep_special_tokens" and isinstance(value, list | tuple | set | frozenset):
        return tuple(sorted({arguments.string(name, token) for token in value})) or False
    if name == "keep_special_tokens" and isinstance(value, str):
        raise TypeError(f"{name}={arguments.describe(value)} is not a bool or a list; wrap it.")
    if name in _FLAGS:
        return arguments.flag(name, value)
    if name in ROLES:
        if not (token := arguments.string(name, value)):
            raise ValueError(f"{name}='' is empty; name a token.")
        return token
    return check_limit(name, value)


def check_limit(name: str, value: Unchecked) -> int:
    if (limit := arguments.integer(name, value)) < 1:
        raise ValueError(f"{name}={limit} leaves every word unknown; use 1 or more.")
    return limit
