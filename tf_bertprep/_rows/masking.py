"""The options for masking, with their checks and defaults."""

import dataclasses
import math
import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from fractions import Fraction
from typing import Any, TypeAlias, TypedDict

import numpy as np

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._base.checked_options import CheckedOptions, option
from tf_bertprep._base.types import Array, Unchecked
from tf_bertprep._rows.layouts import Layout
from tf_bertprep.vocab import Vocab

Rate: TypeAlias = float | Array  # A number, or a scalar tensor.
RateByStep: TypeAlias = Rate | Callable[[int], Rate]


def _check_rate(name: str, value: Unchecked) -> RateByStep:
    if hasattr(value, "dtype") and not isinstance(value, np.ndarray | np.generic):
        if getattr(value.shape, "rank", 0) is not None and tuple(value.shape):
            raise TypeError(f"{name} has shape {list(value.shape)}; pass one number.")
        return value
    return value if callable(value) else arguments.rate(name, value)


def _check_weights(name: str, value: Unchecked) -> tuple[float, ...]:
    is_list = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | Set)
    weights = list(value) if is_list else []
    if not weights or not all(isinstance(weight, numbers.Real) for weight in weights):
        raise ValueError(
            f"{name}={arguments.describe(value)} is no list of numbers; give the weights of spans "
            "of 1, 2 and so on, such as [6, 3, 2]."
        )
    return tuple(map(float, weights))


@dataclasses.dataclass(frozen=True)
class Masking(CheckedOptions):
    """The masking options. `bert_pretrain_preprocess` describes each."""

    max_predictions: int | None = option(None, arguments.integer, about="masking")
    mask_rate: RateByStep = option(0.15, _check_rate, about="masking")
    mask_token_rate: float | None = option(None, arguments.rate, about="masking")
    random_token_rate: float | None = option(None, arguments.rate, about="masking")
    whole_word: bool = option(False, arguments.flag, about="masking")
    span_lengths: Sequence[float] | None = option(None, _check_weights, about="masking")

    def __post_init__(self) -> None:
        """Gives an unset `mask_token_rate` or `random_token_rate` its default, lowered if the two
        rates would sum to more than 1.
        """
        super().__post_init__()
        for name, usual, other in (
            ("mask_token_rate", 0.8, "random_token_rate"),
            ("random_token_rate", 0.1, "mask_token_rate"),
        ):
            if getattr(self, name) is None:
                rest = 1 - Fraction(str(getattr(self, other) or 0))
                object.__setattr__(self, name, min(usual, float(rest)))

    @property
    def has_fixed_rate(self) -> bool:
        return isinstance(self.mask_rate, float)

    def rate_at(self, step: int | None = None) -> float:
        """Returns the rate as a number, reading a tensor's current value. Only a dataset passes
        `step`, the batch number with which a rate function is called.
        """
        if step is None or not callable(self.mask_rate):
            name, rate = "mask_rate", self.rate_without_steps()
        else:
            name, rate = f"mask_rate({step})", self.mask_rate(step)
        return arguments.rate(name, np.asarray(rate) if hasattr(rate, "dtype") else rate)

    def rate_without_steps(self) -> Rate:
        if callable(self.mask_rate):
            raise TypeError(
                "mask_rate is a function, and only a dataset has steps to call it with; pass its "
                "value, as a number or a scalar tensor."
            )
        return self.mask_rate

    def require_fixed_rate(self, subject: str) -> None:
        if not self.has_fixed_rate:
            raise TypeError(
                f"mask_rate may change, and {subject} stores one number; pass a float, or mask "
                "later with bp.mask or pretraining_dataset."
            )

    def prediction_count(self, max_seq_length: int) -> int:
        """Returns `max_predictions` or its default, taking a rate of 0.15 as exactly 3/20."""
        if self.max_predictions is not None:
            return self.max_predictions
        rate = Fraction(str(self.mask_rate)) if self.has_fixed_rate else 1
        return math.ceil(max_seq_length * rate)

    def has_no_limit(self, layout: Layout, max_seq_length: int | None) -> bool:
        """Whether no output width limits the predictions, so even a long word can be masked."""
        is_open = max_seq_length is None and self.max_predictions is None
        return is_open and self.whole_word and layout.dense_labels

    def for_core(
        self, vocab: Vocab, layout: Layout, width: int, has_no_limit: bool = False
    ) -> dict[str, Any]:
        """Checks the options together, and returns them as a dict of keyword arguments for the core
        and the ops.

        A `mask_rate` that is a tensor or a function is given as 0, and the caller passes its value
        separately.
        """
        if not (self.has_fixed_rate or layout.dense_labels or self.max_predictions is not None):
            raise ValueError(
                "mask_rate may change, so it cannot decide the outputs' width; pass "
                "max_predictions, with room for the highest rate."
            )
        options = {field.name: getattr(self, field.name) for field in dataclasses.fields(Masking)}
        options |= {
            "segmented": isinstance(self, TextMasking) and self.segmented,
            "max_predictions": width if has_no_limit else self.prediction_count(width),
            "mask_rate": self.mask_rate if self.has_fixed_rate else 0.0,
            "dense_labels": layout.dense_labels,
        }
        _core.MaskOptions(**options)
        if (not self.has_fixed_rate or options["mask_rate"] > 0) and self.mask_token_rate:
            vocab.require_tokens("Masking", "mask_token")
        return options


class MaskingKeywords(TypedDict, total=False):
    max_predictions: int | None
    mask_rate: Rate
    mask_token_rate: float | None
    random_token_rate: float | None
    whole_word: bool
    span_lengths: Sequence[float] | None


@dataclasses.dataclass(frozen=True)
class TextMasking(Masking):
    """The masking options plus `segmented`, which needs the text and so does not apply to rows of
    ids.
    """

    segmented: bool = option(False, arguments.flag, about="masking")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.segmented and not self.whole_word:
            raise ValueError("segmented=True says where whole words end; pass whole_word=True too.")


class TextMaskingKeywords(MaskingKeywords, total=False):
    segmented: bool
