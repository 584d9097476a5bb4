"""Loads a checkpoint of transformers into Keras, by its name on the hub or from its folder.

It needs keras-hub and safetensors, and reads BERT, DistilBERT, RoBERTa and XLM-R.
"""

import json
from pathlib import Path
from typing import Any

import huggingface_hub
import keras
import keras_hub
import safetensors

# The dense layers that may follow the encoder, in their order, with their activations.
HEADS = {
    "pre_classifier": "relu",
    "classifier.dense": "tanh",
    "classifier.out_proj": None,
    "classifier": None,
    "qa_outputs": None,
}


def load(name: str) -> tuple[keras.Model, list[str]]:
    """Returns a fine-tuned model from rows to logits, and the names of its labels."""
    config, backbone = _json(name, "config.json"), _backbone(name)
    classifies_texts = config["architectures"][0].endswith("ForSequenceClassification")
    states = backbone.output
    if isinstance(states, dict):  # BERT has a pooler, and DistilBERT and RoBERTa have none.
        states = states["pooled_output" if classifies_texts else "sequence_output"]
    elif classifies_texts:
        states = states[:, 0]
    with _weights(name) as weights:
        keys = weights.keys()
        for head in (head for head in HEADS if f"{head}.weight" in keys):
            kernel, bias = (weights.get_tensor(f"{head}.{part}") for part in ("weight", "bias"))
            dense = keras.layers.Dense(len(bias), HEADS[head])
            states = dense(states)
            dense.set_weights([kernel.T, bias])
    labels = config.get("id2label", {})
    return keras.Model(backbone.input, states), [labels[str(i)] for i in range(len(labels))]


def load_embedder(name: str) -> keras.Model:
    """Returns a model from rows to unit vectors: the mean of the tokens, or the first token."""
    backbone = _backbone(name)
    states = backbone.output
    states = states["sequence_output"] if isinstance(states, dict) else states
    try:
        takes_first = _json(name, "1_Pooling/config.json")["pooling_mode_cls_token"]
    except (FileNotFoundError, huggingface_hub.errors.EntryNotFoundError):
        takes_first = False
    mask = keras.ops.cast(backbone.input["padding_mask"], states.dtype)
    pooled = states[:, 0] if takes_first else keras.ops.einsum("bt,btd->bd", mask, states)
    return keras.Model(backbone.input, keras.layers.UnitNormalization()(pooled))


def _backbone(name: str) -> Any:
    backbone = keras_hub.models.Backbone.from_preset(
        name if Path(name).is_dir() else f"hf://{name}"
    )
    if type(backbone) is keras_hub.models.RobertaBackbone:
        # keras-hub 0.32 leaves out RoBERTa's one segment embedding, which every token has.
        with _weights(name) as weights:
            segment = weights.get_tensor("roberta.embeddings.token_type_embeddings.weight")[:1]
        positions = backbone.embeddings.position_embedding.position_embeddings
        positions.assign(positions + segment)
    return backbone


def _path(name: str, file: str) -> Path:
    is_folder = Path(name).is_dir()
    return Path(name, file) if is_folder else Path(huggingface_hub.hf_hub_download(name, file))


def _json(name: str, file: str) -> Any:
    return json.loads(_path(name, file).read_bytes())


def _weights(name: str) -> Any:
    return safetensors.safe_open(_path(name, "model.safetensors"), "np")
