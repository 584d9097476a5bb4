"""The signatures of `export`. A server joins requests along the first axis, and splits the reply.

So each input is one string for each example, each output has one row for each, and no text can
fail the batch that it is in.
"""

import dataclasses
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2

from tf_bertprep import numpy
from tf_bertprep._rows.layouts import LayoutName
from tf_bertprep._rows.recipe import Recipe
from tf_bertprep._rows.trimming import Trimming
from tf_bertprep._rows.windowing import Windowing
from tf_bertprep.ops.model_inputs import bert_preprocess
from tf_bertprep.ops.portable.vectors import search
from tf_bertprep.ops.segments import as_vector
from tf_bertprep.serving import warm_up
from tf_bertprep.vocab import Vocab

TEXTS = tf.TensorSpec([None], tf.string)
_FEATURE = "text"


def function(body: Any, *signature: Any) -> Any:
    return tf.function(body, input_signature=signature or None, autograph=False)


@dataclasses.dataclass(frozen=True)
class Preprocessing:
    vocab: Vocab
    layout: LayoutName
    trimming: Trimming
    windowing: Windowing
    portable: bool

    def trimming_for(self, count: int) -> Trimming:
        """A lone text is cut in any case."""
        return Trimming(self.trimming.max_seq_length) if count == 1 else self.trimming

    def recipe(self, count: int) -> Recipe:
        return Recipe(self.vocab, count, self.layout, self.trimming_for(count))

    def rows(self, *texts: Any, windowing: Windowing | None = None) -> dict[str, tf.Tensor]:
        options = vars(self.trimming_for(len(texts))) | vars(windowing or self.windowing)
        options["prefix"] = options["prefix"] or ""  # None would bring back the model's prompt.
        return dict(
            bert_preprocess(
                self.vocab, texts, **options, layout=self.layout, portable=self.portable
            )
        )

    def reply(self, *texts: tf.Tensor) -> dict[str, tf.Tensor]:
        segments, count = list(texts), tf.size(texts[0])
        if self.windowing.is_split_into_words:
            segments = [tf.strings.split(as_vector(each), " ") for each in texts]
        elif not self.portable:  # The plain kernel would give a scalar's row no batch.
            segments = [as_vector(each) for each in texts]
        if self.windowing.stride is not None:
            rows = self.rows(*segments, windowing=self._never_failing(self.windowing, len(texts)))
            return _by_example(rows, count, self.recipe(len(texts)))
        if self.trimming_for(len(texts)).trim in ("only_first", "only_second"):
            # The first window is that row, and windows cut a text that leaves no room.
            windowing = self._never_failing(dataclasses.replace(self.windowing, stride=0), 2)
            return _first_windows(self.rows(*segments, windowing=windowing), count)
        return self.rows(*segments)

    def _never_failing(self, windowing: Windowing, count: int) -> Windowing:
        """Leaves each window more room than the stride, whatever stands beside it."""
        length, stride = self.trimming.max_seq_length, windowing.stride or 0
        spare = length - self.vocab.template.special_count(count) - stride - 1
        if windowing.prefix and (count == 1 or self.trimming.trim == "only_first"):
            # Joined to the text, the prefix's last word may fall into a piece for each byte.
            last_word = windowing.prefix.rpartition(" ")[2]
            spare -= len(numpy.tokenize(self.vocab, windowing.prefix).ids) + len(last_word.encode())
        cut = windowing.query_cut(length, count)
        if spare >= (cut.length if cut else 0):
            return windowing
        if spare < 1 or windowing.max_query_length is not None:
            raise ValueError(
                f"With max_seq_length={length} and stride={stride}, a window may never move on, "
                "and its request would fail all those of its batch; use a larger max_seq_length, "
                "or a smaller stride, max_query_length or prefix."
            )
        return dataclasses.replace(windowing, max_query_length=spare)


def build(preprocessing: Preprocessing) -> dict[str, Any]:
    def one_text(text: tf.Tensor) -> Any:
        return preprocessing.reply(text)

    def pair(text_a: tf.Tensor, text_b: tf.Tensor) -> Any:
        return preprocessing.reply(text_a, text_b)

    default = function(one_text, TEXTS)

    def named_as_on_hub(sentences: tf.Tensor) -> Any:
        return default(sentences)

    def from_examples(examples: tf.Tensor) -> Any:
        features = {_FEATURE: tf.io.FixedLenFeature([], tf.string)}
        return default(tf.io.parse_example(as_vector(examples), features)[_FEATURE])

    return {
        "serving_default": default,
        "sentences": function(named_as_on_hub, TEXTS),
        "pair": function(pair, TEXTS, TEXTS),
        "examples": function(from_examples, TEXTS),
    }


def share_tensors(folder: Path) -> None:
    """Makes `sentences` name the tensors of the default, so that a server prepares them once."""
    graph_file = folder / "saved_model.pb"
    saved = saved_model_pb2.SavedModel.FromString(graph_file.read_bytes())
    described = saved.meta_graphs[0].signature_def
    default, alias = described["serving_default"], described["sentences"]
    alias.inputs["sentences"].CopyFrom(default.inputs["text"])
    for name, output in default.outputs.items():
        alias.outputs[name].CopyFrom(output)
    graph_file.write_bytes(saved.SerializeToString(deterministic=True))
    # That file is optional, and describes the graph as it was.
    (folder / "fingerprint.pb").unlink(missing_ok=True)


def warm_up_requests() -> dict[str, list[warm_up.Request]]:
    def example(text: str) -> Any:
        record = tf.train.Example()
        record.features.feature[_FEATURE].bytes_list.value.append(text.encode())
        return record.SerializeToString()

    return {
        "serving_default": warm_up.requests_of(["text"]),
        "sentences": warm_up.requests_of(["sentences"]),
        "pair": warm_up.requests_of(["text_a", "text_b"]),
        "examples": [{"examples": example(text)} for text in warm_up.TEXTS],
    }


def _window_splits(rows: dict[str, tf.Tensor], count: tf.Tensor) -> tf.Tensor:
    return search(tf.cast(rows.pop("example_index"), tf.int32), tf.range(count + 1))


def _by_example(
    rows: dict[str, tf.Tensor], count: tf.Tensor, recipe: Recipe
) -> dict[str, tf.Tensor]:
    """Puts windows on a second axis. Those that an example lacks are all padding."""
    splits = _window_splits(rows, count)
    outputs = {"window_count": tf.cast(splits[1:] - splits[:-1], recipe.layout.dtype)}
    if "truncated" in rows:
        outputs["truncated"] = tf.gather(rows.pop("truncated"), splits[:-1])
    padding = {recipe.layout.keys["ids"]: recipe.vocab.pad_id, "word_ids": -1, "sequence_ids": -1}
    for name, values in rows.items():
        windows = tf.RaggedTensor.from_row_splits(values, splits, validate=False)
        outputs[name] = windows.to_tensor(tf.cast(padding.get(name, 0), values.dtype))
    return outputs


def _first_windows(rows: dict[str, tf.Tensor], count: tf.Tensor) -> dict[str, tf.Tensor]:
    splits = _window_splits(rows, count)
    outputs = {name: tf.gather(values, splits[:-1]) for name, values in rows.items()}
    if "truncated" in outputs:
        has_more = tf.cast(splits[1:] - splits[:-1] > 1, outputs["truncated"].dtype)
        outputs["truncated"] = tf.maximum(outputs["truncated"], has_more)
    return outputs
