"""Exports a tagger from the hub as one model that takes text of any length and gives spans.

python examples/tagger.py -o models/tagger/1
"""

from typing import Any

import checkpoints
import click
import keras
import tensorflow as tf

import tf_bertprep as bp


@click.command()
@click.argument("name", default="dslim/bert-base-NER")
@click.option("-o", "--output", required=True, type=click.Path(file_okay=False))
def main(name: str, output: str) -> None:
    model, tags = checkpoints.load(name)

    text = keras.Input((), dtype="string", name="text")
    windows: Any = {"stride": 128, "extras": ["offsets", "word_ids"], "offset_unit": "char"}
    rows = bp.layers.BertPreprocessor(name, layout="keras_hub", **windows)(text)
    spans = bp.tagged_spans(rows, bp.by_length(model, rows), tags)
    bp.export_model(keras.Model(text, spans), output)

    sentence = "José Saramago never lived in Cádiz."
    spans = tf.saved_model.load(output)([sentence])
    for start, end, kind in zip(
        *(spans[key][0] for key in ("starts", "ends", "types")), strict=True
    ):
        click.echo(f"{kind.numpy().decode()} {sentence[start:end]}")


if __name__ == "__main__":
    main()
