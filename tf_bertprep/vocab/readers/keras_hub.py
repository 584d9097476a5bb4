"""The folder of a keras-hub preset, whose JSON files are the configs of Keras layers."""

import dataclasses

from tf_bertprep._base.messages import warn
from tf_bertprep._base.types import Json
from tf_bertprep.vocab import json_formats, stored
from tf_bertprep.vocab.json_formats import Settings
from tf_bertprep.vocab.options import Options
from tf_bertprep.vocab.readers.transformers import MODEL_FILE, TOKENIZER_FILE, Finder, Loaded
from tf_bertprep.vocab.spec import ModelSpec, length_in, shortest

VOCAB_FILE = "assets/tokenizer/vocabulary.txt"
_PREPROCESSOR_FILE = "preprocessor.json"

_KEYS = {
    "lower_case": "lowercase",
    "strip_accents": "strip_accents",
    "keep_special_tokens": "special_tokens_in_strings",
    "unk_token": "oov_token",
}
_BERTS_VALUES = {"split": True, "suffix_indicator": "##"}


def read_our_layer(find: Finder) -> Loaded | None:
    """A task that was saved with one of this package's layers has its vocabulary in that."""
    if not (path := find(_PREPROCESSOR_FILE)):
        return None
    config = json_formats.read_object(path).get("config")
    if not isinstance(config, dict) or stored.LAYER_FORMAT_KEY not in config:
        return None
    with json_formats.expecting_layout(path):
        loaded = stored.of_layer(config)
        rows = {name: config[name] for name in ("max_seq_length", "trim")}
    return loaded._replace(model=dataclasses.replace(loaded.model, **rows))


def read_settings(find: Finder) -> Settings:
    if not (path := find(TOKENIZER_FILE)):
        return {"strip_accents": None}
    description = json_formats.read_object(path)
    with json_formats.expecting_layout(path):
        config = description["config"]
        for key, value in _BERTS_VALUES.items():
            if config.get(key, value) != value:
                warn(f"{path}: {key} is not used; text is split as in BERT.")
        settings = {name: config[key] for name, key in _KEYS.items() if key in config}
        Options.resolve([], **settings)
    return {"strip_accents": False} | settings


def read_model(folder: str, find: Finder) -> ModelSpec:
    def layer(name: str) -> dict[str, Json]:
        return json_formats.read_object(path) if (path := find(name)) else {}

    layers = [layer(name) for name in (MODEL_FILE, _PREPROCESSOR_FILE, TOKENIZER_FILE)]
    with json_formats.expecting_layout(folder):
        backbone, preprocessor, _ = (each.get("config", {}) for each in layers)
        length = shortest(
            length_in(preprocessor, "sequence_length"), length_in(backbone, "max_sequence_length")
        )
        is_distilled = any(each.get("class_name", "").startswith("DistilBert") for each in layers)
    trim = preprocessor.get("truncate", "round_robin")
    return ModelSpec(length, trim, backbone_takes_segments=not is_distilled)
