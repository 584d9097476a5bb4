"""Trains a small Keras tagger on labelled words, and exports it with its preprocessing inside.

python examples/train_tagger.py -o MODEL
python examples/train_tagger.py --pretrained FOLDER -o MODEL

A pretrained BERT needs keras-hub and safetensors. The exported model takes raw text, returns spans
in characters, and needs only TensorFlow.
"""

import itertools
from typing import Any

import click
import keras
import tensorflow as tf

import tf_bertprep as bp

TAGS = ["O", "B-ANIMAL", "B-PLACE"]
ANIMALS = ["crabs", "Gulls", "otters", "cormorants"]
PLACES = ["Cádiz", "Oslo", "Lagos", "Zanzibar"]


def labelled_words() -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
    """Generates toy data from patterns. Replace it with your own words and a tag for each."""
    sentences = []
    for animal, place in itertools.product(ANIMALS, PLACES):
        sentences.append([("We", 0), ("saw", 0), (animal, 1), ("near", 0), (place, 2), (".", 0)])
        sentences.append([(place, 2), ("has", 0), (animal, 1), ("!", 0)])
    words, tags = ([[pair[i] for pair in each] for each in sentences] for i in range(2))
    return tf.ragged.constant(words), tf.ragged.constant(tags)


def encode(ids: tf.Tensor, vocab: bp.Vocab, pretrained: str | None) -> tf.Tensor:
    if pretrained is None:
        return keras.layers.Conv1D(16, 3, padding="same")(
            keras.layers.Embedding(len(vocab), 16)(ids)
        )
    import keras_hub

    inputs = {
        "token_ids": ids,
        "segment_ids": 0 * ids,
        "padding_mask": keras.ops.not_equal(ids, vocab.pad_id),
    }
    return keras_hub.models.Backbone.from_preset(pretrained)(inputs)["sequence_output"]


@click.command()
@click.option("-o", "--output", required=True)
@click.option("--pretrained", type=click.Path(exists=True, file_okay=False))
def main(output: str, pretrained: str | None) -> None:
    vocab = bp.Vocab.load(pretrained or "google-bert/bert-base-uncased")
    ids = keras.Input((None,), dtype="int32", name="input_word_ids")
    logits = keras.layers.Dense(len(TAGS))(encode(ids, vocab, pretrained))
    tagger = keras.Model({ids.name: ids}, logits)

    def to_rows(words: tf.RaggedTensor, tags: tf.RaggedTensor) -> tuple[Any, ...]:
        rows, labels, weights = bp.bert_preprocess(
            vocab, words, tags, is_split_into_words=True, label_type="word", padding="longest"
        )
        return {ids.name: rows[ids.name]}, labels, weights

    dataset = tf.data.Dataset.from_tensor_slices(labelled_words()).batch(16).map(to_rows)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    tagger.compile(keras.optimizers.Adam(1e-4 if pretrained else 0.03), loss, jit_compile=False)
    tagger.fit(dataset.repeat(30), shuffle=False, verbose=0)

    text = keras.Input((), dtype="string", name="text")
    rows = bp.layers.BertPreprocessor(
        vocab, padding="bucket", extras=["offsets", "word_ids"], offset_unit="char"
    )(text)
    spans = bp.tagged_spans(rows, bp.by_length(tagger, rows), TAGS)
    bp.export_model(keras.Model(text, spans), output)

    sentence = "Near Cádiz we saw cormorants."
    served = tf.saved_model.load(output)([sentence])
    columns = (served[key][0].numpy() for key in ("starts", "ends", "types"))
    for start, end, kind in zip(*columns, strict=True):
        click.echo(f"{kind.decode()} {start}-{end} {sentence[start:end]}")


if __name__ == "__main__":
    main()
