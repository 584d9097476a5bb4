"""How wide rows are, and what else a row for fine-tuning may have."""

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
# 8, 16, 24, 32, 48, 64, 96 and so on: twelve widths up to 512, and all multiples of 8.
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
    """How much is kept of each text that stands in every window, or that would stay whole."""

    length: int
    only_to_fit: bool  # It is cut only where it would otherwise be refused.


class Widths(NamedTuple):
    """A batch takes the first bucket that holds its longest row, or else that row's length."""

    buckets: tuple[int, ...]  # If there are any, the last is the length of a row.
    step: int  # The width is then rounded up to a multiple of this.
    fixed: int | None  # The only width, if there is just one.

    def of(self, xp: Functions, longest: Array) -> Array:
        """`Windows::Width` in the core. `longest` is a positive int32."""
        if self.fixed:
            return self.fixed
        if self.buckets:
            buckets = np.array(self.buckets, np.int32)
            longest = xp.min(xp.where(longest <= buckets, buckets, buckets[-1]))
        return longest if self.step == 1 else (longest + (self.step - 1)) // self.step * self.step


@dataclasses.dataclass(frozen=True)
class Width(CheckedOptions):
    """`bert_pretrain_preprocess` describes each option."""

    padding: Padding | None = option(
        None, functools.partial(arguments.choice, choices=get_args(Padding))
    )
    pad_to_multiple_of: int | None = option(None, functools.partial(_length, lowest=1))

    def widths(self, max_seq_length: int) -> Widths:
        """Takes None for "max_length". `PreprocessOptions.windowing` says where it is "bucket"."""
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
    """`bert_preprocess` describes each option."""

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
        """By the core's names for them."""
        windows = [] if self.stride is None else ["example_index"]
        return ["ids", "mask", "segment_ids", *self.extras, *windows]

    def shapes(self, batch: Sequence[int | None] | None, max_seq_length: int) -> dict[str, Any]:
        """Of each output, by the core's name for it. None is not known yet."""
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
