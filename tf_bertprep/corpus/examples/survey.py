"""A first look at a corpus, so that what cannot work is refused at the call."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf_bertprep._base.messages import warn
from tf_bertprep.corpus.examples.stages import Documents, Spares, Stages
from tf_bertprep.corpus.read import errors
from tf_bertprep.corpus.read.plan import Plan

_MAX_SPARE_IDS = 2**14
_TELLING_PAIRS = 100
_HIGH_RANDOM_SHARE = 0.9


class _Opening(NamedTuple):
    """The start of a document."""

    ids: NDArray[np.int32]
    sentence_ends: NDArray[np.int64]
    file: int
    offset: int


def check(plan: Plan, stages: Stages) -> Spares:
    """Reads as far as the first document, or for pairs the second."""
    options = stages.options
    wanted = options.segment_count
    with errors.plainly():
        groups = map(stages.read, plan.in_order(whole=True))
        first_documents = list(itertools.islice(groups, 1))
        found = list(itertools.islice(_openings(itertools.chain(first_documents, groups)), wanted))
        is_endless_shard = options.shard and options.epochs is None
        if found and is_endless_shard and not any(_openings(map(stages.read, plan.in_order()))):
            raise ValueError(f"shard={options.shard} holds no text; use fewer shards.")
    if not found:
        raise ValueError(f"The corpus is empty: there is no text in {_name(plan)}.")
    if len(found) < wanted:
        raise ValueError(
            f"next_sentence draws its random partners from other documents, and {_name(plan)} is "
            f"a single one with documents={options.documents!r}; put blank lines between "
            "documents, choose documents='line' or 'file', or use another strategy."
        )
    if wanted == 1:
        return Spares()
    spares = _as_spares(*found)
    _warn_of_one_sided_labels(stages, first_documents[0], spares)
    return spares


def _warn_of_one_sided_labels(stages: Stages, documents: Documents, spares: Spares) -> None:
    labels = stages.pack(documents, spares, [0])[0].is_random_next.numpy()
    if len(labels) >= _TELLING_PAIRS and labels.mean() > _HIGH_RANDOM_SHARE:
        warn(
            f"{labels.mean():.0%} of the first pairs have a random partner, since a true pair "
            "needs two sentences of one document in a row. If lines are paragraphs, turn on "
            "split_sentences; if documents are single sentences, use another strategy."
        )


def _name(plan: Plan) -> str:
    if not isinstance(plan.source, list):
        return "the dataset"
    first, *others = plan.source
    return f"{first.path} and {len(others)} more files" if others else str(first.path)


def _openings(groups: Iterable[Documents]) -> Iterator[_Opening]:
    last_file = None
    for group in groups:
        ids, sentences, documents, files, offsets, continued = map(np.asarray, group)
        for i, file in enumerate(files.tolist()):
            if not continued[i] or file != last_file:
                splits = sentences[documents[i] : documents[i + 1] + 1]
                ends = np.unique(np.minimum(splits[1:] - splits[0], _MAX_SPARE_IDS))
                yield _Opening(ids[splits[0] :][: ends[-1]], ends, file, int(offsets[i]))
            last_file = file


def _as_spares(first: _Opening, second: _Opening) -> Spares:
    splits = [0, *first.sentence_ends.tolist(), *(second.sentence_ends + len(first.ids)).tolist()]
    return Spares(
        first.ids.tolist() + second.ids.tolist(),
        splits,
        [0, len(first.sentence_ends), len(splits) - 1],
        second.file,
        second.offset,
    )
