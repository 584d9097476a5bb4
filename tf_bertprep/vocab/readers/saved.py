"""Reads what `Vocab.save` wrote. docs/formats.md defines it."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import msgspec

from tf_bertprep import _core
from tf_bertprep._base.messages import check_format
from tf_bertprep._base.types import Json
from tf_bertprep.vocab import json_formats, options
from tf_bertprep.vocab.description import Description
from tf_bertprep.vocab.json_formats import CONFIG_FILE, VOCAB_FILE
from tf_bertprep.vocab.models import ids_only
from tf_bertprep.vocab.options import Rules
from tf_bertprep.vocab.readers import model_inputs
from tf_bertprep.vocab.readers.files import Files
from tf_bertprep.vocab.spec import UNSTATED, CheckpointSpec

FORMAT_VERSION = 4
VERSION_KEY = "tf_bertprep_format"
RULES_KEY = "tf_bertprep_rules"
SPEC_KEY = "tf_bertprep_model"
SEAL_KEY = "tf_bertprep_seal"


class _Seal(msgspec.Struct):
    """A fingerprint of a saved config, which shows whether another tool has rewritten it since."""

    # A digest of the config's keys. A tool that saves the config again keeps this package's keys,
    # but adds or drops others.
    keys: str
    model_max_length: Any


class _OurKeys(msgspec.Struct, rename={"spec": SPEC_KEY, "seal": SEAL_KEY}):
    spec: CheckpointSpec = UNSTATED
    seal: _Seal | None = None  # Absent before version 4 of the format.


def seal_of(config: Mapping[str, Json]) -> dict[str, Json]:
    keys = sorted(config.keys() - {SEAL_KEY, "model_max_length"})
    seal = _Seal(_core.digest(ascii(keys).encode()), config.get("model_max_length"))
    return msgspec.structs.asdict(seal)


def is_ours(files: Files) -> bool:
    """Whether this package was the last to save the tokenizer."""
    config = files.json(CONFIG_FILE)
    if VERSION_KEY not in config:
        return False
    check_format(files.path(CONFIG_FILE), version := config[VERSION_KEY], FORMAT_VERSION)
    if seal := files.typed(CONFIG_FILE, _OurKeys).seal:
        return bool(seal.keys == seal_of(config)["keys"])
    # Configs before version 4 have no seal. For WordPiece they came with `added_tokens_decoder`
    # (from version 2) and a vocab.txt, and transformers 5 writes neither.
    if "do_lower_case" in config:
        has_added_tokens = version == 1 or "added_tokens_decoder" in config
        return has_added_tokens and bool(files.find(VOCAB_FILE))
    return True


def rules_of(files: Files) -> Rules:
    with json_formats.expecting_layout(files.path(CONFIG_FILE)):
        stated = options.checked({"rules": files.json(CONFIG_FILE).get(RULES_KEY)})
    rules: Rules = stated.get("rules", "google")
    return rules


def options_of(files: Files) -> dict[str, Any]:
    """Returns the saved options that transformers' own config keys cannot express."""
    config = files.config
    if (kept := config.options.get("keep_special_tokens")) is not None:
        return {"keep_special_tokens": kept}
    # Version 2 could not save None, and recognized special tokens in corpora too, which is True.
    is_kept = config.values[VERSION_KEY] == 2 and not config.settings.split_special_tokens
    return {"keep_special_tokens": True} if is_kept else {}


def spec_of(files: Files, tokenizer: Description) -> CheckpointSpec:
    """Returns the saved `CheckpointSpec`, unless the user has since edited `model_max_length` or
    saved a model's config.json in the folder. Either of those takes precedence.
    """
    ours, stated = files.typed(CONFIG_FILE, _OurKeys), files.config.settings.model_max_length
    saved, length = ours.spec, model_inputs.as_length(stated)
    # Before version 4, a config with no saved length could keep another tool's stale
    # `model_max_length`, which must be ignored.
    if not ours.seal:
        is_changed = saved.max_seq_length and length
    elif files.model.model_type:
        of_model = model_inputs.read(files, tokenizer)
        return dataclasses.replace(of_model, prompt=of_model.prompt or saved.prompt)
    else:
        is_changed = files.config.values.get("model_max_length") != ours.seal.model_max_length
    return dataclasses.replace(saved, max_seq_length=length) if is_changed else saved


def read_ids(path: str) -> Description:
    stored = json_formats.read_object(path)
    check_format(path, stored.pop(ids_only.VERSION_KEY, None), ids_only.FORMAT_VERSION)
    try:
        return Description(
            ids_only.table_of(stored.pop("size", None), **stored), ids_only.IdsOnly()
        )
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from None
