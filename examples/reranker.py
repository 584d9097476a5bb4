"""Exports a reranker from the hub as one model that takes a query once, and scores its passages.

python examples/reranker.py -o models/reranker/1
"""

import checkpoints
import click
import keras
import tensorflow as tf

import tf_bertprep as bp


@click.command()
@click.argument("name", default="cross-encoder/ms-marco-MiniLM-L6-v2")
@click.option("-o", "--output", required=True, type=click.Path(file_okay=False))
def main(name: str, output: str) -> None:
    model, _ = checkpoints.load(name)

    texts = [keras.Input((), dtype="string", name=each) for each in ("query", "passage")]
    rows = bp.layers.BertPreprocessor(name, layout="keras_hub")(texts)
    bp.export_model(keras.Model(texts, {"score": bp.by_length(model, rows)[:, 0]}), output)

    passages = ["Crabs crossed the sand.", "Steep green tea for two minutes.", "Tea is a drink."]
    scores = tf.saved_model.load(output)(["How long should tea steep?"], passages)["score"].numpy()
    for score, passage in sorted(zip(scores, passages, strict=True), reverse=True):
        click.echo(f"{score:.2f} {passage}")


if __name__ == "__main__":
    main()
