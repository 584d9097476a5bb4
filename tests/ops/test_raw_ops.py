"""The kernels trust no input, since a graph may come from anywhere."""

import functools

import numpy as np
import pytest
import raw_calls
import tensorflow as tf
from processes import run_python
from raw_calls import VOCAB, call, vocab

from tf_bertprep import _core

pretrain = functools.partial(call, "pretrain_preprocess")


@pytest.mark.slow
def test_no_spoiled_argument_aborts_hangs_or_fills_memory():
    script = "import runpy, sys; runpy.run_path(sys.argv[1], run_name='__main__')"
    lines = map(str.split, run_python(script, raw_calls.__file__).splitlines())
    counts = {name: (int(calls), int(refusals)) for name, calls, refusals in lines}
    assert counts.pop("peak")[0] < 2000
    assert counts.pop("fresh_seed") == (0, 0)
    assert counts.pop("call_number")[0] > 0  # Any name will do for its counter.
    assert len(counts) == len(raw_calls.GOOD) - 2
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
        (vocab(VOCAB.replace(b"vocab 1", b"vocab 9")), "upgrade"),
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
        ("store_examples", {"group": 1}, "no group"),
        ("store_examples", {"folder": "absent"}, "cannot be mapped"),
        ("store_examples", {"tokens": 2**40}, "not as manifest.json describes"),
        ("store_examples", {"tokens": 2}, "damaged"),
        ("store_examples", {"fingerprint": 0}, "another store"),
        ("store_examples", {"part_index": 1}, "out of range"),
        ("store_examples", {"packed_length": -1}, "no room"),
        ("example_rows", {"packed_ids": [4, -1]}, "not in this vocabulary"),
        ("example_rows", {"segment_splits": [0, 2]}, "make examples of 2"),
        ("example_rows", {"segment_splits": [0, 1, 3]}, "within the ids"),
        ("example_rows", {"max_seq_length": 4}, "does not fit"),
    ],
)
def test_bad_input_to_a_corpus_op_is_invalid_argument(name, changes, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        call(name, **changes)


def test_examples_are_encoded_as_protobuf_reads_them(tmp_path):
    integers = [-100, 0, 127, 128, 2**31 - 1] * 50
    batch = {"a": np.int32([integers]), "b": np.int64([2**62]), "c": np.float32([[0.5, -1.0]])}
    (tmp_path / "r").write_bytes(_core.encode_tf_records(batch, 1))
    [encoded] = tf.data.TFRecordDataset(tmp_path / "r").as_numpy_iterator()
    found = tf.train.Example.FromString(encoded).features.feature
    assert found["a"].int64_list.value == integers
    assert (found["b"].int64_list.value, found["c"].float_list.value) == ([2**62], [0.5, -1.0])
