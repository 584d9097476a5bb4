"""What a checkpoint states about the rows that its model takes."""

import dataclasses

from tf_bertprep._base.types import Json


@dataclasses.dataclass(frozen=True)
class CheckpointSpec:
    """The defaults are those of Google's BERT. None of this changes how a text is tokenized."""

    max_seq_length: int | None = None
    trim: str = "round_robin"
    first_position: int | None = None
    backbone_takes_segments: bool = True  # Decides the keys of the layout "keras_hub".
    tokenizer_gives_segments: bool = True  # Decides the keys of the layout "huggingface".
    prompt: str = ""  # The default of `prefix`.

    def stored(self) -> dict[str, Json]:
        return {k: v for k, v in vars(self).items() if v != getattr(UNSTATED, k)}


UNSTATED = CheckpointSpec()
