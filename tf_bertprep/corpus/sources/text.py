"""What files, tables and iterables share: their text is tokenized as it is read."""

import abc
import dataclasses
import hashlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from tf_bertprep import _core
from tf_bertprep._base.cached import cached
from tf_bertprep._base.types import Json
from tf_bertprep.corpus.examples import Maker, Origin, PackedExamples
from tf_bertprep.corpus.formats.records import Skips
from tf_bertprep.corpus.groups import Blocks, GroupKey, Pass, Reader
from tf_bertprep.corpus.parts import Deck
from tf_bertprep.corpus.sources import survey
from tf_bertprep.corpus.sources.source import Corpus, DocumentGroup

_HELD_BYTES = 2**17  # A corpus this small is tokenized once, since a mixture repeats it often.


@dataclasses.dataclass
class TextGroup(DocumentGroup):
    corpus: "TextCorpus"
    key: GroupKey
    blocks: list[Blocks]

    def documents(self, maker: Maker, skips: Skips) -> _core.Documents:
        return self.corpus.tokenized(self.blocks, maker, skips)

    def packed(self, maker: Maker, documents: _core.Documents) -> PackedExamples:
        return maker.pack(
            _core.TextGroup(documents, self.corpus.spares), self.key, self._origin(documents)
        )

    def _origin(self, documents: _core.Documents) -> Origin:
        def origin(place: int) -> str:
            starts = documents.sentence_splits[documents.document_splits]
            number = starts.searchsorted(place, "right") - 1
            return self.corpus.describe(documents.files[number], documents.offsets[number])

        return origin

    def examples(self, maker: Maker, skips: Skips) -> PackedExamples:
        documents = self.documents(maker, skips)
        self.blocks.clear()  # Or the readers would hold its text while they read the next.
        return self.packed(maker, documents)


class _HeldGroup(TextGroup):
    def examples(self, maker: Maker, skips: Skips) -> PackedExamples:
        if (held := self.corpus.held.get(maker)) is None:
            own = Skips()
            documents = self.documents(maker, own)
            group = _core.TextGroup(documents, self.corpus.spares)
            held = self.corpus.held[maker] = group, self._origin(documents), own
        skips.merge(held[2])
        return maker.pack(held[0], self.key, held[1])


class TextCorpus(Corpus):
    is_stored = False  # Then its documents get their hashes.

    @abc.abstractmethod
    def make_readers(self) -> Sequence[Reader]:
        """Returns those that have work for this part."""

    def __getstate__(self) -> dict[str, Any]:
        """A copy may get other options, so it has nothing that was worked out from these."""
        return {k: v for k, v in vars(self).items() if k not in ("_plan", "_only_group", "held")}

    @cached
    def _plan(self) -> tuple[Sequence[Reader], Deck]:
        readers = self.make_readers()
        return readers, Deck([each.unit_count for each in readers], shuffle=self.options.shuffle)

    @cached
    def held(self) -> dict[Maker, tuple[_core.TextGroup, Origin, Skips]]:
        return {}

    @cached
    def _only_group(self) -> list[Blocks] | None:
        if self.size is None or self.size > _HELD_BYTES or self._plan[1].hand_count != 1:
            return None
        found = list(itertools.islice(self._plan[0][0].groups(0, [0]), 2))
        size = sum(len(text) for blocks in found for run in blocks for text in run.texts)
        return found[0] if len(found) == 1 and size <= _HELD_BYTES else None

    def unit_count(self, pass_: Pass) -> int:
        return self._plan[1].hand_count

    def groups(self, pass_: Pass, unit: int) -> Iterator[TextGroup]:
        key = pass_.seed, pass_.epoch, self.options.part[0]
        if self.is_small and self._only_group is not None:
            yield _HeldGroup(self, GroupKey(*key, unit, 0), self._only_group)
            return
        readers, deck = self._plan
        [(reader, own_unit, _)] = deck.deal(unit, [*key, -1])
        for number, blocks in enumerate(readers[reader].groups(own_unit, key)):
            yield TextGroup(self, GroupKey(*key, unit, number), blocks)

    def describe(self, file: int, offset: int) -> str:
        """Names where a document begins."""
        return f"{self.name}, document {offset}"

    def tokenized(self, blocks: list[Blocks], maker: Maker, skips: Skips) -> _core.Documents:
        return maker.read(blocks, self.options, skips, with_hashes=self.is_stored)

    def survey(self, maker: Maker, is_repeated: bool = False) -> None:
        self.spares = survey.spares_of(self, maker)
        survey.check_part(self, maker, is_repeated)
        self.is_small = is_repeated and self._only_group is not None

    def for_job(self, listed: list[Json], is_stored: bool) -> "TextCorpus":
        corpus = self.with_options()
        corpus.is_stored = is_stored
        return corpus

    def listing(self) -> list[Json]:
        digest = hashlib.sha256()
        for text in (t for group in self.in_order() for run in group.blocks for t in run.texts):
            digest.update(b"%d %b" % (len(text), text))
        return [{"name": self.name, "sha256": digest.hexdigest()}]
