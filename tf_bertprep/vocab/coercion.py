"""Accepts whatever a `vocab` parameter may be."""

import os
from collections.abc import Iterable
from typing import Any, Protocol

from tf_bertprep._base import arguments
from tf_bertprep._base.types import Unchecked
from tf_bertprep.vocab.tokens import in_id_order
from tf_bertprep.vocab.vocabulary import Vocab


class LookupTable(Protocol):
    """A `tf.lookup` table from tokens to ids."""

    @property
    def resource_handle(self) -> Any: ...


VocabLike = Vocab | str | os.PathLike[str] | Iterable[str | bytes] | LookupTable


def as_vocab(vocab: Unchecked) -> Vocab:
    if isinstance(vocab, Vocab):
        return vocab
    if isinstance(vocab, str | os.PathLike):
        return Vocab.load(vocab)
    return Vocab(listed_tokens(vocab))


def listed_tokens(vocab: Unchecked) -> Iterable[Any]:
    """Returns the tokens of a table or a list."""
    if hasattr(vocab, "resource_handle"):
        return _table_tokens(vocab)
    # Tensors are iterable, but one here is far likelier to be the text.
    if isinstance(vocab, Iterable) and not hasattr(vocab, "numpy") and not hasattr(vocab, "graph"):
        return vocab
    raise TypeError(
        f"vocab={arguments.describe(vocab)} is not a vocabulary; pass a Vocab, a path, "
        "a list of tokens or a tf.lookup table as the first argument."
    )


def _table_tokens(table: Any) -> list[Any]:
    """Returns a lookup table's keys in the order of their ids, while tracing too."""
    import tensorflow as tf

    if not hasattr(table, "key_dtype"):
        raise TypeError("vocab is a restored table, whose types are lost; pass its tokens or file.")
    if table.key_dtype != tf.string or not table.value_dtype.is_integer:
        raise TypeError(
            f"vocab is a table from {table.key_dtype.name} to {table.value_dtype.name}; "
            "it must map strings to integer ids."
        )
    try:
        with tf.init_scope():
            if not tf.executing_eagerly():
                raise TypeError("vocab is a table in a TF1 graph; pass its tokens or its file.")
            keys, ids = tf.raw_ops.LookupTableExportV2(
                table_handle=table.resource_handle, Tkeys=tf.string, Tvalues=table.value_dtype
            )
    except (tf.errors.AbortedError, tf.errors.FailedPreconditionError) as error:
        raise ValueError(
            "vocab is a table that is not filled yet; create it before the traced function."
        ) from error
    return in_id_order(zip(keys.numpy().tolist(), ids.numpy().tolist(), strict=True), "The table")
