"""Reads the `CheckpointSpec` of a transformers or sentence-transformers checkpoint."""

import msgspec

from tf_bertprep import _core
from tf_bertprep.vocab.description import Description
from tf_bertprep.vocab.readers import classes
from tf_bertprep.vocab.readers.files import PROMPTS_FILE, Files
from tf_bertprep.vocab.spec import CheckpointSpec

# Model types whose position ids start at the padding id plus one, as in fairseq.
_AFTER_PADDING = (
    *("camembert", "data2vec-text", "ibert", "lilt", "longformer", "luke", "mpnet", "roberta"),
    *("roberta-prelayernorm", "xlm-roberta", "xlm-roberta-xl", "xmod"),
)
_WITHOUT_SEGMENTS = (*_AFTER_PADDING, "distilbert", "modernbert", "deberta-v2")


class _Prompts(msgspec.Struct):
    prompts: dict[str, str | None] | None = None
    default_prompt_name: str | None = None


def read(files: Files, tokenizer: Description) -> CheckpointSpec:
    """Reads the checkpoint's maximum length, first position, use of segment ids and prompt.

    For an unknown model type, the first position is inferred from the tokenizer's special ids.
    """
    settings, model = files.config.settings, files.model
    is_distilled = str(settings.tokenizer_class).startswith("DistilBert")
    kind = model.model_type or ("distilbert" if is_distilled else None)
    first = None if kind is None else tokenizer.first_position
    if kind in _AFTER_PADDING:
        first = 1 + (1 if model.pad_token_id is None else model.pad_token_id)
    elif classes.named(kind):
        first = 0

    positions = as_length(model.max_position_embeddings)
    lengths = files.sentence.max_seq_length, settings.model_max_length, settings.max_len
    stated = next(filter(None, map(as_length, lengths)), None)
    tokenizer_class = classes.chosen(files).tokenizer_class
    gives_segments = bool(tokenizer_class and tokenizer_class.gives_segments and not is_distilled)
    if settings.model_input_names is not None:
        gives_segments = "token_type_ids" in settings.model_input_names
    return CheckpointSpec(
        shortest(stated, positions and positions - (first or 0)),
        "longest_first",
        first,
        backbone_takes_segments=kind not in _WITHOUT_SEGMENTS,
        tokenizer_gives_segments=gives_segments,
        prompt=_default_prompt(files),
    )


def _default_prompt(files: Files) -> str:
    stated = files.typed(PROMPTS_FILE, _Prompts)
    if (name := stated.default_prompt_name) is None:
        return ""
    # sentence-transformers always defines these two prompts.
    prompts = {"query": "", "document": ""} | (stated.prompts or {})
    if name not in prompts:
        raise ValueError(
            f"{files.path(PROMPTS_FILE)} has the default_prompt_name {name!r}, and no such prompt."
        )
    return prompts[name] or ""


def as_length(value: float | None) -> int | None:
    """Converts a config's length to an int, or to None for a placeholder such as 1e30 or -1."""
    return int(value) if value and 0 < value <= _core.MAX_ROW_LENGTH else None


def shortest(*lengths: int | None) -> int | None:
    return min(filter(None, lengths), default=None)
