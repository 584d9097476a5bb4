"""The first few examples of a corpus, for looking at."""

import dataclasses
import functools
from typing import Any

import numpy as np
import tensorflow as tf

from tf_bertprep.corpus.examples import survey
from tf_bertprep.corpus.examples.stages import Stages
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.read import errors
from tf_bertprep.corpus.read.plan import Plan, as_written
from tf_bertprep.vocab import Vocab


@dataclasses.dataclass(frozen=True)
class Sample:
    examples: list[dict[str, Any]]
    # Of all the text that was read for them, which is up to a group more.
    tokens: int
    unknown_tokens: int
    kept_tokens: int


def take(corpus: Any, vocab: Vocab, options: Options, seed: int, count: int) -> Sample:
    """Returns the examples that `pretraining_dataset` begins its first pass with."""
    plan = Plan.of(corpus, options)
    stages = Stages(vocab, options, plan.file_names)
    spares = survey.check(plan, stages)
    first_pass = functools.partial(plan.groups, *tf.constant([seed, options.first_epoch], tf.int64))
    units = tf.data.Dataset.range(plan.unit_count)
    examples: list[dict[str, Any]] = []
    tokens = unknown = kept = 0
    with errors.plainly():
        for key, group in as_written(units.flat_map(first_pass)):
            documents = stages.read(group)
            packed, group_kept = stages.pack(documents, spares, key)
            tokens += len(documents.ids)
            unknown += int(np.sum(documents.ids.numpy() == vocab.unk_id))
            kept += int(group_kept)
            batch = stages.pad_and_mask(stages.slice(packed, 0, count - len(examples)), key)
            rows = zip(*map(np.asarray, batch.values()), strict=True)
            examples += [dict(zip(batch, row, strict=True)) for row in rows]
            if len(examples) == count:
                break
    return Sample(examples, tokens, unknown, kept)
