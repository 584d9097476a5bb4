"""A few examples of a corpus, for looking at."""

from typing import NamedTuple

import numpy as np

from tf_bertprep.corpus.engine import Engine
from tf_bertprep.corpus.examples import Outputs


class Sample(NamedTuple):
    examples: list[Outputs]  # Keyed by the C++ core's output names.
    origins: list[str]  # Where each example's first document begins in the corpus.
    # Counted over these examples and a few hundred more.
    tokens: int
    unknown_tokens: int


def take(engine: Engine, count: int) -> Sample:
    """Returns the first examples from `start_step` on."""
    sample = Sample([], [], 0, 0)
    start = engine.start(engine.seed, batches=engine.options.start_step)
    for piece in engine.slices(engine.settled(start)):
        groups, owners, numbers = piece.chosen
        if not len(numbers):
            break
        rows, vocab = engine.rows(piece.chosen, piece.rates), engine.maker.vocab
        for row in range(min(len(numbers), count - len(sample.examples))):
            group = groups[owners[row]]
            sample.examples.append({name: values[row] for name, values in rows.items()})
            sample.origins.append(group.locate(group.packed.place_of(numbers[row])))
        is_text = (rows["mask"] > 0) & (rows["ids"] != vocab.cls_id) & (rows["ids"] != vocab.sep_id)
        unknown = np.count_nonzero(rows["ids"][is_text] == vocab.unk_id)
        sample = sample._replace(tokens=int(is_text.sum()), unknown_tokens=int(unknown))
        if len(sample.examples) == count:
            break
    return sample
