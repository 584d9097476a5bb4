"""Parses SentencePiece's model file, a protocol buffer, without the protobuf library."""

import dataclasses
import enum
import struct
from collections.abc import Iterator
from typing import Literal

Algorithm = Literal["unigram", "bpe", "word", "char"]

_ALGORITHMS: dict[int, Algorithm] = {1: "unigram", 2: "bpe", 3: "word", 4: "char"}
_VARINT, _SIZED = 0, 2  # Protobuf wire types.
_FIXED_SIZES = {1: 8, 5: 4}
_PIECE_TAG, _TEXT_TAG, _SCORE_TAG = 0x0A, 0x0A, 0x15
_unpack_score = struct.Struct("<f").unpack_from


class PieceKind(enum.IntEnum):
    """The values of a piece's `type` field in SentencePiece's model file."""

    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    UNUSED = 5
    BYTE = 6


@dataclasses.dataclass(frozen=True)
class SentencePieceModel:
    """The fields of a SentencePiece model that transformers uses. It ignores the others."""

    pieces: list[str]
    scores: list[float]
    kinds: list[PieceKind]
    algorithm: Algorithm
    character_map: bytes


def read_model(data: bytes, name: str) -> SentencePieceModel:
    """Parses the bytes of a `spiece.model` or the like. Errors call the file `name`."""
    try:
        return _model_of(data)
    except (ValueError, IndexError, struct.error) as error:
        fault = error if type(error) is ValueError else "a field is cut off or malformed"
        raise ValueError(
            f"{name} is not a SentencePiece model, or is damaged: {fault}. "
            "Copy or download it again; with Git LFS, run `git lfs pull`."
        ) from None


def _model_of(data: bytes) -> SentencePieceModel:
    pieces: list[tuple[str, float, PieceKind]] = []
    # Protobuf merges repeated occurrences of a message, which concatenating their bytes does too.
    trainer_spec = normalizer_spec = b""
    position = _read_plain_pieces(data, 0, pieces)
    while position < len(data):
        number, value, position = _field_at(data, position)
        if number == 1:
            pieces.append(_piece_of(_Message(_as_bytes(value))))
        elif number == 2:
            trainer_spec += _as_bytes(value)
        elif number == 3:
            normalizer_spec += _as_bytes(value)
        position = _read_plain_pieces(data, position, pieces)
    kinds = [kind for _, _, kind in pieces]
    if PieceKind.UNKNOWN not in kinds:
        raise ValueError("it has no piece for unknown text")
    # The normalizer follows the pieces, so its absence means a truncated file.
    if not normalizer_spec:
        raise ValueError("it ends before its normalizer")
    trainer, normalizer = _Message(trainer_spec), _Message(normalizer_spec)
    if (algorithm := _ALGORITHMS.get(trainer.integer(3, 1))) is None:
        raise ValueError(f"its model_type is {trainer.integer(3, 1)}, and not one of 1 to 4")
    return SentencePieceModel(
        pieces=[text for text, _, _ in pieces],
        scores=[score for _, score, _ in pieces],
        kinds=kinds,
        algorithm=algorithm,
        character_map=normalizer.blob(2),
    )


def _read_plain_pieces(
    data: bytes, position: int, pieces: list[tuple[str, float, PieceKind]]
) -> int:
    """Appends the consecutive pieces that have only a short text and a score to `pieces`, and
    returns the position after them.

    This is the fast path: it covers nearly all of a file, several times faster than `_Message`.
    """
    normal, last_start = PieceKind.NORMAL, len(data) - 4
    while position <= last_start:
        tag, size, text_tag, text_size = data[position : position + 4]
        if tag != _PIECE_TAG or text_tag != _TEXT_TAG or size != text_size + 7 or size > 127:
            break
        end = position + 4 + text_size
        if data[end] != _SCORE_TAG:
            break
        pieces.append((data[position + 4 : end].decode(), _unpack_score(data, end + 1)[0], normal))
        position = end + 5
    return position


class _Message:
    """A parsed protobuf message, which keeps the last value of each field by field number."""

    def __init__(self, data: bytes) -> None:
        self._values = dict(_fields_of(data))

    def blob(self, number: int, default: bytes = b"") -> bytes:
        return _as_bytes(self._values.get(number, default))

    def integer(self, number: int, default: int) -> int:
        value = self._values.get(number, default)
        if not isinstance(value, int):
            raise ValueError("it has bytes where a number belongs")
        return (value + 2**31) % 2**32 - 2**31  # Every integer field in the file is an int32.


def _piece_of(piece: _Message) -> tuple[str, float, PieceKind]:
    kind = piece.integer(3, PieceKind.NORMAL)
    if not PieceKind.NORMAL <= kind <= PieceKind.BYTE:
        raise ValueError(f"a piece has the unknown type {kind}")
    return piece.blob(1).decode(), _unpack_score(piece.blob(2, bytes(4)))[0], PieceKind(kind)


def _as_bytes(value: int | bytes) -> bytes:
    if isinstance(value, int):
        raise ValueError("it has a number where bytes belong")
    return value


def _fields_of(data: bytes) -> Iterator[tuple[int, int | bytes]]:
    position = 0
    while position < len(data):
        number, value, position = _field_at(data, position)
        yield number, value


def _field_at(data: bytes, position: int) -> tuple[int, int | bytes, int]:
    """Returns a field's number, its value and the position after it."""
    tag, position = _varint_at(data, position)
    number, wire_type = divmod(tag, 8)
    if number == 0 or wire_type not in (_VARINT, _SIZED, *_FIXED_SIZES):
        raise ValueError("it is not a protocol buffer")
    if wire_type == _VARINT:
        return number, *_varint_at(data, position)
    if wire_type == _SIZED:
        size, position = _varint_at(data, position)
    else:
        size = _FIXED_SIZES[wire_type]
    if position + size > len(data):
        raise ValueError("it ends inside a field")
    return number, data[position : position + size], position + size


def _varint_at(data: bytes, position: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        byte = data[position]
        position += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, position
    raise ValueError("it has a number of more than ten bytes")
