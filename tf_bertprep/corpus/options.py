"""How a corpus becomes examples: the options that the dataset and the commands share."""

import dataclasses
import functools
from collections.abc import Callable, Iterable
from typing import Literal, get_args

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._base.description import Description, option
from tf_bertprep._base.types import Unchecked
from tf_bertprep._rows.layouts import LayoutName
from tf_bertprep._rows.masking import Masking
from tf_bertprep._rows.recipe import Recipe
from tf_bertprep._rows.trimming import Trimming
from tf_bertprep.vocab import Vocab

Strategy = Literal[
    "next_sentence",
    "full_sentences",
    "doc_sentences",
    "blocks",
    "lines",
    "sentence_order",
    "packed",
]
DocumentEnd = Literal["blank_line", "line", "file"]
CorpusFormat = Literal["text", "jsonl", "json", "csv", "tsv", "parquet", "arrow", "wikiextractor"]
OnBad = Literal["error", "skip"]
Split = Literal["train", "validation"]
Part = tuple[int, int]  # What `shard=` names: an index, and how many parts there are.

STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)
WHOLE = (0, 1)
_MAX_EPOCHS = 2**31


def refuse_unknown(given: Iterable[str], *descriptions: type[Description]) -> None:
    known = {field.name for each in descriptions for field in dataclasses.fields(each)}
    if unknown := set(given) - known:
        raise TypeError(
            f"There is no option {min(unknown)!r} here; use one of {', '.join(sorted(known))}."
        )


def _check_part(name: str, shard: Unchecked) -> Part:
    if not isinstance(shard, tuple | list) or len(shard) != 2:
        raise TypeError(f"{name}={arguments.describe(shard)} is not a pair; pass (index, count).")
    count = arguments.in_range("The shard count", shard[1], 1, 2**31)
    return arguments.in_range("The shard index", shard[0], 0, count - 1), count


def _between(lowest: int, highest: int) -> Callable[[str, Unchecked], int]:
    return functools.partial(arguments.in_range, lowest=lowest, highest=highest)


def _one_of(literal: object) -> Callable[[str, Unchecked], str]:
    return functools.partial(arguments.choice, choices=get_args(literal))


@dataclasses.dataclass(frozen=True)
class Options(Masking):
    """Those of masking, and these. `pretraining_dataset` describes each."""

    strategy: Strategy = option("full_sentences", arguments.string)
    max_seq_length: int = option(128, arguments.integer)
    shuffle: bool = option(True, arguments.flag)
    epochs: int | None = option(1, _between(1, _MAX_EPOCHS), optional=True)
    first_epoch: int = option(0, _between(0, _MAX_EPOCHS))
    shard: Part | None = option(None, _check_part)
    documents: DocumentEnd = option("blank_line", _one_of(DocumentEnd))
    text_field: str = option("text", arguments.string)
    split_sentences: bool | None = option(None, arguments.flag)
    short_seq_rate: float = option(0.1, arguments.rate)
    verify: bool = option(True, arguments.flag)
    layout: LayoutName = option("tf", arguments.string)
    corpus_format: CorpusFormat | None = option(None, _one_of(CorpusFormat))
    on_bad: OnBad = option("error", _one_of(OnBad))
    split: Split | None = option(None, _one_of(Split))
    validation_rate: float = option(0.01, arguments.rate)
    first_position: int | None = option(None, _between(0, 2**30))
    segmented: bool = option(False, arguments.flag)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.packing()
        if self.split is None and self.validation_rate != Options.validation_rate:
            raise ValueError(
                f"validation_rate={self.validation_rate} does nothing alone; pass split='train' "
                "or split='validation' with it."
            )
        if self.first_position and self.strategy != "packed":
            raise ValueError(
                f"first_position={self.first_position} is for the position_ids of "
                "strategy='packed'; drop it, or choose that strategy."
            )
        if self.segmented and not self.whole_word:
            raise ValueError("segmented=True says where whole words end; pass whole_word=True too.")

    def for_model(self, vocab: Vocab) -> "Options":
        if self.first_position is not None:
            return self
        first = vocab._first_position if self.strategy == "packed" else 0
        return dataclasses.replace(self, first_position=first)

    @property
    def part(self) -> Part:
        return self.shard or WHOLE

    @property
    def segment_count(self) -> int:
        return self.packing().segment_count

    def packing(self, vocab: Vocab | None = None) -> _core.PackOptions:
        return _core.PackOptions(self.strategy, self.packed_length(vocab), self.short_seq_rate)

    def packed_length(self, vocab: Vocab | None) -> int:
        """Packing knows BERT's template alone, so a second separator is taken off the length."""
        is_longer = vocab is not None and vocab._traits.double_separator and self.segment_count == 2
        return self.max_seq_length - is_longer

    def text_check(self) -> _core.TextCheck:
        return _core.TextCheck(self.on_bad == "skip", allows_markup=self.corpus_format == "text")

    def validation_split(self) -> _core.ValidationSplit | None:
        if self.split is None:
            return None
        return _core.ValidationSplit(self.split == "validation", self.validation_rate)

    @property
    def skips_line_tails(self) -> bool:
        return self.strategy == "lines" and not self.split_sentences

    def recipe(self, vocab: Vocab) -> Recipe:
        trimming, masking = Trimming(self.max_seq_length), Masking.of(vars(self))
        is_packed = self.strategy == "packed"
        return Recipe(vocab, self.segment_count, self.layout, trimming, masking, is_packed)

    def splits_sentences(self, of_records: bool) -> bool:
        if self.split_sentences is not None:
            return self.split_sentences
        return self.strategy != "lines" and (of_records or self.documents == "line")


@dataclasses.dataclass(frozen=True)
class Batching(Description):
    """The options of a stream that `prepare` has no use for, and the seed."""

    batch_size: int | None = option(256, _between(1, 2**31), optional=True)
    drop_remainder: bool = option(False, arguments.flag)
    seed: int | None = option(None, arguments.integer)
    start_step: int = option(0, _between(0, 2**62))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.start_step and self.seed is None:
            raise ValueError(
                f"start_step={self.start_step} needs the seed of the run that it goes on with; "
                "pass seed= to both."
            )
