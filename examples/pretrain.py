"""Learns a vocabulary from your text, and pre-trains a small BERT on it. Needs keras-hub.

python examples/pretrain.py CORPUS -o pretrained
"""

import click
import keras
import keras_hub

import tf_bertprep as bp


@click.command()
@click.argument("corpus")
@click.option("-o", "--output", required=True, type=click.Path(file_okay=False))
@click.option("--vocab-size", default=8000)
@click.option("--width", default=128)
@click.option("--length", default=128)
@click.option("--steps", default=1000, help="In each of three epochs.")
def main(corpus: str, output: str, vocab_size: int, width: int, length: int, steps: int) -> None:
    vocab = bp.learn_vocab(corpus, vocab_size)
    dataset = bp.pretraining_dataset(
        corpus, vocab, max_seq_length=length, batch_size=16, epochs=None, layout="keras_hub"
    )

    backbone = keras_hub.models.BertBackbone(
        vocabulary_size=len(vocab),
        num_layers=2,
        num_heads=2,
        hidden_dim=width,
        intermediate_dim=4 * width,
        max_sequence_length=length,
    )
    backbone.pooled_dense.trainable = False  # Masked words teach it nothing.
    model = keras_hub.models.BertMaskedLM(backbone, preprocessor=None)
    model.compile(optimizer=keras.optimizers.AdamW(2e-3), jit_compile=False)
    history = model.fit(dataset, epochs=3, steps_per_epoch=steps, shuffle=False, verbose=2)

    backbone.trainable = True
    backbone.save_to_preset(output)
    vocab.save(output)
    print("Loss by epoch:", *(f"{loss:.3f}" for loss in history.history["loss"]))


if __name__ == "__main__":
    main()
