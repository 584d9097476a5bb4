"""The names and types that each kind of model expects its inputs in."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from tf_bertprep._base import arguments

_MASKED_LM_KEYS = ("masked_lm_positions", "masked_lm_ids", "masked_lm_weights")


@dataclasses.dataclass(frozen=True)
class Layout:
    dtype: Literal["int32", "int64"]
    # For ids, mask, segment ids, positions, labels and weights. None leaves one out.
    keys: tuple[str | None, ...]
    pair_label_key: str = "next_sentence_labels"
    dense_labels: bool = False
    for_keras: bool = False  # The mask is bool, and labels and weights stand beside the dict.

    def arrange(
        self,
        outputs: Sequence[Any],
        passed_through: Mapping[Any, Any],
        as_bool: Callable[[Any], Any] = lambda mask: mask > 0,
    ) -> Any:
        """Names the core's three outputs, or six with masking."""
        named = {key: value for key, value in zip(self.keys, outputs, strict=False) if key}
        if clashes := [key for key in named if key in passed_through]:
            raise ValueError(
                f"features has the key {clashes[0]!r}, which is also an output; rename or drop it."
            )
        if not self.for_keras:
            return {**named, **passed_through}
        inputs = {**named, "padding_mask": as_bool(named["padding_mask"]), **passed_through}
        return (inputs, *outputs[4:]) if len(outputs) > 4 else inputs


_LAYOUTS = {
    "tf": Layout("int32", ("input_word_ids", "input_mask", "input_type_ids", *_MASKED_LM_KEYS)),
    "google": Layout("int64", ("input_ids", "input_mask", "segment_ids", *_MASKED_LM_KEYS)),
    "keras_hub": Layout(
        "int32", ("token_ids", "padding_mask", "segment_ids", "mask_positions"), for_keras=True
    ),
    "huggingface": Layout(
        "int64",
        ("input_ids", "attention_mask", "token_type_ids", None, "labels"),
        pair_label_key="next_sentence_label",
        dense_labels=True,
    ),
}


def named(layout: str) -> Layout:
    if not isinstance(layout, str) or layout not in _LAYOUTS:
        raise ValueError(
            f"layout={arguments.describe(layout)} is unknown; "
            f"use one of {', '.join(map(repr, _LAYOUTS))}."
        )
    return _LAYOUTS[layout]
