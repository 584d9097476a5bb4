"""Checks the start of a corpus, so that bad input is refused before iteration begins."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from tf_bertprep import _core
from tf_bertprep._base.messages import warn
from tf_bertprep.corpus.examples import Maker
from tf_bertprep.corpus.formats.records import Skips
from tf_bertprep.corpus.groups import Blocks
from tf_bertprep.corpus.sources.source import Corpus, Spares

# The strategies whose examples `warn_of_poor_examples` checks.
JUDGED_STRATEGIES = ("next_sentence", "lines")

_MAX_SPARE_IDS = 2**14
_TELLING_PAIRS = 100
_HIGH_RANDOM_SHARE = 0.9
# If more than this share of pairs have a random second segment, the next-sentence label teaches the
# model nothing.
_USELESS_RANDOM_SHARE = 0.99
_LOW_KEPT_SHARE = 0.95
_HAN = "[\u4e00-\u9fff]"


class NoDocumentsError(ValueError):
    """A source has no document in the requested split. A mixture for evaluation drops that
    source.
    """


def spares_of(corpus: Corpus, maker: Maker) -> Spares:
    """Checks that the corpus has a document. For next-sentence pairs, returns its first two
    documents, as a fallback for random second segments.
    """
    skips, wanted = Skips(), documents_needed(maker)
    is_judged = maker.options.strategy in JUDGED_STRATEGIES
    reader = maker if is_judged else maker.glancing()
    read = (
        (each, corpus.documents(each, reader, skips))
        for each in corpus.in_order(whole=True, is_look=True)
    )
    first = list(itertools.islice(read, 1))
    openings = _openings(documents for _, documents in itertools.chain(first, read))
    found = list(itertools.islice(openings, wanted))
    check_count(len(found), corpus, maker, skips)
    spares = _joined(*found) if wanted == 2 else Spares()
    group, documents = first[0]
    if is_judged:
        packed = maker.pack(_core.TextGroup(documents, spares), group.key).packed
        warn_of_poor_examples(packed, len(documents.ids), maker)
    if maker.options.whole_word and not maker.options.segmented:
        _warn_of_segmented_text(group.data, corpus.name)
    return spares


def documents_needed(maker: Maker) -> int:
    return 2 if maker.options.strategy == "next_sentence" else 1


def check_count(count: int, corpus: Corpus, maker: Maker, skips: Skips) -> None:
    options, name, wanted = corpus.options, corpus.name, documents_needed(maker)
    if options.split and count < wanted:
        raise (ValueError if count else NoDocumentsError)(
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
            f"a single one with documents={options.document_end!r}; put blank lines between "
            "documents, choose documents='line' or 'file', or use another strategy."
        )


def check_part(corpus: Corpus, maker: Maker, is_repeated: bool) -> None:
    """Refuses a repeated source that has no text in the part that `shard=` selects."""
    options = corpus.options
    if options.part[1] == 1 or options.elastic or not is_repeated:
        return
    reader = maker.glancing()
    if not any(
        len(corpus.documents(each, reader, Skips()).ids) for each in corpus.in_order(is_look=True)
    ):
        raise ValueError(f"shard={options.shard} holds no text of {corpus.name}; use fewer shards.")


def warn_of_poor_examples(packed: _core.PackedGroup, id_count: int, maker: Maker) -> None:
    """Judges the corpus by `packed`, the examples of its first group."""
    if not len(packed):
        return
    random_share, kept_share = packed.label_count / len(packed), packed.kept_count / id_count
    if len(packed) >= _TELLING_PAIRS and random_share > _HIGH_RANDOM_SHARE:
        message = (
            f"{random_share:.0%} of the first pairs have a random partner, since a true pair "
            "needs two sentences of one document in a row. If lines are paragraphs, pass "
            "split_sentences=True; if documents are single sentences, use another strategy."
        )
        if random_share > _USELESS_RANDOM_SHARE:
            raise ValueError(message)
        warn(message)
    if maker.options.strategy == "lines" and kept_share < _LOW_KEPT_SHARE:
        warn(
            f"The strategy lines drops {1 - kept_share:.1%} of the first tokens, from lines longer "
            "than a row; full_sentences keeps them all."
        )


def _warn_of_segmented_text(blocks: Sequence[Blocks], name: str) -> None:
    texts = itertools.islice((text for run in blocks for text in run.texts), 64)
    start = b"\n".join(text[:4096] for text in texts).decode(errors="ignore")
    spaced, joined = (len(re.findall(f"{_HAN}{gap}(?={_HAN})", start)) for gap in (" ", ""))
    if spaced >= 3 and 0 < joined < spaced * 4:
        warn(
            f"{name} has spaces between Chinese words, but whole_word takes each character for a "
            "word; pass segmented=True to mask the words whole."
        )


def _openings(groups: Iterable[_core.Documents]) -> Iterator[Spares]:
    """Yields the first ids of each document, as a `Spares` that holds only that document."""
    last_file = None
    for group in groups:
        sentences, documents = group.sentence_splits, group.document_splits
        starts = zip(group.files.tolist(), group.offsets.tolist(), strict=True)
        for i, (start, is_continued) in enumerate(zip(starts, group.is_continued, strict=True)):
            if not is_continued or start[0] != last_file:
                splits = sentences[documents[i] : documents[i + 1] + 1]
                own = splits - splits[0]
                own = np.minimum(own[: own.searchsorted(_MAX_SPARE_IDS) + 1], _MAX_SPARE_IDS)
                ids = group.ids[splits[0] :][: own[-1]]
                yield Spares(ids, own, np.array([0, len(own) - 1]), start)
            last_file = start[0]


def _joined(first: Spares, second: Spares) -> Spares:
    splits = np.append(first.sentence_splits, second.sentence_splits[1:] + len(first.ids))
    documents = np.append(first.document_splits, len(splits) - 1)
    return Spares(np.append(first.ids, second.ids), splits, documents, second.second_start)
