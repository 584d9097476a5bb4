"""How a corpus becomes examples: the options that the dataset and the commands share."""

import dataclasses
import functools
from typing import Literal, get_args

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._base.description import option
from tf_bertprep._base.types import Unchecked
from tf_bertprep._rows.layouts import LayoutName
from tf_bertprep._rows.masking import Masking
from tf_bertprep._rows.recipe import Recipe
from tf_bertprep._rows.trimming import Trimming
from tf_bertprep.vocab import Vocab

Strategy = Literal["next_sentence", "full_sentences", "doc_sentences", "blocks", "lines"]
DocumentEnd = Literal["blank_line", "line", "file"]
Part = tuple[int, int]  # What `shard=` names: an index, and how many parts there are.

STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)
WHOLE = (0, 1)
_MAX_EPOCHS = 2**31


def check_range(name: str, value: Unchecked, lowest: int, highest: int) -> int:
    if not lowest <= (number := arguments.integer(name, value)) <= highest:
        raise ValueError(f"{name}={number} is out of range; use {lowest} to {highest}.")
    return number


def _check_part(name: str, shard: Unchecked) -> Part:
    if not isinstance(shard, tuple | list) or len(shard) != 2:
        raise TypeError(f"{name}={arguments.describe(shard)} is not a pair; pass (index, count).")
    count = check_range("The shard count", shard[1], 1, 2**31)
    return check_range("The shard index", shard[0], 0, count - 1), count


_epoch_from = functools.partial(functools.partial, check_range, highest=_MAX_EPOCHS)


@dataclasses.dataclass(frozen=True)
class Options(Masking):
    """Those of masking, and these. `pretraining_dataset` describes each."""

    strategy: Strategy = option("full_sentences", arguments.string)
    max_seq_length: int = option(128, arguments.integer)
    shuffle: bool = option(True, arguments.flag)
    epochs: int | None = option(1, _epoch_from(lowest=1), optional=True)
    first_epoch: int = option(0, _epoch_from(lowest=0))
    shard: Part | None = option(None, _check_part)
    documents: DocumentEnd = option("blank_line", arguments.string)
    text_field: str = option("text", arguments.string)
    split_sentences: bool | None = option(None, arguments.flag)
    short_seq_rate: float = option(0.1, arguments.rate)
    verify: bool = option(True, arguments.flag)
    layout: LayoutName = option("tf", arguments.string)

    def __post_init__(self) -> None:
        super().__post_init__()
        _core.check_document_end(self.documents)
        _ = self.segment_count

    @property
    def part(self) -> Part:
        return self.shard or WHOLE

    @property
    def segment_count(self) -> int:
        return _core.PackOptions(
            self.strategy, self.max_seq_length, self.short_seq_rate
        ).segment_count

    def recipe(self, vocab: Vocab) -> Recipe:
        trimming, masking = Trimming(self.max_seq_length), Masking.of(vars(self))
        return Recipe(vocab, self.segment_count, self.layout, trimming, masking)

    def splits_sentences(self, of_records: bool) -> bool:
        if self.split_sentences is not None:
            return self.split_sentences
        return self.strategy != "lines" and (of_records or self.documents == "line")
