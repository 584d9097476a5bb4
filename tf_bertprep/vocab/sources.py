"""Finds a vocabulary's files, from a path, a URL or a name on the hub."""

import os
import re

from tf_bertprep import _core
from tf_bertprep._base import arguments, file_system
from tf_bertprep._base.types import Unchecked
from tf_bertprep.vocab import ids_only, keras_preset, text_format
from tf_bertprep.vocab.checkpoint import TOKENIZER_FILE, VOCAB_FILE, Checkpoint, Finder, Loaded
from tf_bertprep.vocab.options import Rules
from tf_bertprep.vocab.tokenizer_json import TokenizerFile
from tf_bertprep.vocab.traits import BERTS

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


def read(
    source: Unchecked, rules: Rules | None, revision: str | None, subfolder: str | None
) -> Loaded:
    if not isinstance(source, str | os.PathLike):
        raise TypeError(
            f"source={arguments.describe(source)} is not a path or a name; "
            "for a list of tokens, use Vocab(tokens)."
        )
    path = os.path.expanduser(source)
    if file_system.is_folder(path) or file_system.exists(path):
        if revision is not None:
            raise ValueError(
                f"revision={revision!r} is for the hub, and {path} is a path; drop it."
            )
        path = os.path.join(path, subfolder) if subfolder else path
        if file_system.is_folder(path):
            return _read_folder(path, rules)
        if file_system.exists(path):
            return _read_file(path, rules)
    elif isinstance(source, str) and _HUB_NAME.fullmatch(path) and not _is_file_name(path):
        from tf_bertprep.vocab import hub  # Slow to import.

        with hub.Model(path, revision, subfolder) as model:
            return _read_model(path, model.find, rules)
    raise FileNotFoundError(f"No vocabulary at {path!r}: there is no such file or folder.")


def is_token_file(path: str) -> bool:
    return (
        file_system.exists(path)
        and not file_system.is_folder(path)
        and not path.lower().endswith(".json")
    )


def read_tokens(path: str) -> list[str]:
    return text_format.parse(file_system.read_text(path, _core.MAX_VOCAB_BYTES), path)


def with_tokens(path: str, tokens: list[str], rules: Rules | None = None) -> Loaded:
    """Returns what `read` would, if the file at `path` had these tokens."""
    return _beside(path, VOCAB_FILE, rules).with_tokens(tokens)


def _is_file_name(path: str) -> bool:
    return path.lower().endswith((".txt", ".json"))


def _in_folder(folder: str) -> Finder:
    def find(name: str) -> str | None:
        path = os.path.join(folder, name)
        return path if file_system.exists(path) else None

    return find


def _beside(path: str, usual_name: str, rules: Rules | None) -> Checkpoint:
    """A file of another name stands alone."""
    folder, name = os.path.split(path)
    return Checkpoint(path, _in_folder(folder) if name == usual_name else lambda _: None, rules)


def _read_file(path: str, rules: Rules | None) -> Loaded:
    if os.path.basename(path) == ids_only.FILE:
        return ids_only.read(path)
    if path.lower().endswith(".json"):
        return _beside(path, TOKENIZER_FILE, rules).with_file(TokenizerFile.read(path))
    return with_tokens(path, read_tokens(path), rules)


def _read_folder(path: str, rules: Rules | None) -> Loaded:
    find = _in_folder(path)
    if not find(VOCAB_FILE) and (preset := find(keras_preset.VOCAB_FILE)):
        config = find(TOKENIZER_FILE)
        settings = keras_preset.read_settings(config) if config else {}
        return Loaded(read_tokens(preset), settings | {"rules": rules}, BERTS)
    if not (ids := find(ids_only.FILE)):
        return _read_model(path, find, rules)
    if find(VOCAB_FILE):
        raise ValueError(f"{path} has both {ids_only.FILE} and {VOCAB_FILE}; name the one to read.")
    return ids_only.read(ids)


def _read_model(name: str, find: Finder, rules: Rules | None) -> Loaded:
    checkpoint = Checkpoint(name, find, rules)
    for file in (VOCAB_FILE, TOKENIZER_FILE)[:: 1 if checkpoint.is_googles else -1]:
        if path := find(file):
            is_text = file == VOCAB_FILE
            return (
                checkpoint.with_tokens(read_tokens(path))
                if is_text
                else checkpoint.with_file(TokenizerFile.read(path))
            )
    if find("merges.txt"):
        raise ValueError(f"{name} holds a 'BPE' model; only WordPiece, as in BERT, is read.")
    raise FileNotFoundError(f"{name} has no {VOCAB_FILE} or {TOKENIZER_FILE}; check the name.")
