"""The TensorFlow functions that tokenize text and decode ids."""

import functools
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_bertprep._base import arguments
from tf_bertprep._base.types import RaggedLike, TextLike
from tf_bertprep._rows.layouts import IGNORED_LABEL
from tf_bertprep.ops import ragged, tensors
from tf_bertprep.ops.library import kernels
from tf_bertprep.ops.portable import decoding as portable_decoding
from tf_bertprep.ops.portable import tokenizer as portable_tokenizer
from tf_bertprep.ops.portable.vectors import asserting, narrowed
from tf_bertprep.vocab import Vocab, VocabLike, as_vocab
from tf_bertprep.vocab.encoding import Encoded


@tensors.plain_python
def tokenize(vocab: VocabLike, text: TextLike, *, portable: bool = False) -> tf.RaggedTensor:
    """Returns the int32 ids that the model's own tokenizer gives, as `[..., (pieces)]`.

    Args:
        vocab: A `Vocab`, a path, a list of tokens or a `tf.lookup` table.
        text: A dense or ragged string tensor of any rank. A scalar gives a plain vector.
        portable: Whether to use stock TensorFlow ops only, which are slower but run on any server.

    >>> tokenize(["[UNK]", "ta", "##cos", "!"], ["Tacos!", "Tea"]).to_list()
    [[1, 2, 3], [0]]
    """
    return run_kernel_or_graph(as_vocab(vocab), text, arguments.flag("portable", portable))[0]


@tensors.plain_python
def tokenize_with_offsets(
    vocab: VocabLike, text: TextLike, *, portable: bool = False
) -> tuple[tf.RaggedTensor, tf.RaggedTensor, tf.RaggedTensor]:
    """Returns the ids of `tokenize`, and where each piece starts and ends.

    Offsets are int64 and count bytes of the original text. A piece includes the accents that were
    stripped from its letters, and an unknown token spans its whole word. If one character gives
    several pieces, as a Hangul syllable may, each spans that character. Under Hugging Face's rules,
    the offsets are those of transformers.

    >>> ids, starts, ends = tokenize_with_offsets(["[UNK]", "cafe", "##s"], ["Cafés"])
    >>> starts.to_list(), ends.to_list()
    ([[0, 5]], [[5, 6]])
    """
    ids, starts, ends = run_kernel_or_graph(
        as_vocab(vocab), text, arguments.flag("portable", portable), with_offsets=True
    )
    return ids, starts, ends


@tensors.plain_python
def detokenize(
    vocab: VocabLike,
    ids: RaggedLike,
    *,
    skip_special_tokens: bool = False,
    portable: bool = False,
) -> RaggedLike:
    """Returns the text of each row along the last axis. It is `vocab.decode` in a graph.

    Args:
        vocab: A `Vocab`, a path, a list of tokens or a `tf.lookup` table.
        ids: A dense or ragged tensor of integers, or lists. The label -100 is left out.
        skip_special_tokens: Whether special tokens are left out too.
        portable: Whether to use stock TensorFlow ops only, which are slower but run on any server.

    >>> detokenize(["[UNK]", "ta", "##cos", "!"], [[1, 2, 3], [0]]).numpy().tolist()
    [b'tacos !', b'[UNK]']
    """
    known, skips = as_vocab(vocab), arguments.flag("skip_special_tokens", skip_special_tokens)
    known.model.require_text("detokenize")
    if arguments.flag("portable", portable):
        op = functools.partial(portable_decoding.detokenize, known)
    else:
        op = functools.partial(
            kernels().bertprep_detokenize, **tensors.vocab_arguments(known.encoded)
        )
    unknown = known.pieces([known.unk_id])[0] if known.unk_id < 0 and not skips else ""

    def join(flat: tf.Tensor, splits: tf.Tensor) -> tf.Tensor:
        flat = tf.cast(flat, tf.int64)
        is_kept = tf.not_equal(flat, IGNORED_LABEL)
        if known.unk_id < 0:
            # The vocabulary lacks an unknown token, so its id is -1. That is mapped past the last
            # id, which the ops decode as `unknown_token`.
            advice = f"An id is not in this vocabulary of {len(known)} tokens."
            with asserting(tf.reduce_all(narrowed(flat) < len(known)), advice):
                is_unknown = tf.equal(flat, known.unk_id)
            is_kept &= ~(is_unknown & skips)
            flat = tf.where(is_unknown, tf.constant(len(known), tf.int64), flat)
        kept_before = tf.pad(tf.cumsum(tf.cast(is_kept, tf.int64)), [[1, 0]])
        return op(
            ids=flat[is_kept],
            row_splits=tf.gather(kept_before, splits),
            unknown_token=unknown,
            skip_special_tokens=skips,
        )

    return map_rows(join, "ids", ids)


def map_rows(
    join: Callable[[tf.Tensor, tf.Tensor], tf.Tensor], name: str, ids: RaggedLike
) -> RaggedLike:
    """Decodes the last axis of `ids` with `join`, which maps flat ids and row splits to one text a
    row.
    """
    ids = ragged.convert(name, ids, min_rank=1)
    if not ids.dtype.is_integer and ids.shape.num_elements() != 0:
        raise TypeError(f"{name} has dtype {ids.dtype.name}; pass integers.")
    if ids.shape.rank == 1:
        return map_rows(join, name, ids[None])[0]
    ids = ragged.fully_ragged(name, ids)
    rows = ragged.items_at(ids, ids.ragged_rank - 1)
    flat = rows.values if ids.dtype in ragged.ID_DTYPES else tf.cast(rows.values, tf.int64)
    texts = join(flat, ragged.splits_between(rows))
    return ragged.with_items(ids, ids.ragged_rank - 1, tensors.shaped(texts, rows.shape[:1]))


def run_kernel_or_graph(
    vocab: Vocab, text: TextLike, portable: bool, **wanted: bool
) -> list[RaggedLike]:
    """Tokenizes with the portable graph if `portable`, and otherwise with the kernel. Returns the
    ids or pieces, then any offsets, as `run` does.
    """
    vocab.model.require_text("Tokenizing")
    if not portable:
        return run(vocab.encoded, text, **wanted)
    return _run_flat(functools.partial(portable_tokenizer.as_kernel, vocab), text, **wanted)


def run(vocab: Encoded, text: TextLike, **attributes: Any) -> list[RaggedLike]:
    """Runs BertprepTokenize. Returns the ids or pieces, then any offsets, all of the same ragged
    shape.
    """
    op = functools.partial(kernels().bertprep_tokenize, **tensors.vocab_arguments(vocab))
    return _run_flat(op, text, **attributes)


def _run_flat(
    op: Callable[..., Any],
    text: TextLike,
    *,
    with_offsets: bool = False,
    with_words: bool = False,
    **attributes: Any,
) -> list[RaggedLike]:
    def tokenize_flat(flat: tf.Tensor) -> list[tf.RaggedTensor]:
        out = op(text=flat, with_offsets=with_offsets, with_words=with_words, **attributes)
        count = flat.shape.num_elements()
        splits = [tensors.shaped(out.row_splits, [None if count is None else count + 1])]
        splits += [ragged.vector(out.word_splits)] if with_words else []
        outputs = [out.pieces if attributes.get("with_pieces") else out.ids]
        outputs += [out.starts, out.ends] if with_offsets else []
        return [
            tf.RaggedTensor.from_nested_row_splits(ragged.vector(values), splits, validate=False)
            for values in outputs
        ]

    return map_texts(tokenize_flat, tensors.as_text("text", text))


def map_texts(
    function: Callable[[tf.Tensor], list[tf.RaggedTensor]], text: TextLike
) -> list[RaggedLike]:
    """Applies `function`, which gives one row for each string, and restores the outer shape of
    `text`.
    """
    if isinstance(text, tf.RaggedTensor):
        dtype = text.row_splits.dtype
        return [
            text.with_flat_values(result.with_row_splits_dtype(dtype))
            for result in map_texts(function, text.flat_values)
        ]
    if text.shape.rank is None:
        raise ValueError("text has an unknown rank; state it with tf.ensure_shape(text, [None]).")
    results = function(text)
    if text.shape.rank == 0:
        return [result.values for result in results]
    for axis in range(text.shape.rank - 1, 0, -1):
        shape = tf.shape(text, tf.int64)
        size = shape[axis] if text.shape[axis] is None else text.shape[axis]
        rows = text.shape[:axis].num_elements()
        rows = tf.reduce_prod(shape[:axis]) if rows is None else rows
        results = [
            tf.RaggedTensor.from_uniform_row_length(result, size, rows, validate=False)
            for result in results
        ]
    return results
