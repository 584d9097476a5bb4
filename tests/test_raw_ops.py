"""The kernels trust no input, since a graph may come from anywhere."""

import pytest
import tensorflow as tf

from tf_bertprep import _core
from tf_bertprep._library import kernels

VOCAB = (
    b"bertprep-vocab 1\nunk_id 0\ncls_id 1\nsep_id 2\nmask_id 3\n\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\n"
)


def vocab(data):
    return {"vocab": data, "vocab_digest": _core.digest(data)}


def pretrain(**changes):
    arguments = vocab(VOCAB) | {
        "seed": 0,
        "epoch": 0,
        "texts": [["a"]],
        "T": tf.int32,
        "max_seq_length": 4,
        "trim": "waterfall",
        "max_predictions": 1,
        "mask_rate": "0.15",
        "mask_token_rate": "1",
        "random_token_rate": "0",
        "whole_word": False,
        "dense_labels": False,
        "seed_is_fresh": False,
    }
    return kernels().bertprep_pretrain_preprocess(**arguments | changes)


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
        ({"mask_rate": "nan"}, "not a share"),
        ({"mask_rate": "much"}, "not a decimal"),
        ({"random_token_rate": "0.5"}, "more than 1"),
        ({"trim": b"\xff"}, "unknown"),
    ],
)
def test_bad_input_is_invalid_argument(changes, message):
    pretrain()  # With the good vocabulary in the cache.
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        pretrain(**changes)
