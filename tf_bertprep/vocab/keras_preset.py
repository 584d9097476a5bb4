"""The folder of a keras-hub preset, whose tokenizer.json is a Keras layer's config."""

from tf_bertprep._base.messages import warn
from tf_bertprep.vocab import json_formats
from tf_bertprep.vocab.json_formats import Settings
from tf_bertprep.vocab.options import Options

VOCAB_FILE = "assets/tokenizer/vocabulary.txt"

_KEYS = {
    "lower_case": "lowercase",
    "keep_special_tokens": "special_tokens_in_strings",
    "unk_token": "oov_token",
}
_BERTS_VALUES = {"split": True, "suffix_indicator": "##"}


def read_settings(path: str) -> Settings:
    description = json_formats.read_object(path)
    with json_formats.expecting_layout(path):
        config = description["config"]
        for key, value in _BERTS_VALUES.items():
            if config.get(key, value) != value:
                warn(f"{path}: {key} is not used; text is split as in BERT.")
        settings = {name: config[key] for name, key in _KEYS.items() if key in config}
        # Google's presets leave it off, though their models were trained without accents.
        settings |= {"strip_accents": True} if config.get("strip_accents") else {}
        Options.resolve([], **settings)
    return settings
