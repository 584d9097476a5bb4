"""The corpus kernels trust no input."""

import os

import pytest
import tensorflow as tf

from tf_bertprep import _core
from tf_bertprep._library import kernels

DATA = (
    b"bertprep-vocab 1\nunk_id 0\ncls_id 1\nsep_id 2\nmask_id 3\n\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\n"
)
VOCAB = {"vocab": DATA, "vocab_digest": _core.digest(DATA)}
RATES = {"mask_rate": "0.15", "mask_token_rate": "1", "random_token_rate": "0"}
SIZE = os.path.getsize(__file__)
GOOD = {
    "deal": {"starts": [0], "sizes": [2], "hand": 0, "key": [1], "shard_index": 0, "shuffle": True}
    | dict.fromkeys(["block_size", "shard_count", "block_count", "hand_count"], 1),
    "read_spans": {"paths": [__file__], "begins": [0], "ends": [1], "file_sizes": [SIZE]},
    "encode_tf_records": {"names": ["a"], "features": [[1]]},
    "find_cuts": {"texts": ["a"], "positions": [1], "ends_file": [True], "document_reach": 1},
    "read_documents": VOCAB
    | {"texts": ["a"], "files": [0], "offsets": [0], "file_names": ["f"], "documents": "line"}
    | dict.fromkeys(["are_records", "split_sentences", "skip_line_tails"], False),
    "pack_examples": {"key": [1], "sep_id": 2, "ids": [4, 4], "families": [0, 1], "shuffle": True}
    | {"sentence_splits": [0, 1, 2], "document_splits": [0, 1, 2], "spare_choices": [0, 0]}
    | {"spare_ids": [], "spare_sentence_splits": [0], "spare_document_splits": [0]}
    | {"strategy": "next_sentence", "max_seq_length": 5, "short_seq_rate": "0.1"},
    "pad_and_mask": VOCAB
    | RATES
    | {"packed_ids": [4, 4], "segment_splits": [0, 1, 2], "segment_count": 2, "T": tf.int32}
    | {"seed": 0, "epoch": 0, "max_seq_length": 5, "max_predictions": 1}
    | dict.fromkeys(["whole_word", "dense_labels", "seed_is_fresh"], False),
}


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("deal", {"hand": 1}, "no hand"),
        ("deal", {"starts": [1]}, "out of range"),
        ("deal", {"sizes": [1, 1]}, "needs 1"),
        ("deal", {"block_size": 0}, "out of range"),
        ("deal", {"block_count": 2**60}, "out of range"),
        ("read_spans", {"begins": [-1]}, "out of range"),
        ("read_spans", {"ends": [SIZE + 1]}, "out of range"),
        ("read_spans", {"paths": [__file__ + ".absent"]}, "cannot be opened"),
        ("encode_tf_records", {"features": [1]}, "batch axis"),
        ("encode_tf_records", {"features": [[1], [1]]}, "needs 2"),
        ("encode_tf_records", {"names": ["a", "b"], "features": [[1], [1, 2]]}, "batch size"),
        ("find_cuts", {"positions": [2]}, "outside"),
        ("find_cuts", {"ends_file": [True, True]}, "needs 1"),
        ("read_documents", {"offsets": [-1]}, "out of range"),
        ("read_documents", {"file_names": ["f", "g"]}, "needs 1"),
        ("read_documents", {"documents": "page"}, "unknown"),
        ("read_documents", {"texts": [b"\xff"], "are_records": True}, "document 0: not UTF-8"),
        ("pack_examples", {"sentence_splits": [0, 1, 3]}, "must start at 0"),
        ("pack_examples", {"sentence_splits": [0, 0, 2]}, "empty"),
        ("pack_examples", {"families": [1, 0]}, "never fall"),
        ("pack_examples", {"families": [0]}, "needs 2"),
        ("pack_examples", {"families": [0, 0], "spare_choices": [-1, -1]}, "only one"),
        ("pack_examples", {"max_seq_length": -1}, "no room"),
        ("pad_and_mask", {"packed_ids": [4, -1]}, "not in this vocabulary"),
        ("pad_and_mask", {"segment_splits": [0, 2]}, "do not make examples"),
        ("pad_and_mask", {"max_seq_length": 4}, "does not fit"),
    ],
)
def test_bad_input_is_invalid_argument(name, changes, message):
    op = getattr(kernels(), f"bertprep_{name}")
    op(**GOOD[name])
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        op(**GOOD[name] | changes)


def test_examples_are_encoded_as_protobuf_reads_them(tmp_path):
    integers = [-100, 0, 127, 128, 2**31 - 1] * 50
    features = [tf.constant([integers], tf.int32), tf.constant([2**62], tf.int64), [[0.5, -1.0]]]
    records = kernels().bertprep_encode_tf_records(["a", "b", "c"], features)
    (tmp_path / "r").write_bytes(records.numpy())
    [encoded] = tf.data.TFRecordDataset(tmp_path / "r").as_numpy_iterator()
    found = tf.train.Example.FromString(encoded).features.feature
    assert found["a"].int64_list.value == integers
    assert (found["b"].int64_list.value, found["c"].float_list.value) == ([2**62], [0.5, -1.0])
