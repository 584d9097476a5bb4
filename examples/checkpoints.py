"""Loads a fine-tuned model of transformers into Keras. Needs keras-hub and safetensors."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import huggingface_hub
import keras
import keras_hub
import safetensors.numpy

# The dense layers that may follow the encoder, in their order, with their activations.
HEADS = {"pre_classifier": "relu", "classifier": None, "qa_outputs": None}


def load(name: str) -> tuple[Callable[[Any], Any], list[str]]:
    """Returns a function from rows to logits, and the names of the labels."""
    config = json.loads(Path(huggingface_hub.hf_hub_download(name, "config.json")).read_bytes())
    weights = safetensors.numpy.load_file(
        huggingface_hub.hf_hub_download(name, "model.safetensors")
    )
    backbone = keras_hub.models.Backbone.from_preset(f"hf://{name}")
    is_by_text = config["architectures"][0].endswith("ForSequenceClassification")

    def logits(rows: Any) -> Any:
        states = backbone({key: rows[key] for key in backbone.input})
        if isinstance(states, dict):  # BERT has a pooler, and DistilBERT has none.
            states = states["pooled_output" if is_by_text else "sequence_output"]
        elif is_by_text:
            states = states[:, 0]
        for head in (head for head in HEADS if f"{head}.weight" in weights):
            dense = keras.layers.Dense(len(weights[f"{head}.bias"]), HEADS[head])
            states = dense(states)
            dense.set_weights([weights[f"{head}.weight"].T, weights[f"{head}.bias"]])
        return states

    labels = config.get("id2label", {})
    return logits, [labels[str(number)] for number in range(len(labels))]
