"""Byte-pair encoding: on bytes as in RoBERTa and ModernBERT, or on characters as in mmBERT."""

import itertools
from collections.abc import Iterable
from typing import ClassVar, Literal

import numpy as np

from tf_bertprep._base.cached import cached
from tf_bertprep._base.types import Json
from tf_bertprep.vocab import encoding
from tf_bertprep.vocab.byte_alphabet import CHARACTER_OF_BYTE
from tf_bertprep.vocab.encoding import Encoded, Lines
from tf_bertprep.vocab.models import steps
from tf_bertprep.vocab.models.pipeline import Pipeline, PipelineModel, kind_of, steps_of
from tf_bertprep.vocab.token_table import TokenTable

_MAX_MERGES = 2**20 - 1  # Must equal `BpeRules::kMaxMerges` in cc/core/bpe/bpe_rules.h.
_UNSUPPORTED_OPTIONS = ("continuing_subword_prefix", "end_of_word_suffix", "ignore_merges")
_BYTES_OF_UTF8 = [byte for byte in range(0xF5) if byte not in (0xC0, 0xC1)]

# The option lines and the binary sections of a serialized vocabulary.
Settings = tuple[Lines, dict[str, bytes]]


class Bpe(PipelineModel):
    algorithm: ClassVar[Literal["bpe"]] = "bpe"

    @classmethod
    def runs(cls, pipeline: Pipeline) -> bool:
        model = pipeline["model"]
        return (
            kind_of(pipeline) == "BPE"
            and not any(map(model.get, _UNSUPPORTED_OPTIONS))
            and len(model["merges"]) <= _MAX_MERGES
            and _settings(pipeline) is not None
        )

    @cached
    def _core_settings(self) -> Settings:
        settings = _settings(self.pipeline)
        assert settings is not None  # The method `runs` has checked that the pipeline is supported.
        return settings

    @cached
    def _merges(self) -> bytes:
        return _merge_bytes(self.pipeline["model"]["merges"], self.pipeline["model"]["vocab"])

    @cached
    def obstacle_to_graph(self) -> str | None:
        lines, _ = self._core_settings
        if "byte_level" not in lines:
            return "BPE on characters, such as mmBERT's"
        merges = np.frombuffer(self._merges, "<i4").reshape(-1, 3)
        ranks, last_made = np.arange(len(merges)), np.full(merges.max(initial=0) + 1, -1)
        np.maximum.at(last_made, merges[:, 2], ranks)
        if (last_made[merges[:, :2]] > ranks[:, None]).any():
            return "BPE in which a merge comes before another that makes one of its tokens"
        return None

    def serialized(self, table: TokenTable) -> Encoded:
        own_lines, sections = self._core_settings
        size = max(self.pipeline["model"]["vocab"].values()) + 1
        lines: Lines = {"model": "bpe", "model_size": size} | own_lines | table.core_lines()
        return encoding.encode_sections(table.tokens, lines, {"merges": self._merges} | sections)


def _settings(pipeline: Pipeline) -> Settings | None:
    """Translates a BPE pipeline into the core's settings, or returns None if it is unsupported."""
    splitters = steps_of(pipeline.get("pre_tokenizer"), "pretokenizers")
    if [each["type"] for each in splitters] == ["ByteLevel"]:
        return _on_bytes(pipeline, splitters[0])
    return _on_characters(pipeline)


def _on_bytes(pipeline: Pipeline, splitter: dict[str, Json]) -> Settings | None:
    normalizer = steps.normalizer_bytes(pipeline.get("normalizer"))
    decoders = [each["type"] for each in steps_of(pipeline.get("decoder"), "decoders")]
    ids = pipeline["model"]["vocab"]
    has_all_bytes = all(CHARACTER_OF_BYTE[byte] in ids for byte in _BYTES_OF_UTF8)
    has_pattern = splitter.get("use_regex", True)
    if normalizer is None or decoders != ["ByteLevel"] or not (has_all_bytes and has_pattern):
        return None
    keeps_first_space = any(
        each.get("trim_offsets") and each.get("add_prefix_space")
        for each in steps_of(pipeline.get("post_processor"), "processors")
    )
    lines: Lines = {
        "byte_level": 1,
        "prefix_space": int(splitter.get("add_prefix_space", True)),
        "keeps_first_space": int(keeps_first_space),
        "decoder": "byte_level",
    }
    return lines, {"steps": normalizer}


def _on_characters(pipeline: Pipeline) -> Settings | None:
    model, ids = pipeline["model"], pipeline["model"]["vocab"]
    sections, decoder = steps.sections(pipeline), steps.decoder_lines(pipeline.get("decoder"))
    if sections is None or decoder is None:
        return None
    if model.get("byte_fallback"):
        has_all_bytes = all(
            f"<0x{byte:02X}>" in ids or (byte < 0x80 and chr(byte) in ids)
            for byte in _BYTES_OF_UTF8
        )
        return ({"byte_fallback": 1} | decoder, sections) if has_all_bytes else None
    if model.get("unk_token") not in ids:
        return None
    unknown = ids[model["unk_token"]]
    lines: Lines = {"model_unk_id": unknown, "fuse_unknown": int(bool(model.get("fuse_unk")))}
    return lines | decoder, sections


def _merge_bytes(merges: list[Json], ids: dict[str, int]) -> bytes:
    """Packs each merge as three int32 ids: the left token, the right token and the merged token."""
    # Older files write a merge as the string "a b", and not as a pair.
    is_spelled = bool(merges) and isinstance(merges[0], str)
    pairs: Iterable[Json] = (each.split(" ") for each in merges) if is_spelled else merges
    tokens = itertools.chain.from_iterable((left, right, left + right) for left, right in pairs)
    try:
        return np.fromiter(map(ids.__getitem__, tokens), "<i4", 3 * len(merges)).tobytes()
    except KeyError as error:
        raise ValueError(
            f"A merge needs the token {error}, which the vocabulary lacks; "
            "take the tokens and the merges from the same model."
        ) from None
    except (TypeError, ValueError):
        raise ValueError(
            "Each merge must be two tokens; the tokenizer's file is damaged."
        ) from None
