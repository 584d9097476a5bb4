"""Corpora in which every token occurs once, so that each can be traced to its place."""

import functools
import gzip
import itertools
import json
import random

import numpy as np

import tf_bertprep as bp

PAD, UNK, CLS, SEP, MASK = range(5)
FIRST_ID = 5
LARGE = 2500  # Spaces after each of 8,000 sentences make 20 MB: several units of work.


@functools.cache
def vocab():
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    return bp.Vocab([*special, *(f"w{i}" for i in range(FIRST_ID, 60_000))])


def numbered(sentence_counts, longest=6):
    """Returns documents of sentences of ids."""
    rng, ids = random.Random(0), itertools.count(FIRST_ID)
    return [
        [list(itertools.islice(ids, rng.randint(1, longest))) for _ in range(count)]
        for count in sentence_counts
    ]


def flat(nested):
    return list(itertools.chain.from_iterable(nested))


def spelled(document, spaces=0):
    return "\n".join(" ".join(f"w{i}" for i in ids) + " " * spaces for ids in document)


def write(path, documents, spaces=0):
    """Writes the format that the name asks for."""
    texts = [spelled(document, spaces) for document in documents]
    if path.suffix == ".parquet":
        import pyarrow.parquet

        pyarrow.parquet.write_table(pyarrow.table({"text": texts}), path, row_group_size=100)
        return path
    if ".jsonl" in path.suffixes:
        data = "".join(json.dumps({"id": 1, "text": text}) + "\n" for text in texts)
    else:
        data = "\n\n".join(texts) + "\n"
    path.write_bytes(gzip.compress(data.encode(), 1) if path.suffix == ".gz" else data.encode())
    return path


def dataset(corpus, api=bp.numpy, **options):
    return api.pretraining_dataset(corpus, vocab(), **{"max_seq_length": 16, "seed": 0} | options)


def tf_dataset(corpus, **options):
    return dataset(corpus, bp, **options)


def gathered(batches):
    """Returns one array for each feature."""
    batches = list(batches)
    return {key: np.concatenate([batch[key] for batch in batches]) for key in batches[0]}


def rows(batches):
    """Returns each example's ids, without [CLS], the last [SEP] and the padding."""
    return [
        row[1 : length - 1]
        for batch in batches
        for row, length in zip(
            np.asarray(batch["input_word_ids"]).tolist(),
            np.sum(batch["input_mask"], 1),
            strict=True,
        )
    ]


def unmasked_rows(corpus, **options):
    return rows(dataset(corpus, mask_rate=0, **options))


def text_ids(examples):
    return [id_ for row in examples for id_ in row if id_ != SEP]
