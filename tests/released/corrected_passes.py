"""States and a job of release 0.3.0 whose corpora a later release reads otherwise.

Under that release, this was the script that printed them as JSON.
"""

import itertools
import json
import os
import tempfile
from pathlib import Path

import seeded_passes

import tf_bertprep as bp

ROWS = {"max_seq_length": 32, "seed": 7}
PART = {"shard": (1, 3), **ROWS}
STEPS = 5


def write():
    """Into the current folder."""
    texts = [" ".join(text.split()) for text in seeded_passes.documents(0)]
    Path("a.txt").write_text("\n\n".join(text.replace(". ", ".\n") for text in texts))
    bp.prepare("a.txt", seeded_passes.TOKENS, "store", format="tokens")


def part_of_a_store():
    return bp.numpy.pretraining_dataset("store", "store", batch_size=8, epochs=2, **PART)


def blocks_of_bpe():
    options = {"strategy": "blocks", "batch_size": 8, "mask_rate": 0, **ROWS}
    return bp.numpy.pretraining_dataset("a.txt", "FacebookAI/roberta-base", **options)


def job(output):
    return bp.prepare("store", "store", output, **PART)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        write()
        found = {"job": job("shards")}
        for make in (part_of_a_store, blocks_of_bpe):
            batches = iter(dataset := make())
            list(itertools.islice(batches, STEPS))
            state = dataset.state_dict()
            found[make.__name__] = {"state": state, "rest": seeded_passes.digest(batches)}
        print(json.dumps(found))
