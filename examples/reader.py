"""Exports a reader from the hub as one model that finds an answer in a text of any length.

python examples/reader.py -o models/reader/1
"""

from typing import Any

import checkpoints
import click
import keras
import tensorflow as tf

import tf_bertprep as bp


@click.command()
@click.argument("name", default="distilbert/distilbert-base-cased-distilled-squad")
@click.option("-o", "--output", required=True, type=click.Path(file_okay=False))
def main(name: str, output: str) -> None:
    model, _ = checkpoints.load(name)

    texts = [keras.Input((), dtype="string", name=each) for each in ("question", "context")]
    windows: Any = {"stride": 128, "extras": ["offsets"], "offset_unit": "char"}
    rows = bp.layers.BertPreprocessor(name, layout="keras_hub", **windows)(texts)
    starts, ends = keras.ops.unstack(bp.by_length(model, rows), axis=2)
    bp.export_model(keras.Model(texts, bp.best_answers(rows, starts, ends)), output)

    context = "Zoë left the café at noon, and took the night train to Cádiz."
    answer = tf.saved_model.load(output)(["Where did Zoë go?"], [context])
    click.echo(context[answer["start"][0] : answer["end"][0]])


if __name__ == "__main__":
    main()
