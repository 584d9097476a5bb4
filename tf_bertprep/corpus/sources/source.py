"""The interface of a source.

A pass over a source is divided into numbered units of work, which can be read independently. A unit
has one or more groups, each of which is tokenized, packed and shuffled as a whole.
"""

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
    """The settings that decide which text each unit of work holds in one pass over a source."""

    seed: int
    epoch: int
    length: int  # The row length that a store's groups are sized for.
    part: Part
    shuffle: bool
    # Whether the parts that `shard=` selects divide a token store in stripes (ranges of consecutive
    # ids). See cc/core/store/token_store.h.
    in_stripes: bool = True
    # Whether this is only a preliminary check of the corpus. If so, an iterable that can be read
    # only once keeps the documents read, to give them again in the first real pass.
    is_look: bool = False

    @classmethod
    def of(cls, options: Options, epoch: int = 0) -> "Pass":
        return cls(options.seed or 0, epoch, options.max_seq_length, options.part, options.shuffle)


@dataclasses.dataclass
class RawGroup(Generic[Data]):
    """A group as it has been read, before it is tokenized or decoded."""

    pass_: Pass
    unit: int
    number: int  # The group's number in its unit of work.
    data: Data

    def __post_init__(self) -> None:
        pass_ = self.pass_
        self.key = GroupKey(pass_.seed, pass_.epoch, pass_.part[0], self.unit, self.number)


# A group's text before tokenizing. For a token store, the list of blocks is empty.
DocumentGroup = RawGroup[list[Blocks]]


class Spares(NamedTuple):
    """The corpus's first two documents. They supply the random second segments of next-sentence
    pairs when a group has no unrelated document of its own.
    """

    ids: NDArray[np.int32] = np.zeros(0, np.int32)
    sentence_splits: NDArray[np.int64] = np.zeros(1, np.int64)
    document_splits: NDArray[np.int64] = np.zeros(1, np.int64)
    # The file number and offset at which the second document begins.
    second_start: tuple[int, int] = (0, 0)


class HeldText:
    """The whole text of a small corpus, tokenized once and kept in memory, since a weighted mixture
    of corpora can repeat a small one many times.
    """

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
    """What `Corpus.survey` keeps from its preliminary check of a corpus."""

    spares: Spares = Spares()
    held: HeldText | None = None


class ExampleSource(abc.ABC, Generic[Data]):
    """A source of examples, which no call changes: what a unit of work holds depends only on the
    pass and the unit's number.
    """

    name: str  # The source's name, for error messages.
    # If so, skipping examples is cheap, so each rank can take every n-th example of one stream.
    is_random_access = False
    # Whether a pool's threads may call `groups`, for several units of work at once.
    reads_on_any_thread = False
    is_small = False  # Whether making a group of examples takes less time than starting a thread.

    @abc.abstractmethod
    def unit_count(self, pass_: Pass) -> int: ...

    @abc.abstractmethod
    def groups(self, pass_: Pass, unit: int) -> Iterator[RawGroup[Data]]: ...

    @abc.abstractmethod
    def examples(
        self, group: RawGroup[Data], maker: Maker, survey: Survey, skips: Skips
    ) -> ShuffledExamples:
        """Returns the group's examples. It might run on another thread, and must be called at most
        once for a group.
        """

    def rows(self, chosen: Chosen, maker: Maker, rates: Rates) -> Outputs:
        return maker.mask(chosen, rates)

    @abc.abstractmethod
    def fingerprint(self) -> str:
        """Returns a quick hash, by which a saved state recognizes the source."""

    def check_workers_agree(self) -> None:
        """Raises if this process would see different documents from the one that opened the
        source.
        """

    def whole_pass(self, pass_: Pass) -> Iterator[RawGroup[Data]]:
        for unit in range(self.unit_count(pass_)):
            yield from self.groups(pass_, unit)


class Corpus(ExampleSource[list[Blocks]]):
    """A source of documents, as opposed to one of finished examples."""

    options: Options
    # The reading options that have no effect on this corpus.
    unused_options: frozenset[str] = frozenset()
    size: int | None = None  # The approximate size of the corpus's text, in bytes.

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
        """Checks the start of the corpus, so that bad input is refused before iteration begins."""

    def for_job(self, listed: list[Json], for_store: bool) -> "Corpus":
        """Returns the corpus as a `prepare` job reads it. `listed` is the `listing` that an earlier
        run of the job recorded, or is empty.
        """
        return self

    @abc.abstractmethod
    def listing(self) -> list[Json]:
        """Returns the records by which a job recognizes the corpus."""

    def files(self) -> tuple[dict[str, str], dict[str, str]]:
        """Returns the argument that found each file, and why each other one is left out."""
        return {}, {}

    def in_order(self, *, whole: bool = False, is_look: bool = False) -> Iterator[DocumentGroup]:
        """Yields the groups unshuffled: those that `shard=` selects, or all if `whole`."""
        options, part = self.options, WHOLE if whole else self.options.part
        pass_ = Pass(0, options.first_epoch, options.max_seq_length, part, False, is_look=is_look)
        return self.whole_pass(pass_)
