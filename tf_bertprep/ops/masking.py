"""`mask`, for rows that are already ids."""

from collections.abc import Mapping

import tensorflow as tf

from tf_bertprep._base.types import ModelInputs, RowsLike, Unpack
from tf_bertprep._rows import padding
from tf_bertprep._rows.given_rows import GivenRows
from tf_bertprep._rows.layouts import Layout, LayoutName
from tf_bertprep._rows.masking import Masking, MaskingKeywords
from tf_bertprep.ops import tensors
from tf_bertprep.ops.arrays import TENSORFLOW
from tf_bertprep.ops.library import kernels
from tf_bertprep.vocab import Vocab, VocabLike, as_vocab

# Special values of the op's `max_predictions`, for rows whose width is known only at run time.
_SHARE_OF_WIDTH, _WHOLE_WIDTH = -1, -2


@tensors.plain_python
@Masking.keywords()
def mask(
    vocab: VocabLike,
    rows: RowsLike,
    *,
    max_seq_length: int | None = None,
    layout: LayoutName | None = None,
    seed: int | tf.Tensor | None = None,
    epoch: int | tf.Tensor = 0,
    **options: Unpack[MaskingKeywords],
) -> ModelInputs:
    """Masks rows of ids, as `bert_pretrain_preprocess` masks the text that they came from.

    Args:
        vocab: A `Vocab`, which may be from `Vocab.of_ids`, a path or a list of tokens.
        rows: Ids with their special tokens: padded, ragged or lists. Or a dict of model inputs,
            whose other keys pass through. Its `word_ids`, if any, define the words, and what
            its `special_tokens_mask` marks is never masked.
        max_seq_length: The width to pad to. By default that of the longest row.
        layout: By default that of the dict, or "tf".
        seed, epoch, **options: As in `bert_pretrain_preprocess`.

    >>> vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "tea"]
    >>> mask(vocab, [[2, 5, 3, 0]], layout="huggingface")["labels"].numpy().tolist()
    [[-100, 5, -100, -100]]
    """
    known, masking = as_vocab(vocab), Masking(**options)
    given = GivenRows.of(TENSORFLOW, rows, known, masking, layout, max_seq_length, pad=_padded)
    has_no_limit = masking.has_no_limit(given.layout, max_seq_length)
    outputs = masked(known, given.arrays, given.layout, masking, seed, epoch, has_no_limit)
    return given.arrange(TENSORFLOW, outputs)


def masked(
    vocab: Vocab,
    arrays: Mapping[str, tf.Tensor],
    layout: Layout,
    masking: Masking,
    seed: int | tf.Tensor | None,
    epoch: int | tf.Tensor,
    has_no_limit: bool = False,
) -> dict[str, tf.Tensor]:
    """Masks padded rows of ids, given as in `GivenRows.arrays`. Returns the outputs under the
    core's names.
    """
    shape = arrays["ids"].shape
    width = shape[-1] if shape.rank else None
    options = masking.for_core(vocab, layout, width or 0, has_no_limit)
    count = (
        None if width is None and masking.max_predictions is None else options["max_predictions"]
    )
    if count is None:
        is_a_share = masking.has_fixed_rate and not has_no_limit
        options["max_predictions"] = _SHARE_OF_WIDTH if is_a_share else _WHOLE_WIDTH
    del options["mask_rate"]
    rate, nothing = masking.rate_without_steps(), tf.zeros([0], tf.int64)
    rate = tf.convert_to_tensor(rate, tf.float64 if masking.has_fixed_rate else None)
    outputs = kernels().bertprep_mask(
        mask_rate=tensors.checked_rate("mask_rate", rate),
        rows=arrays["ids"],
        present=arrays.get("mask", nothing),
        word_ids=arrays.get("word_ids", nothing),
        T=layout.dtype,
        **tensors.masking_attributes(options),
        **tensors.seed_arguments(seed, epoch),
        **tensors.vocab_arguments(vocab.encoded),
    )
    narrow = ("positions", "weights") if layout.dense_labels else ("positions", "weights", "labels")
    return {
        name: tensors.shaped(output, shape[:-1].concatenate([count]) if name in narrow else shape)
        for name, output in outputs._asdict().items()
    }


def _padded(name: str, rows: RowsLike, fill: int, width: int | None) -> tf.Tensor:
    if not tf.is_tensor(rows):
        return tf.constant(padding.padded(name, rows, fill, width))
    if not (rows.dtype.is_integer or rows.dtype.is_bool) or rows.shape.rank not in (None, 1, 2):
        raise TypeError(
            f"{name} has dtype {rows.dtype.name} and shape {rows.shape}; pass a row of integers or "
            "a batch of them. For text, use bert_pretrain_preprocess."
        )
    rows = tf.cast(rows, tf.int64)
    rows = rows.to_tensor(fill) if isinstance(rows, tf.RaggedTensor) else rows
    if width is None:
        return rows
    missing = width - tf.shape(rows)[-1]
    advice = f"{name} has a row past max_seq_length={width}; trim it."
    with tf.control_dependencies([tf.raw_ops.Assert(condition=missing >= 0, data=[advice])]):
        shape = tf.concat([tf.shape(rows)[:-1], [missing]], 0)
    whole = tf.concat([rows, tf.fill(shape, tf.constant(fill, tf.int64))], -1)
    return tensors.shaped(whole, rows.shape[:-1].concatenate([width]))
