"""The names and types that each kind of model expects its inputs in."""

import dataclasses
from collections.abc import Callable, Collection, Mapping
from typing import Any, Literal

import numpy as np

from tf_bertprep._base import arguments
from tf_bertprep._base.cached import cached
from tf_bertprep._base.types import Array, ModelInputs
from tf_bertprep._rows.windowing import EXTRAS
from tf_bertprep.vocab.spec import UNSTATED, CheckpointSpec

LayoutName = Literal["tf", "google", "keras_hub", "huggingface", "huggingface_flat"]

IGNORED_LABEL = -100


@dataclasses.dataclass(frozen=True)
class Layout:
    dtype: Literal["int32", "int64"]
    keys: Mapping[str, str]  # Maps the C++ core's name for each output to the model's name.
    pair_label_key: str = "next_sentence_labels"
    dense_labels: bool = False
    # Whether the padding mask is bool, and a batch is the tuple (inputs, labels, weights).
    for_keras: bool = False
    is_flat: bool = False  # Whether each batch is joined into one row with no padding.

    @cached
    def _all_keys(self) -> list[tuple[str, str]]:
        return [*self.keys.items(), *((name, name) for name in (*EXTRAS, "example_index"))]

    def arrange(
        self,
        outputs: Mapping[str, Array],
        passed_through: Mapping[Any, Array],
        as_bool: Callable[[Array], Array] = lambda mask: mask > 0,
    ) -> ModelInputs:
        """Renames the core's outputs to the keys that the model expects."""
        named = {key: outputs[name] for name, key in self._all_keys if name in outputs}
        if clashes := [key for key in passed_through if key in named]:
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
_PACKED = {"position_ids": "position_ids", "document_ids": "document_ids"}
_LAYOUTS: dict[LayoutName, Layout] = {
    "tf": Layout(
        "int32",
        {"ids": "input_word_ids", "mask": "input_mask", "segment_ids": "input_type_ids"}
        | _MASKED_LM
        | _PACKED,
    ),
    "google": Layout(
        "int64",
        {"ids": "input_ids", "mask": "input_mask", "segment_ids": "segment_ids"}
        | _MASKED_LM
        | _PACKED,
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
        | {"labels": "labels"}
        | _PACKED,
        pair_label_key="next_sentence_label",
        dense_labels=True,
    ),
}
_LAYOUTS["huggingface_flat"] = dataclasses.replace(_LAYOUTS["huggingface"], is_flat=True)


def of_rows(
    layout: LayoutName, spec: CheckpointSpec = UNSTATED, are_packed: bool = False
) -> Layout:
    """Returns the layout with only the keys that the model takes. Raises if the layout needs packed
    rows and these are not packed, or cannot hold packed rows and these are.
    """
    found = _LAYOUTS[arguments.choice("layout", layout, _LAYOUTS)]
    if found.is_flat and not are_packed:
        raise ValueError(
            f"layout={layout!r} is for a dataset with strategy='packed'; use 'huggingface'."
        )
    if found.for_keras and are_packed:
        raise ValueError(
            f"layout={layout!r} has no input that keeps packed documents apart; use 'tf', or "
            "another strategy."
        )
    if (found.for_keras and not spec.backbone_takes_segments) or (
        found.dense_labels and not spec.tokenizer_gives_segments
    ):
        keys = {name: key for name, key in found.keys.items() if name != "segment_ids"}
        return dataclasses.replace(found, keys=keys)
    return found


def with_keys(inputs: Collection[Any]) -> Layout:
    """Infers the layout of a dict of model inputs."""
    for name in ("tf", "keras_hub", "google", "huggingface"):
        ids, *others = (_LAYOUTS[name].keys[each] for each in ("ids", "mask", "segment_ids"))
        if ids in inputs and (name != "google" or any(key in inputs for key in others)):
            return _LAYOUTS[name]
    raise ValueError(
        f"rows has the keys {arguments.describe(list(inputs))}; put the ids under 'input_ids', "
        "'input_word_ids' or 'token_ids'."
    )


def flattened(batch: Mapping[str, Array], numpy: Any) -> ModelInputs:
    """Joins packed rows into one with no padding. `numpy` is NumPy or `tf.experimental.numpy`."""
    present = batch["attention_mask"] > 0
    row = {key: batch[key][present][None] for key in ("input_ids", "labels", "position_ids")}
    positions = row["position_ids"][0]
    starts = numpy.nonzero(positions == positions[0])[0]
    splits = numpy.asarray(numpy.append(starts, numpy.size(positions)), "int32")
    longest = numpy.max(splits[1:] - splits[:-1])
    longest = longest.item() if isinstance(longest, np.generic) else longest
    lengths = {"cu_seq_lens": splits, "max_length": longest}
    return row | {f"{name}_{side}": value for name, value in lengths.items() for side in "qk"}
