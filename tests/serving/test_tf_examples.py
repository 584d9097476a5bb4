"""The parser behind the signature `examples`, beside protobuf's."""

import random

import tensorflow as tf
from google.protobuf.message import DecodeError

from tf_bertprep.serving import tf_examples

KEYS = ["text", "téxt b"]


@tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
def _parse(examples):
    return tf_examples.texts_of(examples, KEYS)


def parsed(examples):
    texts, is_valid = _parse(tf.constant(examples, tf.string))
    return list(zip(*(each.numpy().tolist() for each in (is_valid, *texts)), strict=True))


def by_protobuf(example):
    try:
        features = tf.train.Example.FromString(example).features.feature
    except DecodeError:
        return False, b"", b""
    lists = [features[key].bytes_list.value for key in KEYS]
    return (True, *(x[0] for x in lists)) if all(len(x) == 1 for x in lists) else (False, b"", b"")


def random_example(rng):
    def feature():
        texts = [rng.randbytes(rng.choice([0, 3, 127, 128, 20_000])) for _ in range(2)]
        lists = [{"bytes_list": {"value": texts[:count]}} for count in (0, 2, *[1] * 12)]
        return rng.choice([*lists, {}, {"int64_list": {"value": [1]}}, {"float_list": {}}])

    def part():
        keys = rng.sample([*KEYS, "tex", "texts", "", "id"], rng.randrange(7))
        return tf.train.Example(features={"feature": {key: feature() for key in keys}})

    # Messages that lie end to end are merged.
    return b"".join(part().SerializeToString() for _ in range(rng.choice([1, 1, 2, 3])))


def test_texts_are_those_that_protobuf_finds():
    rng = random.Random(0)
    examples = [random_example(rng) for _ in range(300)]
    examples += [each[: rng.randrange(len(each) + 1)] for each in examples]
    expected = list(map(by_protobuf, examples))
    assert parsed(examples) == expected
    assert 50 < sum(is_valid for is_valid, *_ in expected) < 300
    assert parsed([]) == []


def test_a_value_may_come_before_its_key_and_unknown_fields_are_passed():
    def field(number, content):
        return bytes([number << 3 | 2, len(content)]) + content

    entries = (field(2, field(1, field(1, b"tea"))) + field(1, key.encode()) for key in KEYS)
    example = field(3, b"new") + field(1, b"".join(field(1, entry) for entry in entries))
    assert parsed([example]) == [by_protobuf(example)] == [(True, b"tea", b"tea")]


def test_damaged_bytes_neither_fail_nor_change_their_neighbours():
    rng = random.Random(1)
    features = {key: {"bytes_list": {"value": [b"tea"]}} for key in KEYS}
    good = tf.train.Example(features={"feature": features}).SerializeToString()
    examples = []
    for _ in range(2000):
        damaged = bytearray(good)
        for _ in range(rng.randrange(1, 4)):
            damaged[rng.randrange(len(good))] = rng.choice([0x0A, 0x12, 0xFF, rng.randrange(256)])
        examples += [bytes(damaged), good]
    assert set(parsed(examples)[1::2]) == {(True, b"tea", b"tea")}
    endless = good + b"\n\0" * 10**6
    assert parsed([endless, good]) == [(False, b"", b""), (True, b"tea", b"tea")]
