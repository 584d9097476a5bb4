"""Corpora in which every token occurs once, so that each can be traced to its place."""

import bz2
import collections
import csv
import functools
import gzip
import io
import itertools
import json
import lzma
import random
import tempfile

import numpy as np

import tf_bertprep as bp
from tf_bertprep.corpus.formats.compression import zstd
from tf_bertprep.corpus.iterator import Batches
from tf_bertprep.torch import workers

PAD, UNK, CLS, SEP, MASK = range(5)
FIRST_ID = 5
LARGE = 2500  # Spaces after each of 8,000 sentences make 20 MB: several units of work.
PACKERS = {
    ".gz": functools.partial(gzip.compress, compresslevel=1),
    ".zst": zstd.compress,
    ".zstd": zstd.compress,
    ".bz2": functools.partial(bz2.compress, compresslevel=1),
    ".xz": functools.partial(lzma.compress, preset=0),
}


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
    """Writes the format and the compression that the name asks for."""
    texts = [spelled(document, spaces) for document in documents]
    if path.suffix in (".parquet", ".arrow"):
        import pyarrow.feather
        import pyarrow.parquet

        table = pyarrow.table({"text": texts})
        if path.suffix == ".arrow":
            pyarrow.feather.write_feather(table, path, chunksize=100)
        else:
            pyarrow.parquet.write_table(table, path, row_group_size=100)
        return path
    path.write_bytes(PACKERS.get(path.suffix, bytes)(_as_bytes(path.suffixes[0], texts)))
    return path


def as_tfrecords(examples):
    """Takes serialized examples, and has TensorFlow's writer frame them."""
    import tensorflow as tf

    with tempfile.NamedTemporaryFile() as file:
        with tf.io.TFRecordWriter(file.name) as writer:
            for example in examples:
                writer.write(example)
        return file.read()


def example(**features):
    """Returns a serialized tf.train.Example. Each feature is a list of one type."""
    import tensorflow as tf

    made = tf.train.Example()
    for name, values in features.items():
        kind = {bytes: "bytes_list", int: "int64_list", float: "float_list"}[type(values[0])]
        getattr(made.features.feature[name], kind).value.extend(values)
    return made.SerializeToString()


def _as_bytes(suffix, texts):
    if suffix == ".tfrecord":
        return as_tfrecords(example(id=[1], text=[text.encode()]) for text in texts)
    if suffix == ".wet":
        pages = [("warcinfo", "isPartOf: a crawl"), *(("conversion", text) for text in texts)]
        form = "WARC/1.0\r\nWARC-Type: {}\r\nContent-Length: {}\r\n\r\n{}\r\n\r\n"
        return "".join(form.format(kind, len(text.encode()), text) for kind, text in pages).encode()
    return _as_text(suffix, texts).encode()


def _as_text(suffix, texts):
    records = [{"id": 1, "text": text} for text in texts]
    if suffix == ".jsonl":
        return "".join(json.dumps(record) + "\n" for record in records)
    if suffix == ".json":
        return json.dumps(records, indent=1)
    if suffix == ".wiki":
        return "".join(f'<doc id="1" title="T">\n{text}\n\n</doc>\n' for text in texts)
    if suffix in (".csv", ".tsv"):
        table = io.StringIO()
        writer = csv.writer(table, "excel" if suffix == ".csv" else "excel-tab")
        writer.writerows([("id", "text"), *(record.values() for record in records)])
        return table.getvalue()
    return "\n\n".join(texts) + "\n"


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


def by_document(corpus, **options):
    return unmasked_rows(corpus, strategy="doc_sentences", shuffle=False, **options)


def tree(folder, names):
    """Gives each file one document of its own id, from 5."""
    for id_, name in enumerate(names, 5):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith((".parquet", ".jsonl", ".gz")):
            write(folder / name, [[[id_]]])
        else:
            (folder / name).write_text(f"w{id_}")


def ids(corpus, **options):
    return sorted(flat(by_document(corpus, **options)))


def assert_same_batches(batches, others):
    batches, others = list(batches), list(others)
    assert len(batches) == len(others)
    for batch, other in zip(batches, others, strict=True):
        assert batch.keys() == other.keys()
        for name, values in batch.items():
            np.testing.assert_array_equal(values, other[name], strict=True)


def unmasked_rows(corpus, **options):
    return rows(dataset(corpus, mask_rate=0, **options))


def text_ids(examples):
    return [id_ for row in examples for id_ in row if id_ != SEP]


class AsWorker(Batches):
    """What PyTorch's dataset is in one of a loader's workers."""

    def __init__(self, batches, index, count):
        super().__init__(batches._engine)
        self._worker = index, count

    @property
    def _takes_turns(self):
        return workers.take_turns(self._engine)

    def _first_state(self, iteration):
        return workers.start(
            self._engine, super()._first_state(iteration), self._worker, self._takes_turns
        )

    def _check_workers(self, state):
        super()._check_workers(state, self._worker[1])


def loaded(datasets):
    """Yields batches as a loader does: from each worker in turn, while it has any."""
    turns = collections.deque(map(iter, datasets))
    while turns:
        if (batch := next(turns[0], None)) is None:
            turns.popleft()
        else:
            turns.rotate(-1)
            yield batch
