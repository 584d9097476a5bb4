"""Unigram, as XLM-R, CamemBERT, ALBERT and DeBERTa 3 use it."""

import operator
from typing import ClassVar, Literal

import numpy as np

from tf_bertprep.vocab import encoding
from tf_bertprep.vocab.encoding import Encoded, Lines
from tf_bertprep.vocab.models import steps
from tf_bertprep.vocab.models.pipeline import Pipeline, PipelineModel, kind_of
from tf_bertprep.vocab.token_table import TokenTable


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

    def serialized(self, table: TokenTable) -> Encoded:
        model = self.pipeline["model"]
        sections = steps.sections(self.pipeline)
        decoder = steps.decoder_lines(self.pipeline["decoder"])
        assert sections is not None  # As `runs` has found.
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
