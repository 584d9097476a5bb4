"""Reads and writes Keras's JSON for a tokenizer, in which each table is itself a JSON string."""

import json
from typing import Any

from tf_bertprep._base import arguments
from tf_bertprep._base.messages import check_format
from tf_bertprep._base.types import Json

_FORMAT_VERSION = 1  # Version 1 is Keras's own format, so no version is written yet.
_NOTHING = type(None)
_ARGUMENTS: dict[str, Any] = {
    "num_words": int | float | _NOTHING,
    "filters": str | list | _NOTHING,
    "lower": int | _NOTHING,
    "split": str | _NOTHING,
    "char_level": int | _NOTHING,
    "oov_token": str | int | float | _NOTHING,
    "document_count": int,
}
_TABLES = ("word_counts", "word_docs", "index_docs", "index_word", "word_index")


def config_of(tokenizer: Any) -> dict[str, Json]:
    settings = {name: getattr(tokenizer, name) for name in _ARGUMENTS}
    return settings | {name: json.dumps(getattr(tokenizer, name)) for name in _TABLES}


def parse(text: str | bytes) -> tuple[dict[str, Json], dict[str, dict[Any, Any]]]:
    """Parses a tokenizer's JSON into its constructor arguments and its tables."""
    if not isinstance(text, str | bytes):
        raise TypeError(f"json_string={arguments.describe(text)} is not text; pass a file's text.")
    document = _object_in(text.removeprefix("\ufeff") if isinstance(text, str) else text, "it")
    check_format("The tokenizer", document.get("tf_bertprep_format", 1), _FORMAT_VERSION)
    if not isinstance(config := document.get("config"), dict):
        raise _refusal("it has no 'config'; for a WordPiece tokenizer.json, use Vocab.load")
    tables = {name: _table(name, config.pop(name, None)) for name in _TABLES}
    for name, value in config.items():
        if name not in _ARGUMENTS or not isinstance(value, _ARGUMENTS[name]):
            raise _refusal(f"it has {arguments.describe(name)}: {arguments.describe(value)}")

    # JSON keys are strings, so the key of a non-string token such as `oov_token=True` is restored.
    if not isinstance(token := config.get("oov_token"), str | _NOTHING):
        ids = [id_ for id_, word in tables["index_word"].items() if word == token]
        words = {word: id_ for word, id_ in tables["word_index"].items() if id_ not in ids}
        tables["word_index"] = dict.fromkeys([token], *ids) | words if ids else words
    return config, tables


def _table(name: str, text: Json) -> dict[Any, Any]:
    table = _object_in(text, name)
    if name != "index_word" and not all(isinstance(value, int) for value in table.values()):
        raise _refusal(f"{name} holds something other than integers")
    try:
        return {int(id_): v for id_, v in table.items()} if name.startswith("index") else table
    except ValueError:
        raise _refusal(f"{name} has a key that is no id") from None


def _object_in(text: Json, name: str) -> dict[str, Json]:
    try:
        value = json.loads(text)
    except (TypeError, ValueError, RecursionError) as error:
        raise _refusal(
            f"{name} is {'missing' if text is None else f'not JSON ({error})'}"
        ) from None
    if isinstance(value, str):
        raise _refusal(f"{name} is a string inside JSON; call json.loads on it first")
    if not isinstance(value, dict):
        raise _refusal(f"{name} is not an object")
    return value


def _refusal(fault: str) -> ValueError:
    return ValueError(f"This is not what Tokenizer.to_json writes: {fault}.")
