"""Finds a vocabulary's files, from a path, a URL or a name on the hub."""

import os
import re
from collections.abc import Callable, Sequence

from tf_bertprep import _core
from tf_bertprep._base import arguments, file_system
from tf_bertprep.vocab import json_formats, text_format
from tf_bertprep.vocab.json_formats import Settings

VOCAB_FILE = "vocab.txt"
CONFIG_FILE = "tokenizer_config.json"
SPECIAL_TOKENS_FILE = "special_tokens_map.json"
TOKENIZER_FILE = "tokenizer.json"
IDS_FILE = "special_ids.json"

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")

# Gives the path of one of a model's files, or None if the model has no such file.
Finder = Callable[[str], str | None]


def read(source: str | os.PathLike[str]) -> tuple[list[str], Settings]:
    """Returns the tokens, and the options that were stored with them."""
    if not isinstance(source, str | os.PathLike):
        raise TypeError(
            f"source={arguments.describe(source)} is not a path or a name; "
            "for a list of tokens, use Vocab(tokens)."
        )
    path = os.path.expanduser(source)
    if file_system.is_folder(path):
        return _read_model(path, _in_folder(path))
    if file_system.exists(path):
        if path.lower().endswith(".json"):
            return _read_tokenizer_file(path)
        tokens = read_tokens(path)
        return tokens, settings_beside(path, tokens)
    is_file_name = path.lower().endswith((".txt", ".json"))
    if isinstance(source, str) and _HUB_NAME.fullmatch(path) and not is_file_name:
        from tf_bertprep.vocab import hub  # Slow to import.

        return _read_model(path, hub.Model(path).find)
    raise FileNotFoundError(f"No vocabulary at {path!r}: there is no such file or folder.")


def ids_file(source: object) -> str | None:
    """Returns the file of a vocabulary from `Vocab.of_ids`, if that is what `source` holds."""
    if not isinstance(source, str | os.PathLike):
        return None
    path = os.path.expanduser(source)
    if not file_system.is_folder(path):
        return path if os.path.basename(path) == IDS_FILE else None
    find = _in_folder(path)
    if (found := find(IDS_FILE)) and find(VOCAB_FILE):
        raise ValueError(f"{path} has both {IDS_FILE} and {VOCAB_FILE}; name the one to read.")
    return found


def is_token_file(path: str) -> bool:
    return (
        file_system.exists(path)
        and not file_system.is_folder(path)
        and not path.lower().endswith(".json")
    )


def settings_beside(path: str, tokens: Sequence[str]) -> Settings:
    """Returns the settings that `read` would give a file of tokens at `path`."""
    folder, name = os.path.split(path)
    return _read_settings(tokens, _in_folder(folder)) if name == VOCAB_FILE else {}


def _in_folder(folder: str) -> Finder:
    def find(name: str) -> str | None:
        path = os.path.join(folder, name)
        return path if file_system.exists(path) else None

    return find


def read_tokens(path: str) -> list[str]:
    return text_format.parse(file_system.read_text(path, _core.MAX_VOCAB_BYTES), path)


def _read_tokenizer_file(path: str) -> tuple[list[str], Settings]:
    folder, name = os.path.split(path)
    tokens, settings = json_formats.read_tokenizer(path)
    return tokens, (
        _read_configs(tokens, _in_folder(folder)) if name == TOKENIZER_FILE else {}
    ) | settings


def _read_configs(tokens: Sequence[str], find: Finder) -> Settings:
    config = find(CONFIG_FILE)
    settings = json_formats.read_config(config) if config else {}
    # Older models name special tokens other than BERT's in a file with the config's keys.
    if settings.get("unk_token", "[UNK]") not in tokens and (special := find(SPECIAL_TOKENS_FILE)):
        return json_formats.read_config(special) | settings
    return settings


def _read_settings(tokens: Sequence[str], find: Finder) -> Settings:
    """Returns the settings for a vocab.txt."""
    settings = _read_configs(tokens, find)
    if "lower_case" in settings or not (tokenizer := find(TOKENIZER_FILE)):
        return settings
    _, described = json_formats.read_tokenizer(tokenizer)
    # Hugging Face writes 100 for every BERT, where Google's limit is 200.
    described.pop("max_chars_per_word", None)
    return described | settings


def _read_model(name: str, find: Finder) -> tuple[list[str], Settings]:
    if vocab := find(VOCAB_FILE):
        tokens = read_tokens(vocab)
        return tokens, _read_settings(tokens, find)
    if tokenizer := find(TOKENIZER_FILE):
        tokens, settings = json_formats.read_tokenizer(tokenizer)
        return tokens, _read_configs(tokens, find) | settings
    if find("merges.txt"):
        raise ValueError(f"{name} holds a 'BPE' model; only WordPiece, as in BERT, is read.")
    raise FileNotFoundError(f"{name} has no {VOCAB_FILE} or {TOKENIZER_FILE}; check the name.")
