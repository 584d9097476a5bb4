"""What is in a corpus, and what each strategy would make of it."""

import collections
import contextlib
import dataclasses
import os
from collections.abc import Sequence

import numpy as np

from tf_bertprep import _core
from tf_bertprep._base.types import Json
from tf_bertprep.corpus.examples import survey
from tf_bertprep.corpus.examples.stages import Documents, Examples, Skips, Spares, Stages, with_ids
from tf_bertprep.corpus.options import STRATEGIES, Options, Strategy
from tf_bertprep.corpus.read import records, sources
from tf_bertprep.corpus.read.file_corpus import FileCorpus
from tf_bertprep.corpus.read.groups import Group
from tf_bertprep.corpus.read.plan import GroupKey
from tf_bertprep.vocab import Vocab

_MASKED_VALUES = 2**17  # Of one output, at once.
_COMMONEST_WORDS = 10
_MAX_COUNTED_WORDS = 200_000  # Past this the rarer half is forgotten, to bound the memory.
_MAX_WORD_BYTES = 120


class _Packing:
    """The counts for one strategy."""

    def __init__(self, stages: Stages, spares: Spares) -> None:
        self.stages = stages
        self._spares = spares
        self._examples = self._kept = self._filled = 0

    def add(self, documents: Documents, key: GroupKey) -> Examples:
        examples = self.stages.pack(documents, self._spares, key)
        self._examples += len(examples)
        self._kept += examples.packed.kept_count
        self._filled += examples.packed.id_count + len(examples) * (self.stages.segment_count + 1)
        return examples

    def summary(self, tokens: int) -> dict[str, float]:
        slots = self._examples * self.stages.options.max_seq_length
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

    def add(self, group: Group, documents: _core.Documents) -> None:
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


def _predictions(stages: Stages, examples: Examples) -> collections.Counter[str]:
    """Counts the positions to predict, by what stands there."""
    counts: collections.Counter[str] = collections.Counter()
    size = max(1, _MASKED_VALUES // stages.options.max_seq_length)
    for rows in examples.slices(size):
        is_chosen = rows["weights"] > 0
        shown = np.take_along_axis(rows["ids"], rows["positions"], 1)[is_chosen]
        masked = int(np.count_nonzero(shown == stages.vocab.mask_id))
        kept = int(np.count_nonzero(shown == rows["labels"][is_chosen]))
        counts.update(masked=masked, random=len(shown) - masked - kept, kept=kept)
    return counts


def measure(paths: Sequence[str], vocab: Vocab, options: Options, seed: int) -> dict[str, Json]:
    """Counts the text once, and the examples of every pass, as `prepare` would make them.

    A strategy that cannot work on the corpus has None for its figures.
    """

    def stages(strategy: Strategy) -> Stages:
        return Stages(vocab, dataclasses.replace(options, strategy=strategy, first_position=None))

    corpus, reader = sources.opened(list(paths), options), stages("full_sentences")
    plan = survey.surveyed(corpus, reader).plan
    plan.refuse_turns("stats")
    packings = {}
    for name in STRATEGIES:
        # Pairs of one document, or in too short a row. Any other fault comes up again below.
        with contextlib.suppress(ValueError):
            own = stages(name)
            spares = survey.spares_of(plan, own) if name == "next_sentence" else Spares()
            packings[name] = _Packing(own, spares)

    text, skips, tokens = _Text(vocab), Skips(), 0
    predictions = collections.Counter(masked=0, random=0, kept=0)
    for key, group in plan.of_passes(seed):
        is_first_pass = key[1] == options.first_epoch
        documents = reader.read(group, skips if is_first_pass else None)
        counted = with_ids(documents)
        tokens += len(counted.ids)
        if is_first_pass:
            text.add(group, counted)
        for name, packing in packings.items():
            # `lines` alone reads a group its own way.
            examples = packing.add(
                packing.stages.read(group) if name == "lines" else documents, key
            )
            if name == options.strategy:
                predictions.update(_predictions(packing.stages, examples))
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


def _files(paths: Sequence[str], corpus: sources.Corpus, text: _Text) -> dict[str, Json]:
    if not isinstance(corpus, FileCorpus):  # A store counts as one file.
        whole = {"source": paths[0], "files": 1, "documents": text.documents, "tokens": text.tokens}
        return {"files": 1, **text.summary(), "sources": [whole], "left_out": []}
    return {
        "files": len(corpus.files),
        **text.summary(),
        "sources": [_source(source, corpus, text) for source in dict.fromkeys(paths)],
        "left_out": [{"path": path, "reason": why} for path, why in corpus.left_out.items()],
    }


def _source(source: str, corpus: FileCorpus, text: _Text) -> dict[str, Json]:
    paths = [file.path for file in corpus.files if corpus.sources[file.path] == source]
    return {
        "source": source,
        "files": len(paths),
        "documents": sum(text.documents_by_file[path] for path in paths),
        "tokens": sum(text.tokens_by_file[path] for path in paths),
    }
