"""Keras 3 layers that take raw text. Their vocabulary is saved inside the model."""

import dataclasses
import functools
import sys
import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict

import keras

from tf_bertprep._base import arguments
from tf_bertprep._base.messages import check_format
from tf_bertprep._base.types import FeaturesLike, Labels, ModelInputs, TensorLike, TextLike, Unpack
from tf_bertprep._rows import by_length, layouts
from tf_bertprep._rows.features import Features, batch_shape, with_labels
from tf_bertprep._rows.fine_tuning import FineTuning, FineTuningJob, FineTuningKeywordsButLength
from tf_bertprep._rows.pretraining import Pretraining, PretrainingJob, PretrainingKeywordsButLength
from tf_bertprep._rows.recipe import Recipe
from tf_bertprep._rows.windowing import Width, Windowing
from tf_bertprep.vocab import Vocab, VocabLike, as_vocab
from tf_bertprep.vocab.stored import LAYER_FORMAT_KEY, LAYER_FORMAT_VERSION, for_layer, of_layer

__all__ = ["BertPreprocessor", "ByLength", "MaskedLMPreprocessor"]


@dataclasses.dataclass(frozen=True)
class _Settings:
    """Wraps a dict of settings, since Keras would track a plain dict attribute as layer state."""

    values: dict[str, Any]


class _KerasKeywords(TypedDict, total=False):
    name: str | None
    dtype: Any
    trainable: bool


class _BertKeywords(FineTuningKeywordsButLength, _KerasKeywords, total=False):
    pass


class _MaskedLMKeywords(PretrainingKeywordsButLength, _KerasKeywords, total=False):
    pass


class _Preprocessor(keras.layers.Layer):  # type: ignore[misc]
    """The base of the preprocessing layers.

    `_settings` holds the keyword arguments of the wrapped function, exactly as the config saves
    them.
    """

    def __init__(
        self,
        vocab: VocabLike,
        record: type[FineTuning | Pretraining],
        keywords: Mapping[str, Any],
        **own_settings: Any,
    ) -> None:
        names = record.names()
        super().__init__(**{k: v for k, v in keywords.items() if k not in names})
        self.supports_jit = False  # XLA cannot compile string ops.
        # Keras would otherwise convert the inputs to back-end tensors, and JAX and PyTorch have no
        # strings.
        self._convert_input_args = False
        self._allow_non_tensor_positional_args = True
        self.built = True
        self._vocab = as_vocab(vocab)
        self._vocab.model.require_text("A layer")
        self._settings = _Settings(own_settings)
        self._set_options(record(**{k: v for k, v in keywords.items() if k in names}))

    def _set_options(self, options: FineTuning | Pretraining) -> None:
        """Validates and applies `options`. Resolved defaults are written into the config, so that a
        saved layer behaves the same if a later release changes them.
        """
        recipe = self._recipe(options, 2 if options.trim == "only_second" else 1)
        masks = {k: v for k, v in recipe.mask_options.items() if hasattr(options, k)}
        masks = {k: v for k, v in masks.items() if v is not None}
        stated = {"text_keys": options.text_keys, "layout": options.layout, **vars(recipe.trimming)}
        stated["padding"] = options.padding or "max_length"
        if isinstance(options, FineTuning) and options.has_default_buckets(self._vocab):
            # Default padding depends on whether the input is a batch, so it stays unresolved. The
            # length then comes from the stored vocabulary.
            stated |= {"padding": None, "max_seq_length": None}
        self._options, self._length = options, recipe.trimming.max_seq_length
        self._settings.values.update(options.given() | stated | masks)

    def _recipe(self, options: FineTuning | Pretraining, segment_count: int) -> Recipe:
        if isinstance(options, FineTuning):
            return FineTuningJob(self._vocab, segment_count, options).recipe
        options.require_fixed_rate("a layer")
        return PretrainingJob(self._vocab, segment_count, options).recipe

    @property
    def vocab(self) -> Vocab:
        return self._vocab

    @property
    def max_seq_length(self) -> int:
        return self._length

    @max_seq_length.setter
    def max_seq_length(self, length: int) -> None:
        length = arguments.integer("max_seq_length", length)
        self._set_options(dataclasses.replace(self._options, max_seq_length=length))

    sequence_length = max_seq_length  # An alias, since keras-hub's tasks use this name.

    def _output_spec(self, inputs: FeaturesLike, text_b: TextLike) -> ModelInputs:
        split = Features.of(_segments(inputs), text_b, self._settings.values["text_keys"])
        for name, text in split.texts.items():
            if text.dtype != "string":
                raise TypeError(f'{name} has dtype {text.dtype}; give its Input dtype="string".')
        settings = self._settings.values
        end = -1 if settings.get("is_split_into_words") else None
        batch = batch_shape({name: text.shape[:end] for name, text in split.texts.items()})
        recipe = self._recipe(self._options, len(split.texts))
        if isinstance(options := self._options, FineTuning):
            padded = options if batch else options.with_full_width_by_default()
            windowing = padded.windowing(self._vocab)
        else:
            windowing = Windowing(**vars(options.only(Width)))
        shapes = windowing.shapes(batch, self.max_seq_length)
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
            self._fresh_specs(split.passed_through),
            lambda mask: keras.KerasTensor(mask.shape, "bool"),
        )

    def _fresh_specs(self, passed_through: Any) -> Any:
        """Copies the symbolic tensors of pass-through features, since a Keras layer may not return
        its own input.
        """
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
        # Outputs are converted to the Keras back end only in eager calls, and not inside
        # `Dataset.map`. Pass-through features are never converted.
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
    """Converts a list of tensors, which in Keras means several inputs, to a tuple of segments. A
    list of strings stays a batch.
    """
    is_several = isinstance(inputs, list) and any(
        hasattr(each, "shape") and not isinstance(each, str | bytes) for each in inputs
    )
    return tuple(inputs) if is_several else inputs


@keras.saving.register_keras_serializable("tf_bertprep")
class BertPreprocessor(_Preprocessor):
    """Runs `bert_preprocess` as a Keras layer, from a text, a tuple of texts or a dict to model
    inputs.

    With `portable`, an exported model has only stock TensorFlow ops, so any server can run it. That
    is the default, except for the few tokenizers that need the custom kernels, such as mmBERT's.

    >>> text = keras.Input(shape=(), dtype="string")
    >>> layer = BertPreprocessor(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "tea"], 4)
    >>> layer(text)["input_word_ids"].shape
    (None, 4)
    """

    @FineTuning.keywords(others="layer_options")
    def __init__(
        self,
        vocab: VocabLike,
        max_seq_length: int | None = None,
        *,
        portable: bool | None = None,
        **options: Unpack[_BertKeywords],
    ) -> None:
        vocab, keywords = as_vocab(vocab), {**options, "max_seq_length": max_seq_length}
        portable = (
            vocab.model.is_portable if portable is None else arguments.flag("portable", portable)
        )
        super().__init__(vocab, FineTuning, keywords, portable=portable)
        if portable and not vocab.model.is_portable:
            from tf_bertprep.ops.portable.tokenizer import require_portable

            require_portable(vocab)

    def compute_output_spec(
        self, inputs: FeaturesLike, labels: Labels = None, sample_weight: Labels = None
    ) -> ModelInputs:
        rows, label_type = self._output_spec(inputs, None), self._settings.values.get("label_type")
        labels, sample_weight = self._fresh_specs(labels), self._fresh_specs(sample_weight)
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
    """Runs `bert_pretrain_preprocess` as a Keras layer. It masks on every call, with the custom
    kernels.

    With a `seed`, the n-th call gives the masks of epoch n, so every call has new masks. To get the
    same masks each time, pass `epoch` to the layer or to the call.

    >>> layer = MaskedLMPreprocessor(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "tea"], 4)
    >>> layer(["tea"])["masked_lm_ids"].numpy().tolist()
    [[5]]
    """

    @Pretraining.keywords(others="layer_options")
    def __init__(
        self,
        vocab: VocabLike,
        max_seq_length: int = Pretraining.max_seq_length,
        *,
        seed: int | None = None,
        epoch: int | None = None,
        **options: Unpack[_MaskedLMKeywords],
    ) -> None:
        epoch = None if epoch is None else arguments.integer("epoch", epoch)
        seed = None if seed is None else arguments.integer("seed", seed)
        keywords = {**options, "max_seq_length": max_seq_length}
        super().__init__(vocab, Pretraining, keywords, seed=seed, epoch=epoch)
        self._counter = uuid.uuid4().hex
        if (
            self._options.layout == "keras_hub"
            and "keras_hub" in sys.modules
            and type(self) is MaskedLMPreprocessor
        ):
            self.__class__ = _for_keras_hubs_tasks()

    def compute_output_spec(
        self, inputs: FeaturesLike, text_b: TextLike = None, *, epoch: TensorLike = None
    ) -> ModelInputs:
        return self._output_spec(inputs, text_b)

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Any:
        """Loads a layer. Configs before format 4 keep their behaviour: special tokens in the text
        are recognized by default, and a seed gives the same masks on every call.
        """
        if isinstance(config["vocab"], Mapping) and config.get(LAYER_FORMAT_KEY, 1) < 4:
            stored = Vocab.of_description(of_layer(config))
            stated = stored.description.with_options(keep_special_tokens=stored.keep_special_tokens)
            config = {**config, "vocab": Vocab.of_description(stated), "epoch": 0}
        return super().from_config(config)

    def call(
        self, inputs: FeaturesLike, text_b: TextLike = None, *, epoch: TensorLike = None
    ) -> ModelInputs:
        from tf_bertprep.ops.model_inputs import bert_pretrain_preprocess
        from tf_bertprep.ops.tensors import call_number

        settings = self._settings.values
        epoch = settings["epoch"] if epoch is None else epoch
        if epoch is None:
            epoch = 0 if settings["seed"] is None else call_number(self._counter)
        return self._run(bert_pretrain_preprocess, inputs, text_b, epoch=epoch)


@keras.saving.register_keras_serializable("tf_bertprep")
class ByLength(keras.layers.Layer):  # type: ignore[misc]
    """Runs `by_length` as a Keras layer: it returns `model(rows)`, and skips most of the padding.

    `model` is a Keras model or layer that takes a dict of rows of any width. XLA cannot compile
    this layer, since the number of groups depends on the rows.

    >>> ids = {"input_word_ids": keras.Input((None,), dtype="int32", name="input_word_ids")}
    >>> encoder = keras.Model(ids, keras.layers.Embedding(4, 2)(ids["input_word_ids"]))
    >>> rows = BertPreprocessor(["[PAD]", "[UNK]", "[CLS]", "[SEP]"], 64, portable=False)(["tea"])
    >>> tuple(ByLength(encoder)(rows).shape)
    (1, 64, 2)
    """

    def __init__(
        self, model: Any, *, max_tokens: int | None = None, **layer_options: Unpack[_KerasKeywords]
    ) -> None:
        super().__init__(**layer_options, autocast=False)
        if not isinstance(model, keras.Layer):
            raise TypeError(
                f"model={arguments.describe(model)} is not a Keras model or layer, so it could not "
                "be saved; wrap it in one."
            )
        self._most_tokens = by_length.checked_max_tokens(max_tokens)
        self.model, self.max_tokens = model, max_tokens and self._most_tokens
        self.supports_jit = False
        self.built = True

    def compute_output_spec(self, rows: ModelInputs, training: bool | None = None) -> Any:
        by_length.mask_key(rows)
        inputs = by_length.named_inputs(self.model)
        for key in by_length.keys_by_token(rows).intersection(inputs):
            if (shape := inputs[key].shape)[1] is not None:
                raise ValueError(
                    f"The model's input {key!r} has the shape {shape}, so it takes only one width; "
                    "give its Input the shape (None,)."
                )

        def fresh(x: Any) -> Any:
            return keras.KerasTensor(x.shape, x.dtype)

        outputs = self.model(keras.tree.map_structure(fresh, by_length.taken_by(self.model, rows)))
        return keras.tree.map_structure(fresh, outputs)

    def call(self, rows: ModelInputs, training: bool | None = None) -> Any:
        """`training` is unused here, since Keras propagates it to the inner model through its call
        context.
        """
        if keras.backend.backend() == "tensorflow":
            from tf_bertprep.ops import grouping

            return grouping.by_length(self.model, rows, max_tokens=self.max_tokens)
        ops = keras.ops
        take = functools.partial(ops.take, axis=0)
        slicing = ops.convert_to_tensor, ops.convert_to_numpy, take, ops.pad, ops.concatenate
        return by_length.run(by_length.Slicing(*slicing), self.model, rows, self._most_tokens)

    def get_config(self) -> dict[str, Any]:
        model = keras.saving.serialize_keras_object(self.model)
        ours = {LAYER_FORMAT_KEY: LAYER_FORMAT_VERSION, "max_tokens": self.max_tokens}
        return {**keras.layers.Layer.get_config(self), **ours, "model": model}

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Any:
        config = dict(config)
        check_format("The layer", config.pop(LAYER_FORMAT_KEY), LAYER_FORMAT_VERSION)
        return cls(keras.saving.deserialize_keras_object(config.pop("model")), **config)


class _Spans(keras.layers.Layer):  # type: ignore[misc]
    """The base of the layers that stand for the functions of `ops.spans` in a functional model."""

    def __init__(self, settings: dict[str, Any], **layer_options: Any) -> None:
        super().__init__(**layer_options, autocast=False)
        self.supports_jit = False
        self._settings = _Settings(settings)

    def get_config(self) -> dict[str, Any]:
        return {**keras.layers.Layer.get_config(self), **self._settings.values}


@keras.saving.register_keras_serializable("tf_bertprep", "BestAnswers")
class _BestAnswers(_Spans):
    """`best_answers` as a layer.

    A saved model refers to a layer's outputs by position, so a layer saved without
    `gives_no_answer_score` must not gain that output.
    """

    def __init__(
        self, max_answer_length: int, gives_no_answer_score: bool = False, **layer_options: Any
    ) -> None:
        settings = {
            "max_answer_length": max_answer_length,
            "gives_no_answer_score": gives_no_answer_score,
        }
        super().__init__(settings, **layer_options)
        self._names = ("start", "end", "score", *["no_answer_score"] * gives_no_answer_score)

    def compute_output_spec(self, rows: ModelInputs, start_logits: Any, end_logits: Any) -> Any:
        dtypes = dict.fromkeys(["start", "end"], rows["offsets"].dtype)
        return {
            name: keras.KerasTensor((None,), dtypes.get(name, "float32")) for name in self._names
        }

    def call(self, rows: ModelInputs, start_logits: TensorLike, end_logits: TensorLike) -> Any:
        from tf_bertprep.ops.spans import best_answers

        longest = self._settings.values["max_answer_length"]
        answers = best_answers(rows, start_logits, end_logits, max_answer_length=longest)
        return {name: answers[name] for name in self._names}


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
    """Returns a subclass of `MaskedLMPreprocessor` that is also a keras-hub `Preprocessor`.

    A keras-hub task takes labels from its preprocessor only if that is such an instance.
    """
    import keras_hub

    class ForTasks(MaskedLMPreprocessor, keras_hub.models.Preprocessor):  # type: ignore[misc]
        def __call__(
            self, *inputs: Any, y: None = None, sample_weight: None = None, **options: Any
        ) -> Any:
            if y is not None or sample_weight is not None:
                raise ValueError("Masking makes the labels and weights; pass only the texts.")
            return super().__call__(*inputs, **options)

    # Both classes are registered under one name, the plain layer last. So the subclass is saved as
    # the plain layer, which loads without keras-hub.
    ForTasks.__name__, ForTasks.__qualname__ = (MaskedLMPreprocessor.__name__,) * 2
    for each in (ForTasks, MaskedLMPreprocessor):
        keras.saving.register_keras_serializable("tf_bertprep")(each)
    return ForTasks
