"""A job of tokenizing a corpus into a token store."""

import dataclasses

import numpy as np

from tf_bertprep import _core
from tf_bertprep._base.threads import Pool
from tf_bertprep._base.types import Json, Unchecked
from tf_bertprep.corpus import manifest
from tf_bertprep.corpus.examples import Maker
from tf_bertprep.corpus.manifest import Shard
from tf_bertprep.corpus.options import CHECKING, DECISIVE, PART, READING, Options
from tf_bertprep.corpus.prepare.folder import Unit
from tf_bertprep.corpus.prepare.job import Contents, Job
from tf_bertprep.corpus.prepare.store_folder import StoredGroup, StoreFolder
from tf_bertprep.corpus.sources.source import DocumentGroup
from tf_bertprep.vocab import VocabLike, as_vocab


class StoreJob(Job):
    """Reads the groups in order, and writes each to a file. The folder joins those files."""

    folder: StoreFolder
    _folder_type = StoreFolder

    def _maker(self, vocab: VocabLike, given: dict[str, Unchecked]) -> Maker:
        options, plain = Options.of({"seed": 0} | given, *DECISIVE, CHECKING), Options(seed=0)
        for name in set(given) - set(Options.names(READING, CHECKING, PART)):
            if (value := getattr(options, name)) != getattr(plain, name):
                raise ValueError(
                    f"{name}={value!r} does nothing for format='tokens', which stores documents "
                    "and no examples; pass it when the store is read."
                )
        return Maker(
            as_vocab(vocab),
            dataclasses.replace(options, shuffle=False, mask_rate=0.0),
            for_store=True,
        )

    def _settings(self) -> dict[str, Json]:
        return self.maker.options.recorded(READING, PART)

    def begin(self) -> tuple[list[Shard], list[Unit]]:
        if not self.folder.is_whole():
            return super().begin()
        self.folder.close(Pool(1))
        self._save_vocab()
        return [], []

    def contents(self, group: DocumentGroup, documents: _core.Documents) -> Contents:
        if not (count := len(documents.hashes)):
            return Contents(0, 0, lambda _: None)
        options, last = self.corpus.options, group.data[-1]
        # Only a document that is a file is cut. With `shard=`, another job may have its rest.
        may_go_on = options.documents == "file" and options.part[1] == 1 and not last.are_records
        stored = StoredGroup(
            np.array([documents.is_continued[0], may_go_on and documents.files[-1] == last.file]),
            documents.document_splits,
            documents.hashes,
            documents.sentence_splits,
            documents.ids.astype(manifest.id_type(len(self.maker.vocab))),
        )
        return Contents(count, len(stored.ids), stored.write)
