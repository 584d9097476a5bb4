"""A first look at a corpus, so that what cannot work is refused at the call."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf_bertprep._base.messages import warn
from tf_bertprep._base.types import CorpusLike
from tf_bertprep.corpus.examples.source import CorpusSource
from tf_bertprep.corpus.examples.stages import Documents, Skips, Spares, Stages, with_ids
from tf_bertprep.corpus.read import sources
from tf_bertprep.corpus.read.file_corpus import FileCorpus
from tf_bertprep.corpus.read.memory import IterableCorpus
from tf_bertprep.corpus.read.plan import Plan
from tf_bertprep.corpus.read.store import Store

_MAX_SPARE_IDS = 2**14
_TELLING_PAIRS = 100
_HAN = "[\u4e00-\u9fff]"
_HIGH_RANDOM_SHARE = 0.9


class _Opening(NamedTuple):
    """The start of a document."""

    ids: NDArray[np.int32]
    sentence_ends: NDArray[np.int64]
    start: tuple[int, int]


def sources_of(corpus: CorpusLike, stages: Stages) -> list[CorpusSource]:
    """Takes a mixture, or one source."""
    weights = sources.weights_of(corpus) or [(corpus, 1.0)]
    is_repeated = stages.options.epochs is None or len(weights) > 1
    return [
        surveyed(sources.opened(source, stages.options), stages, is_repeated)._replace(
            weight=weight
        )
        for source, weight in weights
    ]


def surveyed(corpus: sources.Corpus, stages: Stages, is_repeated: bool = False) -> CorpusSource:
    """A source that `is_repeated` without end must hold text in this part."""
    options = stages.options
    plan = Plan(corpus, options)
    if isinstance(corpus, Store):
        corpus.check_vocab(stages.given_vocab)
        return CorpusSource(plan, spares_of(plan, stages))
    spares = spares_of(plan, stages)
    if options.whole_word and not options.segmented:
        _warn_of_segmented_text(plan)
    for group in plan.later_openings():
        stages.read(group)
    if options.shard and is_repeated and not any(_openings(map(stages.read, plan.in_order()))):
        raise ValueError(f"shard={options.shard} holds no text of {corpus.name}; use fewer shards.")
    if isinstance(corpus, FileCorpus):
        corpus.warn_if_hardly_shuffled(plan.all_readers, options)
    elif isinstance(corpus, IterableCorpus):
        corpus.is_surveyed = True
    return CorpusSource(plan, spares)


def spares_of(plan: Plan, stages: Stages) -> Spares:
    """Reads as far as the first document, or for pairs the second."""
    options, skips = stages.options, Skips()
    wanted = 2 if options.strategy == "next_sentence" else 1
    groups = (stages.read(group, skips) for group in plan.in_order(whole=True))
    is_store = isinstance(plan.corpus, Store)
    first = list(itertools.islice(groups, 0 if is_store and wanted == 1 else 1))
    if isinstance(plan.corpus, Store):
        _check_count(plan.corpus.native.document_count, wanted, plan, skips)
        spares = Spares()
    else:
        found = list(itertools.islice(_openings(itertools.chain(first, groups)), wanted))
        _check_count(len(found), wanted, plan, skips)
        spares = _as_spares(*found) if wanted == 2 else Spares()
    if wanted == 2:
        pairs = stages.pack(first[0], spares, [0, 0])
        _warn_of_one_sided_labels(pairs.gather(range(len(pairs)))[2])
    return spares


def _check_count(count: int, wanted: int, plan: Plan, skips: Skips) -> None:
    options, name = plan.options, plan.corpus.name
    if options.split and count < wanted:
        raise ValueError(
            f"split={options.split!r} gets {count} document(s) of {name} at validation_rate="
            f"{options.validation_rate}, and needs {wanted}; change the rate, or use more "
            "documents."
        )
    if not count:
        skipped = f" Some was skipped, the first at {skips.first}" if skips.count else ""
        raise ValueError(f"The corpus is empty: there is no text in {name}.{skipped}")
    if count < wanted:
        raise ValueError(
            f"next_sentence draws its random partners from other documents, and {name} is "
            f"a single one with documents={options.documents!r}; put blank lines between "
            "documents, choose documents='line' or 'file', or use another strategy."
        )


def _warn_of_segmented_text(plan: Plan) -> None:
    texts = (text for run in next(plan.in_order(whole=True)) for text in run.texts)
    start = b"\n".join(text[:4096] for text in itertools.islice(texts, 64)).decode(errors="ignore")
    spaced, joined = (len(re.findall(f"{_HAN}{gap}(?={_HAN})", start)) for gap in (" ", ""))
    if spaced >= 3 and joined > 0 and spaced * 4 > joined:
        warn(
            f"{plan.corpus.name} has spaces between Chinese words, but whole_word takes each "
            "character for a word; pass segmented=True to mask the words whole."
        )


def _warn_of_one_sided_labels(labels: NDArray[np.bool_]) -> None:
    if len(labels) >= _TELLING_PAIRS and labels.mean() > _HIGH_RANDOM_SHARE:
        warn(
            f"{labels.mean():.0%} of the first pairs have a random partner, since a true pair "
            "needs two sentences of one document in a row. If lines are paragraphs, turn on "
            "split_sentences; if documents are single sentences, use another strategy."
        )


def _openings(groups: Iterable[Documents]) -> Iterator[_Opening]:
    last_file = None
    for group in map(with_ids, groups):
        sentences, documents = group.sentence_splits, group.document_splits
        starts = zip(group.files.tolist(), group.offsets.tolist(), strict=True)
        for i, (start, is_continued) in enumerate(zip(starts, group.is_continued, strict=True)):
            if not is_continued or start[0] != last_file:
                splits = sentences[documents[i] : documents[i + 1] + 1]
                ends = np.unique(np.minimum(splits[1:] - splits[0], _MAX_SPARE_IDS))
                yield _Opening(group.ids[splits[0] :][: ends[-1]], ends, start)
            last_file = start[0]


def _as_spares(first: _Opening, second: _Opening) -> Spares:
    splits = np.concatenate([[0], first.sentence_ends, second.sentence_ends + len(first.ids)])
    return Spares(
        np.concatenate([first.ids, second.ids]),
        splits,
        np.array([0, len(first.sentence_ends), len(splits) - 1]),
        second.start,
    )
