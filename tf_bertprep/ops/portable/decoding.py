"""BertprepDetokenize in stock ops, for WordPiece."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tf_bertprep.ops.portable.vectors import asserting, narrowed, owners_of, search
from tf_bertprep.vocab import Vocab


def spell(tokens: Sequence[str], ids: tf.Tensor) -> tf.Tensor:
    return tf.gather(np.array([token.encode() for token in tokens], object), ids)


def detokenize(
    vocab: Vocab,
    ids: tf.Tensor,
    row_splits: tf.Tensor,
    unknown_token: str,
    skip_special_tokens: bool = False,
) -> tf.Tensor:
    tokens = [*vocab.tokens, *[unknown_token] * bool(unknown_token)]
    continues = [*vocab.description.continues_word, False]
    inner = [token[2:] if continues[i] else f" {token}" for i, token in enumerate(tokens)]
    ids = tf.minimum(narrowed(ids), len(vocab)) if unknown_token else narrowed(ids)
    advice = f"An id is not in this vocabulary of {len(vocab)} tokens."
    with asserting(tf.reduce_all((ids >= 0) & (ids < len(tokens))), advice):
        ids = tf.identity(ids)
    owners = owners_of(tf.cast(row_splits, tf.int32), ids)
    if skip_special_tokens:
        special_ids = list(vocab.description.table.special_ids.values())
        is_kept = tf.gather(~np.isin(np.arange(len(tokens)), special_ids), ids)
        ids, owners = ids[is_kept], owners[is_kept]
    is_first = tf.equal(search(owners, owners), tf.range(tf.size(ids)))
    pieces = tf.where(is_first, spell(tokens, ids), spell(inner, ids))
    return tf.strings.unsorted_segment_join(pieces, owners, tf.size(row_splits) - 1)
