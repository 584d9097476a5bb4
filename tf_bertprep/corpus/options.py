"""How a corpus becomes examples: the options that the datasets and the commands share."""

import dataclasses
import functools
import numbers
from collections.abc import Callable, Sequence
from typing import Literal, get_args

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._base.checked_options import option
from tf_bertprep._base.types import Json, Unchecked
from tf_bertprep._rows.layouts import LayoutName
from tf_bertprep._rows.masking import TextMasking
from tf_bertprep.corpus import split_names
from tf_bertprep.corpus.parts import WHOLE, Part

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
CorpusFormat = Literal[
    "text", "jsonl", "json", "csv", "tsv", "parquet", "arrow", "tfrecord", "wet", "wikiextractor"
]
OnBad = Literal["error", "skip"]
Field = str | int  # A name, a dotted path, or the number of a column.
TextField = Field | Sequence[Field]

STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)
_MAX_EPOCHS = 2**31

# The groups of options. The masking options are inherited, and have the group "masking".
READING, CHECKING, PART, EXAMPLES, BATCHES = "reading", "checking", "part", "examples", "batches"
MIXING = "mixing"
# These groups decide the examples, so a job and a saved state record them.
DECISIVE = (READING, PART, EXAMPLES, "masking")


def _check_part(name: str, shard: Unchecked) -> Part:
    if not isinstance(shard, tuple | list) or len(shard) != 2:
        raise TypeError(f"{name}={arguments.describe(shard)} is not a pair; pass (index, count).")
    count = arguments.in_range("The shard count", shard[1], 1, 2**31)
    return arguments.in_range("The shard index", shard[0], 0, count - 1), count


def _check_fields(name: str, given: Unchecked) -> TextField:
    listed = given if isinstance(given, list | tuple) else [given]
    if listed and all(isinstance(each, str | bytes) for each in listed):
        fields: list[Field] = [arguments.string(name, each) for each in listed]
    elif listed and all(isinstance(each, numbers.Integral) for each in listed):
        fields = [arguments.in_range(name, each, 0, 2**31) for each in listed]
    else:
        raise TypeError(
            f"{name}={arguments.describe(given)} names no field; pass a name, the number of a "
            "column, or a list of names or of numbers."
        )
    return tuple(fields) if len(fields) > 1 else fields[0]


def _between(lowest: int, highest: int) -> Callable[[str, Unchecked], int]:
    return functools.partial(arguments.in_range, lowest=lowest, highest=highest)


def _check_temperature(name: str, value: Unchecked) -> float:
    try:
        return arguments.rate(name, value)
    except ValueError:
        raise ValueError(
            f"{name}={value!r} is the power to which the stores' sizes are raised; use 0 for equal "
            "shares, 1 for shares by size, or a number between. For T of other tools, pass 1 / T."
        ) from None


def _one_of(literal: object) -> Callable[[str, Unchecked], str]:
    return functools.partial(arguments.choice, choices=get_args(literal))


@dataclasses.dataclass(frozen=True)
class Options(TextMasking):
    """Every option of a corpus, masking included. `pretraining_dataset` describes each."""

    documents: DocumentEnd | None = option(None, _one_of(DocumentEnd), about=READING)
    text_field: TextField = option("text", _check_fields, about=READING)
    split_sentences: bool | None = option(None, arguments.flag, about=READING)
    corpus_format: CorpusFormat | None = option(None, _one_of(CorpusFormat), about=READING)
    config: str | None = option(None, arguments.string, about=READING)
    on_bad: OnBad = option("error", _one_of(OnBad), about=READING)
    verify: bool = option(True, arguments.flag, about=CHECKING)

    shard: Part | None = option(None, _check_part, about=PART)
    split: str | None = option(None, arguments.string, about=PART)
    validation_rate: float = option(0.01, arguments.rate, about=PART)

    strategy: Strategy = option("full_sentences", arguments.string, about=EXAMPLES)
    max_seq_length: int = option(128, arguments.integer, about=EXAMPLES)
    short_seq_rate: float = option(0.1, arguments.rate, about=EXAMPLES)
    seed: int | None = option(None, arguments.integer, about=EXAMPLES)
    shuffle: bool = option(True, arguments.flag, about=EXAMPLES)
    epochs: int | None = option(1, _between(1, _MAX_EPOCHS), optional=True, about=EXAMPLES)
    first_epoch: int = option(0, _between(0, _MAX_EPOCHS), about=EXAMPLES)
    layout: LayoutName = option("tf", arguments.string, about=EXAMPLES)
    first_position: int | None = option(None, _between(0, 2**30), about=EXAMPLES)

    temperature: float = option(1.0, _check_temperature, about=MIXING)

    batch_size: int | None = option(256, _between(1, 2**31), optional=True, about=BATCHES)
    drop_remainder: bool = option(False, arguments.flag, about=BATCHES)
    start_step: int = option(0, _between(0, 2**62), about=BATCHES)
    elastic: bool = option(False, arguments.flag, about=BATCHES)

    def __post_init__(self) -> None:
        super().__post_init__()
        _core.PackOptions(self.strategy, self.max_seq_length, self.short_seq_rate)
        if self.split not in split_names.HASHED and self.validation_rate != Options.validation_rate:
            raise ValueError(
                f"validation_rate={self.validation_rate} does nothing alone; pass split='train' "
                "or split='validation' with it."
            )
        if self.first_position and self.strategy != "packed":
            raise ValueError(
                f"first_position={self.first_position} is for the position_ids of "
                "strategy='packed'; drop it, or choose that strategy."
            )
        if self.start_step and self.seed is None:
            raise ValueError(
                f"start_step={self.start_step} needs the seed of the run that it goes on with; "
                "pass seed= to both."
            )
        if self.elastic and self.epochs is not None:
            raise ValueError(
                "elastic=True gives every rank the same endless stream to take turns in; pass "
                "epochs=None too."
            )

    @property
    def part(self) -> Part:
        return self.shard or WHOLE

    @property
    def document_end(self) -> DocumentEnd:
        return self.documents or "blank_line"

    @property
    def text_fields(self) -> Sequence[Field]:
        return (self.text_field,) if isinstance(self.text_field, Field) else self.text_field

    @property
    def is_held_out(self) -> bool:
        """Whether the split is for evaluation, so that every iteration gives the same batches."""
        return split_names.is_held_out(self.split)

    @property
    def hashed_split(self) -> str | None:
        """Returns "train", "validation" or None: the split to select by document hash if a source
        has no named splits.
        """
        if self.split not in (None, split_names.ALL, *split_names.HASHED):
            raise ValueError(
                f"split={self.split!r} is unknown to a source that names no splits; use 'train' "
                "or 'validation', which divide it by a hash of each document."
            )
        return None if self.split == split_names.ALL else self.split

    def require_documents_apart(self) -> None:
        """Refuses packed rows whose documents a model of transformers would not keep apart."""
        if self.strategy == "packed" and self.layout == "huggingface":
            raise ValueError(
                "With strategy='packed' and layout='huggingface', a model's attention would mix "
                "the documents of a row; use bp.torch with model=, or layout='tf' and its "
                "document_ids."
            )

    def recorded(self, *about: str) -> dict[str, Json]:
        """Returns the options in the groups `about`, in the form that a manifest or state
        stores.
        """
        # "all" only chooses the files, and those are recorded and compared by themselves.
        split = None if self.split == split_names.ALL else self.split
        values = vars(self) | {"documents": self.document_end, "split": split}
        plain = {k: list(v) if isinstance(v, tuple) else v for k, v in values.items()}
        # A job's claim file is named by a hash of these options, so they keep the names and order
        # of release 0.3.0.
        names = sorted(self.names(*about), key=lambda name: name == "segmented")
        return {name: plain[name] for name in names if name != "config" or self.config}

    def text_check(self) -> _core.TextCheck:
        return _core.TextCheck(self.on_bad == "skip", allows_markup=self.corpus_format == "text")

    def validation_split(self) -> _core.ValidationSplit | None:
        if self.hashed_split is None:
            return None
        return _core.ValidationSplit(self.split == "validation", self.validation_rate)
