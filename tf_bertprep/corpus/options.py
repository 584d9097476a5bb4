"""How a corpus becomes examples: the options that the dataset and the commands share."""

import dataclasses
from typing import Any

from tf_bertprep import _arguments, _core, _recipe
from tf_bertprep.vocab import Vocab

STRATEGIES = ("next_sentence", "full_sentences", "doc_sentences", "blocks", "lines")
MAX_EPOCHS = 2**31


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
        _core.check_document_end(_arguments.string("documents", self.documents))
        _arguments.string("text_field", self.text_field)
        _arguments.flag("shuffle", self.shuffle)
        _arguments.flag("verify", self.verify)
        if self.split_sentences is not None:
            _arguments.flag("split_sentences", self.split_sentences)
        if self.epochs is not None:
            check_range("epochs", self.epochs, 1, MAX_EPOCHS)
        check_range("first_epoch", self.first_epoch, 0, MAX_EPOCHS)
        if self.shard is not None:
            _check_shard(self.shard)
        _ = self.segment_count

    @property
    def segment_count(self) -> int:
        return _core.PackOptions(
            _arguments.string("strategy", self.strategy),
            _arguments.integer("max_seq_length", self.max_seq_length),
            float(_arguments.rate("short_seq_rate", self.short_seq_rate)),
        ).segment_count

    def recipe(self, vocab: Vocab) -> tuple[_recipe.Rows, _recipe.Masking]:
        rows = _recipe.Rows(
            vocab, self.segment_count, self.max_seq_length, "round_robin", self.layout
        )
        rates = self.mask_rate, self.mask_token_rate, self.random_token_rate
        return rows, _recipe.Masking(rows, self.max_predictions, *rates, self.whole_word)

    def splits_sentences(self, of_records: bool) -> bool:
        if self.split_sentences is not None:
            return bool(self.split_sentences)
        return self.strategy != "lines" and (of_records or self.documents == "line")


def check_range(name: str, value: Any, lowest: int, highest: int) -> int:
    if not lowest <= (number := _arguments.integer(name, value)) <= highest:
        raise ValueError(f"{name}={number} is out of range; use {lowest} to {highest}.")
    return number


def _check_shard(shard: Any) -> None:
    if not isinstance(shard, tuple | list) or len(shard) != 2:
        raise TypeError(f"shard={_arguments.describe(shard)} is not a pair; pass (index, count).")
    count = check_range("The shard count", shard[1], 1, 2**31)
    check_range("The shard index", shard[0], 0, count - 1)
