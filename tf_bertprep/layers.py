"""Keras 3 layers that take raw text. Their vocabulary is saved inside the model."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import keras

from tf_bertprep import _arguments, _features, _recipe
from tf_bertprep.vocab import Vocab, VocabLike, as_vocab

__all__ = ["BertPreprocessor", "MaskedLMPreprocessor"]

_FORMAT_VERSION = 1


@dataclasses.dataclass(frozen=True)
class _Settings:
    """Hides a dict from Keras, which would wrap it to look for weights."""

    values: dict[str, Any]


class _Preprocessor(keras.layers.Layer):  # type: ignore[misc]
    def __init__(self, vocab: VocabLike, settings: Mapping[str, Any], **layer_options: Any) -> None:
        super().__init__(**layer_options)
        self.vocab = as_vocab(vocab)
        self._settings = _Settings({name: _plain(value) for name, value in settings.items()})
        self.supports_jit = False  # XLA has no strings.
        # Keras would make them tensors of its back end, which may have no strings either.
        self._convert_input_args = False
        self._allow_non_tensor_positional_args = True
        self.built = True
        self._widths(self._rows(1))  # Refuses bad settings now.

    def _rows(self, segment_count: int) -> _recipe.Rows:
        row_settings = map(self._settings.values.__getitem__, ("max_seq_length", "trim", "layout"))
        return _recipe.Rows(self.vocab, segment_count, *row_settings)

    def _widths(self, rows: _recipe.Rows) -> tuple[int, ...]:
        return (rows.length,) * 3

    def compute_output_spec(self, inputs: Any, **_: Any) -> Any:
        split = _features.split(_segments(inputs), None, self._settings.values["text_keys"])
        for name, text in split.texts.items():
            if text.dtype != "string":
                raise TypeError(f'{name} has dtype {text.dtype}; give its Input dtype="string".')
        batch = _features.batch_shape({name: text.shape for name, text in split.texts.items()})
        rows = self._rows(len(split.texts))
        dtypes = [rows.layout.dtype] * 5 + ["float32"]
        specs = [
            keras.KerasTensor((*batch, width), dtype)
            for width, dtype in zip(self._widths(rows), dtypes, strict=False)
        ]
        passed = {k: keras.KerasTensor(v.shape, v.dtype) for k, v in split.passed_through.items()}
        return rows.layout.arrange(
            specs, passed, lambda mask: keras.KerasTensor(mask.shape, "bool")
        )

    def get_config(self) -> dict[str, Any]:
        vocab = {
            "tf_bertprep_format": _FORMAT_VERSION,
            "options": dataclasses.asdict(self.vocab._options),
            "tokens": "\n".join(self.vocab.tokens),
        }
        return {**super().get_config(), "vocab": vocab, **self._settings.values}

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Any:
        stored = config["vocab"]
        if (version := stored.get("tf_bertprep_format")) != _FORMAT_VERSION:
            raise ValueError(
                f"The layer was saved in format {_arguments.describe(version)} and this release "
                f"reads format {_FORMAT_VERSION}; upgrade tf_bertprep."
            )
        vocab = Vocab(stored["tokens"].split("\n"), **stored["options"])
        return cls(**{**config, "vocab": vocab})


def _plain(value: Any) -> Any:
    """Returns NumPy's scalars as Python's, which JSON can hold."""
    return value.item() if hasattr(value, "item") else value


def _segments(inputs: Any) -> Any:
    """In Keras a list of tensors is several inputs. Elsewhere a list is a batch."""
    is_several = (
        isinstance(inputs, list) and inputs and all(len(getattr(x, "shape", ())) for x in inputs)
    )
    return tuple(inputs) if is_several else inputs


def _for_back_end(outputs: Any) -> Any:
    """Inside `Dataset.map` they stay TensorFlow's."""
    import tensorflow as tf

    if keras.backend.backend() == "tensorflow" or not tf.executing_eagerly():
        return outputs

    def convert(value: Any) -> Any:
        is_number = tf.is_tensor(value) and value.dtype != tf.string
        return keras.ops.convert_to_tensor(value.numpy()) if is_number else value

    return tf.nest.map_structure(convert, outputs)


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
        max_seq_length: int = 128,
        *,
        portable: bool = True,
        trim: str = "round_robin",
        text_keys: Sequence[str] | None = None,
        layout: str = "tf",
        **layer_options: Any,
    ) -> None:
        settings = {
            "max_seq_length": max_seq_length,
            "portable": _arguments.flag("portable", portable),
            "trim": trim,
            "text_keys": text_keys,
            "layout": layout,
        }
        super().__init__(vocab, settings, **layer_options)

    def call(self, inputs: Any) -> Any:
        from tf_bertprep.ops import bert_preprocess

        return _for_back_end(
            bert_preprocess(self.vocab, _segments(inputs), **self._settings.values)
        )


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
        mask_token_rate: float = 0.8,
        random_token_rate: float = 0.1,
        whole_word: bool = False,
        trim: str = "round_robin",
        text_keys: Sequence[str] | None = None,
        layout: str = "tf",
        seed: int | None = None,
        **layer_options: Any,
    ) -> None:
        settings = {
            "max_seq_length": max_seq_length,
            "max_predictions": max_predictions,
            "mask_rate": mask_rate,
            "mask_token_rate": mask_token_rate,
            "random_token_rate": random_token_rate,
            "whole_word": whole_word,
            "trim": trim,
            "text_keys": text_keys,
            "layout": layout,
            "seed": None if seed is None else _arguments.integer("seed", seed),
        }
        super().__init__(vocab, settings, **layer_options)

    def _widths(self, rows: _recipe.Rows) -> tuple[int, ...]:
        names = "max_predictions", "mask_rate", "mask_token_rate", "random_token_rate", "whole_word"
        masking = _recipe.Masking(rows, **{name: self._settings.values[name] for name in names})
        return super()._widths(rows) + masking.widths

    def call(self, inputs: Any, epoch: Any = 0) -> Any:
        from tf_bertprep.ops import bert_pretrain_preprocess

        settings = self._settings.values | {"epoch": epoch}
        return _for_back_end(bert_pretrain_preprocess(self.vocab, _segments(inputs), **settings))
