"""Trains a small Keras tagger on labelled words, and exports it with its preprocessing inside.

python examples/tagger.py -o MODEL
python examples/tagger.py --pretrained FOLDER -o MODEL    # A BERT; needs keras-hub and safetensors.

The exported model takes raw text, returns tags with character spans, and needs only TensorFlow.
"""

import itertools

import click
import keras
import tensorflow as tf

import tf_bertprep as bp

TAGS = ["O", "ANIMAL", "PLACE"]
ANIMALS = ["crabs", "Gulls", "otters", "cormorants"]
PLACES = ["Cádiz", "Oslo", "Lagos", "Zanzibar"]


def labelled_words() -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
    """Made from patterns. Put your own words, and a tag for each, in its place."""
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
    ids = keras.Input((None,), dtype="int32")
    tagger = keras.Model(ids, keras.layers.Dense(len(TAGS))(encode(ids, vocab, pretrained)))

    def to_rows(words: tf.RaggedTensor, tags: tf.RaggedTensor) -> tuple[tf.Tensor, ...]:
        rows = bp.bert_preprocess(
            vocab, words, is_split_into_words=True, padding="longest", extras=["word_ids"]
        )
        labels = tf.gather(tags.to_tensor(), tf.maximum(rows["word_ids"], 0), batch_dims=1)
        return rows["input_word_ids"], labels, tf.cast(rows["word_ids"] >= 0, tf.float32)

    dataset = tf.data.Dataset.from_tensor_slices(labelled_words()).batch(16).map(to_rows)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    tagger.compile(keras.optimizers.Adam(1e-4 if pretrained else 0.03), loss, jit_compile=False)
    tagger.fit(dataset.repeat(30), shuffle=False, verbose=0)

    text = keras.Input((), dtype="string", name="text")
    rows = bp.layers.BertPreprocessor(
        vocab, padding="longest", extras=["offsets"], offset_unit="char"
    )(text)
    tags = keras.ops.argmax(tagger(rows["input_word_ids"]), -1)
    keras.Model(text, {"tags": tags, "spans": rows["offsets"]}).export(output, verbose=False)

    sentence = "Near Cádiz we saw cormorants."
    loaded = tf.saved_model.load(output)
    served = loaded.serve([sentence])
    for tag, (start, end) in zip(
        served["tags"][0].numpy(), served["spans"][0].numpy(), strict=True
    ):
        if tag and start < end:  # [CLS], [SEP] and padding have no span.
            click.echo(f"{TAGS[tag]} {start}-{end} {sentence[start:end]}")


if __name__ == "__main__":
    main()
