"""What is in a corpus, and what each strategy would make of it."""

import contextlib
import dataclasses
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np

from tf_bertprep import _core
from tf_bertprep._base.messages import presentable
from tf_bertprep._base.types import Json
from tf_bertprep.corpus import open as open_corpus
from tf_bertprep.corpus.examples import Maker, PackedExamples
from tf_bertprep.corpus.formats.records import Skips
from tf_bertprep.corpus.groups import Blocks
from tf_bertprep.corpus.options import STRATEGIES, Options, Strategy
from tf_bertprep.corpus.sources.source import Corpus, Pass, Survey
from tf_bertprep.vocab import Vocab

_JOINS_WORD = 2**30  # With segmented text, the core sets this bit on an id that continues a word.
_COMMONEST_WORDS = 10
# Above this many distinct words, the rarer half is dropped, to bound the memory.
_MAX_COUNTED_WORDS = 200_000
_MAX_WORD_BYTES = 120


def measure(
    paths: Sequence[str], weights: Sequence[float] | None, vocab: Vocab, options: Options
) -> dict[str, Json]:
    """Counts the text once, and the examples of every pass, as `prepare` would make them.

    A strategy that cannot work on the corpus has None for its figures.
    """
    if weights and len(set(paths)) < len(paths):
        raise ValueError("A source stands twice among those with weights; give it their sum.")
    given = list(zip(paths, weights, strict=True)) if weights else list(paths)
    opened = open_corpus.weighted(given, options)
    corpora = [each.corpus for each in opened]
    if weights or corpora[0].is_random_access:
        paths = [each.name for each in opened]
        is_mixed = bool(weights) or len(opened) > 1
        weights = [cast(float, each.weight) for each in opened] if is_mixed else None
    reader, makers, surveys = _makers(corpora, vocab, options)
    text, skips, predictions = _Text(paths, vocab), Skips(), Counter(masked=0, random=0, kept=0)
    packings = {strategy: Counter[str]() for strategy in makers}
    left_out: dict[str, str] = {}
    epochs = range(options.first_epoch, options.first_epoch + (options.epochs or 1))
    for corpus, survey, name in zip(corpora, surveys, paths, strict=False):
        found_by, its_left_out = corpus.files()
        left_out |= its_left_out
        for owner in found_by.values() or [name]:  # A store counts as one file.
            text.sources[owner]["files"] += 1
        for group in (g for epoch in epochs for g in corpus.whole_pass(Pass.of(options, epoch))):
            is_first_pass = group.pass_.epoch == options.first_epoch
            read = corpus.documents(group, reader, skips if is_first_pass else Skips())
            if is_first_pass:
                text.add(group.data, read, found_by, name)
            for strategy, maker in makers.items():
                # `lines` alone reads a group its own way.
                own = corpus.documents(group, maker, Skips()) if strategy == "lines" else read
                examples = corpus.packed(group, maker, survey, own)
                packings[strategy].update(_packing(maker, examples), tokens=len(read.ids))
                if strategy == options.strategy:
                    predictions.update(_predictions(maker, examples))
                    text.sources[name]["examples"] += examples.count
    skips.warn()
    strategies = {
        strategy: {
            "examples": counts["examples"],
            "kept": counts["kept"] / max(1, counts["tokens"]),
            "padding": 1 - counts["filled"] / counts["slots"] if counts["slots"] else 0.0,
        }
        for strategy, counts in packings.items()
    }
    return {
        **text.summary(),
        "sources": _by_source(text.sources, weights),
        "left_out": [{"path": presentable(path), "reason": why} for path, why in left_out.items()],
        "skipped": {"count": skips.count, "first": presentable(skips.first) or None},
        "max_seq_length": options.max_seq_length,
        "epochs": options.epochs,
        "strategies": {name: strategies.get(name) for name in STRATEGIES},
        "predictions": {"strategy": options.strategy, **predictions},
    }


def _makers(
    corpora: Sequence[Corpus], vocab: Vocab, options: Options
) -> tuple[Maker, dict[Strategy, Maker], list[Survey]]:
    """Returns a maker for reading, one for each strategy that can work, and the surveys."""

    def maker(strategy: Strategy) -> Maker:
        return Maker(vocab, dataclasses.replace(options, strategy=strategy, first_position=None))

    reader = maker("blocks" if options.strategy in ("blocks", "lines") else "full_sentences")
    surveys, makers = [corpus.survey(reader) for corpus in corpora], {}
    for corpus in corpora if options.strategy == "lines" else ():
        corpus.survey(Maker(vocab, options))
    for name in STRATEGIES:
        # Pairs fail on a single document or too short a row. Other errors were raised above.
        with contextlib.suppress(ValueError):
            # Only this strategy needs the spare documents that `survey` finds, for its random
            # second segments.
            if name == "next_sentence":
                surveys = [corpus.survey(maker(name)) for corpus in corpora]
            makers[name] = maker(name)
    return reader, makers, surveys


class _Text:
    """The counts that no strategy changes."""

    def __init__(self, names: Sequence[str], vocab: Vocab) -> None:
        self._vocab, self.sources = vocab, {name: Counter[str]() for name in names}
        # A histogram of sentence lengths, indexed by the length's `bit_length`.
        self._lengths = np.zeros(64, np.int64)
        self._unknown_words = Counter[bytes]()

    def add(
        self, blocks: list[Blocks], read: _core.Documents, found_by: Mapping[str, str], name: str
    ) -> None:
        """Counts one group. `found_by` maps each file to the argument that found it, and `name` is
        the source for all other text.
        """
        vocab, ids = self._vocab, read.ids & ~_JOINS_WORD
        starts = read.sentence_splits[read.document_splits]
        continues_word = vocab.description.continues_word
        by_document = {
            "documents": ~read.is_continued,
            "tokens": np.diff(starts),
            "words": np.add.reduceat(~continues_word[ids], starts[:-1], dtype=np.int64),
            "unknown": np.add.reduceat(ids == vocab.unk_id, starts[:-1], dtype=np.int64),
        }
        owners = {run.file: found_by.get(os.fsdecode(run.name), name) for run in blocks}
        for what, values in by_document.items():
            sums = np.bincount(read.files, values)
            for file in np.flatnonzero(sums).tolist():
                self.sources[owners.get(file, name)][what] += int(sums[file])
        self._lengths += np.bincount(np.frexp(np.diff(read.sentence_splits) - 1)[1], minlength=64)
        marked = (
            pair for run in blocks for pair in zip(run.texts, run.texts.hold_ids(), strict=True)
        )
        texts = [text for text, holds_ids in marked if text and not holds_ids]
        if texts and by_document["unknown"].any():
            self._count_unknown_words(vocab, texts)

    def _count_unknown_words(self, vocab: Vocab, texts: list[bytes]) -> None:
        words = self._unknown_words
        words.update(word[:_MAX_WORD_BYTES] for word in vocab.description.unknown_words(texts))
        if len(words) > _MAX_COUNTED_WORDS:
            self._unknown_words = Counter(dict(words.most_common(_MAX_COUNTED_WORDS // 2)))

    def summary(self) -> dict[str, Json]:
        used, total = np.flatnonzero(self._lengths), sum(self.sources.values(), Counter[str]())
        return {
            "files": total["files"],
            "documents": total["documents"],
            "sentences": int(self._lengths.sum()),
            "tokens": total["tokens"],
            "unknown_tokens": total["unknown"],
            "unknown_rate": total["unknown"] / max(1, total["tokens"]),
            "unknown_words": [
                {"word": word.decode(errors="ignore"), "count": count}
                for word, count in self._unknown_words.most_common(_COMMONEST_WORDS)
            ],
            "sentence_lengths": [
                {"from": 2**bits // 2 + 1, "to": 2**bits, "count": int(self._lengths[bits])}
                for bits in range(min(used, default=1), max(used, default=0) + 1)
            ],
        }


def _packing(maker: Maker, examples: PackedExamples) -> dict[str, int]:
    packed, count = examples.packed, examples.count
    filled = packed.id_count + count * (maker.segment_count + 1)
    slots = count * maker.options.max_seq_length
    return {"examples": count, "kept": packed.kept_count, "filled": filled, "slots": slots}


def _predictions(maker: Maker, examples: PackedExamples) -> Counter[str]:
    """Counts the positions to predict that hold the mask token, a random token or the original."""
    counts = Counter[str]()
    for rows in maker.all_rows(examples):
        is_chosen = rows["weights"] > 0
        shown = np.take_along_axis(rows["ids"], rows["positions"], 1)[is_chosen]
        masked = int(np.count_nonzero(shown == maker.vocab.mask_id))
        kept = int(np.count_nonzero(shown == rows["labels"][is_chosen]))
        counts.update(masked=masked, random=len(shown) - masked - kept, kept=kept)
    return counts


def _by_source(sources: Mapping[str, Counter[str]], weights: Sequence[float] | None) -> list[Json]:
    found: list[Json] = [
        {
            "source": presentable(name),
            **{what: counts[what] for what in ("files", "documents", "tokens")},
        }
        | {"pieces_a_word": counts["tokens"] / max(1, counts["words"])}
        | {"unknown_rate": counts["unknown"] / max(1, counts["tokens"])}
        for name, counts in sources.items()
    ]
    if weights:  # One pass over the mixture lasts until its slowest source has run out.
        speeds = [w / max(1, c["examples"]) for c, w in zip(sources.values(), weights, strict=True)]
        for each, weight, speed in zip(found, weights, speeds, strict=True):
            each |= {"share": weight / sum(weights), "passes": speed / min(filter(None, speeds))}
    return found
