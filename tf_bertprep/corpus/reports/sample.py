"""The first few examples of a corpus, for looking at."""

import dataclasses
from typing import Any

import numpy as np

from tf_bertprep._base.types import CorpusLike
from tf_bertprep.corpus.examples import survey
from tf_bertprep.corpus.examples.stages import Skips, Stages, with_ids
from tf_bertprep.corpus.read import sources


@dataclasses.dataclass
class Sample:
    examples: list[dict[str, Any]] = dataclasses.field(default_factory=list)
    # Of all the text that was read for them, which is up to a group more.
    tokens: int = 0
    unknown_tokens: int = 0
    kept_tokens: int = 0


def take(corpus: CorpusLike, stages: Stages, seed: int, count: int) -> Sample:
    """Returns the examples that `pretraining_dataset` begins with, under the core's names."""
    options, sample, skips = stages.options, Sample(), Skips()
    plan, spares, _ = survey.surveyed(sources.opened(corpus, options), stages)
    (index, parts), seen = plan.turn, 0
    for key, group in plan.of_passes(seed):
        documents = stages.read(group, skips if key[1] == options.first_epoch else None)
        examples = stages.pack(documents, spares, key)
        ids = with_ids(documents).ids
        sample.tokens += len(ids)
        sample.unknown_tokens += int(np.count_nonzero(ids == stages.vocab.unk_id))
        sample.kept_tokens += examples.packed.kept_count
        own = range((index - seen) % parts, len(examples), parts)
        seen += len(examples)
        batch = examples.rows(own[: count - len(sample.examples)])
        rows = zip(*batch.values(), strict=True)
        sample.examples += [dict(zip(batch, row, strict=True)) for row in rows]
        if len(sample.examples) == count or not (sample.examples or key[1] == options.first_epoch):
            break
    skips.warn()
    return sample
