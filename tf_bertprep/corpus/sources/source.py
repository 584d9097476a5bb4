"""The interface of a source: numbered units of work, each of one group or more."""

import abc
import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep._base.types import Json
from tf_bertprep.corpus.examples import (
    Chosen,
    Maker,
    Outputs,
    PackedExamples,
    Rates,
    ShuffledExamples,
)
from tf_bertprep.corpus.formats.records import Skips
from tf_bertprep.corpus.groups import Blocks, GroupKey
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.parts import WHOLE, Part

Data = TypeVar("Data")


class Pass(NamedTuple):
    """All that decides what the units of one pass over a source hold."""

    seed: int
    epoch: int
    length: int  # The row length that a store's groups are sized for.
    part: Part
    shuffle: bool
    in_stripes: bool = True  # How parts divide a store: see cc/core/store/token_store.h.
    is_look: bool = False  # If set, a one-shot iterable keeps what is read for the first pass.

    @classmethod
    def of(cls, options: Options, epoch: int = 0) -> "Pass":
        return cls(options.seed or 0, epoch, options.max_seq_length, options.part, options.shuffle)


@dataclasses.dataclass
class RawGroup(Generic[Data]):
    """A group as it has been read, before it is tokenized or decoded."""

    pass_: Pass
    unit: int
    number: int  # The group's number in its unit.
    data: Data

    def __post_init__(self) -> None:
        pass_ = self.pass_
        self.key = GroupKey(pass_.seed, pass_.epoch, pass_.part[0], self.unit, self.number)


DocumentGroup = RawGroup[list[Blocks]]  # A store's groups have no blocks.


class Spares(NamedTuple):
    """The corpus's first two documents: random partners for a group that holds only one."""

    ids: NDArray[np.int32] = np.zeros(0, np.int32)
    sentence_splits: NDArray[np.int64] = np.zeros(1, np.int64)
    document_splits: NDArray[np.int64] = np.zeros(1, np.int64)
    second_start: tuple[int, int] = (0, 0)  # A file, and an offset in it.


class HeldText:
    """The only group of a small corpus. A mixture repeats it often, so it is tokenized once."""

    def __init__(
        self,
        blocks: list[Blocks],
        maker: Maker,
        reading: Options,
        spares: Spares,
        locate: Callable[[_core.Documents, int], str],
    ) -> None:
        self._arguments, self.skips = (blocks, maker, reading, spares, locate), Skips()
        documents = maker.read(blocks, reading, self.skips)
        self.group = _core.TextGroup(documents, spares)
        self.locate = functools.partial(locate, documents)

    def __reduce__(self) -> tuple[Any, ...]:
        return HeldText, self._arguments


class Survey(NamedTuple):
    """What a first look at a corpus has found."""

    spares: Spares = Spares()
    held: HeldText | None = None


class ExampleSource(abc.ABC, Generic[Data]):
    """No call changes a source: what a unit holds is a pure function of the pass and its number."""

    name: str  # For messages.
    is_random_access = False  # If so, skipping examples is cheap, and ranks can take turns.
    reads_on_any_thread = False  # If so, a pool's threads call `groups`, for several units at once.
    is_small = False  # If so, making a group takes less time than starting a thread.

    @abc.abstractmethod
    def unit_count(self, pass_: Pass) -> int: ...

    @abc.abstractmethod
    def groups(self, pass_: Pass, unit: int) -> Iterator[RawGroup[Data]]: ...

    @abc.abstractmethod
    def examples(
        self, group: RawGroup[Data], maker: Maker, survey: Survey, skips: Skips
    ) -> ShuffledExamples:
        """May be called on another thread, and only once for a group."""

    def rows(self, chosen: Chosen, maker: Maker, rates: Rates) -> Outputs:
        return maker.mask(chosen, rates)

    @abc.abstractmethod
    def fingerprint(self) -> str:
        """Returns a quick hash, by which a saved state recognizes the source."""

    def check_workers_agree(self) -> None:
        """Refuses if this process would see other documents than the first one did."""

    def whole_pass(self, pass_: Pass) -> Iterator[RawGroup[Data]]:
        for unit in range(self.unit_count(pass_)):
            yield from self.groups(pass_, unit)


class Corpus(ExampleSource[list[Blocks]]):
    """A source of documents, as opposed to one of finished examples."""

    options: Options
    unused_options: frozenset[str] = frozenset()  # Those about reading that mean nothing to it.
    size: int | None = None  # In bytes of text, roughly.

    @abc.abstractmethod
    def documents(self, group: DocumentGroup, maker: Maker, skips: Skips) -> _core.Documents:
        """Returns the group's tokenized documents, for statistics and for a store."""

    @abc.abstractmethod
    def packed(
        self, group: DocumentGroup, maker: Maker, survey: Survey, read: _core.Documents
    ) -> PackedExamples:
        """Packs the group. `read` is what `documents` returned for it."""

    @abc.abstractmethod
    def survey(self, maker: Maker, is_repeated: bool = False) -> Survey:
        """Takes a first look, so that what cannot work is refused at the call."""

    def for_job(self, listed: list[Json], for_store: bool) -> "Corpus":
        """Returns the corpus as a job reads it. `listed` is from an earlier run, if any."""
        return self

    @abc.abstractmethod
    def listing(self) -> list[Json]:
        """Returns the records by which a job recognizes the corpus."""

    def files(self) -> tuple[dict[str, str], dict[str, str]]:
        """Returns the argument that found each file, and why each other one is left out."""
        return {}, {}

    def in_order(self, *, whole: bool = False, is_look: bool = False) -> Iterator[DocumentGroup]:
        """Yields the groups from first to last: this part's, or those of the `whole` corpus."""
        options, part = self.options, WHOLE if whole else self.options.part
        pass_ = Pass(0, options.first_epoch, options.max_seq_length, part, False, is_look=is_look)
        return self.whole_pass(pass_)
