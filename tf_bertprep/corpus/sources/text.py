"""What files, tables and iterables share: their text is tokenized as it is read."""

import abc
import dataclasses
import functools
import hashlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from tf_bertprep import _core
from tf_bertprep._base.types import Json
from tf_bertprep.corpus.examples import Maker, Origin, PackedExamples
from tf_bertprep.corpus.formats.records import Skips
from tf_bertprep.corpus.groups import Blocks, Reader
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.parts import Deck, Part
from tf_bertprep.corpus.sources import survey
from tf_bertprep.corpus.sources.source import Corpus, DocumentGroup, Group, Pass

_HELD_BYTES = 2**17  # A corpus this small is tokenized once, since a mixture repeats it often.


class TextCorpus(Corpus):
    def __init__(self, name: str, options: Options) -> None:
        self.name, self.options, self._spares = name, options, survey.Spares()
        self._is_stored = False  # Then its documents get their hashes.
        self._plans: dict[tuple[Part, bool], tuple[Sequence[Reader], Deck]] = {}
        self._only_group: list[Blocks] = []  # If it is small.
        self._held: dict[Maker, tuple[_core.TextGroup, Origin, Skips]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_plans": {}, "_held": {}}

    @abc.abstractmethod
    def _readers(self, options: Options) -> Sequence[Reader]:
        """Returns those that have work for the part of these options."""

    def _plan(self, pass_: Pass) -> tuple[Sequence[Reader], Deck]:
        *_, part, shuffle = pass_
        if (part, shuffle) not in self._plans:
            readers = self._readers(dataclasses.replace(self.options, shard=part, shuffle=shuffle))
            deck = Deck([each.unit_count for each in readers], shuffle=shuffle)
            self._plans[part, shuffle] = readers, deck
        return self._plans[part, shuffle]

    def unit_count(self, pass_: Pass) -> int:
        return self._plan(pass_)[1].hand_count

    def groups(self, pass_: Pass, unit: int) -> Iterator[DocumentGroup]:
        if self.is_small:
            yield Group(pass_, unit, 0, self._only_group)
            return
        (readers, deck), key = self._plan(pass_), (pass_.seed, pass_.epoch, pass_.part[0])
        [(reader, own_unit, _)] = deck.deal(unit, [*key, -1])
        for number, blocks in enumerate(readers[reader].groups(own_unit, key)):
            yield Group(pass_, unit, number, blocks)

    def documents(self, group: DocumentGroup, maker: Maker, skips: Skips) -> _core.Documents:
        return maker.read(group.data, self.options, skips, with_hashes=self._is_stored)

    def packed(self, group: DocumentGroup, maker: Maker, read: _core.Documents) -> PackedExamples:
        origin = functools.partial(self._origin, read)
        return maker.pack(_core.TextGroup(read, self._spares), group.key, origin)

    def examples(self, group: DocumentGroup, maker: Maker, skips: Skips) -> PackedExamples:
        if not self.is_small:
            read = self.documents(group, maker, skips)
            group.data.clear()  # Or the readers would hold its text while they read the next.
            return self.packed(group, maker, read)
        if maker not in self._held:
            read = self.documents(group, maker, own := Skips())
            origin: Origin = functools.partial(self._origin, read)
            self._held[maker] = _core.TextGroup(read, self._spares), origin, own
        text, origin, own = self._held[maker]
        skips.merge(own)
        return maker.pack(text, group.key, origin)

    def _origin(self, documents: _core.Documents, place: int) -> str:
        starts = documents.sentence_splits[documents.document_splits]
        number = starts.searchsorted(place, "right") - 1
        return self._describe(documents.files[number], documents.offsets[number])

    def _describe(self, file: int, offset: int) -> str:
        """Names where a document begins."""
        return f"{self.name}, document {offset}"

    def survey(self, maker: Maker, is_repeated: bool = False) -> None:
        self.is_small = False
        self._spares = survey.spares_of(self, maker)
        survey.check_part(self, maker, is_repeated)
        if not is_repeated or self.size is None or self.size > _HELD_BYTES:
            return
        readers, deck = self._plan(Pass.of(self.options))
        found = list(itertools.islice(readers[0].groups(0, [0]), 2)) if deck.hand_count == 1 else []
        if len(found) == 1 and sum(len(t) for run in found[0] for t in run.texts) <= _HELD_BYTES:
            self.is_small, self._only_group = True, found[0]

    def begin_job(self, listed: list[Json], is_stored: bool) -> None:
        self._is_stored = is_stored

    def listing(self) -> list[Json]:
        digest = hashlib.sha256()
        for text in (t for group in self.in_order() for run in group.data for t in run.texts):
            digest.update(b"%d %b" % (len(text), text))
        return [{"name": self.name, "sha256": digest.hexdigest()}]
