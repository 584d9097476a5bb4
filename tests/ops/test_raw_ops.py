"""The kernels trust no input, since a graph may come from anywhere."""

import functools

import pytest
import raw_calls
import tensorflow as tf
from helpers import run_python
from raw_calls import FILE_SIZE, VOCAB, call, vocab

pretrain = functools.partial(call, "pretrain_preprocess")


def test_no_spoiled_argument_aborts_hangs_or_fills_memory():
    script = "import runpy, sys; runpy.run_path(sys.argv[1], run_name='__main__')"
    lines = map(str.split, run_python(script, raw_calls.__file__).splitlines())
    counts = {name: (int(calls), int(refusals)) for name, calls, refusals in lines}
    assert counts.pop("peak")[0] < 2000
    assert counts.pop("fresh_seed") == (0, 0)
    assert len(counts) == len(raw_calls.GOOD) - 1
    assert all(calls > refusals > 0 for calls, refusals in counts.values())


def test_format_1_and_its_digest_never_change():
    assert pretrain(vocab_digest="de450058f9b8c6a1").ids.numpy().tolist() == [[1, 3, 2, 0]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"vocab_digest": "0" * 16}, "digest"),
        ({"vocab": VOCAB.replace(b"a\n", b"b\n")}, "digest"),
        ({"vocab": [VOCAB]}, "must be a scalar"),
        (vocab(b""), "damaged"),
        (vocab(VOCAB[:-1]), "cut off"),
        (vocab(VOCAB + b"\xff\n"), "not UTF-8"),
        (vocab(VOCAB.replace(b"vocab 1", b"vocab 2")), "upgrade"),
        (vocab(VOCAB.replace(b"unk_id", b"new_id")), "newer"),
        (vocab(VOCAB.replace(b"unk_id 0", b"unk_id 5")), "names no token"),
        (vocab(VOCAB.replace(b"cls_id 1\n", b"")), "CLS"),
        (vocab(VOCAB.replace(b"mask_id 3\n", b"")), "MASK"),
        ({"seed": [1, 2]}, "must be a scalar"),
        ({"texts": [[["a", "b"]]]}, "has shape"),
        ({"texts": [["a"], "a"]}, "same batch size"),
        ({"texts": [["a"], ["a", "b"]]}, "same batch size"),
        ({"max_seq_length": -1}, "no room"),
        ({"max_seq_length": 2**62}, "past the limit"),
        ({"max_seq_length": 2**20, "texts": [[""] * 4096]}, "smaller batch"),
        ({"max_predictions": -1}, "out of range"),
        ({"mask_rate": "nan"}, "not a decimal number"),
        ({"mask_rate": "1.5"}, "not a share"),
        ({"mask_rate": "much"}, "not a decimal"),
        ({"random_token_rate": "0.5"}, "more than 1"),
        ({"trim": b"\xff"}, "unknown"),
    ],
)
def test_bad_input_is_invalid_argument(changes, message):
    pretrain()  # With the good vocabulary in the cache.
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        pretrain(**changes)


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("deal", {"hand": 1}, "no hand"),
        ("deal", {"starts": [1]}, "out of range"),
        ("deal", {"sizes": [1, 1]}, "needs 1"),
        ("deal", {"block_size": 0}, "out of range"),
        ("deal", {"block_count": 2**60}, "out of range"),
        ("read_spans", {"begins": [-1]}, "out of range"),
        ("read_spans", {"ends": [FILE_SIZE + 1]}, "out of range"),
        ("read_spans", {"paths": ["absent"]}, "cannot be opened"),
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
def test_bad_input_to_a_corpus_op_is_invalid_argument(name, changes, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        call(name, **changes)


def test_examples_are_encoded_as_protobuf_reads_them(tmp_path):
    integers = [-100, 0, 127, 128, 2**31 - 1] * 50
    features = [tf.constant([integers], tf.int32), tf.constant([2**62], tf.int64), [[0.5, -1.0]]]
    records = call("encode_tf_records", names=["a", "b", "c"], features=features)
    (tmp_path / "r").write_bytes(records.numpy())
    [encoded] = tf.data.TFRecordDataset(tmp_path / "r").as_numpy_iterator()
    found = tf.train.Example.FromString(encoded).features.feature
    assert found["a"].int64_list.value == integers
    assert (found["b"].int64_list.value, found["c"].float_list.value) == ([2**62], [0.5, -1.0])
