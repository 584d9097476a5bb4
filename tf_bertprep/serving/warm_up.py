"""Writes the warm-up requests that TF Serving runs before it serves a model."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import tensorflow as tf

from tf_bertprep._base.types import TensorLike

FILE = "assets.extra/tf_serving_warmup_requests"

# TensorFlow initializes a branch the first time that it runs. Together these texts take every
# branch of the portable graph: whole words, pieces, a sigma, combining marks to reorder, added
# tokens and a long text.
TEXTS = [
    "the",
    "Naïvely, ΟΔΟΣ \U0001d16d\U0001d165 [SEP] <mask> </s> 中 🙂",
    "a" + " " * 2**14 + "text",
]

Request = Mapping[str, TensorLike]  # Maps each input's name to a batch of one example.


def requests_of(inputs: Collection[str]) -> list[Request]:
    """Returns a request for each of `TEXTS`, so that no `max_batch_size` can reject them."""
    return [{name: [text.encode()] for name in inputs} for text in TEXTS]


def write(folder: Path, requests: Mapping[str, list[Request]]) -> None:
    """Writes the requests of each signature into the model, as TFRecords of `PredictionLog`."""
    path = folder / FILE
    path.parent.mkdir(exist_ok=True)
    with tf.io.TFRecordWriter(str(path)) as writer:
        for signature, own in requests.items():
            for request in own:
                writer.write(_prediction_log(signature, request))


def _prediction_log(signature: str, request: Request) -> bytes:
    """Serializes a `PredictionLog` without TF Serving's package. The field numbers are from
    prediction_log.proto, predict.proto and model.proto.
    """
    model_spec = _field(3, signature.encode())
    inputs = (
        _field(1, name.encode()) + _field(2, tf.make_tensor_proto(values).SerializeToString())
        for name, values in request.items()
    )
    predict_request = _field(1, model_spec) + b"".join(_field(2, entry) for entry in inputs)
    return _field(6, _field(1, predict_request))


def _field(number: int, data: bytes) -> bytes:
    """Serializes one length-delimited protobuf field."""
    return bytes([*_varint(number << 3 | 2), *_varint(len(data))]) + data


def _varint(value: int) -> Iterator[int]:
    while value >= 0x80:
        yield value & 0x7F | 0x80
        value >>= 7
    yield value
