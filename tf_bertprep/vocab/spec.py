"""The settings for model inputs that a checkpoint's files state, such as the maximum length."""

import dataclasses

from tf_bertprep._base.types import Json


@dataclasses.dataclass(frozen=True)
class CheckpointSpec:
    """A checkpoint's defaults for building model inputs. None of them changes tokenization.

    The default values are those of Google's BERT.
    """

    max_seq_length: int | None = None
    trim: str = "round_robin"
    first_position: int | None = None
    backbone_takes_segments: bool = True  # Whether the layout "keras_hub" includes `segment_ids`.
    # Whether the layout "huggingface" includes `token_type_ids`.
    tokenizer_gives_segments: bool = True
    prompt: str = ""  # The default `prefix`, from the default prompt of sentence-transformers.

    def stored(self) -> dict[str, Json]:
        return {k: v for k, v in vars(self).items() if v != getattr(UNSTATED, k)}


UNSTATED = CheckpointSpec()
