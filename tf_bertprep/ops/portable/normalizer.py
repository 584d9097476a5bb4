"""WordPiece's normalizer on a whole batch at once. Mirrors cc/core/text/normalizer.cc."""

from collections.abc import Callable

import tensorflow as tf

from tf_bertprep.ops.portable import tables
from tf_bertprep.ops.portable.chars import Chars
from tf_bertprep.ops.portable.unicode_forms import canonical_order
from tf_bertprep.ops.portable.vectors import after, before, places_of, ranges, run_numbers

CAPITAL_SIGMA, _FINAL_SIGMA = map(ord, "Σς")


def with_final_sigmas(codes: tf.Tensor, casing_of: Callable[[tf.Tensor], tf.Tensor]) -> tf.Tensor:
    """Replaces each word-final capital sigma with a final sigma, as `str.lower` does.

    Each text must begin or end with a space, so that no word spans two texts.
    """
    is_sigma = codes == CAPITAL_SIGMA

    def lowered() -> tf.Tensor:
        casing = casing_of(codes)
        seen = places_of(casing != tables.IGNORED)
        is_cased = tf.gather(casing, seen) == tables.CASED
        is_final = tf.gather(is_sigma, seen) & before(is_cased) & ~after(is_cased)
        shifts = tf.where(is_final, _FINAL_SIGMA - CAPITAL_SIGMA, 0)
        return codes + tf.math.unsorted_segment_sum(shifts, seen, tf.size(codes))

    return tf.cond(tf.reduce_any(is_sigma), lowered, lambda: codes)


def normalize(chars: Chars, table: tables.Characters, is_googles: bool) -> Chars:
    parts, owners, _ = ranges(*table.part_ranges.at(table.kinds.at(chars.codes)))
    shifts, roles, classes = table.parts.at(parts)
    chars = chars.gather(owners)
    chars = chars._replace(codes=chars.codes + shifts, roles=roles)
    if not table.has_accents:
        return chars
    if not is_googles:
        return _strip_as_huggingface(chars, classes)
    return _strip_accents(
        _with_accents_in_offsets(chars, parts, table) if chars.extents else chars, classes
    )


def with_padded_ideographs(chars: Chars, table: tables.Characters) -> Chars:
    """Puts a space on both sides of each CJK ideograph, since added tokens that are matched after
    normalization are spelled with those spaces.
    """
    parts, _ = table.part_ranges.at(table.kinds.at(chars.codes))
    is_padded = table.is_padded.at(parts)
    places, owners, _ = ranges(-is_padded, is_padded + 1)
    chars = chars.gather(owners)
    return chars._replace(
        codes=tf.where(places == 0, chars.codes, ord(" ")),
        roles=tf.where(places == 0, chars.roles, tables.SPACE),
    )


def _strip_as_huggingface(chars: Chars, classes: tf.Tensor) -> Chars:
    def ordered() -> Chars:
        """Puts combining marks in canonical order. As in Hugging Face, offsets do not move with the
        marks: each code point that begins a character's decomposition takes the next offset in
        order.
        """
        order = canonical_order(classes, run_numbers(classes == 0))
        is_first = chars.sources != tf.concat([[-1], chars.sources[:-1]], 0)
        owners = tf.gather(places_of(is_first), run_numbers(tf.gather(is_first, order)) - 1)
        moved = chars.gather(order)
        return chars.gather(owners)._replace(codes=moved.codes, roles=moved.roles)

    may_move = tf.reduce_any((classes > 0) & (chars.roles != tables.ACCENT))
    result: Chars = tf.cond(may_move, ordered, lambda: chars)
    return result.gather(places_of(result.roles != tables.ACCENT))


def _strip_accents(chars: Chars, all_classes: tf.Tensor) -> Chars:
    kept = places_of(chars.roles != tables.ACCENT)
    stripped, classes = chars.gather(kept), tf.gather(all_classes, kept)

    def ordered() -> Chars:
        """Applies NFD's canonical ordering to the few combining marks that are not stripped."""
        starters = all_classes == 0
        runs = tf.gather(run_numbers(starters), kept)
        order = canonical_order(classes, runs)
        moved = stripped._replace(codes=tf.gather(stripped.codes, order))
        if not chars.extents:
            return moved
        limits = tf.gather(chars.extents[0], places_of(starters))
        limits = tf.gather(limits, tf.minimum(runs, tf.size(limits) - 1))
        groups = run_numbers((runs != before(runs)) | (before(classes) == 0))
        return moved._replace(extents=_shared_extents(stripped, order, groups, limits))

    may_move = tf.reduce_any((classes > 0) & (classes < before(classes)))
    return tf.cond(may_move, ordered, lambda: stripped)  # type: ignore[no-any-return]


def _with_accents_in_offsets(chars: Chars, parts: tf.Tensor, table: tables.Characters) -> Chars:
    """Extends each letter's end offset over the accents that directly follow it."""
    begins, ends = chars.extents
    runs = run_numbers((table.joins_previous.at(parts) == 0) | (begins > before(ends)))
    widened = tf.gather(tf.math.segment_max(ends, runs), runs)
    ends = tf.where(table.takes_accents.at(parts) > 0, widened, ends)
    return chars._replace(extents=(begins, ends))


def _shared_extents(
    chars: Chars, order: tf.Tensor, groups: tf.Tensor, run_limits: tf.Tensor
) -> tuple[tf.Tensor, ...]:
    """Returns offsets in which all the combining marks of a reordered group span that whole
    group.
    """
    begins, ends = chars.extents
    has_moved = tf.cast(order != tf.range(tf.size(order)), tf.int32)
    is_shared = tf.gather(tf.math.segment_max(has_moved, groups), groups) > 0
    first = tf.gather(tf.math.segment_min(begins, groups), groups)
    # An accent beyond this sequence of combining marks counts only towards the last mark's offsets.
    last = tf.minimum(tf.gather(tf.math.segment_max(ends, groups), groups), run_limits)
    return tf.where(is_shared, first, begins), tf.where(is_shared, tf.maximum(last, ends), ends)
