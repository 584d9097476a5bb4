"""Converts a vocabulary to and from the plain data in a pickle or a Keras layer's config.

docs/formats.md defines both.
"""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from typing import Any

from tf_bertprep import _core
from tf_bertprep._base.messages import check_format
from tf_bertprep.vocab import options
from tf_bertprep.vocab.added_tokens import Flags
from tf_bertprep.vocab.description import Description
from tf_bertprep.vocab.models.ids_only import IdsOnly
from tf_bertprep.vocab.models.pipeline import digest_of
from tf_bertprep.vocab.models.wordpiece import Traits, WordPiece
from tf_bertprep.vocab.options import SpecialTokens, TextOptions
from tf_bertprep.vocab.readers import pipeline
from tf_bertprep.vocab.readers.tokenizer_json import TokenizerFile
from tf_bertprep.vocab.spec import CheckpointSpec
from tf_bertprep.vocab.template import Template
from tf_bertprep.vocab.token_table import TokenTable

LAYER_FORMAT_KEY, LAYER_FORMAT_VERSION = "tf_bertprep_format", 4


def for_pickle(description: Description) -> dict[str, Any]:
    table, model = description.table, description.model
    tokens, traits = model.stored(table)
    parts = {"traits": traits, "model": description.spec.stored()}
    return {"tokens": tokens, "options": vars(model.options) | vars(table.special) | parts}


def restored(tokens: Sequence[str], stored_options: Mapping[str, Any]) -> Description:
    stored = dict(stored_options)
    traits, spec = dict(stored.pop("traits", {})), CheckpointSpec(**stored.pop("model", {}))
    of_text, of_special = options.divided(stored)
    # JSON stores a tuple as a list.
    if isinstance(kept := of_special["keep_special_tokens"], list):
        of_special["keep_special_tokens"] = tuple(kept)
    special = SpecialTokens(**of_special)
    if "other" in traits:
        file = TokenizerFile.of(json.loads(traits["other"]), "The stored tokenizer")
        digest = traits.get("file_digest") or digest_of(file.pipeline)
        return pipeline.as_stated(file, special, lambda: digest).with_spec(spec)

    added = {i: Flags(**dict.fromkeys(names, True)) for i, *names in traits.pop("added", ())}
    of_template = [field.name for field in dataclasses.fields(Template) if field.name in traits]
    template = Template(**{name: traits.pop(name) for name in of_template})
    table = TokenTable(tuple(tokens), special, added, template)
    if traits.get("ids_only"):
        return Description(table, IdsOnly(), spec)
    return Description(table, WordPiece(TextOptions(**of_text), Traits(**traits)), spec)


def for_layer(description: Description) -> dict[str, Any]:
    stored = for_pickle(description)
    stored["tokens"] = "\n".join(stored["tokens"])
    return stored | {"digest": _digest(stored)}


def of_layer(config: Mapping[str, Any]) -> Description:
    check_format("The layer", config.get(LAYER_FORMAT_KEY, 1), LAYER_FORMAT_VERSION)
    stored = config["vocab"]
    if _digest(stored) != stored["digest"]:
        raise ValueError("The layer's tokens do not match their digest; it is damaged.")
    return restored(stored["tokens"].split("\n"), stored["options"])


def _digest(stored: Mapping[str, Any]) -> str:
    """Returns the checksum of the stored tokens. It covers the stored tokenizer.json too, which
    holds the tokens of BPE and Unigram.
    """
    pipeline_text = stored["options"].get("traits", {}).get("other", "")
    return _core.digest((stored["tokens"] + pipeline_text).encode())
