"""The layer that runs a model on groups of rows of similar length."""

import functools
from collections.abc import Mapping
from typing import Any

import keras

from tf_bertprep._base import arguments
from tf_bertprep._base.messages import check_format
from tf_bertprep._base.types import ModelInputs, Unpack
from tf_bertprep._rows import by_length
from tf_bertprep.layers.settings import KerasKeywords
from tf_bertprep.vocab.stored import LAYER_FORMAT_KEY, LAYER_FORMAT_VERSION


@keras.saving.register_keras_serializable("tf_bertprep")
class ByLength(keras.layers.Layer):  # type: ignore[misc]
    """Runs `by_length` as a Keras layer: it returns `model(rows)`, and skips most of the padding.

    `model` is a Keras model or layer that takes a dict of rows of any width. XLA cannot compile
    this layer, since the number of groups depends on the rows.

    >>> from tf_bertprep.layers import BertPreprocessor
    >>> ids = {"input_word_ids": keras.Input((None,), dtype="int32", name="input_word_ids")}
    >>> encoder = keras.Model(ids, keras.layers.Embedding(4, 2)(ids["input_word_ids"]))
    >>> rows = BertPreprocessor(["[PAD]", "[UNK]", "[CLS]", "[SEP]"], 64, portable=False)(["tea"])
    >>> tuple(ByLength(encoder)(rows).shape)
    (1, 64, 2)
    """

    def __init__(
        self, model: Any, *, max_tokens: int | None = None, **layer_options: Unpack[KerasKeywords]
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
