"""The normalizer of BPE and Unigram on a whole batch. Mirrors cc/core/text/step_stage.cc.

An added token that was matched before normalization, or the end of a text, is a single code that no
step changes or looks past.
"""

import functools
from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

from tf_bertprep import _core
from tf_bertprep.ops.portable import tables
from tf_bertprep.ops.portable.character_map import CharacterMap
from tf_bertprep.ops.portable.chars import Chars
from tf_bertprep.ops.portable.constants import ByCode
from tf_bertprep.ops.portable.replacements import Replacements
from tf_bertprep.ops.portable.unicode_forms import UnicodeForm
from tf_bertprep.ops.portable.vectors import (
    after,
    before,
    last_before,
    non_overlapping,
    places_of,
    ranges,
)
from tf_bertprep.vocab.models.steps import StepKind

# Each character has a 32-bit contact mask, which says how it can interact with its neighbours in
# normalization. Two neighbours may interact if the first's low half shares a bit with the second's
# high half. The lowest four bits are `Contact` of cc/core/text/steps.cc.
_HALF, _CORE_BITS = 16, 4
# These two bits flag a character that cannot be normalized alone, and one that must be replaced.
# Every mask has both in its high half, so they match whichever character comes next.
_NEEDS_CONTEXT, _CHANGES = 1 << 4, 1 << 5
_BY_STEPS = _CHANGES - 1
# Bits that mark a pair of characters as the possible start of an added token.
_TOKEN_BITS = range(6, 15)
_VISIBLE = 1 << 15  # The character normalizes to something other than white space.

_AT_EDGES = {StepKind.STRIP_LEFT, StepKind.STRIP_RIGHT, StepKind.PREPEND}


class Steps:
    """Runs a tokenizer.json's normalizer, with two fast paths.

    Most batches need no step at all, and most others need only a replacement table by character.
    """

    def __init__(self, serialized: bytes, added_tokens: Sequence[str]) -> None:
        listed = _core.step_list(serialized)
        self._steps = [_step(StepKind(each[0]), *each[1:]) for each in listed]
        self._acts_at_edges = any(kind in _AT_EDGES for kind, *_ in listed)
        replaced, contacts = _core.plain_steps(serialized)
        self._replacements = Replacements(replaced)

        leads, follows = contacts % 2**_CORE_BITS, contacts >> _CORE_BITS
        leads[contacts < 0], follows[contacts < 0] = _NEEDS_CONTEXT, 0
        is_white = tables.properties().edges.values()[:-1] == tables.WHITE_SPACE
        is_visible = (contacts >= 0) & ~is_white
        for char, to in replaced.items():
            leads[ord(char)] |= _CHANGES
            is_visible[ord(char)] = not is_white[list(map(ord, to))].all()
        leads[tables.NO_CHARACTER], is_visible[tables.NO_CHARACTER] = _NEEDS_CONTEXT, False
        # Contact masks describe only pairs of characters. So if a step replaces a longer pattern,
        # no character is certain to normalize to something other than white space.
        if all(len(pattern) <= 2 for _, pattern, _, _ in listed):
            leads[is_visible] |= _VISIBLE
        for token in added_tokens:
            bit = 1 << _TOKEN_BITS[ord(token[0]) % len(_TOKEN_BITS)]
            leads[ord(token[0])] |= bit if token[1:] else _CHANGES
            follows[list(map(ord, token[1:2]))] |= bit
        everyone = (_NEEDS_CONTEXT | _CHANGES) << _HALF
        self._contacts = ByCode(np.append(leads | follows << _HALF, 0) | everyone)

    def unless_plain(self, normalize: Callable[[], Chars], chars: Chars) -> Chars:
        """Calls `normalize`, unless no step could change `chars` and they hold no added token."""
        if self._acts_at_edges:
            return normalize()
        has_any = tf.reduce_max(_with_next(self._contacts.at(chars.codes))) > 0
        return tf.cond(has_any, normalize, lambda: chars)  # type: ignore[no-any-return]

    def __call__(self, chars: Chars) -> Chars:
        def one_by_one() -> Chars:
            return functools.reduce(lambda chars, step: step(chars), self._steps, chars)

        if self._acts_at_edges or not self._steps:
            return one_by_one()
        contacts = tf.bitwise.bitwise_and(_with_next(self._contacts.at(chars.codes)), _BY_STEPS)
        return tf.cond(  # type: ignore[no-any-return]
            tf.reduce_max(contacts) > 0, one_by_one, lambda: self._replacements(chars)
        )

    def is_barrier(self, codes: tf.Tensor) -> tf.Tensor:
        """Returns which characters are barriers: they normalize to more than white space whatever
        their neighbours are, so no step looks past them.
        """
        numbers = self._contacts.at(codes)
        touches = tf.bitwise.bitwise_and(_with_next(numbers), _BY_STEPS) > 0
        touches |= after(tf.bitwise.bitwise_and(numbers, _NEEDS_CONTEXT) > 0)
        return (tf.bitwise.bitwise_and(numbers, _VISIBLE) > 0) & ~touches & ~before(touches)


def _with_next(numbers: tf.Tensor) -> tf.Tensor:
    return tf.bitwise.bitwise_and(numbers, tf.bitwise.right_shift(after(numbers), _HALF))


def _step(
    kind: StepKind, pattern: str, content: str, replaced: dict[str, str]
) -> Callable[[Chars], Chars]:
    match kind:
        case StepKind.NFC | StepKind.NFD | StepKind.NFKC | StepKind.NFKD:
            return UnicodeForm(replaced, composes=kind in (StepKind.NFC, StepKind.NFKC))
        case StepKind.LOWERCASE | StepKind.STRIP_ACCENTS:
            return Replacements(replaced)
        case StepKind.STRIP_LEFT | StepKind.STRIP_RIGHT:
            return functools.partial(_strip, is_left=kind == StepKind.STRIP_LEFT)
        case StepKind.PREPEND:
            return functools.partial(_prepend, content=content)
        case StepKind.REPLACE:
            return functools.partial(_replace, pattern=pattern, content=content)
        case StepKind.REPLACE_SPACES | StepKind.REPLACE_WHITE_SPACE:
            of_any = kind == StepKind.REPLACE_WHITE_SPACE
            return functools.partial(_replace_runs, of_any_space=of_any, content=content)
        case StepKind.CHARACTER_MAP:
            return CharacterMap(replaced)


def _strip(chars: Chars, is_left: bool) -> Chars:
    codes = chars.codes if is_left else chars.codes[::-1]
    is_white = tables.is_white_space(codes)
    is_kept = ~is_white | (last_before(codes, ~is_white, tables.END) < tables.FIRST_TOKEN)
    return chars.gather(places_of(is_kept if is_left else is_kept[::-1]))


def _prepend(chars: Chars, content: str) -> Chars:
    is_token = chars.codes >= tables.FIRST_TOKEN
    return with_content(chars, content, before(is_token) & ~is_token, tf.ones_like(is_token))


def _replace(chars: Chars, pattern: str, content: str) -> Chars:
    count = tf.size(chars.codes)
    starts = places_of(chars.codes == ord(pattern[0]))
    for index, char in enumerate(pattern[1:], 1):
        starts = tf.gather(starts, places_of(tf.gather(chars.codes, starts + index) == ord(char)))
    starts = tf.gather(starts, non_overlapping(starts, starts + len(pattern)))
    ranks, owners, _ = ranges(0, tf.fill(tf.shape(starts), len(pattern)))
    ranks = tf.math.unsorted_segment_max(ranks, tf.gather(starts, owners) + ranks, count)
    return with_content(chars, content, ranks == len(pattern) - 1, ranks < 0)


def _replace_runs(chars: Chars, of_any_space: bool, content: str) -> Chars:
    codes = chars.codes
    in_run = tables.is_white_space(codes) if of_any_space else codes == ord(" ")
    is_replaced = before(in_run)
    if of_any_space:
        is_replaced |= (codes == ord("\n")) | (codes == ord("\r")) | (codes == ord("\t"))
    is_last = in_run & ~after(in_run)
    return with_content(chars, content, is_last & is_replaced, ~in_run | (is_last & ~is_replaced))


def with_content(chars: Chars, content: str, has_content: tf.Tensor, is_kept: tf.Tensor) -> Chars:
    """Inserts `content` before each character in `has_content`, with that character's offsets, and
    drops the characters that are not in `is_kept`.
    """
    starts = tf.where(has_content, 0, len(content))
    indexes, owners, _ = ranges(starts, len(content) + tf.cast(is_kept, tf.int32))
    added = tf.gather([*map(ord, content), 0], indexes)
    codes = tf.where(indexes < len(content), added, tf.gather(chars.codes, owners))
    return chars.rewritten(codes, owners)
