"""Exports an embedder from the hub as one model that takes raw text and gives unit vectors.

python examples/embedder.py -o models/embedder/1
python examples/embedder.py sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 -o many/1
"""

import checkpoints
import click
import keras
import tensorflow as tf

import tf_bertprep as bp


@click.command()
@click.argument("name", default="sentence-transformers/all-MiniLM-L6-v2")
@click.option("-o", "--output", required=True, type=click.Path(file_okay=False))
@click.option("--prefix", help='Put before each text, such as "query: " for E5.')
def main(name: str, output: str, prefix: str | None) -> None:
    embedder = checkpoints.load_embedder(name)

    text = keras.Input((), dtype="string", name="text")
    rows = bp.layers.BertPreprocessor(name, layout="keras_hub", prefix=prefix)(text)
    bp.export_model(keras.Model(text, {"embedding": bp.by_length(embedder, rows)}), output)

    texts = ["Where can I get tea?", "The café serves hot drinks.", "Crabs crossed the sand."]
    query, *others = tf.saved_model.load(output)(texts)["embedding"].numpy()
    click.echo(f"Saved to {output}. Cosine similarity to {texts[0]!r}:")
    for other, vector in zip(texts[1:], others, strict=True):
        click.echo(f"{query @ vector:.2f} {other}")


if __name__ == "__main__":
    main()
