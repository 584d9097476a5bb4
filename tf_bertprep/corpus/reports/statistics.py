"""What is in a corpus, and what each strategy would make of it."""

import collections
import contextlib
import dataclasses
import os
from collections.abc import Mapping, Sequence

import numpy as np

from tf_bertprep import _core
from tf_bertprep._base.types import Json
from tf_bertprep.corpus import open as open_corpus
from tf_bertprep.corpus.examples import Maker, PackedExamples
from tf_bertprep.corpus.formats import records
from tf_bertprep.corpus.formats.records import Skips
from tf_bertprep.corpus.groups import Blocks
from tf_bertprep.corpus.options import STRATEGIES, Options, Strategy
from tf_bertprep.corpus.sources.source import Corpus, DocumentGroup
from tf_bertprep.vocab import Vocab

_MASKED_VALUES = 2**17  # Of one output, at once.
_JOINS_WORD = 2**30  # The core's flag on an id of segmented text.
_COMMONEST_WORDS = 10
_MAX_COUNTED_WORDS = 200_000  # Past this the rarer half is forgotten, to bound the memory.
_MAX_WORD_BYTES = 120


class _Packing:
    """The counts for one strategy."""

    def __init__(self, maker: Maker) -> None:
        self.maker = maker
        self._examples = self._kept = self._filled = 0

    def add(self, examples: PackedExamples) -> None:
        self._examples += len(examples)
        self._kept += examples.packed.kept_count
        self._filled += examples.packed.id_count + len(examples) * (self.maker.segment_count + 1)

    def summary(self, tokens: int) -> dict[str, float]:
        slots = self._examples * self.maker.options.max_seq_length
        return {
            "examples": self._examples,
            "kept": self._kept / tokens if tokens else 0.0,
            "padding": 1 - self._filled / slots if slots else 0.0,
        }


class _Text:
    """The counts that no strategy changes."""

    def __init__(self, vocab: Vocab) -> None:
        self._vocab = vocab
        self.documents = self.tokens = self._unknown = 0
        self._lengths = np.zeros(64, np.int64)  # By bit length.
        self._words: collections.Counter[bytes] = collections.Counter()

    def add(self, group: Sequence[Blocks], documents: _core.Documents) -> None:
        ids, sentence_splits = documents.ids, documents.sentence_splits
        self.documents += int(np.count_nonzero(~documents.is_continued))
        self.tokens += len(ids)
        self._lengths += np.bincount(np.frexp(np.diff(sentence_splits) - 1)[1], minlength=64)
        if unknown := int(np.count_nonzero(ids == self._vocab.unk_id)):
            self._unknown += unknown
            texts = (text for run in group for text in run.texts)
            words = [text for text in texts if text and not isinstance(text, records.Ids)]
            if words and not self._vocab._traits.ids_only:
                self._count_unknown_words(words)

    def _count_unknown_words(self, texts: list[bytes]) -> None:
        tokens = self._vocab._compiled.tokenize(texts, True, 1)
        found = np.flatnonzero(tokens["ids"] == self._vocab.unk_id)
        rows = np.searchsorted(tokens["row_splits"], found, "right") - 1
        starts, ends = tokens["starts"][found], tokens["ends"][found]
        for row, start, end in zip(
            rows, starts, np.minimum(ends, starts + _MAX_WORD_BYTES), strict=True
        ):
            self._words[texts[row][start:end]] += 1
        if len(self._words) > _MAX_COUNTED_WORDS:
            self._words = collections.Counter(
                dict(self._words.most_common(_MAX_COUNTED_WORDS // 2))
            )

    def summary(self) -> dict[str, Json]:
        used = np.flatnonzero(self._lengths)
        return {
            "documents": self.documents,
            "sentences": int(self._lengths.sum()),
            "tokens": self.tokens,
            "unknown_tokens": self._unknown,
            "unknown_rate": self._unknown / self.tokens if self.tokens else 0.0,
            "unknown_words": [
                {"word": word.decode(errors="ignore"), "count": count}
                for word, count in self._words.most_common(_COMMONEST_WORDS)
            ],
            "sentence_lengths": [
                {"from": 2**bits // 2 + 1, "to": 2**bits, "count": int(self._lengths[bits])}
                for bits in range(min(used, default=1), max(used, default=0) + 1)
            ],
        }


def _predictions(maker: Maker, examples: PackedExamples) -> collections.Counter[str]:
    """Counts the positions to predict, by what stands there."""
    counts: collections.Counter[str] = collections.Counter()
    size = max(1, _MASKED_VALUES // maker.options.max_seq_length)
    for rows in examples.slices(size):
        is_chosen = rows["weights"] > 0
        shown = np.take_along_axis(rows["ids"], rows["positions"], 1)[is_chosen]
        masked = int(np.count_nonzero(shown == maker.vocab.mask_id))
        kept = int(np.count_nonzero(shown == rows["labels"][is_chosen]))
        counts.update(masked=masked, random=len(shown) - masked - kept, kept=kept)
    return counts


class _Sources:
    """The counts for each argument."""

    def __init__(self, names: Sequence[str], vocab: Vocab) -> None:
        self._vocab = vocab
        self.counts = {name: collections.Counter[str]() for name in names}

    def add(
        self,
        group: DocumentGroup,
        documents: _core.Documents,
        found_by: Mapping[str, str],
        name: str,
    ) -> None:
        """`found_by` gives each file's argument, and `name` is that of all else."""
        ids = documents.ids & ~_JOINS_WORD
        starts = documents.sentence_splits[documents.document_splits]
        by_document = {
            "documents": ~documents.is_continued,
            "tokens": np.diff(starts),
            "words": np.add.reduceat(self._vocab._starts_word[ids], starts[:-1], dtype=np.int64),
            "unknown": np.add.reduceat(ids == self._vocab.unk_id, starts[:-1], dtype=np.int64),
        }
        owners = {run.file: found_by.get(os.fsdecode(run.name), name) for run in group.blocks}
        for what, values in by_document.items():
            sums = np.bincount(documents.files, values)
            for file in np.flatnonzero(sums).tolist():
                self.counts[owners.get(file, name)][what] += int(sums[file])

    def summary(self, weights: Sequence[float] | None) -> list[dict[str, Json]]:
        found: list[dict[str, Json]] = [
            {"source": name, **{what: counts[what] for what in ("files", "documents", "tokens")}}
            | {"pieces_a_word": counts["tokens"] / max(1, counts["words"])}
            | {"unknown_rate": counts["unknown"] / max(1, counts["tokens"])}
            for name, counts in self.counts.items()
        ]
        if weights:  # A pass of the mixture lasts as long as its slowest source.
            times = [
                max(1, c["examples"]) / w
                for c, w in zip(self.counts.values(), weights, strict=True)
            ]
            for each, weight, time in zip(found, weights, times, strict=True):
                each |= {"share": weight / sum(weights), "passes": max(times) / time}
        return found


def measure(
    paths: Sequence[str], weights: Sequence[float] | None, vocab: Vocab, options: Options
) -> dict[str, Json]:
    """Counts the text once, and the examples of every pass, as `prepare` would make them.

    A strategy that cannot work on the corpus has None for its figures.
    """
    if weights and len(set(paths)) < len(paths):
        raise ValueError("A source stands twice among those with weights; give it their sum.")
    given = list(zip(paths, weights, strict=True)) if weights else list(paths)
    corpora = [corpus for corpus, _ in open_corpus.weighted(given, options)]
    reader, packings = _makers(corpora, vocab, options)
    text, sources, skips, tokens = _Text(vocab), _Sources(paths, vocab), Skips(), 0
    predictions = collections.Counter(masked=0, random=0, kept=0)
    left_out: dict[str, str] = {}
    for corpus, name in zip(corpora, paths, strict=False):
        found_by, its_left_out = corpus.files()
        left_out |= its_left_out
        for owner in found_by.values() or [name]:  # A store counts as one file.
            sources.counts[owner]["files"] += 1
        for group in corpus.of_passes(options.seed or 0):
            is_first_pass = group.key.epoch == options.first_epoch
            documents = group.documents(reader, skips if is_first_pass else Skips())
            tokens += len(documents.ids)
            if is_first_pass:
                text.add(group.blocks, documents)
                sources.add(group, documents, found_by, name)
            for strategy, packing in packings.items():
                # `lines` alone reads a group its own way.
                own = group.documents(packing.maker, Skips()) if strategy == "lines" else documents
                packing.add(examples := group.packed(packing.maker, own))
                if strategy == options.strategy:
                    predictions.update(_predictions(packing.maker, examples))
                    sources.counts[name]["examples"] += len(examples)
    skips.warn()
    strategies = {name: packing.summary(tokens) for name, packing in packings.items()}
    return {
        "files": sum(counts["files"] for counts in sources.counts.values()),
        **text.summary(),
        "sources": sources.summary(weights),
        "left_out": [{"path": path, "reason": why} for path, why in left_out.items()],
        "skipped": {"count": skips.count, "first": skips.first or None},
        "max_seq_length": options.max_seq_length,
        "epochs": options.epochs,
        "strategies": {name: strategies.get(name) for name in STRATEGIES},
        "predictions": {"strategy": options.strategy, **predictions},
    }


def _makers(
    corpora: Sequence[Corpus], vocab: Vocab, options: Options
) -> tuple[Maker, dict[Strategy, _Packing]]:
    """Returns one for reading, and the counts for each strategy that can work."""

    def surveyed(strategy: Strategy) -> Maker:
        maker = Maker(vocab, dataclasses.replace(options, strategy=strategy, first_position=None))
        for corpus in corpora if strategy in (reading, "next_sentence") else ():
            corpus.survey(maker)
        return maker

    reading: Strategy = "blocks" if options.strategy in ("blocks", "lines") else "full_sentences"
    reader, packings = surveyed(reading), {}
    for corpus in corpora if options.strategy == "lines" else ():
        corpus.survey(Maker(vocab, options))
    for name in sorted(STRATEGIES, key=lambda name: name == "next_sentence"):  # Its spares stay.
        # Pairs of one document, or in too short a row. Any other fault has come up by now.
        with contextlib.suppress(ValueError):
            packings[name] = _Packing(reader if name == reading else surveyed(name))
    return reader, packings
