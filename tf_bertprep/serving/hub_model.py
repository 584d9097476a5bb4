"""The interface of TF Hub's BERT preprocessing models."""

import itertools
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_bertprep._base.types import TensorLike
from tf_bertprep._rows.recipe import Recipe
from tf_bertprep._rows.trimming import Trimming
from tf_bertprep._rows.windowing import Windowing
from tf_bertprep.ops import tokenizing
from tf_bertprep.ops.model_inputs import bert_preprocess
from tf_bertprep.ops.portable import rows
from tf_bertprep.ops.portable.vectors import asserting
from tf_bertprep.vocab import Vocab

_TEXTS = tf.TensorSpec([None], tf.string)


def _function(body: Any, *signature: Any) -> Any:
    return tf.function(body, input_signature=signature or None, autograph=False)


def _callable_object(function: Any) -> tf.Module:
    """Can have attributes of its own, and be wrapped in a `hub.KerasLayer`."""
    module = tf.Module()
    module.__call__ = function
    return module


def _of_texts(body: Callable[[tf.Tensor], Any], spec: tf.TensorSpec = _TEXTS) -> tf.Module:
    """Takes `training`, as any reusable SavedModel may, and ignores it."""

    def call(text: tf.Tensor, training: TensorLike = False) -> Any:
        return body(text)

    return _callable_object(_function(call, spec, tf.TensorSpec([], tf.bool)))


def build(
    vocab: Vocab, trimming: Trimming, windowing: Windowing, portable: bool
) -> tuple[tf.Module, dict[str, Any]]:
    """Returns the model and its serving signatures."""
    recipe = Recipe(vocab, 2, "tf", trimming)
    spec = tf.TensorSpec([None, None], tf.string) if windowing.is_split_into_words else _TEXTS

    def preprocess(*texts: tf.Tensor) -> Any:
        options = vars(_for_segments(trimming, len(texts))) | vars(windowing)
        return bert_preprocess(vocab, texts, **options, portable=portable)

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

    def named_as_on_hub(sentences: tf.Tensor) -> Any:
        return signatures["serving_default"](sentences)

    signatures = {
        "serving_default": _function(one_text, spec),
        "sentences": _function(named_as_on_hub, spec),
        "pair": _function(pair, spec, spec),
    }
    model = _of_texts(signatures["serving_default"], spec)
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


def _for_segments(trimming: Trimming, count: int) -> Trimming:
    """A lone text is cut in any case."""
    return Trimming(trimming.max_seq_length) if count == 1 else trimming


def _packer(recipe: Recipe) -> Any:
    """Takes segments by words or flat: one or two of either kind, or up to four of one kind."""

    def pack_flat(ids: list[tf.Tensor], splits: list[tf.Tensor], length: tf.Tensor) -> Any:
        count = len(ids)
        bases = itertools.accumulate(map(tf.size, ids[:-1]), initial=0)
        bounds = tf.stack(
            [tf.cast(each, tf.int32) + base for each, base in zip(splits, bases, strict=True)], 1
        )
        budget = length - rows.special_count(recipe.vocab, count)
        with asserting(budget >= 0, "seq_length leaves no room for [CLS] and each [SEP]"):
            sizes = rows.shares(
                bounds[1:] - bounds[:-1], budget, _for_segments(recipe.trimming, count).trim
            )
        places = rows.lay_out(recipe.vocab, bounds[:-1], sizes, length)
        return recipe.layout.arrange(places.inputs(recipe.vocab, tf.concat(ids, 0)), {})

    # The traces for one number of segments share it, so that a model loads quickly.
    shared = _function(pack_flat)

    def pack(
        segments: list[tf.RaggedTensor], seq_length: TensorLike = recipe.trimming.max_seq_length
    ) -> Any:
        splits = [
            each.row_splits if each.ragged_rank == 1 else tf.gather(*each.nested_row_splits[::-1])
            for each in segments
        ]
        outputs = shared(
            [each.flat_values for each in segments], splits, tf.convert_to_tensor(seq_length)
        )
        width = seq_length if isinstance(seq_length, int) else None
        return {name: tf.ensure_shape(each, [None, width]) for name, each in outputs.items()}

    function = _function(pack)
    specs = [tf.RaggedTensorSpec([None] * rank, tf.int32) for rank in (2, 3)]
    for segments in [
        *([spec] * count for spec in specs for count in range(1, 5)),
        specs,
        specs[::-1],
    ]:
        function.get_concrete_function(segments)
        function.get_concrete_function(segments, tf.TensorSpec([], tf.int32))
    return function
