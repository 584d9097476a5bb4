"""Seeded passes over every kind of corpus. As a script, it prints their digests as JSON.

The text is made here and not by `corpora.py`, so that no other test has a reason to change it.
"""

import functools
import gzip
import hashlib
import itertools
import json
import random
import tempfile
from pathlib import Path

import numpy as np

import tf_bertprep as bp

WORDS = [f"w{i}" for i in range(500)]
TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", "##s", *WORDS]
STRATEGIES = ["next_sentence", "full_sentences", "doc_sentences", "blocks", "lines"]

# Each is a suffix, a number of files and the megabytes of text. Gzip is streamed from 16 MiB on.
SOURCES = {
    "text": (".txt", 1, 20),
    "text files": (".txt", 13, 10),
    "gzip": (".txt.gz", 1, 10),
    "gzip files": (".txt.gz", 13, 10),
    "streamed gzip": (".txt.gz", 1, 20),
    "streamed gzip files": (".txt.gz", 13, 20),
    "jsonl": (".jsonl", 1, 10),
    "gzip jsonl files": (".jsonl.gz", 13, 10),
    "parquet": (".parquet", 1, 10),
    "dataset": (None, 1, 10),
}


def _cases():
    """Every source with every strategy, whole and sharded by turns; then the other options."""
    for (i, source), (j, strategy) in itertools.product(enumerate(SOURCES), enumerate(STRATEGIES)):
        yield [source], {"strategy": strategy} | ({"shard": (1, 3)} if (i + j) % 2 else {})
    yield ["text"], {"strategy": "next_sentence", "documents": "line", "split_sentences": True}
    yield ["text files"], {"strategy": "next_sentence", "documents": "file", "shard": (6, 7)}
    yield ["gzip"], {"epochs": 2, "first_epoch": 3, "whole_word": True, "layout": "huggingface"}
    yield ["streamed gzip files"], {"shard": (0, 5)}
    yield ["gzip jsonl files"], {"shard": (4, 5), "split_sentences": False}
    yield ["parquet", "text files", "jsonl", "gzip"], {"shuffle": False}


CASES = {
    ", ".join([*sources, *(f"{name}={value}" for name, value in options.items())]): (
        sources,
        options,
    )
    for sources, options in _cases()
}


@functools.cache
def documents(megabytes):
    """Spaces make the text large and quick to read. Some documents are longer than a block."""
    draw = random.Random(0).random  # The one method whose results Python promises to keep.

    def sentence():
        words = (
            WORDS[int(draw() * 500)] + "s" * (draw() < 0.2) for _ in range(int(draw() * 9) + 1)
        )
        return " ".join(words) + "."

    def line():
        return " ".join(sentence() for _ in range(int(draw() * 3) + 1)).ljust(megabytes * 250)

    return ["\n".join(line() for _ in range(count)) for count in [1, 7, 2, 150, 25, 15] * 20]


def write(path, texts):
    if path.suffix == ".parquet":
        import pyarrow.parquet

        return pyarrow.parquet.write_table(pyarrow.table({"text": texts}), path, row_group_size=9)
    if ".jsonl" in path.suffixes:
        data = "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()
    else:
        data = ("\n\n".join(texts) + "\n").encode()
    return path.write_bytes(gzip.compress(data, 1) if path.suffix == ".gz" else data)


def corpus(folder, sources):
    if sources == ["dataset"]:
        import tensorflow as tf

        return tf.data.Dataset.from_tensor_slices(documents(SOURCES["dataset"][2]))
    for source in sources:
        if not (folder / source).exists():
            (folder / source).mkdir()
            suffix, count, megabytes = SOURCES[source]
            for i in range(count):
                write(folder / source / f"{i:02}{suffix}", documents(megabytes)[i::count])
    return [folder / source for source in sources]


def dataset(make, folder, case):
    sources, options = CASES[case]
    return make(corpus(folder, sources), TOKENS, max_seq_length=32, seed=7, **options)


def digest(batches):
    hashed = hashlib.sha256()
    for batch in batches:
        for name in sorted(batch):
            hashed.update(name.encode() + np.asarray(batch[name]).tobytes())
    return hashed.hexdigest()[:16]


def three_iterations(make, folder):
    passes = dataset(make, folder, "jsonl, strategy=next_sentence")
    return [digest(passes) for _ in range(3)]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        make, folder = bp.pretraining_dataset, Path(scratch)
        digests = {case: digest(dataset(make, folder, case)) for case in CASES}
        print(json.dumps(digests | {"iterations": three_iterations(make, folder)}, indent=2))
