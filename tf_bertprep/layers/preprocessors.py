"""The layers that turn raw text into model inputs, for fine-tuning and for pre-training."""

import dataclasses
import functools
import sys
import uuid
from collections.abc import Callable, Mapping
from typing import Any

import keras

from tf_bertprep._base import arguments
from tf_bertprep._base.types import FeaturesLike, Labels, ModelInputs, TensorLike, TextLike, Unpack
from tf_bertprep._rows import layouts
from tf_bertprep._rows.features import Features, batch_shape, with_labels
from tf_bertprep._rows.fine_tuning import FineTuning, FineTuningJob, FineTuningKeywordsButLength
from tf_bertprep._rows.pretraining import Pretraining, PretrainingJob, PretrainingKeywordsButLength
from tf_bertprep._rows.recipe import Recipe
from tf_bertprep._rows.windowing import Width, Windowing
from tf_bertprep.layers.settings import KerasKeywords, LayerSettings
from tf_bertprep.vocab import Vocab, VocabLike, as_vocab
from tf_bertprep.vocab.stored import LAYER_FORMAT_KEY, LAYER_FORMAT_VERSION, for_layer, of_layer


class _BertKeywords(FineTuningKeywordsButLength, KerasKeywords, total=False):
    pass


class _MaskedLMKeywords(PretrainingKeywordsButLength, KerasKeywords, total=False):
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
        self._settings = LayerSettings(own_settings)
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


@functools.cache
def _for_keras_hubs_tasks() -> Any:
    """Returns a subclass of `MaskedLMPreprocessor` that is also a keras-hub `Preprocessor`.

    A keras-hub task takes labels from its preprocessor only if the preprocessor is an instance of
    that class.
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
