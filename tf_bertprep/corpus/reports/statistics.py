"""What is in a corpus, and what each strategy would make of it."""

import contextlib
import dataclasses
import os
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from tf_bertprep import _core
from tf_bertprep._base.types import Json
from tf_bertprep.corpus import open as open_corpus
from tf_bertprep.corpus.examples import Maker, PackedExamples
from tf_bertprep.corpus.formats.records import Ids, Skips
from tf_bertprep.corpus.groups import Blocks
from tf_bertprep.corpus.options import STRATEGIES, Options, Strategy
from tf_bertprep.corpus.sources.source import Corpus, Pass
from tf_bertprep.vocab import Vocab

_JOINS_WORD = 2**30  # The core's flag on an id of segmented text.
_COMMONEST_WORDS = 10
_MAX_COUNTED_WORDS = 200_000  # Past this the rarer half is forgotten, to bound the memory.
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
    corpora = [corpus for corpus, _ in open_corpus.weighted(given, options)]
    reader, makers = _makers(corpora, vocab, options)
    text, skips, predictions = _Text(paths, vocab), Skips(), Counter(masked=0, random=0, kept=0)
    packings = {strategy: Counter[str]() for strategy in makers}
    left_out: dict[str, str] = {}
    epochs = range(options.first_epoch, options.first_epoch + (options.epochs or 1))
    for corpus, name in zip(corpora, paths, strict=False):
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
                examples = corpus.packed(group, maker, own)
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
        "left_out": [{"path": path, "reason": why} for path, why in left_out.items()],
        "skipped": {"count": skips.count, "first": skips.first or None},
        "max_seq_length": options.max_seq_length,
        "epochs": options.epochs,
        "strategies": {name: strategies.get(name) for name in STRATEGIES},
        "predictions": {"strategy": options.strategy, **predictions},
    }


def _makers(
    corpora: Sequence[Corpus], vocab: Vocab, options: Options
) -> tuple[Maker, dict[Strategy, Maker]]:
    """Returns one for reading, and one for each strategy that can work."""

    def surveyed(strategy: Strategy) -> Maker:
        maker = Maker(vocab, dataclasses.replace(options, strategy=strategy, first_position=None))
        for corpus in corpora if strategy in (reading, "next_sentence") else ():
            corpus.survey(maker)
        return maker

    reading: Strategy = "blocks" if options.strategy in ("blocks", "lines") else "full_sentences"
    reader, makers = surveyed(reading), {}
    for corpus in corpora if options.strategy == "lines" else ():
        corpus.survey(Maker(vocab, options))
    for name in sorted(STRATEGIES, key=lambda name: name == "next_sentence"):  # Its spares stay.
        # Pairs of one document, or in too short a row. Any other fault has come up by now.
        with contextlib.suppress(ValueError):
            makers[name] = reader if name == reading else surveyed(name)
    return reader, makers


class _Text:
    """The counts that no strategy changes."""

    def __init__(self, names: Sequence[str], vocab: Vocab) -> None:
        self._vocab, self.sources = vocab, {name: Counter[str]() for name in names}
        self._lengths = np.zeros(64, np.int64)  # Of sentences, by bit length.
        self._unknown_words = Counter[bytes]()

    def add(
        self, blocks: list[Blocks], read: _core.Documents, found_by: Mapping[str, str], name: str
    ) -> None:
        """`found_by` gives each file's argument, and `name` is that of all else."""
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
        texts = [text for run in blocks for text in run.texts if text and not isinstance(text, Ids)]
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
    """Counts the positions to predict, by what stands there."""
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
        {"source": name, **{what: counts[what] for what in ("files", "documents", "tokens")}}
        | {"pieces_a_word": counts["tokens"] / max(1, counts["words"])}
        | {"unknown_rate": counts["unknown"] / max(1, counts["tokens"])}
        for name, counts in sources.items()
    ]
    if weights:  # A pass of the mixture lasts as long as its slowest source.
        times = [max(1, c["examples"]) / w for c, w in zip(sources.values(), weights, strict=True)]
        for each, weight, time in zip(found, weights, times, strict=True):
            each |= {"share": weight / sum(weights), "passes": max(times) / time}
    return found
