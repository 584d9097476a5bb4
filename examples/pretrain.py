"""Learns a vocabulary from your text, and pre-trains a small BERT on it. Needs keras-hub.

python examples/pretrain.py CORPUS -o pretrained

It uses every device under TensorFlow, and also runs with KERAS_BACKEND=jax. Stop it at any time:
the same command resumes from the last epoch.
"""

from pathlib import Path
from typing import Any

import click
import keras
import keras_hub
import tensorflow as tf

import tf_bertprep as bp


def distribution() -> tf.distribute.Strategy:
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    is_mirrored = keras.backend.backend() == "tensorflow" and len(devices) > 1
    return tf.distribute.MirroredStrategy(devices) if is_mirrored else tf.distribute.get_strategy()


def masked_lm(vocab_size: int, width: int, length: int, jit: bool) -> keras.Model:
    backbone = keras_hub.models.BertBackbone(
        vocabulary_size=vocab_size,
        num_layers=2,
        num_heads=2,
        hidden_dim=width,
        intermediate_dim=4 * width,
        dropout=0,
        max_sequence_length=length,
    )
    backbone.pooled_dense.trainable = False  # The masked-LM loss gives it no gradient.
    model = keras_hub.models.BertMaskedLM(backbone, preprocessor=None)
    # Keras's default mean would also count the padding in `mask_positions`.
    loss = keras.losses.SparseCategoricalCrossentropy(True, reduction="mean_with_sample_weight")
    model.compile(optimizer=keras.optimizers.AdamW(2e-3), loss=loss, jit_compile=jit)
    model.optimizer.build(model.trainable_variables)
    return model


@click.command()
@click.argument("corpus")
@click.option("-o", "--output", required=True, type=click.Path(file_okay=False, path_type=Path))
@click.option("--vocab-size", default=8000)
@click.option("--width", default=128)
@click.option("--length", default=128)
@click.option("--steps", default=1000, help="In each of three epochs.")
@click.option("--jit", is_flag=True, help="Compile the training step with XLA.")
def main(
    corpus: str, output: Path, vocab_size: int, width: int, length: int, steps: int, jit: bool
) -> None:
    checkpoint = output / "checkpoint.weights.h5"
    vocab = bp.Vocab.load(output) if checkpoint.exists() else bp.learn_vocab(corpus, vocab_size)
    vocab.save(output)
    keras.utils.set_random_seed(0)
    with distribution().scope():
        model = masked_lm(len(vocab), width, length, jit)
        if checkpoint.exists():
            model.load_weights(checkpoint)
    done = int(keras.ops.convert_to_numpy(model.optimizer.iterations))

    shared: dict[str, Any] = {"max_seq_length": length, "batch_size": 16, "layout": "keras_hub"}
    shared |= {"validation_rate": 0.1, "seed": 1}
    validation = bp.pretraining_dataset(corpus, vocab, split="validation", **shared).take(20)
    validation = validation.apply(tf.data.experimental.assert_cardinality(len(list(validation))))
    train = bp.pretraining_dataset(
        corpus,
        vocab,
        split="train",
        whole_word=True,
        mask_rate=lambda step: 0.3 - 0.15 * min(1, step / (3 * steps)),
        max_predictions=length // 3,
        epochs=None,
        drop_remainder=True,
        start_step=done,
        **shared,
    )

    def save(epoch: int, logs: dict[str, float]) -> None:
        model.save_weights(partial := output / "partial.weights.h5")
        partial.replace(checkpoint)
        click.echo(f"epoch {epoch + 1}: validation loss {logs['val_loss']:.5f}")

    click.echo(f"step {done}: validation loss {model.evaluate(validation, verbose=0)[0]:.5f}")
    model.fit(
        train,
        validation_data=validation,
        epochs=3,
        initial_epoch=done // steps,
        steps_per_epoch=steps,
        callbacks=[keras.callbacks.LambdaCallback(on_epoch_end=save)],
        shuffle=False,
        verbose=0,
    )
    model.backbone.trainable = True
    model.backbone.save_to_preset(output)


if __name__ == "__main__":
    main()
