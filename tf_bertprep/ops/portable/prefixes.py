"""Reads only as much of each text as its row needs."""

from collections.abc import Callable
from typing import TypeVar

import tensorflow as tf

from tf_bertprep.ops.portable import normalizer, tables
from tf_bertprep.ops.portable.vectors import places_of, search

Result = TypeVar("Result", bound=tuple[tf.Tensor, ...])

_BYTES_A_PIECE = 8  # More than most text needs.
_GROWTH = 4


def first_size(count: int) -> int:
    return min(_BYTES_A_PIECE * count, 2**30 - 1)


def read_enough(
    tokenize: Callable[[tf.Tensor], Result],
    empty: Result,
    texts: tf.Tensor,
    count: int,
    sigma_table: tables.Characters | None,
) -> Result:
    """Tokenizes ever longer starts of the texts, until each has ended or has `count` pieces.

    A cut can change only the last pieces before it, which `count` must allow for, and a sigma,
    which looks past any number of marks and stops. The result's second field is its text splits.
    """
    lengths = tf.strings.length(texts)

    def read(_: tf.Tensor, sizes: tf.Tensor, __: Result) -> tuple[tf.Tensor, tf.Tensor, Result]:
        starts = tf.strings.substr(texts, tf.zeros_like(sizes), sizes)
        result, is_cut = tokenize(starts), sizes < lengths

        def grown() -> tuple[tf.Tensor, tf.Tensor]:
            is_short = result[1][1:] - result[1][:-1] < count
            is_short |= _ends_with_sigma(starts, sigma_table) if sigma_table else False
            more = tf.minimum(sizes, lengths // _GROWTH + 1) * _GROWTH
            more = tf.where(sizes > lengths // _GROWTH, lengths, more)
            return tf.reduce_any(is_cut & is_short), tf.where(is_cut & is_short, more, sizes)

        goes_on, next_sizes = tf.cond(tf.reduce_any(is_cut), grown, lambda: (False, sizes))
        return goes_on, next_sizes, result

    vector = tf.TensorShape([None])
    return tf.while_loop(  # type: ignore[no-any-return]
        lambda goes_on, *_: goes_on,
        read,
        (True, tf.minimum(lengths, first_size(count)), empty),
        shape_invariants=(
            tf.TensorShape([]),
            vector,
            tf.nest.map_structure(lambda _: vector, empty),
        ),
    )[2]


def _ends_with_sigma(texts: tf.Tensor, table: tables.Characters) -> tf.Tensor:
    splits, codes = tf.raw_ops.UnicodeDecode(
        input=tf.strings.join([" ", texts]), input_encoding="UTF-8"
    )
    seen = places_of(table.casing_of(codes) != tables.IGNORED)
    last = tf.gather(seen, search(seen, tf.cast(splits[1:], tf.int32)) - 1)
    return tf.gather(codes, last) == normalizer.CAPITAL_SIGMA
