"""The requests that TF Serving runs before it lets a model answer."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import tensorflow as tf

from tf_bertprep._base.types import TensorLike

FILE = "assets.extra/tf_serving_warmup_requests"

# A branch of a graph is set up when it is first taken. Between them, these take every branch of
# the portable graph: whole words, pieces, a sigma, marks to reorder, added tokens and a long text.
TEXTS = [
    "the",
    "Naïvely, ΟΔΟΣ \U0001d16d\U0001d165 [SEP] <mask> </s> 中 🙂",
    "a" + " " * 2**14 + "text",
]

Request = Mapping[str, TensorLike]  # A batch of one example for each input.


def requests_of(inputs: Collection[str]) -> list[Request]:
    """Each has one example, so that no limit on a batch's size refuses it."""
    return [{name: [text.encode()] for name in inputs} for text in TEXTS]


def write(folder: Path, requests: Mapping[str, list[Request]]) -> None:
    """Takes the requests of each signature. The file is TFRecords of `PredictionLog`."""
    path = folder / FILE
    path.parent.mkdir(exist_ok=True)
    with tf.io.TFRecordWriter(str(path)) as writer:
        for signature, own in requests.items():
            for request in own:
                writer.write(_prediction_log(signature, request))


def _prediction_log(signature: str, request: Request) -> bytes:
    """The field numbers are those of prediction_log.proto, predict.proto and model.proto."""
    model_spec = _field(3, signature.encode())
    inputs = (
        _field(1, name.encode()) + _field(2, tf.make_tensor_proto(values).SerializeToString())
        for name, values in request.items()
    )
    predict_request = _field(1, model_spec) + b"".join(_field(2, entry) for entry in inputs)
    return _field(6, _field(1, predict_request))


def _field(number: int, data: bytes) -> bytes:
    """A length-delimited field of a protocol buffer."""
    return bytes([*_varint(number << 3 | 2), *_varint(len(data))]) + data


def _varint(value: int) -> Iterator[int]:
    while value >= 0x80:
        yield value & 0x7F | 0x80
        value >>= 7
    yield value
