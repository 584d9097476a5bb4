"""NFC, NFD, NFKC and NFKD in stock ops, with the results of cc/core/text/step_stage.cc."""

import functools
from collections.abc import Mapping

import tensorflow as tf

from tf_bertprep import _core
from tf_bertprep.ops.portable import tables
from tf_bertprep.ops.portable.chars import Chars
from tf_bertprep.ops.portable.hashing import IntegerLookup, key_of
from tf_bertprep.ops.portable.replacements import Replacements
from tf_bertprep.ops.portable.vectors import (
    before,
    last_before,
    places_of,
    places_without,
    put,
    run_numbers,
    until_done,
)


def canonical_order(classes: tf.Tensor, runs: tf.Tensor) -> tf.Tensor:
    """Returns the permutation that stably sorts combining marks by their combining class, within
    each sequence of characters that share a number in `runs`.
    """
    keys = tf.cast(runs, tf.float64) * 256 + tf.cast(classes, tf.float64)
    # `top_k` is stable, as canonical order requires.
    return tf.math.top_k(-keys, tf.size(keys)).indices


class UnicodeForm:
    """One Unicode normalization form.

    As in Hugging Face, offsets are assigned by position: each output character consumes a count of
    input characters, which is 0 for all but the first character of a decomposition.
    """

    def __init__(self, decompositions: Mapping[str, str], composes: bool) -> None:
        self._decompositions, self._composes = Replacements(decompositions), composes

    def __call__(self, chars: Chars) -> Chars:
        parts = self._decompositions.parts_of(chars.codes)
        classes = tables.properties().combining_classes.at(parts.codes)
        given = parts.codes, tf.cast(parts.ranks() == 0, tf.int32), classes

        def ordered() -> tuple[tf.Tensor, ...]:
            order = canonical_order(classes, run_numbers(classes == 0))
            return tuple(tf.gather(each, order) for each in given)

        may_move = tf.reduce_any((classes > 0) & (classes < before(classes)))
        state = tf.cond(may_move, ordered, lambda: given)
        codes, counts, _ = until_done(_compose_once, state) if self._composes else state
        return chars.rewritten(codes, tf.cumsum(counts, exclusive=True) + tf.minimum(counts, 1) - 1)


@functools.cache
def _compositions() -> IntegerLookup:
    pairs = _core.compositions().items()
    return IntegerLookup({key_of(*map(ord, pair)): [ord(to)] for pair, to in pairs}, [0])


def _compose_once(
    codes: tf.Tensor, counts: tf.Tensor, classes: tf.Tensor
) -> tuple[tf.Tensor, tuple[tf.Tensor, ...]]:
    """Composes each starter (a character of combining class 0) with the first following character
    that it can combine with. No starter combines with more than three, so few rounds are needed.
    """
    starters = last_before(tf.range(tf.size(codes)), classes == 0, tf.size(codes) - 1)
    # All added tokens are clamped to one code, which fits in a key and composes with nothing.
    plain = tf.minimum(codes, tables.FIRST_TOKEN)
    [joined] = _compositions().look_up(key_of(tf.gather(plain, starters), plain))
    previous = before(classes)
    taken = places_of((joined > 0) & ((previous == 0) | (previous < classes)))
    starters = tf.gather(starters, taken)
    firsts = places_of(starters != tf.concat([[-1], starters], 0)[:-1])
    starters, taken = tf.gather(starters, firsts), tf.gather(taken, firsts)
    codes = put(codes, starters, tf.gather(joined, taken))
    counts = put(counts, starters, tf.gather(counts, starters) + tf.gather(counts, taken))
    kept = places_without(taken, tf.size(codes))
    return tf.size(taken) > 0, tuple(tf.gather(each, kept) for each in (codes, counts, classes))
