"""Fine-tunes a BERT, and exports a model that takes raw text on any server. Needs keras-hub.

python examples/train_classifier.py pretrained -o models/classifier/1
python examples/train_classifier.py google-bert/bert-base-uncased -o models/classifier/1

For a model from the hub, keras-hub needs safetensors.
"""

import os

import click
import keras
import keras_hub
import tensorflow as tf

import tf_bertprep as bp

# Stand-ins for your data: is it about the sea, or about baking?
TEXTS = [
    "The supply boat came.",
    "A lamp on black rock.",
    "Flour and salt.",
    "Yeasts raise a loaf.",
]
LABELS = [0, 0, 1, 1]


@click.command()
@click.argument("pretrained")
@click.option("-o", "--output", required=True, type=click.Path(file_okay=False))
@click.option("--steps", default=40)
@click.option("--learning-rate", default=1e-4)
def main(pretrained: str, output: str, steps: int, learning_rate: float) -> None:
    preprocessor = bp.layers.BertPreprocessor(pretrained, 16, layout="keras_hub")
    preset = pretrained if os.path.isdir(pretrained) else f"hf://{pretrained}"
    backbone = keras_hub.models.Backbone.from_preset(preset)

    # Training takes ids, so it can be compiled for a GPU or TPU.
    classifier = keras_hub.models.BertTextClassifier(backbone, num_classes=2, preprocessor=None)
    classifier.compile(optimizer=keras.optimizers.AdamW(learning_rate))
    dataset = tf.data.Dataset.from_tensor_slices((TEXTS, LABELS)).batch(4).map(preprocessor)
    classifier.fit(dataset.repeat(steps), shuffle=False, verbose=2)

    # Serving takes text, through the very same layer.
    text = keras.Input(shape=(), dtype="string", name="text")
    scores = bp.by_length(classifier, preprocessor(text))
    bp.export_model(keras.Model(text, {"scores": scores}), output)

    scores = tf.saved_model.load(output)(TEXTS)["scores"]
    print("Served classes:", *scores.numpy().argmax(axis=1))


if __name__ == "__main__":
    main()
