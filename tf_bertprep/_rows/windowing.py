"""The options for the width of rows, sliding windows and extra outputs."""

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple, TypedDict, get_args

import numpy as np

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._base.checked_options import CheckedOptions, option
from tf_bertprep._base.types import Array, Unchecked
from tf_bertprep._rows.arrays import Functions

Padding = Literal["max_length", "longest", "bucket"]
Extra = Literal["offsets", "word_ids", "sequence_ids", "truncated"]
OffsetUnit = Literal["byte", "char"]

EXTRAS: tuple[Extra, ...] = get_args(Extra)
# The widths of `padding="bucket"`: 8, 16, 24, 32, 48, 64, 96 and so on. All are multiples of 8, and
# there are twelve up to 512.
BUCKETS = (8, *(n << k for k in range(3, _core.MAX_ROW_LENGTH.bit_length() - 1) for n in (2, 3)))

_length = functools.partial(arguments.in_range, highest=_core.MAX_ROW_LENGTH)


def _check_extras(name: str, value: Unchecked) -> tuple[Extra, ...]:
    given = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    chosen = {arguments.choice(name, each, EXTRAS) for each in given}
    return tuple(each for each in EXTRAS if each in chosen)


def _check_prefix(name: str, value: Unchecked) -> str:
    prefix = arguments.string(name, value)
    if any("\ud800" <= char <= "\udfff" for char in prefix):
        raise ValueError(f"{name}={arguments.describe(value)} has a lone surrogate; remove it.")
    return prefix


class QueryCut(NamedTuple):
    """The token limit for each text that is not divided into sliding windows or truncated, such as
    a question.
    """

    length: int
    # If true, the limit applies only to an example that would otherwise be refused.
    only_to_fit: bool


class Widths(NamedTuple):
    """How a batch's width is chosen: it is the smallest bucket that holds its longest row, or with
    no buckets that row's length.
    """

    buckets: tuple[int, ...]  # Increasing widths, which end with `max_seq_length`. May be empty.
    step: int  # As the last step, the padded width is rounded up to a multiple of this.
    fixed: int | None  # The width, if it is the same for every batch.

    def of(self, xp: Functions, longest: Array) -> Array:
        """Returns the width for a batch whose longest row is `longest`, a positive int32. Mirrors
        the core's `Windows::Width`.
        """
        if self.fixed:
            return self.fixed
        if self.buckets:
            buckets = np.array(self.buckets, np.int32)
            longest = xp.min(xp.where(longest <= buckets, buckets, buckets[-1]))
        return longest if self.step == 1 else (longest + (self.step - 1)) // self.step * self.step


@dataclasses.dataclass(frozen=True)
class Width(CheckedOptions):
    """The padding options. `bert_pretrain_preprocess` describes them."""

    padding: Padding | None = option(
        None, functools.partial(arguments.choice, choices=get_args(Padding))
    )
    pad_to_multiple_of: int | None = option(None, functools.partial(_length, lowest=1))

    def widths(self, max_seq_length: int) -> Widths:
        """Returns the settings that choose each batch's width. A `padding` of None means
        "max_length" here, since `PreprocessOptions.windowing` has already applied any other
        default.
        """
        multiple = self.pad_to_multiple_of or 1
        if max_seq_length % multiple:
            raise ValueError(
                f"max_seq_length={max_seq_length} is no multiple of pad_to_multiple_of={multiple}, "
                "so a full row could not be padded to one; change either."
            )
        if self.padding in (None, "max_length") or multiple == max_seq_length:
            return Widths((), max_seq_length, max_seq_length)
        if self.padding == "longest":
            return Widths((), multiple, None)
        narrower = [each for each in BUCKETS if each < max_seq_length]
        return Widths((*narrower, max_seq_length), multiple, None if narrower else max_seq_length)


class WidthKeywords(TypedDict, total=False):
    padding: Padding | None
    pad_to_multiple_of: int | None


@dataclasses.dataclass(frozen=True)
class Windowing(Width):
    """The options for windows and extra outputs. `bert_preprocess` describes them."""

    stride: int | None = option(None, functools.partial(_length, lowest=0))
    is_split_into_words: bool = option(False, arguments.flag)
    extras: Sequence[Extra] = option((), _check_extras)
    offset_unit: OffsetUnit | None = option(
        None, functools.partial(arguments.choice, choices=get_args(OffsetUnit))
    )
    max_query_length: int | None = option(None, functools.partial(_length, lowest=1))
    max_windows: int | None = option(None, functools.partial(_length, lowest=1))
    prefix: str | None = option(None, _check_prefix)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.offset_unit and "offsets" not in self.extras:
            raise ValueError(
                f"offset_unit={self.offset_unit!r} does nothing alone; add 'offsets' to extras."
            )
        if self.max_query_length is not None and self.stride is None:
            raise ValueError(
                f"max_query_length={self.max_query_length} is for the text beside windows; give a "
                "stride too, or choose how texts are cut with trim."
            )
        if self.max_windows is not None and self.stride is None:
            raise ValueError(
                f"max_windows={self.max_windows} does nothing without windows; give a stride too."
            )

    def query_cut(self, max_seq_length: int, segment_count: int) -> QueryCut | None:
        if segment_count == 1:
            return None
        if self.max_query_length is not None:
            return QueryCut(self.max_query_length, only_to_fit=False)
        return QueryCut(max(1, max_seq_length // 2 // (segment_count - 1)), only_to_fit=True)

    @property
    def outputs(self) -> list[str]:
        """The core's names for the outputs that these options produce."""
        windows = [] if self.stride is None else ["example_index"]
        return ["ids", "mask", "segment_ids", *self.extras, *windows]

    def shapes(self, batch: Sequence[int | None] | None, max_seq_length: int) -> dict[str, Any]:
        """Returns each output's static shape, by the core's name for it. None is an unknown size or
        rank.
        """
        rows = batch if self.stride is None else (None,)
        width = self.widths(max_seq_length).fixed
        tails: dict[str, Any] = {"offsets": (width, 2), "truncated": (), "example_index": ()}
        return {
            name: None if rows is None else (*rows, *tails.get(name, (width,)))
            for name in self.outputs
        }


class WindowingKeywords(WidthKeywords, total=False):
    stride: int | None
    is_split_into_words: bool
    extras: Sequence[Extra]
    offset_unit: OffsetUnit | None
    max_query_length: int | None
    max_windows: int | None
    prefix: str | None
