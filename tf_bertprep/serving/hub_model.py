"""The interface of TF Hub's BERT preprocessing models."""

import itertools
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_bertprep._base.types import TensorLike
from tf_bertprep.ops import tokenizing
from tf_bertprep.ops.portable import rows
from tf_bertprep.ops.portable.vectors import asserting
from tf_bertprep.serving.signatures import TEXTS, Preprocessing, function
from tf_bertprep.vocab import Vocab


def _callable_object(traced: Any) -> tf.Module:
    """Wraps a function in a module, so that it can have attributes and be given to
    `hub.KerasLayer`.
    """
    module = tf.Module()
    module.__call__ = traced
    return module


def _of_texts(body: Callable[[tf.Tensor], Any], spec: tf.TensorSpec = TEXTS) -> tf.Module:
    """Makes a callable module of `body`. It accepts and ignores `training`, as TF Hub's reusable
    SavedModel interface allows.
    """

    def call(text: tf.Tensor, training: TensorLike = False) -> Any:
        return body(text)

    return _callable_object(function(call, spec, tf.TensorSpec([], tf.bool)))


def build(preprocessing: Preprocessing) -> tf.Module:
    vocab, portable = preprocessing.vocab, preprocessing.portable
    are_words = preprocessing.options.is_split_into_words

    def tokenize(text: tf.Tensor) -> tf.RaggedTensor:
        return tokenizing.run_kernel_or_graph(vocab, text, portable, with_words=True)[0]

    def tokenize_with_offsets(text: tf.Tensor) -> tuple[tf.RaggedTensor, ...]:
        return tuple(
            tokenizing.run_kernel_or_graph(
                vocab, text, portable, with_words=True, with_offsets=True
            )
        )

    model = _of_texts(
        preprocessing.rows, tf.TensorSpec([None, None], tf.string) if are_words else TEXTS
    )
    model.tokenize = _of_texts(tokenize)
    model.tokenize_with_offsets = _of_texts(tokenize_with_offsets)
    special_tokens = _special_tokens(vocab)
    model.tokenize.get_special_tokens_dict = special_tokens
    model.tokenize_with_offsets.get_special_tokens_dict = special_tokens
    model.bert_pack_inputs = _callable_object(_packer(preprocessing))
    return model


def _special_tokens(vocab: Vocab) -> Any:
    values = {
        "start_of_sequence_id": vocab.cls_id,
        "end_of_segment_id": vocab.sep_id,
        "padding_id": vocab.pad_id,
        "mask_id": vocab.mask_id,
        "vocab_size": len(vocab),
    }
    traced = function(lambda: {k: tf.constant(v) for k, v in values.items() if v is not None})
    traced.get_concrete_function()
    return traced


def _packer(preprocessing: Preprocessing) -> Any:
    """Builds `bert_pack_inputs`. It is traced for one or two segments of rank 2 (tokens) or rank 3
    (words and tokens) in any mix, and for up to four segments of the same rank.
    """
    recipe = preprocessing.recipe(2)

    def pack_flat(ids: list[tf.Tensor], splits: list[tf.Tensor], length: tf.Tensor) -> Any:
        count = len(ids)
        bases = itertools.accumulate(map(tf.size, ids[:-1]), initial=0)
        bounds = tf.stack(
            [tf.cast(each, tf.int32) + base for each, base in zip(splits, bases, strict=True)], 1
        )
        budget = length - recipe.vocab.template.special_count(count)
        with asserting(budget >= 0, "seq_length leaves no room for [CLS] and each [SEP]"):
            sizes = rows.trimmed_lengths(
                bounds[1:] - bounds[:-1], budget, preprocessing.trimming_for(count).trim
            )
        places = rows.lay_out(recipe.vocab, bounds[:-1], sizes, length)
        return recipe.layout.arrange(places.inputs(recipe.vocab, tf.concat(ids, 0)), {})

    # All the traces with the same number of segments call this one function, which keeps loading
    # fast.
    shared = function(pack_flat)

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

    traced = function(pack)
    specs = [tf.RaggedTensorSpec([None] * rank, tf.int32) for rank in (2, 3)]
    for segments in [
        *([spec] * count for spec in specs for count in range(1, 5)),
        specs,
        specs[::-1],
    ]:
        traced.get_concrete_function(segments)
        traced.get_concrete_function(segments, tf.TensorSpec([], tf.int32))
    return traced
