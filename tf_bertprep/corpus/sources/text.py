"""The base class of files, tables and iterables, whose text is tokenized as it is read."""

import dataclasses
import functools
import hashlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from tf_bertprep import _core
from tf_bertprep._base.types import Json
from tf_bertprep.corpus.examples import Maker, PackedExamples
from tf_bertprep.corpus.formats.records import Skips
from tf_bertprep.corpus.groups import Reader
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.parts import Deck, Part
from tf_bertprep.corpus.sources import checks
from tf_bertprep.corpus.sources.source import (
    Corpus,
    DocumentGroup,
    HeldText,
    Pass,
    RawGroup,
    Survey,
)

_HELD_BYTES = 2**17


class TextCorpus(Corpus):
    def __init__(self, name: str, options: Options) -> None:
        self.name, self.options = name, options
        # Caches the readers and the division into units of work, keyed by (part, shuffle).
        self._plans: dict[tuple[Part, bool], tuple[Sequence[Reader], Deck]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_plans": {}}

    def _readers(self, options: Options) -> Sequence[Reader]:
        """Returns the readers that have text in the part that `options.shard` selects."""
        raise NotImplementedError

    def _plan(self, pass_: Pass) -> tuple[Sequence[Reader], Deck]:
        part, shuffle = pass_.part, pass_.shuffle
        if (part, shuffle) not in self._plans:
            readers = self._readers(dataclasses.replace(self.options, shard=part, shuffle=shuffle))
            deck = Deck([each.unit_count for each in readers], shuffle=shuffle)
            self._plans[part, shuffle] = readers, deck
        return self._plans[part, shuffle]

    def unit_count(self, pass_: Pass) -> int:
        return self._plan(pass_)[1].hand_count

    def groups(self, pass_: Pass, unit: int) -> Iterator[DocumentGroup]:
        (readers, deck), key = self._plan(pass_), (pass_.seed, pass_.epoch, pass_.part[0])
        [(reader, own_unit, _)] = deck.deal(unit, [*key, -1])
        for number, blocks in enumerate(readers[reader].groups(own_unit, key)):
            yield RawGroup(pass_, unit, number, blocks)

    def documents(self, group: DocumentGroup, maker: Maker, skips: Skips) -> _core.Documents:
        return maker.read(group.data, self.options, skips)

    def packed(
        self, group: DocumentGroup, maker: Maker, survey: Survey, read: _core.Documents
    ) -> PackedExamples:
        locate = functools.partial(self._locate, read)
        return maker.pack(_core.TextGroup(read, survey.spares), group.key, locate)

    def examples(
        self, group: DocumentGroup, maker: Maker, survey: Survey, skips: Skips
    ) -> PackedExamples:
        read = self.documents(group, maker, skips)
        group.data.clear()  # Otherwise the reader holds this text while it reads the next group.
        return self.packed(group, maker, survey, read)

    def _locate(self, documents: _core.Documents, place: int) -> str:
        starts = documents.sentence_splits[documents.document_splits]
        number = starts.searchsorted(place, "right") - 1
        return self._describe(documents.files[number], documents.offsets[number])

    def _describe(self, file: int, offset: int) -> str:
        """Returns where a document begins, for messages: the corpus's name and the document's
        number. A corpus of files gives the path and the position in that file instead.
        """
        return f"{self.name}, document {offset}"

    def survey(self, maker: Maker, is_repeated: bool = False) -> Survey:
        spares = checks.spares_of(self, maker)
        checks.check_part(self, maker, is_repeated)
        is_small = self.size is not None and self.size <= _HELD_BYTES
        if is_repeated and is_small and self.unit_count(Pass.of(self.options)) == 1:
            readers, _ = self._plan(Pass.of(self.options))
            found = list(itertools.islice(readers[0].groups(0, [0]), 2))
            if len(found) == 1 and sum(run.texts.byte_count for run in found[0]) <= _HELD_BYTES:
                return Survey(spares, HeldText(found[0], maker, self.options, spares, self._locate))
        return Survey(spares)

    def listing(self) -> list[Json]:
        digest = hashlib.sha256()
        for text in (t for group in self.in_order() for run in group.data for t in run.texts):
            digest.update(b"%d %b" % (len(text), text))
        return [{"name": self.name, "sha256": digest.hexdigest()}]
