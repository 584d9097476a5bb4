"""Hugging Face's rules and added tokens, beside the default."""

import collections
import re
import statistics
import time

import tf_bertprep as bp
from benchmarks.inputs import Model, batches

_TURNS = 9


def _commonest_split_words(vocab: bp.Vocab, lines: list[str], count: int) -> list[str]:
    """What a user would add. They are many in the text, so each costs a match."""
    words = collections.Counter(re.findall(r"[a-z]{4,}", " ".join(lines).lower()))
    return [word for word, _ in words.most_common() if word not in vocab][:count]


def speeds_to_default(model: Model, lines: list[str]) -> dict[str, float]:
    """The vocabularies take turns, and each gives the median of its ratios."""
    default, rules = (bp.Vocab.load(model.name, rules=each) for each in ("google", "huggingface"))
    vocabs = {"Hugging Face's rules": rules} | {
        f"those, and {count:,} added tokens": rules.extend(
            _commonest_split_words(rules, lines, count)
        )
        for count in (1000, 10_000)
    }
    texts = batches(lines, 1024)

    def seconds(vocab: bp.Vocab) -> float:
        start = time.perf_counter()
        for batch in texts:
            bp.numpy.tokenize(vocab, batch)
        return time.perf_counter() - start

    return {
        name: statistics.median(seconds(default) / seconds(vocab) for _ in range(_TURNS))
        for name, vocab in vocabs.items()
    }
