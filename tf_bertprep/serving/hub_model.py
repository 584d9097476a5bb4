"""The interface of TF Hub's BERT preprocessing models."""

import itertools
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_bertprep._base.types import TensorLike
from tf_bertprep._rows.recipe import Recipe
from tf_bertprep._rows.trimming import Trimming
from tf_bertprep.ops import tokenizing
from tf_bertprep.ops.model_inputs import bert_preprocess
from tf_bertprep.ops.portable import rows as portable_rows
from tf_bertprep.vocab import Vocab

_TEXTS = tf.TensorSpec([None], tf.string)


def _function(body: Any, *signature: Any) -> Any:
    return tf.function(body, input_signature=signature or None, autograph=False)


def _callable_object(function: Any) -> tf.Module:
    """Can have attributes of its own, and be wrapped in a `hub.KerasLayer`."""
    module = tf.Module()
    module.__call__ = function
    return module


def _of_texts(body: Callable[[tf.Tensor], Any]) -> tf.Module:
    """Takes `training`, as any reusable SavedModel may, and ignores it."""

    def call(text: tf.Tensor, training: TensorLike = False) -> Any:
        return body(text)

    return _callable_object(_function(call, _TEXTS, tf.TensorSpec([], tf.bool)))


def build(vocab: Vocab, max_seq_length: int, portable: bool) -> tuple[tf.Module, dict[str, Any]]:
    """Returns the model and its serving signatures."""
    recipe = Recipe(vocab, 2, "tf", Trimming(max_seq_length))

    def preprocess(*texts: tf.Tensor) -> Any:
        return bert_preprocess(vocab, texts, **vars(recipe.trimming), portable=portable)

    def tokenize(text: tf.Tensor) -> tf.RaggedTensor:
        return tokenizing.run_either(vocab, text, portable, with_words=True)[0]

    def tokenize_with_offsets(text: tf.Tensor) -> tuple[tf.RaggedTensor, ...]:
        return tuple(
            tokenizing.run_either(vocab, text, portable, with_words=True, with_offsets=True)
        )

    def one_text(text: tf.Tensor) -> Any:
        return preprocess(text)

    def pair(text_a: tf.Tensor, text_b: tf.Tensor) -> Any:
        return preprocess(text_a, text_b)

    signatures = {
        "serving_default": _function(one_text, _TEXTS),
        "pair": _function(pair, _TEXTS, _TEXTS),
    }
    model = _of_texts(signatures["serving_default"])
    model.tokenize = _of_texts(tokenize)
    model.tokenize_with_offsets = _of_texts(tokenize_with_offsets)
    special_tokens = _special_tokens(vocab)
    model.tokenize.get_special_tokens_dict = special_tokens
    model.tokenize_with_offsets.get_special_tokens_dict = special_tokens
    model.bert_pack_inputs = _callable_object(_packer(recipe))
    return model, signatures


def _special_tokens(vocab: Vocab) -> Any:
    values = {
        "start_of_sequence_id": vocab.cls_id,
        "end_of_segment_id": vocab.sep_id,
        "padding_id": vocab.pad_id,
        "mask_id": vocab.mask_id,
        "vocab_size": len(vocab),
    }
    function = _function(lambda: {k: tf.constant(v) for k, v in values.items() if v is not None})
    function.get_concrete_function()
    return function


def _packer(recipe: Recipe) -> Any:
    """Traced for one and for two segments, each by words or flat."""

    def pack(
        segments: list[tf.RaggedTensor], seq_length: TensorLike = recipe.trimming.max_seq_length
    ) -> Any:
        flat = [segment.merge_dims(1, -1) for segment in segments]
        bases = itertools.accumulate((tf.size(each.values) for each in flat), initial=0)
        splits = tf.stack(
            [
                tf.cast(each.row_splits, tf.int32) + base
                for each, base in zip(flat, bases, strict=False)
            ],
            1,
        )
        ids = tf.concat([each.values for each in flat], 0)
        least = 2 * len(flat) if recipe.vocab._traits.double_separator else len(flat) + 1
        message = "seq_length leaves no room for [CLS] and each [SEP]"
        with tf.control_dependencies([tf.debugging.Assert(seq_length >= least, [message])]):
            length = tf.identity(seq_length)
        outputs = portable_rows.pack(
            recipe.vocab, ids, splits[:-1], splits[1:], length, recipe.trimming.trim
        )
        width = seq_length if isinstance(seq_length, int) else None
        shaped = {name: tf.ensure_shape(each, [None, width]) for name, each in outputs.items()}
        return recipe.layout.arrange(shaped, {})

    function = _function(pack)
    specs = [tf.RaggedTensorSpec([None] * rank, tf.int32) for rank in (2, 3)]
    for segments in [*itertools.product(specs), *itertools.product(specs, repeat=2)]:
        function.get_concrete_function(list(segments))
        function.get_concrete_function(list(segments), tf.TensorSpec([], tf.int32))
    return function
