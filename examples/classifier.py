"""Exports a classifier from the hub as one model that takes raw text and gives probabilities.

python examples/classifier.py -o models/classifier/1
"""

import checkpoints
import click
import keras
import tensorflow as tf

import tf_bertprep as bp


@click.command()
@click.argument("name", default="distilbert/distilbert-base-uncased-finetuned-sst-2-english")
@click.option("-o", "--output", required=True, type=click.Path(file_okay=False))
def main(name: str, output: str) -> None:
    model, labels = checkpoints.load(name)

    text = keras.Input((), dtype="string", name="text")
    rows = bp.layers.BertPreprocessor(name, layout="keras_hub")(text)
    logits = bp.by_length(model, rows)
    bp.export_model(keras.Model(text, {"scores": keras.ops.softmax(logits)}), output)

    review = "A naïve but wonderful film."
    scores = tf.saved_model.load(output)([review])["scores"].numpy()[0]
    click.echo(f"Saved to {output}. Its classes, in order: {', '.join(labels)}")
    click.echo(f"{review!r} is {labels[scores.argmax()]}, with probability {scores.max():.4f}")


if __name__ == "__main__":
    main()
