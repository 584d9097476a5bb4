"""A vocabulary's options, with every default decided."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any, Literal, get_args

from tf_bertprep._base import arguments
from tf_bertprep._base.types import Unchecked
from tf_bertprep.vocab.case import looks_uncased

Rules = Literal["google", "huggingface"]

SPECIAL_TOKENS = ("unk_token", "cls_token", "sep_token", "mask_token", "pad_token")
_FLAGS = ("lower_case", "strip_accents", "split_cjk", "keep_special_tokens")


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
    rules: Rules = "google"

    @classmethod
    def resolve(cls, tokens: Iterable[str], **given: Unchecked) -> "Options":
        """Checks the options given, and infers the case from `tokens` where it is not."""
        known = [field.name for field in dataclasses.fields(cls)]
        if unknown := [name for name in given if name not in known]:
            raise TypeError(f"There is no option {unknown[0]!r}; a Vocab has {', '.join(known)}.")
        given = {name: value for name, value in given.items() if not arguments.is_default(value)}
        if given.get("rules") is None:
            given["rules"] = "google"
        if given["rules"] == "huggingface":
            given = {"max_chars_per_word": 100, "keep_special_tokens": True} | given
        if given.get("lower_case") is None:
            given["lower_case"] = looks_uncased(tokens)
        if given.get("strip_accents") is None:
            given["strip_accents"] = given["lower_case"]
        return cls(**{name: _check(name, value) for name, value in given.items()})

    def stored(self) -> dict[str, Any]:
        """Names the rules only if they are not Google's, which the first release also reads."""
        return {
            name: value
            for name, value in vars(self).items()
            if (name, value) != ("rules", "google")
        }

    def for_core(self, ids: Mapping[str, int]) -> dict[str, int | str]:
        """Returns the options as a serialized vocabulary states them."""
        lines: dict[str, int | str] = {
            name: int(getattr(self, name)) for name in (*_FLAGS, "max_chars_per_word")
        }
        lines |= {
            name.replace("token", "id"): ids.get(getattr(self, name), -1) for name in SPECIAL_TOKENS
        }
        return lines | ({"huggingface_rules": 1} if self.rules == "huggingface" else {})


def _check(name: str, value: Unchecked) -> Any:
    if name == "rules":
        return arguments.choice(name, value, get_args(Rules))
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
