"""What a checkpoint states about the rows that its model takes."""

import dataclasses
from collections.abc import Mapping

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._base.types import Json

# Their positions begin after the id of padding, as fairseq's do.
_OFFSET_POSITIONS = ("roberta", "xlm-roberta", "camembert", "longformer", "mpnet")
_WITHOUT_SEGMENTS = (*_OFFSET_POSITIONS, "distilbert", "modernbert", "deberta-v2")


@dataclasses.dataclass(frozen=True)
class ModelSpec:
    """The defaults are those of Google's BERT. None of this changes a text's ids."""

    max_seq_length: int | None = None
    trim: str = "round_robin"
    first_position: int | None = None
    backbone_takes_segments: bool = True  # Decides the keys of the layout "keras_hub".
    tokenizer_gives_segments: bool = True  # Decides those of "huggingface".

    def stored(self) -> dict[str, Json]:
        return {k: v for k, v in vars(self).items() if v != getattr(UNSTATED, k)}


UNSTATED = ModelSpec()


def of_checkpoint(
    tokenizer: Mapping[str, Json],
    model: Mapping[str, Json],
    sentence_bert: Mapping[str, Json],
    has_berts_class: bool,
) -> ModelSpec:
    """Takes the contents of tokenizer_config.json, config.json and sentence_bert_config.json."""
    is_distilled = str(tokenizer.get("tokenizer_class")).startswith("DistilBert")
    kind = model.get("model_type", "distilbert" if is_distilled else None)
    first = None if kind is None else 0
    if kind in _OFFSET_POSITIONS:
        first = arguments.integer("pad_token_id", model.get("pad_token_id", 1)) + 1
    positions = length_in(model, "max_position_embeddings")
    stated = (
        length_in(sentence_bert, "max_seq_length")
        or length_in(tokenizer, "model_max_length")
        or length_in(tokenizer, "max_len")
    )
    names = tokenizer.get("model_input_names")
    return ModelSpec(
        shortest(stated, positions and positions - (first or 0)),
        "longest_first",
        first,
        backbone_takes_segments=kind not in _WITHOUT_SEGMENTS,
        tokenizer_gives_segments=(
            has_berts_class and not is_distilled if names is None else "token_type_ids" in names
        ),
    )


def length_in(config: Mapping[str, Json], key: str) -> int | None:
    """A placeholder, such as 1e30 or -1, is no length."""
    value = config.get(key)
    if isinstance(value, bool) or not isinstance(value, int | float | None):
        raise TypeError(f"{key}={arguments.describe(value)} is no length")
    return int(value) if value and 0 < value <= _core.MAX_ROW_LENGTH else None


def shortest(*lengths: int | None) -> int | None:
    return min(filter(None, lengths), default=None)
