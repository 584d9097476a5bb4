"""Reads the tokens of a `tf.lookup` table, wherever it was made."""

import contextlib
from collections.abc import Iterator
from typing import Any

from tf_bertprep.vocab.tokens import in_id_order


@contextlib.contextmanager
def eager(table: Any) -> Iterator[Any]:
    """Yields a table that can be read eagerly: `table` itself, or a copy if it is in a graph."""
    import tensorflow as tf

    if not hasattr(table, "key_dtype"):
        raise TypeError("vocab is a restored table, whose types are lost; pass its tokens or file.")
    if table.key_dtype != tf.string or not table.value_dtype.is_integer:
        raise TypeError(
            f"vocab is a table from {table.key_dtype.name} to {table.value_dtype.name}; "
            "it must map strings to integer ids."
        )
    is_in_graph = tf.is_symbolic_tensor(table.resource_handle)
    try:
        with tf.init_scope(), tf.__internal__.eager_context.eager_mode():
            yield _copy(table) if is_in_graph or _is_filled_in_graph(table) else table
    except (tf.errors.AbortedError, tf.errors.FailedPreconditionError) as error:
        raise ValueError(
            "vocab is a table that is not filled yet; pass its tokens or file."
        ) from error


def tokens_of(table: Any) -> list[Any]:
    """Returns the table's keys, ordered by their ids."""
    import tensorflow as tf

    with eager(table) as readable:
        keys, ids = tf.raw_ops.LookupTableExportV2(
            table_handle=readable.resource_handle, Tkeys=tf.string, Tvalues=table.value_dtype
        )
    return in_id_order(zip(keys.numpy().tolist(), ids.numpy().tolist(), strict=True), "The table")


def _is_filled_in_graph(table: Any) -> bool:
    import tensorflow as tf

    return isinstance(getattr(getattr(table, "_table", table), "_init_op", None), tf.Operation)


def _copy(table: Any) -> Any:
    """Rebuilds a graph's lookup table eagerly, from its initializer's private attributes.

    TensorFlow has no public API for a table's initializer or for that initializer's arguments.
    """
    import tensorflow as tf

    def known(value: Any) -> Any:
        if (found := tf.get_static_value(getattr(value, "asset_path", value))) is None:
            raise ValueError("vocab is a table that its graph computes; pass its tokens or file.")
        return found

    inner = getattr(table, "_table", table)
    source = getattr(inner, "_initializer", None)
    if isinstance(source, tf.lookup.TextFileInitializer):
        names = ("key_dtype", "key_index", "value_dtype", "value_index", "vocab_size", "delimiter")
        arguments = {name: getattr(source, f"_{name}") for name in names}
        copy = tf.lookup.TextFileInitializer(
            known(source._filename_arg), **arguments, value_index_offset=source._offset
        )
    elif isinstance(source, tf.lookup.KeyValueTensorInitializer):
        copy = tf.lookup.KeyValueTensorInitializer(known(source._keys), known(source._values))
    else:
        raise ValueError("vocab is a table that its graph fills; pass its tokens or file.")
    if inner is table:
        return tf.lookup.StaticHashTable(copy, known(table.default_value))
    return tf.lookup.StaticVocabularyTable(copy, table._num_oov_buckets)
