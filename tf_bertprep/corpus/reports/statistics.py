"""What is in a corpus, and what each strategy would make of it."""

import collections
import contextlib
import dataclasses
import os
from collections.abc import Sequence

import numpy as np

from tf_bertprep import _core
from tf_bertprep._base.types import Json
from tf_bertprep.corpus import open as open_corpus
from tf_bertprep.corpus.examples import Maker, PackedExamples
from tf_bertprep.corpus.formats import records
from tf_bertprep.corpus.formats.records import Skips
from tf_bertprep.corpus.groups import Blocks
from tf_bertprep.corpus.options import STRATEGIES, Options, Strategy
from tf_bertprep.corpus.sources.source import Corpus
from tf_bertprep.vocab import Vocab

_MASKED_VALUES = 2**17  # Of one output, at once.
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
        self.documents_by_file: collections.Counter[str] = collections.Counter()
        self.tokens_by_file: collections.Counter[str] = collections.Counter()
        self._lengths = np.zeros(64, np.int64)  # By bit length.
        self._words: collections.Counter[bytes] = collections.Counter()

    def add(self, group: Sequence[Blocks], documents: _core.Documents) -> None:
        ids, sentence_splits, files = documents.ids, documents.sentence_splits, documents.files
        self.documents += int(np.count_nonzero(~documents.is_continued))
        self.tokens += len(ids)
        sizes = np.diff(sentence_splits[documents.document_splits])
        starts, tokens = np.bincount(files, ~documents.is_continued), np.bincount(files, sizes)
        for file, name in {run.file: run.name for run in group if run.file < len(tokens)}.items():
            self.documents_by_file[os.fsdecode(name)] += int(starts[file])
            self.tokens_by_file[os.fsdecode(name)] += int(tokens[file])
        self._lengths += np.bincount(np.frexp(np.diff(sentence_splits) - 1)[1], minlength=64)
        if unknown := int(np.count_nonzero(ids == self._vocab.unk_id)):
            self._unknown += unknown
            texts = (text for run in group for text in run.texts)
            if words := [text for text in texts if text and not isinstance(text, records.Ids)]:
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


def measure(paths: Sequence[str], vocab: Vocab, options: Options) -> dict[str, Json]:
    """Counts the text once, and the examples of every pass, as `prepare` would make them.

    A strategy that cannot work on the corpus has None for its figures.
    """

    def maker_of(strategy: Strategy) -> Maker:
        return Maker(vocab, dataclasses.replace(options, strategy=strategy, first_position=None))

    corpus = open_corpus.one(list(paths), options)
    reader = maker_of("blocks" if options.strategy in ("blocks", "lines") else "full_sentences")
    corpus.survey(reader)
    packings = {}
    for name in STRATEGIES:
        # Pairs of one document, or in too short a row. Any other fault comes up again below.
        with contextlib.suppress(ValueError):
            maker = maker_of(name)
            if name == "next_sentence":
                corpus.survey(maker)
            packings[name] = _Packing(maker)
    if options.strategy == "lines":
        corpus.with_options().survey(maker_of("lines"))

    text, skips, tokens = _Text(vocab), Skips(), 0
    predictions = collections.Counter(masked=0, random=0, kept=0)
    for group in corpus.of_passes(options.seed or 0):
        is_first_pass = group.key.epoch == options.first_epoch
        documents = group.documents(reader, skips if is_first_pass else Skips())
        tokens += len(documents.ids)
        if is_first_pass:
            text.add(group.blocks, documents)
        for name, packing in packings.items():
            # `lines` alone reads a group its own way.
            own = group.documents(packing.maker, Skips()) if name == "lines" else documents
            packing.add(examples := group.packed(packing.maker, own))
            if name == options.strategy:
                predictions.update(_predictions(packing.maker, examples))
    skips.warn()
    strategies = {name: packing.summary(tokens) for name, packing in packings.items()}
    return {
        **_files(paths, corpus, text),
        "skipped": {"count": skips.count, "first": skips.first or None},
        "max_seq_length": options.max_seq_length,
        "epochs": options.epochs,
        "strategies": {name: strategies.get(name) for name in STRATEGIES},
        "predictions": {"strategy": options.strategy, **predictions},
    }


def _files(paths: Sequence[str], corpus: Corpus, text: _Text) -> dict[str, Json]:
    found_by, left_out = corpus.files()
    sources = []
    for source in dict.fromkeys(paths):
        own = [path for path in found_by if found_by[path] == source]
        counts = {
            "files": len(own),
            "documents": sum(text.documents_by_file[path] for path in own),
            "tokens": sum(text.tokens_by_file[path] for path in own),
        }
        whole = {"files": 1, "documents": text.documents, "tokens": text.tokens}  # As a store.
        sources.append({"source": source} | (counts if found_by else whole))
    return {
        "files": len(found_by) or 1,
        **text.summary(),
        "sources": sources,
        "left_out": [{"path": path, "reason": why} for path, why in left_out.items()],
    }
