"""The base of the models that are defined by a tokenizer.json, and helpers to inspect one."""

import dataclasses
import json
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep._base.cached import cached
from tf_bertprep._base.types import Json
from tf_bertprep.vocab import encoding, post_processor, word_edges
from tf_bertprep.vocab.added_tokens import ORDINARY, SPECIAL
from tf_bertprep.vocab.json_formats import CONFIG_FILE, TOKENIZER_FILE
from tf_bertprep.vocab.models.protocol import SavedFiles, TokenizerModel
from tf_bertprep.vocab.options import TextOptions
from tf_bertprep.vocab.token_table import TokenTable
from tf_bertprep.vocab.tokens import check_added_token, check_count

Pipeline = dict[str, Json]  # The contents of a tokenizer.json.
Self = TypeVar("Self", bound="PipelineModel")

_OPTIONS_OF_A_STAND_IN = TextOptions(False, False, True, 100, "huggingface")
_NO_WORD_LIMIT = 2**31 - 1


@dataclasses.dataclass(frozen=True, eq=False)
class PipelineModel(TokenizerModel):
    """A model defined by a tokenizer.json. A subclass says which pipelines it supports (`runs`),
    and serializes them for the core (`serialized`).
    """

    # The tokenizer.json that transformers would build from the checkpoint, with all added tokens.
    pipeline: Pipeline = dataclasses.field(repr=False)
    # Returns the digest of the checkpoint's original tokenizer.json. It is lazy because it is slow.
    file_digest: Callable[[], str]

    @classmethod
    def runs(cls, pipeline: Pipeline) -> bool:
        raise NotImplementedError

    @property
    def name(self) -> str:
        return kind_of(self.pipeline)

    @property
    def options(self) -> TextOptions:
        kinds = {step["type"] for step in steps_of(self.pipeline.get("normalizer"), "normalizers")}
        lowers, strips = "Lowercase" in kinds, "StripAccents" in kinds
        return TextOptions(lowers, strips, False, _NO_WORD_LIMIT, "huggingface")

    @property
    def runs_texts_together(self) -> bool:
        splitting = steps_of(self.pipeline.get("pre_tokenizer"), "pretokenizers")
        steps = [*steps_of(self.pipeline.get("normalizer"), "normalizers"), *splitting]
        adds_space = has_prefix_space(self.pipeline) or any(
            step["type"] == "Prepend"
            or (step["type"] == "Metaspace" and prepend_scheme(step) != "never")
            for step in steps
        )
        keeps_spaces = any(
            step["type"] in ("ByteLevel", "Metaspace") or step.get("content") == "▁"
            for step in steps
        )
        return keeps_spaces and not adds_space

    @cached
    def text(self) -> str:
        return json.dumps(self.pipeline)

    def stored(self, table: TokenTable) -> tuple[tuple[str, ...], dict[str, Json]]:
        return (), {"other": self.text, "file_digest": self.file_digest()}

    def files(self, table: TokenTable) -> SavedFiles:
        processor = msgspec.convert(self.pipeline["post_processor"], post_processor.PostProcessor)
        stated = post_processor.read(processor, table.tokens.__getitem__)
        if stated == (table.template, table.special.cls_token, table.special.sep_token):
            return {CONFIG_FILE: {}, TOKENIZER_FILE: self.text}
        own = {"post_processor": post_processor.written(table, has_prefix_space(self.pipeline))}
        return {CONFIG_FILE: {}, TOKENIZER_FILE: json.dumps(self.pipeline | own)}

    def continues_word(self, table: TokenTable) -> NDArray[np.bool_]:
        edges = word_edges.of(table.tokens)[::2] or "0" * len(table.tokens)
        return np.array([edge != "0" for edge in edges])

    def extended(
        self: Self, table: TokenTable, tokens: Sequence[str], are_special: bool
    ) -> tuple[TokenTable, Self]:
        """Adds tokens as transformers' `add_tokens` does, but an added token keeps its flags unless
        it is being made special.
        """
        self.require_text("extend")
        ids, grown, added = dict(table.ids), list(table.tokens), dict(table.added)
        for token in tokens:
            if not token:
                raise ValueError("tokens holds an empty string, which can never match; drop it.")
            check_added_token(token, token)
            id_ = ids.setdefault(token, len(grown))
            grown += [token] * (id_ == len(grown))
            if token not in table.special_ids:
                added[id_] = SPECIAL if are_special else added.get(id_, ORDINARY)
        check_count(len(grown))
        table = dataclasses.replace(table, tokens=tuple(grown), added=added)
        return table, dataclasses.replace(self, pipeline=with_added_tokens(self.pipeline, table))

    def stand_in_lines(self, table: TokenTable, digest: str) -> encoding.Lines:
        """Returns the option lines of a serialized vocabulary that cannot tokenize, and only tells
        the core the special ids. `digest` identifies the real tokenizer.
        """
        plain = dataclasses.replace(
            table,
            added={id_: SPECIAL for id_, flags in table.added.items() if flags.special},
            template=dataclasses.replace(table.template, trim_offsets=False),
        )
        lines = encoding.text_lines(_OPTIONS_OF_A_STAND_IN) | plain.core_lines()
        return lines | {"ids_only": 1, "tokenizer_digest": digest}

    def earlier_digest(self, table: TokenTable) -> str:
        names = [f"<{id_}>" for id_ in range(len(table.tokens))]
        edges = {"word_edges": word_edges.of(table.tokens)}
        return encoding.encode(names, self.stand_in_lines(table, self.file_digest()) | edges).digest


def digest_of(pipeline: Pipeline) -> str:
    return _core.digest(json.dumps(pipeline).encode())


def kind_of(pipeline: Pipeline) -> str:
    """Returns the model's type, such as "BPE". Early files omit it, so their keys decide."""
    model = pipeline["model"]
    by_keys = "BPE" if "merges" in model else "Unigram" if "unk_id" in model else "WordPiece"
    return str(model.get("type", by_keys))


def prepend_scheme(metaspace: Mapping[str, Json]) -> str:
    """Returns when a Metaspace step prepends its space marker "▁": "always", "first" or "never".

    Older files have only `add_prefix_space`.
    """
    if metaspace.get("add_prefix_space") is False:
        return "never"
    return str(metaspace.get("prepend_scheme", "always"))


def steps_of(stage: Json, key: str) -> list[dict[str, Json]]:
    """Flattens a stage of a tokenizer.json, such as its normalizer, into a list of steps.

    `key` is the field in which a `Sequence` of that stage lists its children.
    """
    if stage is None:
        return []
    if stage["type"] != "Sequence":
        return [stage]
    return [step for each in stage.get(key, ()) for step in steps_of(each, key)]


def has_prefix_space(pipeline: Pipeline) -> bool:
    """Returns whether byte-level BPE prepends a space to each text."""
    steps = steps_of(pipeline.get("pre_tokenizer"), "pretokenizers")
    return any(step["type"] == "ByteLevel" and step.get("add_prefix_space") for step in steps)


def with_added_tokens(pipeline: Pipeline, table: TokenTable) -> Pipeline:
    listed = [{"id": id_, **each.stated()} for id_, each in table.all_added().items()]
    return pipeline | {"added_tokens": listed}
