"""Builds the signatures of `export`.

A server concatenates requests along the first axis and splits the reply. So each input has one
string for each example, each output has one row for each example, and no text may fail its batch.
"""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2

from tf_bertprep._rows.fine_tuning import PreprocessOptions
from tf_bertprep._rows.recipe import Recipe
from tf_bertprep._rows.trimming import Trimming
from tf_bertprep.ops import served
from tf_bertprep.ops.arrays import TENSORFLOW
from tf_bertprep.ops.model_inputs import bert_preprocess
from tf_bertprep.ops.portable.vectors import search
from tf_bertprep.ops.segments import as_vector
from tf_bertprep.serving import tf_examples, warm_up
from tf_bertprep.vocab import Vocab

TEXTS = tf.TensorSpec([None], tf.string)
# The default cap on windows for each example. Every reply in a batch is padded to the most windows,
# and a gRPC client accepts 4 MiB by default.
MAX_WINDOWS = 16


def function(body: Any, *signature: Any) -> Any:
    return tf.function(body, input_signature=signature or None, autograph=False)


@dataclasses.dataclass(frozen=True)
class Preprocessing:
    vocab: Vocab
    options: PreprocessOptions
    portable: bool

    @property
    def text_keys(self) -> Sequence[str]:
        """The names of the `tf.Example` features that the signature `examples` reads."""
        return self.options.text_keys or ["text"]

    def trimming_for(self, count: int) -> Trimming:
        """Returns the trimming for `count` segments. A single text is always truncated, whatever
        `trim` is.
        """
        trimming = self.options.trimming(self.vocab)
        return Trimming(trimming.max_seq_length) if count == 1 else trimming

    def recipe(self, count: int) -> Recipe:
        return Recipe(self.vocab, count, self.options.layout, self.trimming_for(count))

    def rows(self, *texts: Any, **changes: Any) -> dict[str, tf.Tensor]:
        options = vars(self.options.with_full_width_by_default()) | changes
        options |= vars(self.trimming_for(len(texts)))
        del options["text_keys"]
        return dict(bert_preprocess(self.vocab, texts, **options, portable=self.portable))

    def reply(self, *texts: tf.Tensor) -> dict[str, tf.Tensor]:
        segments, options = list(texts), self.options
        if options.is_split_into_words:
            segments = [tf.strings.split(as_vector(each), " ") for each in texts]
        elif not self.portable:  # Given a scalar, the kernel would return a row with no batch axis.
            segments = [as_vector(each) for each in texts]
        with served.tracing(served.Signature()):
            if options.stride is None:
                return self.rows(*segments)
            cap, extras = options.max_windows or MAX_WINDOWS, [*options.extras, "truncated"]
            rows = self.rows(*segments, max_windows=cap, extras=extras)
        return _by_example(rows, self.recipe(len(texts)))


def build(preprocessing: Preprocessing) -> dict[str, Any]:
    def one_text(text: tf.Tensor) -> Any:
        return preprocessing.reply(text)

    def two_texts(text_a: tf.Tensor, text_b: tf.Tensor) -> Any:
        return preprocessing.reply(text_a, text_b)

    default, pair = function(one_text, TEXTS), function(two_texts, TEXTS, TEXTS)

    def named_as_on_hub(sentences: tf.Tensor) -> Any:
        return default(sentences)

    def from_examples(examples: tf.Tensor) -> Any:
        texts, is_valid = tf_examples.texts_of(as_vector(examples), preprocessing.text_keys)
        reply = {1: default, 2: pair}.get(len(texts), preprocessing.reply)(*texts)
        return reply | {"is_valid": tf.cast(is_valid, preprocessing.recipe(1).layout.dtype)}

    return {
        "serving_default": default,
        "sentences": function(named_as_on_hub, TEXTS),
        "pair": pair,
        "examples": function(from_examples, TEXTS),
    }


def share_tensors(folder: Path) -> None:
    """Points the signature `sentences` at the default signature's tensors, so that a server
    optimizes that subgraph only once.
    """
    graph_file = folder / "saved_model.pb"
    saved = saved_model_pb2.SavedModel.FromString(graph_file.read_bytes())
    described = saved.meta_graphs[0].signature_def
    default, alias = described["serving_default"], described["sentences"]
    alias.inputs["sentences"].CopyFrom(default.inputs["text"])
    for name, output in default.outputs.items():
        alias.outputs[name].CopyFrom(output)
    graph_file.write_bytes(saved.SerializeToString(deterministic=True))
    # The optional fingerprint no longer matches the edited graph.
    (folder / "fingerprint.pb").unlink(missing_ok=True)


def warm_up_requests(text_keys: Sequence[str]) -> dict[str, list[warm_up.Request]]:
    def example(text: str) -> Any:
        record = tf.train.Example()
        for key in text_keys:
            record.features.feature[key].bytes_list.value.append(text.encode())
        return record.SerializeToString()

    return {
        "serving_default": warm_up.requests_of(["text"]),
        "sentences": warm_up.requests_of(["sentences"]),
        "pair": warm_up.requests_of(["text_a", "text_b"]),
        "examples": [{"examples": [example(text)]} for text in warm_up.TEXTS],
    }


def _by_example(rows: dict[str, tf.Tensor], recipe: Recipe) -> dict[str, tf.Tensor]:
    """Groups windows by example, as `[examples, windows, ...]`. Missing windows are all padding."""
    examples = tf.cast(rows.pop("example_index"), tf.int32)
    splits = search(examples, tf.range(TENSORFLOW.highest(examples, -1) + 2))
    outputs = {
        "window_count": tf.cast(splits[1:] - splits[:-1], recipe.layout.dtype),
        "truncated": tf.gather(rows.pop("truncated"), splits[:-1]),
    }
    padding = {recipe.layout.keys["ids"]: recipe.vocab.pad_id, "word_ids": -1, "sequence_ids": -1}
    for name, values in rows.items():
        windows = tf.RaggedTensor.from_row_splits(values, splits, validate=False)
        outputs[name] = windows.to_tensor(tf.cast(padding.get(name, 0), values.dtype))
    return outputs
