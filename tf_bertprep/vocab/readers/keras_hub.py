"""Reads a keras-hub preset, whose JSON files are the configs of Keras layers."""

import dataclasses
import tempfile
from typing import Any

import msgspec

from tf_bertprep._base.messages import warn
from tf_bertprep.vocab import json_formats, options, stored, text_format
from tf_bertprep.vocab.description import Description
from tf_bertprep.vocab.json_formats import CONFIG_FILE, MODEL_FILE, TOKENIZER_FILE
from tf_bertprep.vocab.options import Rules
from tf_bertprep.vocab.readers import model_inputs, older_files, transformers
from tf_bertprep.vocab.readers.files import Files, in_folder
from tf_bertprep.vocab.spec import CheckpointSpec

_PREPROCESSOR_FILE = "preprocessor.json"
_WORDPIECE_FILE = "assets/tokenizer/vocabulary.txt"
# Maps transformers' name for each tokenizer file to its path in a preset.
_ASSETS = {
    older_files.BPE_VOCAB_FILE: "assets/tokenizer/vocabulary.json",
    older_files.MERGES_FILE: "assets/tokenizer/merges.txt",
    older_files.SENTENCEPIECE_FILES[0]: "assets/tokenizer/vocabulary.spm",
}
# Maps a keras-hub class to its name in transformers, where the two differ.
_CLASSES = {"DebertaV3Tokenizer": "DebertaV2Tokenizer"}
_WITH_SEGMENTS = ("Albert",)  # The BPE and Unigram backbones that take `segment_ids`.

_KEYS = {
    "lower_case": "lowercase",
    "strip_accents": "strip_accents",
    "keep_special_tokens": "special_tokens_in_strings",
    "unk_token": "oov_token",
}
_BERTS_VALUES = {"split": True, "suffix_indicator": "##"}


class _Layer(msgspec.Struct):
    class_name: str = ""
    config: dict[str, Any] = {}


class _RowConfig(msgspec.Struct):
    """The length and truncation settings in the config of a backbone or a preprocessor."""

    max_sequence_length: int | None = None
    sequence_length: int | None = None
    truncate: str = "round_robin"


def read(files: Files, rules: Rules | None) -> Description | None:
    """Reads a keras-hub preset, or returns None if the folder is not one."""
    if stored.LAYER_FORMAT_KEY in (config := files.typed(_PREPROCESSOR_FILE, _Layer).config):
        return _of_our_layer(files, config).with_options(**options.checked({"rules": rules}))
    if path := files.find(_WORDPIECE_FILE):
        stated = _wordpiece_options(files) | {"rules": rules}
        description = Description.of_wordpiece(text_format.read(path), stated)
        names = (files.typed(name, _Layer).class_name for name in (MODEL_FILE, TOKENIZER_FILE))
        takes_segments = not any(name.startswith("DistilBert") for name in names)
    elif any(map(files.find, _ASSETS.values())):
        tokenizer = files.typed(TOKENIZER_FILE, _Layer)
        description = transformers.read(_as_transformers_files(files, tokenizer))
        description = description.with_options(**options.checked({"rules": rules}))
        takes_segments = tokenizer.class_name.startswith(_WITH_SEGMENTS)
    else:
        return None
    return description.with_spec(_spec_of(files, takes_segments))


def of_tokenizer(tokenizer: Any, rules: Rules | None) -> Description:
    with tempfile.TemporaryDirectory() as folder:
        tokenizer.save_to_preset(folder)
        found = read(Files(f"The {type(tokenizer).__name__}", in_folder(folder)), rules)
    if not found:
        raise ValueError(
            f"A {type(tokenizer).__name__} has no vocabulary of WordPiece, BPE or SentencePiece."
        )
    return found


def _of_our_layer(files: Files, config: dict[str, Any]) -> Description:
    """Reads the vocabulary from a preset whose preprocessor is one of this package's layers."""
    try:
        description = stored.of_layer(config)
        rows = {name: config[name] for name in ("max_seq_length", "trim")}
    except KeyError as error:
        raise ValueError(f"{files.path(_PREPROCESSOR_FILE)} lacks the key {error}.") from None
    rows["max_seq_length"] = rows["max_seq_length"] or description.spec.max_seq_length
    prompt = config.get("prefix") or ""
    return description.with_spec(dataclasses.replace(description.spec, **rows, prompt=prompt))


def _wordpiece_options(files: Files) -> dict[str, Any]:
    if not (path := files.find(TOKENIZER_FILE)):
        return {}
    config = files.typed(TOKENIZER_FILE, _Layer).config
    for key, value in _BERTS_VALUES.items():
        if config.get(key, value) != value:
            warn(f"{path}: {key} is not used; text is split as in BERT.")
    with json_formats.expecting_layout(path):
        stated = options.checked(
            {name: config[key] for name, key in _KEYS.items() if key in config}
        )
    return {"strip_accents": False} | stated


def _as_transformers_files(files: Files, tokenizer: _Layer) -> Files:
    config: dict[str, Any] = {
        "tokenizer_class": _CLASSES.get(tokenizer.class_name, tokenizer.class_name),
        "add_prefix_space": tokenizer.config.get("add_prefix_space"),
        "extra_special_tokens": tokenizer.config.get("unsplittable_tokens"),
    }
    return Files(
        files.name,
        lambda name: files.find(_ASSETS[name]) if name in _ASSETS else None,
        {CONFIG_FILE: config},
    )


def _spec_of(files: Files, takes_segments: bool) -> CheckpointSpec:
    def rows_of(name: str) -> _RowConfig:
        config = files.typed(name, _Layer).config
        with json_formats.expecting_layout(files.path(name)):
            return msgspec.convert(config, _RowConfig)

    backbone, preprocessor = rows_of(MODEL_FILE), rows_of(_PREPROCESSOR_FILE)
    lengths = map(
        model_inputs.as_length, (preprocessor.sequence_length, backbone.max_sequence_length)
    )
    length = model_inputs.shortest(*lengths)
    return CheckpointSpec(length, preprocessor.truncate, backbone_takes_segments=takes_segments)
