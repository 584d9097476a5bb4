"""The names and types that each kind of model expects its inputs in."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, Literal

from tf_bertprep._base import arguments
from tf_bertprep._base.types import Array, ModelInputs

LayoutName = Literal["tf", "google", "keras_hub", "huggingface"]


@dataclasses.dataclass(frozen=True)
class Layout:
    dtype: Literal["int32", "int64"]
    keys: Mapping[str, str]  # For each of the core's outputs that the model takes.
    pair_label_key: str = "next_sentence_labels"
    dense_labels: bool = False
    for_keras: bool = False  # The mask is bool, and labels and weights stand beside the dict.

    def arrange(
        self,
        outputs: Mapping[str, Array],
        passed_through: Mapping[Any, Array],
        as_bool: Callable[[Array], Array] = lambda mask: mask > 0,
    ) -> ModelInputs:
        """Gives the core's outputs the model's names."""
        named = {key: outputs[name] for name, key in self.keys.items() if name in outputs}
        if clashes := [key for key in named if key in passed_through]:
            raise ValueError(
                f"features has the key {clashes[0]!r}, which is also an output; rename or drop it."
            )
        if not self.for_keras:
            return {**named, **passed_through}
        inputs = {**named, self.keys["mask"]: as_bool(outputs["mask"]), **passed_through}
        return (inputs, outputs["labels"], outputs["weights"]) if "labels" in outputs else inputs


_MASKED_LM = {
    "positions": "masked_lm_positions",
    "labels": "masked_lm_ids",
    "weights": "masked_lm_weights",
}
_LAYOUTS: dict[LayoutName, Layout] = {
    "tf": Layout(
        "int32",
        {"ids": "input_word_ids", "mask": "input_mask", "segment_ids": "input_type_ids"}
        | _MASKED_LM,
    ),
    "google": Layout(
        "int64",
        {"ids": "input_ids", "mask": "input_mask", "segment_ids": "segment_ids"} | _MASKED_LM,
    ),
    "keras_hub": Layout(
        "int32",
        {"ids": "token_ids", "mask": "padding_mask", "segment_ids": "segment_ids"}
        | {"positions": "mask_positions"},
        for_keras=True,
    ),
    "huggingface": Layout(
        "int64",
        {"ids": "input_ids", "mask": "attention_mask", "segment_ids": "token_type_ids"}
        | {"labels": "labels"},
        pair_label_key="next_sentence_label",
        dense_labels=True,
    ),
}


def named(layout: LayoutName) -> Layout:
    return _LAYOUTS[arguments.choice("layout", layout, _LAYOUTS)]
