"""The layers that `best_answers` and `tagged_spans` use when they are given symbolic tensors."""

from collections.abc import Sequence
from typing import Any

import keras

from tf_bertprep._base.types import ModelInputs, TensorLike
from tf_bertprep.layers.settings import LayerSettings


class _Spans(keras.layers.Layer):  # type: ignore[misc]
    """The base of the layers that run `best_answers` and `tagged_spans` in a Keras functional
    model.
    """

    def __init__(self, settings: dict[str, Any], **layer_options: Any) -> None:
        super().__init__(**layer_options, autocast=False)
        self.supports_jit = False
        self._settings = LayerSettings(settings)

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
