"""Serializes the normalizer, Metaspace pre-tokenizer and decoder of a tokenizer.json for the core.

Each function returns None if the core does not support the stage as it is configured.
"""

import base64
import enum
import struct
from collections.abc import Mapping
from typing import Any

from tf_bertprep.vocab.models.pipeline import prepend_scheme, steps_of

MARK = "\N{LOWER ONE EIGHTH BLOCK}"

JsonObject = Mapping[str, Any]
"""A normalizer, pre-tokenizer or decoder, as `tokenizer.json` describes it."""

# These must equal the limits of `Steps` in cc/core/text/steps.h.
_MAX_STEPS = 16
_MAX_TEXT = 64


class StepKind(enum.IntEnum):
    """The kinds of normalizer step. The values mirror `Step::Kind` in cc/core/text/steps.h."""

    NFC = 0
    NFD = 1
    NFKC = 2
    NFKD = 3
    LOWERCASE = 4
    STRIP_ACCENTS = 5
    STRIP_LEFT = 6
    STRIP_RIGHT = 7
    PREPEND = 8
    REPLACE = 9
    REPLACE_SPACES = 10
    REPLACE_WHITE_SPACE = 11
    CHARACTER_MAP = 12


_WITHOUT_FIELDS = {
    "NFC": StepKind.NFC,
    "NFD": StepKind.NFD,
    "NFKC": StepKind.NFKC,
    "NFKD": StepKind.NFKD,
    "Lowercase": StepKind.LOWERCASE,
    "StripAccents": StepKind.STRIP_ACCENTS,
}
_EXPRESSIONS = {" {2,}": StepKind.REPLACE_SPACES, r"\s{2,}|[\n\r\t]": StepKind.REPLACE_WHITE_SPACE}
_PREFIXES = {"always": 0, "first": 1, "never": 2}
_MARKS_TO_SPACES = {"type": "Replace", "pattern": {"String": MARK}, "content": " "}
_BYTE_FALLBACK, _FUSE = {"type": "ByteFallback"}, {"type": "Fuse"}
_STRIP_ONE_SPACE = {"type": "Strip", "content": " ", "start": 1, "stop": 0}


def sections(pipeline: JsonObject) -> dict[str, bytes] | None:
    """Serializes the normalizer and pre-tokenizer of a model that marks spaces with Metaspace."""
    steps = normalizer_bytes(pipeline.get("normalizer"))
    metaspace = metaspace_bytes(pipeline.get("pre_tokenizer"))
    if steps is None or metaspace is None:
        return None
    scheme = prepend_scheme(steps_of(pipeline["pre_tokenizer"], "pretokenizers")[-1])
    normalizers = steps_of(pipeline.get("normalizer"), "normalizers")
    if scheme == "first" and any(map(_may_move_start, normalizers)):
        return None
    return {"steps": steps, "metaspace": metaspace}


def normalizer_bytes(normalizer: JsonObject | None) -> bytes | None:
    """Serializes a normalizer in the format that the core's `Steps` parses."""
    steps: list[bytes] = []
    for part in steps_of(normalizer, "normalizers"):
        if (more := _serialized(part)) is None:
            return None
        steps += more
    return b"".join(steps) if len(steps) <= _MAX_STEPS else None


def metaspace_bytes(pre_tokenizer: JsonObject | None) -> bytes | None:
    """Serializes a pre-tokenizer in the format that the core's `Metaspace::Parse` reads."""
    parts = steps_of(pre_tokenizer, "pretokenizers")
    kinds = [part["type"] for part in parts]
    if kinds not in (["Metaspace"], ["WhitespaceSplit", "Metaspace"]):
        return None
    metaspace, drops_white_space = parts[-1], len(parts) == 2
    scheme = prepend_scheme(metaspace)
    if metaspace["replacement"] != MARK or (drops_white_space and scheme == "first"):
        return None
    return b"%d%d%d" % (drops_white_space, _PREFIXES[scheme], metaspace.get("split") is not False)


def decoder_lines(decoder: JsonObject | None) -> dict[str, int | str] | None:
    """Returns the core's option lines for a decoder that turns Metaspace's "▁" markers into
    spaces.
    """
    parts = steps_of(decoder, "decoders")
    if [part["type"] for part in parts] == ["Metaspace"] and parts[0]["replacement"] == MARK:
        return {"decoder": "replace" if prepend_scheme(parts[0]) == "never" else "metaspace"}
    strips = parts[-2:] == [_FUSE, _STRIP_ONE_SPACE]
    rest = [part for part in (parts[:-1] if strips else parts) if part != _FUSE]
    if rest == [_MARKS_TO_SPACES] or parts[:2] == rest == [_MARKS_TO_SPACES, _BYTE_FALLBACK]:
        return {"decoder": "replace_strip" if strips else "replace", "decode_bytes": len(rest) - 1}
    return None


def _may_move_start(part: JsonObject) -> bool:
    """Returns whether a normalizer step can make a text start past offset 0 of the original.

    With the prepend scheme "first", `tokenizers` adds no "▁" to such a text. The core does not
    reproduce that.
    """
    if part["type"] == "Replace":
        return part["content"] not in (" ", MARK)
    return part["type"] == "StripAccents" or bool(part.get("strip_left"))


def _serialized(part: JsonObject) -> list[bytes] | None:
    kind = part["type"]
    if kind in _WITHOUT_FIELDS:
        return [_step(_WITHOUT_FIELDS[kind])]
    if kind == "Strip":
        sides = {StepKind.STRIP_LEFT: part["strip_left"], StepKind.STRIP_RIGHT: part["strip_right"]}
        return [_step(side) for side, is_stripped in sides.items() if is_stripped]
    if kind == "Precompiled":
        character_map = _character_map(part.get("precompiled_charsmap") or "")
        return [_step(StepKind.CHARACTER_MAP, character_map)] if character_map else []
    if kind == "Prepend":
        return _step_with_texts(StepKind.PREPEND, part["prepend"])
    if kind == "Replace" and (pattern := part["pattern"].get("String")):
        return _step_with_texts(StepKind.REPLACE, pattern, part["content"])
    if kind == "Replace" and (pattern := part["pattern"].get("Regex")) in _EXPRESSIONS:
        return _step_with_texts(_EXPRESSIONS[pattern], part["content"])
    return None


def _character_map(text: str) -> bytes:
    try:
        return base64.b64decode(text, validate=True)
    except (TypeError, ValueError):
        raise ValueError(
            "The normalizer's precompiled_charsmap is not Base64; "
            "copy or download the tokenizer's files again."
        ) from None


def _step_with_texts(kind: StepKind, *texts: str) -> list[bytes] | None:
    if any(len(text) > _MAX_TEXT for text in texts):
        return None
    return [_step(kind, *(text.encode() for text in texts))]


def _step(kind: StepKind, *fields: bytes) -> bytes:
    return bytes([kind]) + b"".join(struct.pack("<I", len(field)) + field for field in fields)
