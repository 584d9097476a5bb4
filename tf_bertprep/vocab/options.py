"""A vocabulary's options, checked."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any, Literal, get_args

from tf_bertprep._base import arguments
from tf_bertprep._base.types import Unchecked
from tf_bertprep.vocab.case import looks_uncased

Rules = Literal["google", "huggingface"]

SPECIAL_TOKENS = ("unk_token", "cls_token", "sep_token", "mask_token", "pad_token")
_FLAGS = ("lower_case", "strip_accents", "split_cjk")
_INFERRED = ("lower_case", "strip_accents", "max_chars_per_word", "keep_special_tokens", "rules")


@dataclasses.dataclass(frozen=True)
class Options:
    lower_case: bool
    strip_accents: bool
    split_cjk: bool = True
    max_chars_per_word: int = 200
    # None is the default of Hugging Face's rules: all of them, except the five in a corpus.
    keep_special_tokens: bool | tuple[str, ...] | None = False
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
        options = {k: _check(k, v) for k, v in given.items() if v is not None or k not in _INFERRED}
        if options.get("rules") == "huggingface":
            options = {"max_chars_per_word": 100, "keep_special_tokens": None} | options
        if "lower_case" not in options:
            options["lower_case"] = looks_uncased(tokens)
        return cls(**{"strip_accents": options["lower_case"]} | options)

    @property
    def five(self) -> set[str]:
        """The special tokens that have a role."""
        return {getattr(self, name) for name in SPECIAL_TOKENS}

    @property
    def keeps_all(self) -> bool:
        return self.keep_special_tokens in (True, None)

    @property
    def kept_by_name(self) -> tuple[str, ...]:
        kept = self.keep_special_tokens
        return kept if isinstance(kept, tuple) else ()

    def for_core(self, ids: Mapping[str, int]) -> dict[str, int | str]:
        """Returns the options as a serialized vocabulary states them."""
        lines: dict[str, int | str] = {name: int(getattr(self, name)) for name in _FLAGS}
        lines["keep_special_tokens"] = int(self.keeps_all)
        lines["max_chars_per_word"] = self.max_chars_per_word
        lines |= {
            name.replace("token", "id"): ids.get(getattr(self, name), -1) for name in SPECIAL_TOKENS
        }
        if self.kept_by_name:
            lines["kept_ids"] = " ".join(str(ids[token]) for token in self.kept_by_name)
        return lines | ({"huggingface_rules": 1} if self.rules == "huggingface" else {})


def _check(name: str, value: Unchecked) -> Any:
    if name == "rules":
        return arguments.choice(name, value, get_args(Rules))
    if name == "keep_special_tokens" and isinstance(value, list | tuple | set | frozenset):
        return tuple(sorted({arguments.string(name, token) for token in value})) or False
    if name == "keep_special_tokens" and isinstance(value, str):
        raise TypeError(f"{name}={arguments.describe(value)} is not a bool or a list; wrap it.")
    if name in (*_FLAGS, "keep_special_tokens"):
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
