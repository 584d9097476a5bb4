"""Loads our AutoTokenizer and transformers', and gives their results in a form that compares."""

import functools

import pytest
import transformers

from tf_bertprep.huggingface import AutoTokenizer

UNCASED, MPNET = "google-bert/bert-base-uncased", "sentence-transformers/all-mpnet-base-v2"
WORDS = [
    "a",
    "Tacos",
    "unwatchable",
    "U.S.",
    "café",
    "北京",
    "\n",
    "[SEP]",
    " <mask>",
    "two words",
    "e\u0301",
]
TEXT = "Ada Lovelace met Charles Babbage in London, near the Café Royal."

our = functools.cache(AutoTokenizer.from_pretrained)
their = functools.cache(transformers.AutoTokenizer.from_pretrained)


def random_texts(rng, count, is_split):
    def text(longest):
        words = rng.choices(WORDS, k=rng.randint(1, longest))
        return words if is_split else " ".join(words)

    return [[text(rng.choice([2, 2, 12])) for _ in range(3)] for _ in range(count)]


def outcome(tokenizer, *texts, **options):
    try:
        batch = tokenizer(*texts, **options)
    except (KeyboardInterrupt, pytest.fail.Exception):
        raise
    except BaseException as error:  # tokenizers panics.
        return type(error).__name__
    data = {
        key: (type(rows), rows if isinstance(rows, list) else [row.tolist() for row in rows])
        for key, rows in batch.items()
    }
    rows = range(len(batch.encodings))
    return data, [batch.word_ids(i) for i in rows], [batch.sequence_ids(i) for i in rows]
