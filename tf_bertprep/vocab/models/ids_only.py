"""The vocabulary of a tokenizer that is not WordPiece: a size, and the special ids.

Its tokens are only names, such as "<17>" and "[MASK]", for `pieces` and `show`.
"""

import os
from collections.abc import Iterable, Sequence
from typing import Any

from tf_bertprep import _core
from tf_bertprep._base import arguments, file_system
from tf_bertprep._base.messages import check_format
from tf_bertprep._base.types import Unchecked
from tf_bertprep.vocab import json_formats
from tf_bertprep.vocab.added_tokens import SPECIAL, Traits
from tf_bertprep.vocab.options import Options
from tf_bertprep.vocab.readers.transformers import Loaded

FILE = "special_ids.json"
_FORMAT_VERSION = 2
_VERSION_KEY = "tf_bertprep_ids"
_ROLES = ("cls", "sep", "mask", "pad", "unk")


def describe(size: int, special_ids: Iterable[int] = (), **roles: Unchecked) -> Loaded:
    size = arguments.in_range("size", size, 1, _core.MAX_VOCAB_TOKENS)
    ids = {
        role: arguments.in_range(f"{role}_id", roles.get(f"{role}_id"), 0, size - 1)
        for role in _ROLES
        if role != "unk" or roles.get("unk_id") is not None
    }
    tokens = [f"<{id_}>" for id_ in range(size)]
    for role, id_ in reversed(ids.items()):  # One id may have two roles.
        tokens[id_] = f"[{role.upper()}]"
    names: dict[str, Any] = {f"{role}_token": tokens[id_] for role, id_ in ids.items()}
    if not isinstance(special_ids, Iterable):
        raise TypeError(f"special_ids={arguments.describe(special_ids)} is not a list; wrap it.")
    others = {arguments.in_range("special_ids", id_, 0, size - 1) for id_ in special_ids}
    added = dict.fromkeys(sorted(others - set(ids.values())), SPECIAL)
    return Loaded(tokens, {"lower_case": False, **names}, Traits(added, ids_only=True))


def read(path: str) -> Loaded:
    stored = json_formats.read_object(path)
    check_format(path, stored.pop(_VERSION_KEY, None), _FORMAT_VERSION)
    try:
        return describe(stored.pop("size", None), **stored)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from None


def save(folder: str, tokens: Sequence[str], options: Options, traits: Traits) -> None:
    names = {f"{role}_id": getattr(options, f"{role}_token") for role in _ROLES}
    stored: dict[str, Any] = {_VERSION_KEY: _FORMAT_VERSION, "size": len(tokens)}
    stored |= {name: tokens.index(token) for name, token in names.items() if token in tokens}
    stored["special_ids"] = list(traits.added)
    file_system.make_folder(folder)
    file_system.write_text(os.path.join(folder, FILE), json_formats.render(stored))
