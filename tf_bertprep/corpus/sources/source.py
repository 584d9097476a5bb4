"""What every source gives: numbered units of work, each of one group or more."""

import abc
import copy
import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, Protocol, TypeVar

from tf_bertprep import _core
from tf_bertprep._base.types import Json
from tf_bertprep.corpus.examples import Examples, Maker, PackedExamples, Spares
from tf_bertprep.corpus.formats.records import Skips
from tf_bertprep.corpus.groups import Blocks, GroupKey, Pass
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.parts import WHOLE

AnyCorpus = TypeVar("AnyCorpus", bound="Corpus")


class Group(Protocol):
    @property
    def key(self) -> GroupKey: ...

    def examples(self, maker: Maker, skips: Skips) -> Examples:
        """May be called on another thread, and only once."""


class Source(abc.ABC):
    """What a unit holds is a pure function of the pass and its number."""

    name: str  # For messages.
    is_random_access = False  # Then passing over examples costs little, and parts can take turns.
    is_small = False  # Then making a group takes less time than starting a thread.

    @abc.abstractmethod
    def unit_count(self, pass_: Pass) -> int: ...

    @abc.abstractmethod
    def groups(self, pass_: Pass, unit: int) -> Iterator[Group]: ...

    @abc.abstractmethod
    def fingerprint(self) -> str:
        """A quick hash, by which a saved state knows it."""

    @property
    def order_was_corrected(self) -> bool:
        """Whether its units hold other text than in format 1 of states and jobs."""
        return False

    def survey(self, maker: Maker, is_repeated: bool = False) -> None:  # noqa: B027
        """Takes a first look, so that what cannot work is refused at the call."""

    def check_workers_agree(self) -> None:  # noqa: B027
        """Refuses if this process would see other documents than the first one did."""


class DocumentGroup(abc.ABC):
    key: GroupKey
    blocks: Sequence[Blocks] = ()  # Its text, if it has any.

    @abc.abstractmethod
    def documents(self, maker: Maker, skips: Skips) -> _core.Documents:
        """For counting and storing."""

    @abc.abstractmethod
    def packed(self, maker: Maker, documents: _core.Documents) -> PackedExamples:
        """Takes what `documents` gave."""

    @abc.abstractmethod
    def examples(self, maker: Maker, skips: Skips) -> PackedExamples: ...


class Corpus(Source):
    """A source of documents, as opposed to one of finished examples."""

    options: Options
    spares = Spares()
    unused_options: frozenset[str] = frozenset()  # Those about reading that mean nothing to it.
    size: int | None = None  # In bytes of text, roughly.

    @abc.abstractmethod
    def groups(self, pass_: Pass, unit: int) -> Iterator[DocumentGroup]: ...

    @abc.abstractmethod
    def listing(self) -> list[Json]:
        """What a job records of it, to know it by."""

    def check_outside(self, folder: str) -> None:
        """Refuses a job's output folder that holds some of it."""

    def for_job(self: AnyCorpus, listed: list[Json], is_stored: bool) -> AnyCorpus:
        """Returns it as a job reads it. `listed` is from an earlier run, if there was one."""
        return self

    def end_looking(self) -> None:
        """Says that the next reading is a true pass, and that nothing need be kept for another."""

    def files(self) -> tuple[dict[str, str], dict[str, str]]:
        """Returns the argument that found each file, and why each other one is left out."""
        return {}, {}

    def with_options(self: AnyCorpus, **changes: Any) -> AnyCorpus:
        other = copy.copy(self)
        other.options = dataclasses.replace(self.options, **changes)
        return other

    def of_passes(self, seed: int) -> Iterator[DocumentGroup]:
        options = self.options
        for epoch in itertools.islice(itertools.count(options.first_epoch), options.epochs):
            pass_ = Pass(seed, epoch, options.max_seq_length)
            if not (count := self.unit_count(pass_)):
                return
            for unit in range(count):
                yield from self.groups(pass_, unit)

    def in_order(self, *, whole: bool = False) -> Iterator[DocumentGroup]:
        """Yields the groups from first to last: this part's, or those of the `whole` corpus."""
        part = WHOLE if whole else self.options.part
        return self.with_options(shuffle=False, shard=part, epochs=1, elastic=False).of_passes(0)
