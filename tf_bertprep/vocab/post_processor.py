"""Converts between a `Template` and the `post_processor` of a tokenizer.json."""

import dataclasses
import itertools
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from tf_bertprep._base.types import Json
from tf_bertprep.vocab.template import BERTS, ROBERTAS, Template, TemplatePiece
from tf_bertprep.vocab.token_table import TokenTable


class _Named(msgspec.Struct):
    id: str
    type_id: int


class _Piece(msgspec.Struct):
    SpecialToken: _Named | None = None
    Sequence: _Named | None = None
    # Version 2.0 of tokenizer.json has these fields instead, and names a token by its id.
    ids: list[int] = []
    seq: str = ""
    type_id: int = 0

    def spelled(self, token_of: Callable[[int], str]) -> TemplatePiece:
        if self.SpecialToken:
            return self.SpecialToken.id, self.SpecialToken.type_id
        if self.Sequence:
            return f"${self.Sequence.id}", self.Sequence.type_id
        return token_of(self.ids[0]) if len(self.ids) == 1 else f"${self.seq}", self.type_id


class PostProcessor(msgspec.Struct):
    type: str
    cls: tuple[str, int] | None = None
    sep: tuple[str, int] | None = None
    trim_offsets: bool = True
    single: list[_Piece] = []
    pair: list[_Piece] = []
    processors: "list[PostProcessor]" = []


class StatedTemplate(NamedTuple):
    template: Template
    cls_token: str
    sep_token: str


def read(processor: PostProcessor, token_of: Callable[[int], str]) -> StatedTemplate | None:
    """Parses a post-processor into a template and its two special tokens, or returns None if
    `Template` cannot express it.
    """
    if processor.type == "Sequence":
        trimmers = [each for each in processor.processors if each.type == "ByteLevel"]
        others = [read(each, token_of) for each in processor.processors if each not in trimmers]
        if len(others) != 1 or not (found := others[0]):
            return None
        trims = found.template.trim_offsets or any(each.trim_offsets for each in trimmers)
        return found._replace(template=dataclasses.replace(found.template, trim_offsets=trims))
    if (
        processor.type in ("BertProcessing", "RobertaProcessing")
        and processor.cls
        and processor.sep
    ):
        robertas = dataclasses.replace(ROBERTAS, trim_offsets=processor.trim_offsets)
        template = BERTS if processor.type == "BertProcessing" else robertas
        return StatedTemplate(template, processor.cls[0], processor.sep[0])
    single, pair = ([each.spelled(token_of) for each in row] for row in _rows_of(processor))
    for flags in itertools.product((False, True), repeat=2) if single else ():
        found = StatedTemplate(Template(*flags), single[0][0], single[-1][0])
        if pair == found.template.pair(found.cls_token, found.sep_token) and single == pair[:3]:
            return found
    return None


def _rows_of(processor: PostProcessor) -> tuple[list[_Piece], list[_Piece]]:
    return (
        (processor.single, processor.pair) if processor.type == "TemplateProcessing" else ([], [])
    )


def written(table: TokenTable, has_prefix_space: bool = False) -> Json:
    cls, sep, ids = table.special.cls_token, table.special.sep_token, table.special_ids
    if cls not in ids or sep not in ids:
        return None
    trimming = {"trim_offsets": True, "add_prefix_space": has_prefix_space}
    if table.template == ROBERTAS:
        ends = {"cls": [cls, ids[cls]], "sep": [sep, ids[sep]]}
        return {"type": "RobertaProcessing", **ends, **trimming}
    special = {name: {"id": name, "ids": [ids[name]], "tokens": [name]} for name in (cls, sep)}
    pair = [
        {"SpecialToken": {"id": name, "type_id": segment}}
        if name in special
        else {"Sequence": {"id": name[1:], "type_id": segment}}
        for name, segment in table.template.pair(cls, sep)
    ]
    rows = {
        "type": "TemplateProcessing",
        "single": pair[:3],
        "pair": pair,
        "special_tokens": special,
    }
    if not table.template.trim_offsets:
        return rows
    return {"type": "Sequence", "processors": [{"type": "ByteLevel", **trimming}, rows]}
