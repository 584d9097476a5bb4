"""The first few examples of a corpus, for looking at."""

import dataclasses
from typing import Any

import numpy as np

from tf_bertprep._base.types import CorpusLike
from tf_bertprep.corpus import open as open_corpus
from tf_bertprep.corpus.examples import Chosen, Maker
from tf_bertprep.corpus.formats.records import Skips


@dataclasses.dataclass
class Sample:
    examples: list[dict[str, Any]] = dataclasses.field(default_factory=list)
    # Of all the text that was read for them, which is up to a group more.
    tokens: int = 0
    unknown_tokens: int = 0


def take(corpus: CorpusLike, maker: Maker, count: int) -> Sample:
    """Returns the examples that `pretraining_dataset` begins with, under the core's names."""
    options, sample, skips = maker.options, Sample(), Skips()
    found = open_corpus.one(corpus, options)
    found.survey(maker)
    for group in found.of_passes(options.seed or 0):
        is_first_pass = group.key.epoch == options.first_epoch
        documents = group.documents(maker, skips if is_first_pass else Skips())
        sample.tokens += len(documents.ids)
        sample.unknown_tokens += int(np.count_nonzero(documents.ids == maker.vocab.unk_id))
        batch = Chosen.of(group.packed(maker, documents), 0, count - len(sample.examples)).rows()
        rows = zip(*batch.values(), strict=True)
        sample.examples += [dict(zip(batch, row, strict=True)) for row in rows]
        if len(sample.examples) == count or not (sample.examples or is_first_pass):
            break
    skips.warn()
    return sample
