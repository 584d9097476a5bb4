"""Hugging Face's tokenizer_config.json, and the older files that it has replaced."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Literal

from tf_bertprep._base.messages import check_format
from tf_bertprep._base.types import Json
from tf_bertprep.vocab import json_formats
from tf_bertprep.vocab.added_tokens import Traits
from tf_bertprep.vocab.json_formats import Entry, Settings
from tf_bertprep.vocab.options import SPECIAL_TOKENS, Options
from tf_bertprep.vocab.spec import ModelSpec

# How transformers builds the tokenizer: by a class's own recipe, or as tokenizer.json says.
Recipe = Literal["bert", "mpnet", "file"]

VERSION_KEY = "tf_bertprep_format"
RULES_KEY = "tf_bertprep_rules"
_MODEL_KEY = "tf_bertprep_model"
_FORMAT_VERSION = 3
SIDES = ("padding_side", "truncation_side")
OUR_OPTIONS = ("max_chars_per_word", "keep_special_tokens")  # transformers reads neither.
_KEYS = {name: name for name in (*OUR_OPTIONS, "strip_accents")} | {
    "lower_case": "do_lower_case",
    "split_cjk": "tokenize_chinese_chars",
}
_LISTS = ("extra_special_tokens", "additional_special_tokens")
# Keys that would change the rows, and the values with which they do not.
_BERTS_VALUES: dict[str, tuple[Json, ...]] = {
    "never_split": (None, []),
    "do_basic_tokenize": (None, True),
    "word_tokenizer_type": (None, "basic"),
    "subword_tokenizer_type": (None, "wordpiece"),
    **dict.fromkeys(SIDES, (None, "right")),
}
_BERTS_CLASSES = """Bert ConvBert DistilBert DPRContextEncoder DPRQuestionEncoder Electra LayoutLM
Lxmert MobileBert Realm RetriBert SqueezeBert"""
_BERTS_MODELS = """align bark bert blip bros chinese_clip convbert distilbert electra ernie flava
git grounding-dino layoutlm lxmert megatron-bert mm-grounding-dino mobilebert nezha nomic_bert
qdqbert realm retribert squeezebert tvp vilt visual_bert"""
_RECIPES: dict[str, Recipe] = {
    **{f"{name}Tokenizer": "bert" for name in _BERTS_CLASSES.split()},
    **dict.fromkeys(_BERTS_MODELS.split(), "bert"),
    **dict.fromkeys(["MPNetTokenizer", "mpnet"], "mpnet"),
    **dict.fromkeys(["PreTrainedTokenizer", "TokenizersBackend"], "file"),
}


def recipe_of(class_or_model_type: Json) -> Recipe | None:
    return _RECIPES.get(str(class_or_model_type).removesuffix("Fast"))


@dataclasses.dataclass
class Config:
    """Also special_tokens_map.json, which has the same keys."""

    values: dict[str, Json] = dataclasses.field(default_factory=dict)
    settings: Settings = dataclasses.field(default_factory=dict)
    # By key, as "mask_token". None says that there is no such token.
    named: dict[str, Json] = dataclasses.field(default_factory=dict)
    listed: list[Entry] = dataclasses.field(default_factory=list)
    added: dict[int, Entry] | None = None
    model: ModelSpec = dataclasses.field(default_factory=ModelSpec)  # If this package wrote it.

    @classmethod
    def read(cls, path: str) -> "Config":
        values = json_formats.read_object(path)
        check_format(path, values.get(VERSION_KEY, 1), _FORMAT_VERSION)
        with json_formats.expecting_layout(path):
            settings = {name: values[k] for name, k in _KEYS.items() if values.get(k) is not None}
            config = cls(values, settings, dict(_named(values)))
            config.model = ModelSpec(**values.get(_MODEL_KEY, {}))
            extra = values.get(_LISTS[0]) or values.get(_LISTS[1]) or []
            extra = extra.values() if isinstance(extra, dict) else extra
            config.listed = [Entry.of(each, special=True) for each in extra]
            if (added := values.get("added_tokens_decoder")) is not None:
                config.added = {_as_id(id_): Entry.of(each) for id_, each in added.items()}
            Options.resolve([], **settings, **config.special_tokens(), rules=config.rules)
        return config

    @property
    def rules(self) -> Json:
        return self.values.get(RULES_KEY, "google")

    @property
    def is_ours(self) -> bool:
        return VERSION_KEY in self.values

    @property
    def unlike_berts(self) -> list[str]:
        return [key for key, berts in _BERTS_VALUES.items() if self.values.get(key) not in berts]

    def kept_under_huggingfaces_rules(self) -> Json:
        """Version 2 had no way to leave it open, and kept them in a corpus too."""
        if self.rules == "huggingface" and "keep_special_tokens" in self.settings:
            return self.settings["keep_special_tokens"]
        if self.values.get("split_special_tokens"):
            return False
        return True if (self.rules, self.values.get(VERSION_KEY)) == ("huggingface", 2) else None

    def special_tokens(self) -> Settings:
        return {k: Entry.of(v).content for k, v in self.named.items() if v and k in SPECIAL_TOKENS}


def _as_id(key: str) -> int:
    if not key.isdecimal():
        raise TypeError(f"{key!r} is no id")
    return int(key)


def _named(values: Mapping[str, Json]) -> Iterator[tuple[str, Json]]:
    for key, value in values.items():
        if key in SPECIAL_TOKENS or (key.endswith("_token") and isinstance(value, str | dict)):
            yield key, value


def describe(
    options: Options,
    traits: Traits,
    model: ModelSpec,
    added: Mapping[int, Entry],
    existing: dict[str, Json],
) -> dict[str, Json]:
    """Returns a config with every option, which keeps the keys of `existing` that still hold."""
    special = [entry.content for entry in added.values() if entry.flags.special]
    stale = {
        key
        for key, value in _named(existing)
        if not value or Entry.of(value).content not in special
    }
    stale |= {*_LISTS, *OUR_OPTIONS, *_BERTS_VALUES, RULES_KEY, "split_special_tokens"}
    stale -= set(SIDES)
    config = {key: value for key, value in existing.items() if key not in stale}
    config |= {key: getattr(options, name) for name, key in _KEYS.items()}
    names = {name: getattr(options, name) for name in SPECIAL_TOKENS}
    if options.rules == "huggingface":
        config |= {RULES_KEY: options.rules}
        config |= {"split_special_tokens": options.keep_special_tokens is False}
        # transformers would add one that is missing.
        names = {name: token if token in special else None for name, token in names.items()}
    config |= names | _class_for(options, traits, config.get("tokenizer_class"))
    if others := [token for token in special if token not in names.values()]:
        config[_LISTS[1]] = others
    # With this key, transformers reads no older file that may lie beside it.
    config["added_tokens_decoder"] = {str(id_): entry.stated() for id_, entry in added.items()}
    if traits.other:  # Its own file has its added tokens, and says how text is normalized.
        unused = {"added_tokens_decoder", "add_prefix_space", *_KEYS.values()} - {
            "keep_special_tokens"
        }
        config = {key: value for key, value in config.items() if key not in unused}
    config["model_input_names"] = ["input_ids", "token_type_ids", "attention_mask"]
    if not model.tokenizer_gives_segments:
        config["model_input_names"].remove("token_type_ids")
    if model.max_seq_length:
        config["model_max_length"] = model.max_seq_length
    return config | {_MODEL_KEY: model.stored(), VERSION_KEY: _FORMAT_VERSION}


def _class_for(options: Options, traits: Traits, existing: Json) -> dict[str, Json]:
    """A model's own class ignores tokenizer.json, so it is named only where it would agree."""
    template = traits.double_separator, traits.number_segments, traits.trim_offsets
    is_berts = traits.clean_text and not traits.strip_marks and not traits.other
    if is_berts and options.max_chars_per_word == 100:
        if template == (False, True, False):
            return {
                "tokenizer_class": existing if recipe_of(existing) == "bert" else "BertTokenizer"
            }
        if template == (True, False, True):
            ends = {"bos_token": options.cls_token, "eos_token": options.sep_token}
            return {"tokenizer_class": "MPNetTokenizer", **ends}
    return {"tokenizer_class": "PreTrainedTokenizerFast"}
