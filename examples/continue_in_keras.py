"""Continues the pre-training of a BERT from the hub on your text, with its own masked-LM head.

python examples/continue_in_keras.py CORPUS -o adapted

It needs keras-hub and safetensors, and also runs with KERAS_BACKEND=jax. Stop it at any time: the
same command resumes from the last epoch.
"""

from pathlib import Path
from typing import Any

import click
import huggingface_hub
import keras
import keras_hub
import safetensors

import tf_bertprep as bp


def masked_lm(name: str) -> keras.Model:
    """Loads the head too, which keras-hub does not: a random head would damage the encoder."""
    backbone = keras_hub.models.Backbone.from_preset(f"hf://{name}")
    backbone.pooled_dense.trainable = False  # The masked-LM loss gives it no gradient.
    model = keras_hub.models.BertMaskedLM(backbone, preprocessor=None)
    file = huggingface_hub.hf_hub_download(name, "model.safetensors")
    with safetensors.safe_open(file, "numpy") as weights:
        head = {
            # Older checkpoints have TensorFlow's names.
            key.replace("gamma", "weight").replace("beta", "bias"): weights.get_tensor(key)
            for key in weights.keys()  # noqa: SIM118
            if key.startswith("cls.predictions.")
        }
    for variable in model.masked_lm_head.weights:
        layer, kind = variable.path.split("/")[-2:]
        part = {"intermediate_dense": "dense", "intermediate_layer_norm": "LayerNorm"}.get(layer)
        if part:
            key = "weight" if kind in ("kernel", "gamma") else "bias"
            variable.assign(head[f"cls.predictions.transform.{part}.{key}"].T)
        elif kind == "output_bias":
            variable.assign(head["cls.predictions.bias"])
    return model


@click.command()
@click.argument("corpus")
@click.option("-o", "--output", required=True, type=click.Path(file_okay=False, path_type=Path))
@click.option("--model", "name", default="google-bert/bert-base-uncased")
@click.option("--length", default=128)
@click.option("--batch-size", default=32)
@click.option("--epochs", default=10)
@click.option("--steps", default=100, help="In each epoch.")
def main(
    corpus: str, output: Path, name: str, length: int, batch_size: int, epochs: int, steps: int
) -> None:
    model = masked_lm(name)
    # Keras's default mean would also count the padding in `mask_positions`.
    loss = keras.losses.SparseCategoricalCrossentropy(True, reduction="mean_with_sample_weight")
    model.compile(optimizer=keras.optimizers.AdamW(2e-5), loss=loss, jit_compile=False)

    vocab, step = bp.Vocab.load(name), model.optimizer.iterations
    rows: dict[str, Any] = {
        "max_seq_length": length,
        "batch_size": batch_size,
        "layout": "keras_hub",
    }
    data = bp.pretraining_dataset(corpus, vocab, epochs=None, start_step=step, **rows)

    backup = keras.callbacks.BackupAndRestore(output / "backup")
    model.fit(data, epochs=epochs, steps_per_epoch=steps, callbacks=[backup], shuffle=False)
    model.backbone.trainable = True
    model.backbone.save_to_preset(output)
    vocab.save(output)


if __name__ == "__main__":
    main()
