"""Hugging Face's tokenizer_config.json and tokenizer.json, as options of `Vocab`."""

import contextlib
import dataclasses
import json
from collections.abc import Iterable, Iterator
from typing import Any

from tf_bertprep import _core
from tf_bertprep._base import file_system
from tf_bertprep._base.messages import check_format, warn
from tf_bertprep._base.types import Json
from tf_bertprep.vocab.options import SPECIAL_TOKENS, Options
from tf_bertprep.vocab.tokens import in_id_order

Settings = dict[str, Json]

_VERSION_KEY = "tf_bertprep_format"
_VERSION = 1
_CONFIG_KEYS = {field.name: field.name for field in dataclasses.fields(Options)} | {
    "lower_case": "do_lower_case",
    "split_cjk": "tokenize_chinese_chars",
}
# Keys that would change how text is split, and the values with which they do not.
_BERTS_VALUES: dict[str, tuple[Any, ...]] = {
    "never_split": (None, []),
    "do_basic_tokenize": (None, True),
    "word_tokenizer_type": (None, "basic"),
    "subword_tokenizer_type": (None, "wordpiece"),
}


def read_object(path: str) -> dict[str, Json]:
    try:
        # JSON spends a few bytes around each token.
        parsed = json.loads(file_system.read_text(path, 4 * _core.MAX_VOCAB_BYTES))
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"{path} is not valid JSON: {error}.") from None
    if not isinstance(parsed, dict):
        raise ValueError(f"{path} holds no JSON object, so it is not a tokenizer's file.")
    return parsed


@contextlib.contextmanager
def _expecting_layout(path: str) -> Iterator[None]:
    try:
        yield
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is not laid out as such files are: {error}") from error


def _warn_of_added_words(added: Iterable[dict[str, Json]], path: str) -> None:
    if words := [token["content"] for token in added if not token.get("special")]:
        warn(f"{path}: added tokens such as {words[0]!r} are split like any other text.")


def read_config(path: str) -> Settings:
    config = read_object(path)
    check_format(path, config.get(_VERSION_KEY, 1), _VERSION)
    with _expecting_layout(path):
        if unused := [key for key, berts in _BERTS_VALUES.items() if config.get(key) not in berts]:
            warn(f"{path}: {unused[0]} is not used; text is split as in BERT.")
        added = (config.get("added_tokens_decoder") or {}).values()
        _warn_of_added_words(added, path)
        settings = {
            name: config[key] for name, key in _CONFIG_KEYS.items() if config.get(key) is not None
        }
        for name in SPECIAL_TOKENS:
            if isinstance(settings.get(name), dict):  # As transformers writes an AddedToken.
                settings[name] = settings[name]["content"]
        Options.resolve([], **settings)
    return settings


def render_config(options: Options, existing: dict[str, Json]) -> str:
    """Returns a config with every option, which keeps the other keys of `existing`."""
    ours = {key: getattr(options, name) for name, key in _CONFIG_KEYS.items()}
    config = {"tokenizer_class": "BertTokenizer"} | existing | ours | {_VERSION_KEY: _VERSION}
    return json.dumps(config, indent=2) + "\n"


def read_tokenizer(path: str) -> tuple[list[str], Settings]:
    description = read_object(path)
    with _expecting_layout(path):
        model = _wordpiece_model(description, path)
        settings = _normalizer_settings(description.get("normalizer"), path)
        settings["unk_token"] = model.get("unk_token", "[UNK]")
        if (limit := model.get("max_input_chars_per_word")) is not None:
            settings["max_chars_per_word"] = limit
        Options.resolve([], **settings)
        splitter = (description.get("pre_tokenizer") or {}).get("type")
        if splitter != "BertPreTokenizer":
            warn(f"{path}: its pre_tokenizer, {splitter!r}, is not used; words split as in BERT.")
        tokens = in_id_order(model["vocab"].items(), path)
        added = description.get("added_tokens") or []
        _warn_of_added_words(added, path)
        # As Hugging Face numbers them: in order after the model's, whatever ids the file states.
        new = dict.fromkeys(t["content"] for t in added if t["content"] not in model["vocab"])
        return [*tokens, *new], settings


def _wordpiece_model(description: dict[str, Json], path: str) -> dict[str, Json]:
    model = description.get("model")
    if not isinstance(model, dict):
        raise ValueError(
            f"{path} has no model; pass a vocab.txt, a tokenizer.json or their folder."
        )
    # Early files do not state their type.
    guess = "BPE" if "merges" in model else "Unigram" if "unk_id" in model else "WordPiece"
    if (kind := model.get("type", guess)) != "WordPiece":
        raise ValueError(f"{path} holds a {kind!r} model; only WordPiece, as in BERT, is read.")
    if (prefix := model.get("continuing_subword_prefix", "##")) != "##":
        raise ValueError(f"{path} marks suffixes with {prefix!r}; only '##' is read.")
    return model


def _normalizer_settings(normalizer: dict[str, Json] | None, path: str) -> Settings:
    settings = {"lower_case": False, "strip_accents": False, "split_cjk": False}
    steps = [] if normalizer is None else normalizer.get("normalizers", [normalizer])
    kinds = [step["type"] for step in steps]
    for kind, step in zip(kinds, steps, strict=True):
        if kind == "BertNormalizer":
            settings["lower_case"] = step.get("lowercase", True)
            strip = step.get("strip_accents")
            settings["strip_accents"] = settings["lower_case"] if strip is None else strip
            settings["split_cjk"] = step.get("handle_chinese_chars", True)
        elif kind == "Lowercase":
            settings["lower_case"] = True
        elif kind in ("NFD", "StripAccents") and {"NFD", "StripAccents"} <= set(kinds):
            settings["strip_accents"] = True
        else:
            raise ValueError(
                f"{path} uses the normalizer {kind!r}, which BERT does not; "
                "load its vocab.txt to use BERT's normalization."
            )
    return settings
