"""A vocabulary as a pickle or a layer's config holds it."""

from collections.abc import Mapping
from typing import Any

from tf_bertprep import _core
from tf_bertprep._base.messages import check_format
from tf_bertprep.vocab.added_tokens import Traits
from tf_bertprep.vocab.readers.transformers import Loaded
from tf_bertprep.vocab.spec import ModelSpec

LAYER_FORMAT_KEY, LAYER_FORMAT_VERSION = "tf_bertprep_format", 3


def restored(stored: Mapping[str, Any]) -> tuple[dict[str, Any], Traits, ModelSpec]:
    """Takes apart what is stored as a vocabulary's options."""
    options = dict(stored)
    return (
        options,
        Traits.restored(options.pop("traits", {})),
        ModelSpec(**options.pop("model", {})),
    )


def of_layer(config: Mapping[str, Any]) -> Loaded:
    check_format("The layer", config.get(LAYER_FORMAT_KEY, 1), LAYER_FORMAT_VERSION)
    stored = config["vocab"]
    if _core.digest(stored["tokens"].encode()) != stored["digest"]:
        raise ValueError("The layer's tokens do not match their digest; it is damaged.")
    return Loaded(stored["tokens"].split("\n"), *restored(stored["options"]))
