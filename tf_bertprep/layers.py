"""Keras 3 layers that take raw text. Their vocabulary is saved inside the model."""

import dataclasses
import functools
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import keras

from tf_bertprep._base import arguments
from tf_bertprep._base.types import FeaturesLike, Labels, ModelInputs, TensorLike, TextLike
from tf_bertprep._rows import layouts
from tf_bertprep._rows.features import Features, batch_shape, checked_keys, with_labels
from tf_bertprep._rows.labels import LabelType, checked_type
from tf_bertprep._rows.layouts import LayoutName
from tf_bertprep._rows.masking import Masking
from tf_bertprep._rows.recipe import Recipe
from tf_bertprep._rows.trimming import Trim, Trimming
from tf_bertprep._rows.windowing import Extra, OffsetUnit, Padding, Width, Windowing
from tf_bertprep.vocab import Vocab, VocabLike, as_vocab
from tf_bertprep.vocab.stored import LAYER_FORMAT_KEY, LAYER_FORMAT_VERSION, for_layer, of_layer

__all__ = ["BertPreprocessor", "MaskedLMPreprocessor"]


@dataclasses.dataclass(frozen=True)
class _Settings:
    """Hides a dict from Keras, which would wrap it to look for weights."""

    values: dict[str, Any]


class _Preprocessor(keras.layers.Layer):  # type: ignore[misc]
    def __init__(
        self,
        vocab: VocabLike,
        text_keys: Sequence[str] | None,
        layout: LayoutName,
        trimming: Trimming,
        width: Width,
        masking: Masking | None = None,
        **layer_options: Any,
    ) -> None:
        super().__init__(**layer_options)
        self.supports_jit = False  # XLA has no strings.
        # Keras would make them tensors of its back end, which may have no strings either.
        self._convert_input_args = False
        self._allow_non_tensor_positional_args = True
        self.built = True
        self._vocab = as_vocab(vocab)
        self._vocab._require_text("A layer")
        if masking:
            masking.require_fixed_rate("a layer")
        self._width, self._masking = width, masking
        self._settings = _Settings(
            {
                "text_keys": None if text_keys is None else checked_keys(text_keys),
                "layout": arguments.string("layout", layout),
                **width.given(),
            }
        )
        self._trim_by(trimming)

    def _trim_by(self, trimming: Trimming) -> None:
        """Checks it, and sets all that depends on it."""
        self._width.step(trimming.max_seq_length)
        recipe = functools.partial(
            Recipe,
            self._vocab,
            layout=self._settings.values["layout"],
            trimming=trimming,
            masking=self._masking,
        )
        masks = recipe(2 if trimming.trim == "only_second" else 1).mask_options
        stored = [k for k in (vars(self._masking) if self._masking else ()) if masks[k] is not None]
        self._recipe = recipe
        self._settings.values.update(vars(trimming), **{name: masks[name] for name in stored})

    @property
    def vocab(self) -> Vocab:
        return self._vocab

    @property
    def max_seq_length(self) -> int:
        return int(self._settings.values["max_seq_length"])

    @max_seq_length.setter
    def max_seq_length(self, length: int) -> None:
        self._trim_by(Trimming(length, self._settings.values["trim"]))

    sequence_length = max_seq_length  # As keras-hub names it.

    def _output_spec(self, inputs: FeaturesLike, text_b: TextLike) -> ModelInputs:
        split = Features.of(_segments(inputs), text_b, self._settings.values["text_keys"])
        for name, text in split.texts.items():
            if text.dtype != "string":
                raise TypeError(f'{name} has dtype {text.dtype}; give its Input dtype="string".')
        settings = self._settings.values
        end = -1 if settings.get("is_split_into_words") else None
        batch = batch_shape({name: text.shape[:end] for name, text in split.texts.items()})
        recipe = self._recipe(len(split.texts))
        shapes = Windowing(**vars(self._width)).shapes(batch, self.max_seq_length)
        shapes = {
            name: shapes["ids"] if name in recipe.as_wide_as_rows else (*batch, width)
            for name, width in recipe.widths.items()
        } | shapes
        specs = {
            name: keras.KerasTensor(shape, "float32" if name == "weights" else recipe.layout.dtype)
            for name, shape in shapes.items()
        }
        return recipe.layout.arrange(
            specs,
            self._like(split.passed_through),
            lambda mask: keras.KerasTensor(mask.shape, "bool"),
        )

    def _like(self, passed_through: Any) -> Any:
        """Returns new symbolic tensors, since Keras lets no layer give out its own input."""
        import tensorflow as tf

        def copy(x: Any) -> Any:
            if not hasattr(x, "shape"):
                return x
            kinds = {kind: True for kind in ("sparse", "ragged") if getattr(x, kind, False)}
            shape = (None, *x.shape[1:]) if "stride" in self._settings.values else x.shape
            return keras.KerasTensor(shape, x.dtype, **kinds)

        return tf.nest.map_structure(copy, passed_through)

    def _run(
        self, function: Callable[..., Any], inputs: FeaturesLike, *others: Any, **options: Any
    ) -> ModelInputs:
        import tensorflow as tf

        settings = self._settings.values | options
        outputs = function(self.vocab, _segments(inputs), *others, **settings)
        # Inside `Dataset.map` they stay TensorFlow's, and so does whatever passes through.
        if keras.backend.backend() == "tensorflow" or not tf.executing_eagerly():
            return outputs
        given = set(map(id, tf.nest.flatten([inputs, others])))
        return tf.nest.map_structure(
            lambda x: x if id(x) in given else keras.ops.convert_to_tensor(x.numpy()), outputs
        )

    def get_config(self) -> dict[str, Any]:
        vocab = for_layer(self.vocab.description)
        ours = {LAYER_FORMAT_KEY: LAYER_FORMAT_VERSION, "vocab": vocab, **self._settings.values}
        return {**keras.layers.Layer.get_config(self), **ours}

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Any:
        config = dict(config)
        if isinstance(config["vocab"], Mapping):
            config["vocab"] = Vocab.of_description(of_layer(config))
        config.pop(LAYER_FORMAT_KEY, None)
        return cls(**config)


def _segments(inputs: FeaturesLike) -> Any:
    """In Keras a list of tensors is several inputs. A list of strings is a batch."""
    is_several = isinstance(inputs, list) and any(
        hasattr(each, "shape") and not isinstance(each, str | bytes) for each in inputs
    )
    return tuple(inputs) if is_several else inputs


@keras.saving.register_keras_serializable("tf_bertprep")
class BertPreprocessor(_Preprocessor):
    """`bert_preprocess` as a layer: a text, a tuple of texts or a dict in, model inputs out.

    With `portable`, an exported model has stock TensorFlow ops only, so any server runs it.

    >>> text = keras.Input(shape=(), dtype="string")
    >>> layer = BertPreprocessor(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "tea"], 4)
    >>> layer(text)["input_word_ids"].shape
    (None, 4)
    """

    def __init__(
        self,
        vocab: VocabLike,
        max_seq_length: int | None = None,
        *,
        portable: bool = True,
        trim: Trim | None = None,
        text_keys: Sequence[str] | None = None,
        layout: LayoutName = "tf",
        padding: Padding = "max_length",
        pad_to_multiple_of: int | None = None,
        stride: int | None = None,
        is_split_into_words: bool = False,
        extras: Sequence[Extra] = (),
        offset_unit: OffsetUnit | None = None,
        label_type: LabelType = "example",
        max_query_length: int | None = None,
        **layer_options: Any,
    ) -> None:
        vocab = as_vocab(vocab)
        trimming = Trimming.for_model(vocab, max_seq_length, trim)
        windowing = Windowing(
            padding=padding,
            pad_to_multiple_of=pad_to_multiple_of,
            stride=stride,
            is_split_into_words=is_split_into_words,
            extras=extras,
            offset_unit=offset_unit,
            max_query_length=max_query_length,
        )
        super().__init__(vocab, text_keys, layout, trimming, windowing, **layer_options)
        self._settings.values["portable"] = arguments.flag("portable", portable)
        if checked_type(label_type, windowing) != "example":
            self._settings.values["label_type"] = label_type

    def compute_output_spec(
        self, inputs: FeaturesLike, labels: Labels = None, sample_weight: Labels = None
    ) -> ModelInputs:
        rows, label_type = self._output_spec(inputs, None), self._settings.values.get("label_type")
        labels, sample_weight = self._like(labels), self._like(sample_weight)
        if labels is not None and label_type:
            ids = rows[layouts.with_keys(rows).keys["ids"]]
            if label_type == "span":
                labels = keras.KerasTensor((*ids.shape[:-1], 2), ids.dtype)
            else:
                labels = keras.KerasTensor(ids.shape, ids.dtype)
                sample_weight = keras.KerasTensor(ids.shape, "float32")
        return with_labels(rows, labels, sample_weight)

    def call(
        self, inputs: FeaturesLike, labels: Labels = None, sample_weight: Labels = None
    ) -> ModelInputs:
        from tf_bertprep.ops.model_inputs import bert_preprocess

        return self._run(bert_preprocess, inputs, labels, sample_weight)


@keras.saving.register_keras_serializable("tf_bertprep")
class MaskedLMPreprocessor(_Preprocessor):
    """`bert_pretrain_preprocess` as a layer. It masks on every call, and uses the kernels.

    A fixed `seed` needs a changing `epoch`, passed to the call, for the masks to change.

    >>> layer = MaskedLMPreprocessor(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "tea"], 4)
    >>> layer(["tea"])["masked_lm_ids"].numpy().tolist()
    [[5]]
    """

    def __init__(
        self,
        vocab: VocabLike,
        max_seq_length: int = 128,
        *,
        max_predictions: int | None = None,
        mask_rate: float = 0.15,
        mask_token_rate: float | None = None,
        random_token_rate: float | None = None,
        whole_word: bool = False,
        span_lengths: Sequence[float] | None = None,
        trim: Trim = "round_robin",
        text_keys: Sequence[str] | None = None,
        layout: LayoutName = "tf",
        seed: int | None = None,
        padding: Padding = "max_length",
        pad_to_multiple_of: int | None = None,
        **layer_options: Any,
    ) -> None:
        trimming, width = Trimming(max_seq_length, trim), Width(padding, pad_to_multiple_of)
        masking = Masking(
            max_predictions=max_predictions,
            mask_rate=mask_rate,
            mask_token_rate=mask_token_rate,
            random_token_rate=random_token_rate,
            whole_word=whole_word,
            span_lengths=span_lengths,
        )
        super().__init__(vocab, text_keys, layout, trimming, width, masking, **layer_options)
        self._settings.values["seed"] = None if seed is None else arguments.integer("seed", seed)
        if (
            layout == "keras_hub"
            and "keras_hub" in sys.modules
            and type(self) is MaskedLMPreprocessor
        ):
            self.__class__ = _for_keras_hubs_tasks()

    def compute_output_spec(
        self, inputs: FeaturesLike, text_b: TextLike = None, *, epoch: TensorLike = 0
    ) -> ModelInputs:
        return self._output_spec(inputs, text_b)

    def call(
        self, inputs: FeaturesLike, text_b: TextLike = None, *, epoch: TensorLike = 0
    ) -> ModelInputs:
        from tf_bertprep.ops.model_inputs import bert_pretrain_preprocess

        return self._run(bert_pretrain_preprocess, inputs, text_b, epoch=epoch)


class _Spans(keras.layers.Layer):  # type: ignore[misc]
    """What a function of `ops.spans` is in a model of symbolic tensors."""

    def __init__(self, settings: dict[str, Any], **layer_options: Any) -> None:
        super().__init__(**layer_options, autocast=False)
        self.supports_jit = False
        self._settings = _Settings(settings)

    def get_config(self) -> dict[str, Any]:
        return {**keras.layers.Layer.get_config(self), **self._settings.values}


@keras.saving.register_keras_serializable("tf_bertprep", "BestAnswers")
class _BestAnswers(_Spans):
    def __init__(self, max_answer_length: int, **layer_options: Any) -> None:
        super().__init__({"max_answer_length": max_answer_length}, **layer_options)

    def compute_output_spec(self, rows: ModelInputs, start_logits: Any, end_logits: Any) -> Any:
        dtypes = {"start": rows["offsets"].dtype, "end": rows["offsets"].dtype, "score": "float32"}
        return {name: keras.KerasTensor((None,), dtype) for name, dtype in dtypes.items()}

    def call(self, rows: ModelInputs, start_logits: TensorLike, end_logits: TensorLike) -> Any:
        from tf_bertprep.ops.spans import best_answers

        return best_answers(rows, start_logits, end_logits, **self._settings.values)


@keras.saving.register_keras_serializable("tf_bertprep", "TaggedSpans")
class _TaggedSpans(_Spans):
    def __init__(self, tag_names: Sequence[str], **layer_options: Any) -> None:
        super().__init__({"tag_names": list(tag_names)}, **layer_options)

    def compute_output_spec(self, rows: ModelInputs, tags: Any) -> Any:
        dtypes = {"starts": rows["offsets"].dtype, "ends": rows["offsets"].dtype, "types": "string"}
        return {name: keras.KerasTensor((None, None), dtype) for name, dtype in dtypes.items()}

    def call(self, rows: ModelInputs, tags: TensorLike) -> Any:
        from tf_bertprep.ops.spans import tagged_spans

        return tagged_spans(rows, tags, **self._settings.values)


@functools.cache
def _for_keras_hubs_tasks() -> Any:
    """A task takes labels from its preprocessor only if that is of keras-hub's own class."""
    import keras_hub

    class ForTasks(MaskedLMPreprocessor, keras_hub.models.Preprocessor):  # type: ignore[misc]
        def __call__(
            self, *inputs: Any, y: None = None, sample_weight: None = None, **options: Any
        ) -> Any:
            if y is not None or sample_weight is not None:
                raise ValueError("Masking makes the labels and weights; pass only the texts.")
            return super().__call__(*inputs, **options)

    # It is saved as the plain layer, and the plain layer is what loads.
    ForTasks.__name__, ForTasks.__qualname__ = (MaskedLMPreprocessor.__name__,) * 2
    for each in (ForTasks, MaskedLMPreprocessor):
        keras.saving.register_keras_serializable("tf_bertprep")(each)
    return ForTasks
