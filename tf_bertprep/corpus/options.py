"""How a corpus becomes examples: the options that the dataset and the commands share."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._rows import recipe as _recipe
from tf_bertprep.vocab import Vocab

STRATEGIES = ("next_sentence", "full_sentences", "doc_sentences", "blocks", "lines")
WHOLE = (0, 1)
_MAX_EPOCHS = 2**31


@dataclasses.dataclass(frozen=True)
class Options:
    """`pretraining_dataset` describes each."""

    strategy: str = "full_sentences"
    max_seq_length: int = 128
    shuffle: bool = True
    epochs: int | None = 1
    first_epoch: int = 0
    shard: tuple[int, int] | None = None
    documents: str = "blank_line"
    text_field: str = "text"
    split_sentences: bool | None = None
    short_seq_rate: float = 0.1
    verify: bool = True
    max_predictions: int | None = None
    mask_rate: float = 0.15
    mask_token_rate: float = 0.8
    random_token_rate: float = 0.1
    whole_word: bool = False
    layout: str = "tf"

    def __post_init__(self) -> None:
        """Checks each value, and makes it a plain Python one, as a manifest needs."""
        for name, check in _CHECKS.items():
            value = getattr(self, name)
            if value is not None or name not in _OPTIONAL:
                object.__setattr__(self, name, check(name, value))
        _core.check_document_end(self.documents)
        _ = self.segment_count

    @property
    def part(self) -> tuple[int, int]:
        """The shard, which by default is the whole."""
        return self.shard or WHOLE

    @property
    def segment_count(self) -> int:
        return _core.PackOptions(
            self.strategy, self.max_seq_length, self.short_seq_rate
        ).segment_count

    def recipe(self, vocab: Vocab) -> tuple[_recipe.Rows, _recipe.Masking]:
        rows = _recipe.Rows(
            vocab, self.segment_count, self.max_seq_length, "round_robin", self.layout
        )
        rates = self.mask_rate, self.mask_token_rate, self.random_token_rate
        return rows, _recipe.Masking(rows, self.max_predictions, *rates, self.whole_word)

    def splits_sentences(self, of_records: bool) -> bool:
        if self.split_sentences is not None:
            return self.split_sentences
        return self.strategy != "lines" and (of_records or self.documents == "line")


def check_range(name: str, value: Any, lowest: int, highest: int) -> int:
    if not lowest <= (number := arguments.integer(name, value)) <= highest:
        raise ValueError(f"{name}={number} is out of range; use {lowest} to {highest}.")
    return number


def _check_shard(name: str, shard: Any) -> tuple[int, int]:
    if not isinstance(shard, tuple | list) or len(shard) != 2:
        raise TypeError(f"{name}={arguments.describe(shard)} is not a pair; pass (index, count).")
    count = check_range("The shard count", shard[1], 1, 2**31)
    return check_range("The shard index", shard[0], 0, count - 1), count


_OPTIONAL = ("epochs", "shard", "split_sentences", "max_predictions")
_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys(["strategy", "documents", "text_field", "layout"], arguments.string),
    **dict.fromkeys(["shuffle", "verify", "split_sentences", "whole_word"], arguments.flag),
    **dict.fromkeys(["max_seq_length", "max_predictions"], arguments.integer),
    **dict.fromkeys(
        ["short_seq_rate", "mask_rate", "mask_token_rate", "random_token_rate"],
        lambda name, value: float(arguments.rate(name, value)),
    ),
    "epochs": functools.partial(check_range, lowest=1, highest=_MAX_EPOCHS),
    "first_epoch": functools.partial(check_range, lowest=0, highest=_MAX_EPOCHS),
    "shard": _check_shard,
}
