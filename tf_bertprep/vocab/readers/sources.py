"""Finds a vocabulary's files, from a path, a URL or a name on the hub."""

import dataclasses
import os
import re
from collections.abc import Mapping

from tf_bertprep import _core
from tf_bertprep._base import arguments, file_system
from tf_bertprep._base.types import Unchecked
from tf_bertprep.vocab import text_format
from tf_bertprep.vocab.added_tokens import BERTS
from tf_bertprep.vocab.models import ids_only
from tf_bertprep.vocab.options import SPECIAL_TOKENS, Rules
from tf_bertprep.vocab.readers import keras_hub as keras_preset
from tf_bertprep.vocab.readers.transformers import (
    CONFIG_FILE,
    MODEL_FILE,
    TOKENIZER_FILE,
    VOCAB_FILE,
    Checkpoint,
    Finder,
    Loaded,
)

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_GOOGLES_RELEASE = re.compile(r"google-bert/.+|bert-(base|large)-[^/]+", re.IGNORECASE)


@dataclasses.dataclass(frozen=True)
class Origin:
    """The arguments of a call of `Vocab.load`, and of each `extend` after it."""

    source: Unchecked
    rules: Rules | None
    revision: str | None
    subfolder: str | None
    options: Mapping[str, Unchecked]
    extensions: tuple[tuple[tuple[str, ...], bool], ...] = ()

    def read(self, as_plain_bert: bool = False) -> Loaded:
        """Gives a model what its own tool gives it, or `as_plain_bert` what Google's would."""
        loaded = _read(self.source, self.rules, self.revision, self.subfolder, as_plain_bert)
        if loaded.traits.other:
            for name in self.options.keys() - {"keep_special_tokens", *SPECIAL_TOKENS}:
                raise TypeError(f"{self.source} is not WordPiece, so drop {name}=.")
        elif loaded.traits.ids_only and (self.options or self.rules):
            unused = min(self.options, default="rules")
            raise TypeError(f"{self.source} has ids and no tokens, so drop {unused}=.")
        given = {name: value for name, value in self.options.items() if value is not None}
        settings = dict(loaded.settings)
        if "lower_case" in given and settings.get("strip_accents") == settings.get("lower_case"):
            settings.pop("strip_accents", None)  # It followed the stored case, so it follows this.
        return loaded._replace(settings={**self.options, **settings, **given})


def _read(
    source: Unchecked,
    rules: Rules | None,
    revision: str | None,
    subfolder: str | None,
    as_plain_bert: bool,
) -> Loaded:
    if not isinstance(source, str | os.PathLike):
        raise TypeError(
            f"source={arguments.describe(source)} is not a path or a name; "
            "for a list of tokens, use Vocab(tokens)."
        )
    path = os.path.expanduser(source)
    if file_system.exists(path):
        if revision is not None:
            raise ValueError(
                f"revision={revision!r} is for the hub, and {path} is a path; drop it."
            )
        path = os.path.join(path, subfolder) if subfolder else path
        if file_system.is_folder(path):
            return _read_folder(path, rules, as_plain_bert)
        if file_system.exists(path):
            return _read_file(path, rules, as_plain_bert)
    elif isinstance(source, str) and _HUB_NAME.fullmatch(path) and not _is_file_name(path):
        from tf_bertprep.vocab.readers import hub  # Slow to import.

        is_googles = as_plain_bert or _GOOGLES_RELEASE.fullmatch(path)
        with hub.Model(path, revision, subfolder) as model:
            return _read_model(path, model.find, rules, is_transformers=not is_googles)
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
    return _beside(path, VOCAB_FILE, rules, is_transformers=False).with_tokens(tokens)


def _is_file_name(path: str) -> bool:
    return path.lower().endswith((".txt", ".json"))


def _in_folder(folder: str, query: str = "") -> Finder:
    def find(name: str) -> str | None:
        path = os.path.join(folder, name) + query
        return path if file_system.exists(path) else None

    return find


def _beside(path: str, usual_name: str, rules: Rules | None, is_transformers: bool) -> Checkpoint:
    """A file of another name stands alone."""
    address, query = file_system.split_query(path)
    folder, name = os.path.split(address)
    find = _in_folder(folder, query) if name == usual_name else lambda _: None
    return Checkpoint(path, find, rules, is_transformers)


def _read_file(path: str, rules: Rules | None, as_plain_bert: bool) -> Loaded:
    name = os.path.basename(file_system.split_query(path)[0])
    if name == ids_only.FILE:
        return ids_only.read(path)
    if name.lower().endswith(".json"):
        checkpoint = _beside(path, TOKENIZER_FILE, rules, is_transformers=not as_plain_bert)
        return checkpoint.with_description(path)
    return with_tokens(path, read_tokens(path), rules)


def _read_folder(path: str, rules: Rules | None, as_plain_bert: bool) -> Loaded:
    find = _in_folder(path)
    if not find(VOCAB_FILE) and (layer := keras_preset.read_our_layer(find)):
        return layer._replace(settings=layer.settings | ({"rules": rules} if rules else {}))
    if not find(VOCAB_FILE) and (preset := find(keras_preset.VOCAB_FILE)):
        tokens, settings = read_tokens(preset), keras_preset.read_settings(find) | {"rules": rules}
        if as_plain_bert:
            return Loaded(
                tokens, settings | {"strip_accents": settings["strip_accents"] or None}, BERTS
            )
        return Loaded(tokens, settings, BERTS, keras_preset.read_model(path, find))
    if not (ids := find(ids_only.FILE)):
        # Google's own downloads have none of these.
        has_config = any(map(find, (CONFIG_FILE, TOKENIZER_FILE, MODEL_FILE)))
        return _read_model(path, find, rules, is_transformers=has_config and not as_plain_bert)
    if find(VOCAB_FILE):
        raise ValueError(f"{path} has both {ids_only.FILE} and {VOCAB_FILE}; name the one to read.")
    return ids_only.read(ids)


def _read_model(name: str, find: Finder, rules: Rules | None, is_transformers: bool) -> Loaded:
    checkpoint = Checkpoint(name, find, rules, is_transformers)
    if checkpoint.is_googles and (path := find(VOCAB_FILE)):
        return checkpoint.with_tokens(read_tokens(path))
    if path := find(TOKENIZER_FILE):
        return checkpoint.with_description(path)
    if not checkpoint.is_googles and (path := find(VOCAB_FILE)):
        return checkpoint.with_tokens(read_tokens(path))
    if find("merges.txt"):
        raise ValueError(
            f"{name} holds a 'BPE' model and no {TOKENIZER_FILE}; save it with transformers."
        )
    raise FileNotFoundError(f"{name} has no {VOCAB_FILE} or {TOKENIZER_FILE}; check the name.")
