"""Unigram, as XLM-R, CamemBERT, ALBERT and DeBERTa 3 use it."""

import operator
from typing import ClassVar, Literal

import numpy as np

from tf_bertprep._base.cached import cached
from tf_bertprep.vocab import encoding
from tf_bertprep.vocab.encoding import Encoded, Lines
from tf_bertprep.vocab.models import steps
from tf_bertprep.vocab.models.pipeline import Pipeline, PipelineModel, kind_of
from tf_bertprep.vocab.token_table import TokenTable

# The portable graph stores a score for every piece length at every character, so it bounds the
# length.
_MAX_PORTABLE_PIECE = 64


class Unigram(PipelineModel):
    algorithm: ClassVar[Literal["unigram"]] = "unigram"

    @classmethod
    def runs(cls, pipeline: Pipeline) -> bool:
        return (
            kind_of(pipeline) == "Unigram"
            and pipeline["model"].get("unk_id") is not None
            and steps.sections(pipeline) is not None
            and steps.decoder_lines(pipeline.get("decoder")) is not None
        )

    @cached
    def obstacle_to_graph(self) -> str | None:
        model = self.pipeline["model"]
        pieces, scores = zip(*model["vocab"], strict=True)
        if max(map(len, pieces)) > _MAX_PORTABLE_PIECE:
            return f"Unigram with a piece of more than {_MAX_PORTABLE_PIECE} characters"
        # In the next two cases, a sequence of unknown characters can spell a known piece. The
        # reference then emits that piece, and the graph would not.
        if min(scores) > 0:
            return "Unigram whose scores are all above 0"
        if sum(pieces[model["unk_id"]] in piece for piece in pieces) > 1:
            return "Unigram with a piece that holds its unknown token"
        added = {each["content"] for each in self.pipeline.get("added_tokens", ())}
        of_bytes = {f"<0x{byte:02X}>" for byte in range(256)}.intersection(pieces)
        if model.get("byte_fallback") and of_bytes and len(of_bytes - added) < 256:
            return "Unigram that falls back to only some bytes"
        return None

    def serialized(self, table: TokenTable) -> Encoded:
        model = self.pipeline["model"]
        sections = steps.sections(self.pipeline)
        decoder = steps.decoder_lines(self.pipeline["decoder"])
        # The method `runs` has checked that the pipeline's steps and decoder are supported.
        assert sections is not None
        assert decoder is not None
        scores = np.fromiter(map(operator.itemgetter(1), model["vocab"]), "<f8")
        lines: Lines = {
            "model": "unigram",
            "model_size": len(scores),
            "model_unk_id": model["unk_id"],
            "byte_fallback": int(bool(model.get("byte_fallback"))),
        }
        lines |= decoder | table.core_lines()
        return encoding.encode_sections(
            table.tokens, lines, {"scores": scores.tobytes()} | sections
        )
