"""The fallback for a tokenizer.json that the core cannot run.

The `tokenizers` library then tokenizes corpora, and the core only packs and masks the ids.
"""

import functools
import itertools
import json
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep._base import extras
from tf_bertprep._base.types import Json
from tf_bertprep.vocab import encoding, word_edges
from tf_bertprep.vocab.encoding import Encoded
from tf_bertprep.vocab.models.pipeline import Pipeline, PipelineModel, kind_of
from tf_bertprep.vocab.models.protocol import Decode, Encode
from tf_bertprep.vocab.token_table import TokenTable

# A Unicode noncharacter. Real text never matches a token with this prefix.
_UNMATCHABLE_PREFIX = "\U0010fffe"


class Library(PipelineModel):
    algorithm: ClassVar[None] = None

    @classmethod
    def runs(cls, pipeline: Pipeline) -> bool:
        return True

    @property
    def name(self) -> str:
        return f"a kind of {kind_of(self.pipeline)} that only the tokenizers library runs"

    def serialized(self, table: TokenTable) -> Encoded:
        lines = self.stand_in_lines(table, _core.digest(self.text.encode()))
        if mark := word_edges.space_mark(table.tokens):
            decoder = "byte_level" if mark == "Ġ" else "replace"
            lines |= {"spells_words": 1, "decoder": decoder, "decode_bytes": 1}
        # The core uses these tokens only to find word boundaries, so a newline, which the
        # serialized format cannot hold, may be replaced.
        return encoding.encode([token.replace("\n", "\t") for token in table.tokens], lines)

    def encoder(self, table: TokenTable) -> Encode:
        kept = table.special_ids if table.special.keeps_all else table.special.kept_by_name
        tokenizer = _compiled(self.text, frozenset(table.special_ids.keys() - kept))
        # `encode_batch_fast` skips computing offsets, but not every release of `tokenizers` has it.
        run = getattr(tokenizer, "encode_batch_fast", tokenizer.encode_batch)

        def encode(texts: Sequence[str]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
            rows = [each.ids for each in run(texts, add_special_tokens=False)]
            lengths = np.fromiter(map(len, rows), np.int64, len(rows))
            ids = np.fromiter(itertools.chain.from_iterable(rows), np.int32, lengths.sum())
            return ids, lengths

        return encode

    def decoder(self) -> Decode:
        decode = _compiled(self.text, frozenset()).decode
        return lambda rows, skips: [decode(row, skip_special_tokens=skips) for row in rows]

    def require_text(self, purpose: str) -> None:
        raise ValueError(
            f"{purpose} needs a tokenizer that the core runs, and this vocabulary is {self.name}. "
            "It serves corpora, `mask` and the collator; here, use the model's AutoTokenizer."
        )

    def require_words(self, table: TokenTable, purpose: str) -> None:
        if not word_edges.space_mark(table.tokens):
            self.require_text(purpose)


@functools.lru_cache(4)
def _compiled(pipeline: str, as_text: frozenset[str]) -> Any:
    """Builds a `tokenizers.Tokenizer` that splits the special tokens in `as_text` as plain text."""
    description = json.loads(pipeline) | {"padding": None, "truncation": None}
    if as_text:
        _make_unmatchable(description, as_text)
    tokenizer = extras.load("tokenizers").Tokenizer.from_str(json.dumps(description))
    # tokenizers 1.0 and later need a `compile` step.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def _make_unmatchable(description: dict[str, Json], tokens: frozenset[str]) -> None:
    """Renames `tokens` in a tokenizer.json so that no text matches them, keeping their ids.

    Removing them from the added tokens is not enough: Unigram also has them among its pieces.
    """

    def renamed(token: str) -> str:
        return _UNMATCHABLE_PREFIX + token if token in tokens else token

    model, description["post_processor"] = description["model"], None
    for added in description.get("added_tokens") or ():
        added["content"] = renamed(added["content"])
    if isinstance(model["vocab"], dict):
        model["vocab"] = {renamed(token): id_ for token, id_ in model["vocab"].items()}
    else:
        model["vocab"] = [[renamed(token), score] for token, score in model["vocab"]]
    if model.get("unk_token"):
        model["unk_token"] = renamed(model["unk_token"])
