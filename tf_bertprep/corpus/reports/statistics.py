"""What is in a corpus, and what each strategy would make of it."""

import collections
import dataclasses
from typing import Any

import numpy as np

from tf_bertprep import numpy as bp_numpy
from tf_bertprep.corpus.examples import survey
from tf_bertprep.corpus.examples.stages import Documents, Spares, Stages
from tf_bertprep.corpus.options import STRATEGIES, Options, Strategy
from tf_bertprep.corpus.read import errors
from tf_bertprep.corpus.read.groups import Group
from tf_bertprep.corpus.read.plan import Plan
from tf_bertprep.vocab import Vocab

_COMMONEST_WORDS = 10
_MAX_COUNTED_WORDS = 200_000  # Past this the rarer half is forgotten, to bound the memory.
_MAX_WORD_BYTES = 120


class _Packing:
    """The counts for one strategy."""

    def __init__(self, stages: Stages, spares: Spares) -> None:
        self.stages = stages
        self._spares = spares
        self._examples = self._kept = self._filled = 0

    def add(self, documents: Documents, key: list[int]) -> None:
        examples, kept = self.stages.pack(documents, self._spares, key)
        count = int(self.stages.count(examples))
        self._examples += count
        self._kept += int(kept)
        self._filled += len(examples.ids) + count * (self.stages.options.segment_count + 1)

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
        self.tokens = self._documents = self._unknown = 0
        self._last_file: int | None = None
        self._lengths = np.zeros(64, np.int64)  # By bit length.
        self._words: collections.Counter[bytes] = collections.Counter()

    def add(self, group: Group, documents: Documents) -> None:
        ids, sentence_splits, _, files, _, is_continued = map(np.asarray, documents)
        if len(ids) == 0:
            return
        self.tokens += len(ids)
        follows_own_file = files == np.array([self._last_file, *files[:-1]])
        self._documents += int(np.sum(~(is_continued & follows_own_file)))
        self._last_file = files[-1]
        self._lengths += np.bincount(np.frexp(np.diff(sentence_splits) - 1)[1], minlength=64)
        if unknown := int(np.sum(ids == self._vocab.unk_id)):
            self._unknown += unknown
            self._count_unknown_words(group.texts.numpy().tolist())

    def _count_unknown_words(self, texts: list[bytes]) -> None:
        tokens = bp_numpy.tokenize(self._vocab, texts, offsets=True)
        found = np.flatnonzero(tokens.ids == self._vocab.unk_id)
        rows = np.searchsorted(tokens.row_splits, found, "right") - 1
        starts, ends = np.asarray(tokens.starts)[found], np.asarray(tokens.ends)[found]
        for row, start, end in zip(
            rows, starts, np.minimum(ends, starts + _MAX_WORD_BYTES), strict=True
        ):
            self._words[texts[row][start:end]] += 1
        if len(self._words) > _MAX_COUNTED_WORDS:
            self._words = collections.Counter(
                dict(self._words.most_common(_MAX_COUNTED_WORDS // 2))
            )

    def summary(self) -> dict[str, Any]:
        used = np.flatnonzero(self._lengths)
        return {
            "documents": self._documents,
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


def measure(corpus: Any, vocab: Vocab, options: Options, seed: int) -> dict[str, Any]:
    """Reads the corpus once. A strategy that cannot work on it has None for its figures."""
    plan = Plan.of(corpus, options)
    options = dataclasses.replace(options, shuffle=False)

    def stages(strategy: Strategy) -> Stages:
        return Stages(vocab, dataclasses.replace(options, strategy=strategy), plan.file_names)

    reader = stages("full_sentences")
    survey.check(plan, reader)
    packings = {name: _Packing(stages(name), Spares()) for name in STRATEGIES[1:]}
    try:
        pairs = stages("next_sentence")
        packings["next_sentence"] = _Packing(pairs, survey.check(plan, pairs))
    except ValueError:
        pass  # One document, or too short a row. Any other fault comes up again below.

    text = _Text(vocab)
    with errors.plainly():
        for number, group in enumerate(plan.in_order()):
            documents = reader.read(group)
            text.add(group, documents)
            for name, packing in packings.items():
                # `lines` alone reads a group its own way.
                packing.add(
                    packing.stages.read(group) if name == "lines" else documents, [seed, number]
                )
    strategies = {name: packing.summary(text.tokens) for name, packing in packings.items()}
    return {
        "files": len(plan.file_names),
        **text.summary(),
        "max_seq_length": options.max_seq_length,
        "strategies": {name: strategies.get(name) for name in STRATEGIES},
    }
