"""Implements `Vocab.save`, which refuses to write files that would load as a different vocabulary.

docs/formats.md defines the files.
"""

import os

from tf_bertprep._base import file_system
from tf_bertprep._base.types import Json
from tf_bertprep.vocab import json_formats, text_format
from tf_bertprep.vocab.added_tokens import AddedToken
from tf_bertprep.vocab.description import Description
from tf_bertprep.vocab.json_formats import CONFIG_FILE
from tf_bertprep.vocab.models.wordpiece import CONFIG_KEYS, as_wordpiece
from tf_bertprep.vocab.readers import classes, config_json, saved, sources

# Keys that are dropped from an existing config, since they describe the tokenizer being replaced.
_STALE_KEYS = {
    *config_json.LISTS,
    *config_json.OUR_OPTIONS,
    *config_json.BERTS_VALUES.keys() - config_json.SIDES,
    *CONFIG_KEYS.values(),
    *("add_prefix_space", "keep_accents", saved.RULES_KEY),
}


def save(path: str, description: Description) -> None:
    path = os.path.expanduser(path)
    if path.lower().endswith(".json"):
        raise ValueError(f"path={path!r} names a JSON file; pass a folder or a .txt file.")
    if path.lower().endswith(".txt"):
        _save_tokens_alone(path, description)
        return
    files = description.model.files(description.table)
    if isinstance(own := files.get(CONFIG_FILE), dict):
        files[CONFIG_FILE] = _config(os.path.join(path, CONFIG_FILE), description, own)
    texts = {k: v if isinstance(v, str) else json_formats.render(v) for k, v in files.items()}
    file_system.make_folder(path)
    # The config is written first. If saving is interrupted, tokens with no config would load
    # silently with the wrong options.
    for name in sorted(texts, key=lambda name: name != CONFIG_FILE):
        file_system.write_text(os.path.join(path, name), texts[name])


def _save_tokens_alone(path: str, description: Description) -> None:
    model = as_wordpiece(description.model, f"The file {path!r}", "pass a folder")
    pieces = model.pieces(description.table)
    text, reloaded = text_format.render(pieces), sources.with_lines(path, list(pieces))
    own, back = (vars(d.model.options) | vars(d.table.special) for d in (description, reloaded))
    lost = [f"{name}={value!r}" for name, value in own.items() if back[name] != value]
    if reloaded.model.stored(reloaded.table) != model.stored(description.table):
        lost.append("its own added tokens and template")
    if reloaded.spec != description.spec:
        lost.append("its checkpoint's input settings")
    if lost:
        raise ValueError(
            f"{path} would hold the tokens alone, and load without {', '.join(lost)}; "
            "save to a folder to keep the options."
        )
    file_system.make_folder(os.path.dirname(path) or os.curdir)
    file_system.write_text(path, text)


def _config(path: str, description: Description, of_model: dict[str, Json]) -> dict[str, Json]:
    """Returns the tokenizer_config.json to save. Keys of an existing config at `path` are kept if
    they still apply.
    """
    existing = json_formats.read_object(path) if file_system.exists(path) else {}
    table, spec, rules = description.table, description.spec, description.model.options.rules
    with json_formats.expecting_layout(path):
        stale = _STALE_KEYS | {
            key
            for key, value in config_json.named_tokens(existing)
            if not value or AddedToken.of(value).content not in table.special_ids
        }
    config = {key: value for key, value in existing.items() if key not in stale}
    config |= {"tokenizer_class": "PreTrainedTokenizerFast"} | of_model
    if (
        classes.named(config["tokenizer_class"])
        is classes.BERT
        is classes.named(existing.get("tokenizer_class"))
    ):
        config["tokenizer_class"] = existing["tokenizer_class"]

    names: dict[str, Json] = dict(table.special.by_role)
    if rules == "huggingface":
        config[saved.RULES_KEY] = rules
        # A special token such as [MASK] that the vocabulary lacks is saved as null, or transformers
        # would add it.
        names = {
            role: token if token in table.special_ids else None for role, token in names.items()
        }
    added = table.all_added()
    others = [each.content for each in added.values() if each.flags.special]
    if others := [token for token in others if token not in names.values()]:
        config[config_json.LISTS[1]] = others
    config |= names | {
        "keep_special_tokens": table.special.keep_special_tokens,
        "split_special_tokens": table.special.keep_special_tokens is False,
        # This key stops transformers from reading older token files in the same folder.
        "added_tokens_decoder": {str(id_): each.stated() for id_, each in added.items()},
        "model_input_names": [
            "input_ids",
            *["token_type_ids"] * spec.tokenizer_gives_segments,
            "attention_mask",
        ],
        saved.SPEC_KEY: spec.stored(),
        saved.VERSION_KEY: saved.FORMAT_VERSION,
    }
    if spec.max_seq_length:
        config["model_max_length"] = spec.max_seq_length
    return dict(sorted((config | {saved.SEAL_KEY: saved.seal_of(config)}).items()))
