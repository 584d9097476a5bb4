"""cc/core/words/normalizer.cc, on all the characters of a batch at once."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from tf_bertprep.ops.portable import tables
from tf_bertprep.ops.portable.vectors import after, before, places_of, ranges, run_numbers

CAPITAL_SIGMA, _FINAL_SIGMA = map(ord, "Σς")


class Chars(NamedTuple):
    codes: tf.Tensor
    roles: tf.Tensor
    sources: tf.Tensor  # The index of the character that each came from. It never falls.
    begins: tf.Tensor  # These two are its offsets, as such indexes.
    ends: tf.Tensor

    def gather(self, places: tf.Tensor) -> "Chars":
        return Chars(*(tf.gather(vector, places) for vector in self))


def with_final_sigmas(codes: tf.Tensor, casing_of: Callable[[tf.Tensor], tf.Tensor]) -> tf.Tensor:
    """Lowers each capital sigma that ends a word. Each text must have a space at one end."""
    is_sigma = codes == CAPITAL_SIGMA

    def lowered() -> tf.Tensor:
        casing = casing_of(codes)
        seen = places_of(casing != tables.IGNORED)
        is_cased = tf.gather(casing, seen) == tables.CASED
        finals = tf.boolean_mask(
            seen, tf.gather(is_sigma, seen) & before(is_cased) & ~after(is_cased)
        )
        return tf.tensor_scatter_nd_update(
            codes, finals[:, None], tf.fill(tf.shape(finals), _FINAL_SIGMA)
        )

    return tf.cond(tf.reduce_any(is_sigma), lowered, lambda: codes)


def normalize(chars: Chars, kinds: tf.Tensor, table: tables.Characters, is_googles: bool) -> Chars:
    parts, owners, _ = ranges(
        tf.gather(table.first_parts, kinds), tf.gather(table.end_parts, kinds)
    )
    chars = chars.gather(owners)
    chars = chars._replace(
        codes=chars.codes + tf.gather(table.shifts, parts), roles=tf.gather(table.roles, parts)
    )
    if tables.ACCENT not in table.roles:
        return chars
    return (_strip_accents if is_googles else _strip_as_huggingface)(chars, parts, table)


def _canonical_order(classes: tf.Tensor, runs: tf.Tensor) -> tf.Tensor:
    count = tf.size(classes, tf.int64)
    keys = (tf.cast(runs, tf.int64) * 256 + tf.cast(classes, tf.int64)) * count + tf.range(count)
    return tf.cast(tf.argsort(keys), tf.int32)


def _strip_as_huggingface(chars: Chars, parts: tf.Tensor, table: tables.Characters) -> Chars:
    classes = tf.gather(table.combining_classes, parts)

    def ordered() -> tuple[tf.Tensor, ...]:
        """Offsets stay in their order when marks move: each first part takes the next."""
        order = _canonical_order(classes, run_numbers(classes == 0))
        is_first = chars.sources != tf.concat([[-1], chars.sources[:-1]], 0)
        owners = tf.gather(places_of(is_first), run_numbers(tf.gather(is_first, order)) - 1)
        moved = chars.gather(order)
        return tuple(chars.gather(owners)._replace(codes=moved.codes, roles=moved.roles))

    may_move = tf.reduce_any((classes > 0) & (chars.roles != tables.ACCENT))
    chars = Chars(*tf.cond(may_move, ordered, lambda: tuple(chars)))
    return chars.gather(places_of(chars.roles != tables.ACCENT))


def _strip_accents(chars: Chars, parts: tf.Tensor, table: tables.Characters) -> Chars:
    is_accent = chars.roles == tables.ACCENT
    # A letter's offsets take in the accents that touch it.
    stands_apart = tf.gather(table.joins_previous, parts) == 0
    runs = run_numbers(stands_apart | (chars.begins > before(chars.ends)))
    widened = tf.gather(tf.math.segment_max(chars.ends, runs), runs)
    ends = tf.where(tf.gather(table.takes_accents, parts) > 0, widened, chars.ends)

    kept = places_of(~is_accent)
    stripped = chars._replace(ends=ends).gather(kept)
    all_classes = tf.gather(table.combining_classes, parts)
    classes = tf.gather(all_classes, kept)

    def ordered() -> tuple[tf.Tensor, ...]:
        """NFD's canonical order, for the few marks that are not accents."""
        starters = all_classes == 0
        runs = tf.gather(run_numbers(starters), kept)
        limits = tf.gather(chars.begins, places_of(starters))
        return _order_marks(
            stripped, classes, runs, tf.gather(limits, tf.minimum(runs, tf.size(limits) - 1))
        )

    may_move = tf.reduce_any((classes > 0) & (classes < before(classes)))
    codes, begins, ends = tf.cond(
        may_move, ordered, lambda: (stripped.codes, stripped.begins, stripped.ends)
    )
    return stripped._replace(codes=codes, begins=begins, ends=ends)


def _order_marks(
    chars: Chars, classes: tf.Tensor, runs: tf.Tensor, run_limits: tf.Tensor
) -> tuple[tf.Tensor, ...]:
    """Sorts the marks of each run. Those of a run that moves share their offsets."""
    order = _canonical_order(classes, runs)
    groups = run_numbers((runs != before(runs)) | (before(classes) == 0))
    has_moved = tf.cast(order != tf.range(tf.size(order)), tf.int32)
    is_shared = tf.gather(tf.math.segment_max(has_moved, groups), groups) > 0
    begins = tf.gather(tf.math.segment_min(chars.begins, groups), groups)
    # Only the last mark takes in an accent from beyond the run.
    ends = tf.minimum(tf.gather(tf.math.segment_max(chars.ends, groups), groups), run_limits)
    return (
        tf.gather(chars.codes, order),
        tf.where(is_shared, begins, chars.begins),
        tf.where(is_shared, tf.maximum(ends, chars.ends), chars.ends),
    )
