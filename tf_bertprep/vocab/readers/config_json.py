"""Parses and validates a tokenizer_config.json."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from tf_bertprep._base.types import Json
from tf_bertprep.vocab import json_formats, options
from tf_bertprep.vocab.added_tokens import AddedToken
from tf_bertprep.vocab.models.wordpiece import CONFIG_KEYS
from tf_bertprep.vocab.options import ROLES

SIDES = ("padding_side", "truncation_side")
LISTS = ("extra_special_tokens", "additional_special_tokens")
# Keys that only this package reads; transformers ignores them.
OUR_OPTIONS = ("max_chars_per_word", "keep_special_tokens")
# Config keys that this package does not implement, each with the values that mean BERT's behaviour
# and so are harmless.
BERTS_VALUES: dict[str, tuple[Json, ...]] = {
    "never_split": (None, []),
    "do_basic_tokenize": (None, True),
    "word_tokenizer_type": (None, "basic"),
    "subword_tokenizer_type": (None, "wordpiece"),
    **dict.fromkeys(SIDES, (None, "right")),
}


class Settings(msgspec.Struct, frozen=True):
    """The keys of tokenizer_config.json other than tokens. None means the class's default."""

    tokenizer_class: str | None = None
    model_max_length: float | None = None
    max_len: float | None = None
    model_input_names: list[str] | None = None
    split_special_tokens: bool | None = None
    do_lower_case: bool | None = None
    keep_accents: bool | None = None
    add_prefix_space: bool | None = None
    trim_offsets: bool | None = None
    split_by_punct: bool | None = None


class _TokenConfig(msgspec.Struct):
    added_tokens_decoder: dict[int, dict[str, Any]] | None = None
    extra_special_tokens: list[Any] | dict[str, Any] | None = None
    additional_special_tokens: list[Any] | None = None


@dataclasses.dataclass(frozen=True)
class Config:
    """A parsed tokenizer_config.json, or a special_tokens_map.json, which has the same keys."""

    path: str
    values: dict[str, Json]
    settings: Settings
    options: dict[str, Any]  # The options of `Vocab` that the file sets, other than tokens.
    # Special tokens by key, such as "mask_token". A value of None disables that token.
    named: dict[str, Json]
    listed: list[AddedToken]
    added: dict[int, AddedToken] | None

    @classmethod
    def of(cls, values: dict[str, Json], path: str) -> "Config":
        keys = CONFIG_KEYS | {"keep_special_tokens": "keep_special_tokens"}
        with json_formats.expecting_layout(path):
            stated = options.checked(
                {k: values[v] for k, v in keys.items() if values.get(v) is not None}
            )
            named = dict(named_tokens(values))
            options.checked(
                {k: AddedToken.of(v).content for k, v in named.items() if v and k in ROLES}
            )
            tokens = msgspec.convert(values, _TokenConfig, str_keys=True)
            extra = tokens.extra_special_tokens or tokens.additional_special_tokens or []
            listed = extra.values() if isinstance(extra, dict) else extra
            added = tokens.added_tokens_decoder
            return cls(
                path,
                values,
                msgspec.convert(values, Settings),
                stated,
                named,
                [AddedToken.of(each, special=True) for each in listed],
                None if added is None else {i: AddedToken.of(each) for i, each in added.items()},
            )

    @property
    def unsupported_keys(self) -> list[str]:
        return [key for key, berts in BERTS_VALUES.items() if self.values.get(key) not in berts]


def named_tokens(values: Mapping[str, Json]) -> Iterator[tuple[str, Json]]:
    for key, value in values.items():
        if key in ROLES or (key.endswith("_token") and isinstance(value, str | dict)):
            yield key, value
