"""A job of tokenizing a corpus into a token store."""

import dataclasses

import numpy as np

from tf_bertprep._base.types import Json, Unchecked
from tf_bertprep._rows.layouts import LayoutName
from tf_bertprep.corpus.examples.stages import Documents, Stages, with_ids
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.read.groups import Group
from tf_bertprep.corpus.read.plan import GroupKey
from tf_bertprep.corpus.read.store import READING_OPTIONS, Store
from tf_bertprep.corpus.shards.folder import Shard, Unit
from tf_bertprep.corpus.shards.job import Contents, Job
from tf_bertprep.corpus.shards.store_folder import Part, StoreFolder, id_type
from tf_bertprep.vocab import Vocab

_RECORDED = (*READING_OPTIONS, "split", "validation_rate", "shard")


class StoreJob(Job):
    """Reads the groups in order, and writes each as a part."""

    folder: StoreFolder
    _folder_type = StoreFolder
    _is_whole = False

    def _stages(self, vocab: Vocab, layout: LayoutName | None, **given: Unchecked) -> Stages:
        defaults = vars(Options()) | {"seed": 0, "layout": None}
        for name, value in {**vars(Options(**given)), "seed": self.seed, "layout": layout}.items():
            if name not in (*_RECORDED, "verify") and value != defaults[name]:
                raise ValueError(
                    f"{name}={value!r} does nothing for format='tokens', which stores documents "
                    "and no examples; pass it when the store is read."
                )
        options = dataclasses.replace(Options(**given), shuffle=False, mask_rate=0.0)
        return Stages(vocab, options, hashes_documents=True)

    def _settings(self) -> dict[str, Json]:
        if isinstance(self.plan.corpus, Store):
            raise ValueError(f"{self.plan.corpus.name} is a token store already; read it as it is.")
        return {"format": self.format} | {k: getattr(self.stages.options, k) for k in _RECORDED}

    def begin(self) -> tuple[list[Shard], list[Unit]]:
        self._is_whole = self.folder.is_whole()
        return ([], []) if self._is_whole else super().begin()

    def contents(self, key: GroupKey, group: Group, documents: Documents) -> Contents:
        documents = with_ids(documents)
        if not (count := len(documents.hashes)):
            return Contents(0, 0, lambda _: None)
        options, last = self.stages.options, group[-1]
        # With a split or a shard, the text on the other side of the seam may be left out.
        has_seams = options.split is None and options.part[1] == 1 and not last.are_records
        is_open = has_seams and documents.files[-1] == last.file
        if is_open and options.documents != "file":
            is_open = bool(last.texts[-1].rpartition(b"\n")[2].strip())
        part = Part(
            np.array([documents.is_continued[0], is_open]),
            documents.document_splits,
            documents.hashes,
            documents.sentence_splits,
            documents.ids.astype(id_type(len(self.stages.vocab))),
        )
        return Contents(count, len(part.ids), part.write)

    def finish(self, shards: list[Shard]) -> dict[str, Json]:
        if not self._is_whole:
            return super().finish(shards)
        self.folder.tidy()
        return self.folder.manifest()
