"""A tokenizer.json that is not WordPiece. The `tokenizers` library runs it."""

import dataclasses
import functools
import itertools
import json
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep._base import extras
from tf_bertprep._base.cached import cached
from tf_bertprep._base.types import Json

# Takes texts. Returns their ids end to end, and how many each has.
Encode = Callable[[Sequence[str]], tuple[NDArray[np.int32], NDArray[np.int64]]]

_OUT_OF_REACH = "\U0010fffe"  # A noncharacter. No text spells a token that begins with it.


@dataclasses.dataclass(frozen=True)
class OtherTokenizer:
    description: str = dataclasses.field(repr=False)  # The file's JSON.

    @cached
    def digest(self) -> str:
        return _core.digest(self.description.encode())

    def encoder(self, as_text: Collection[str] = ()) -> Encode:
        """The special tokens of `as_text` are split like any other text."""
        tokenizer = _compiled(self, frozenset(as_text))
        # Where the library has offsets at all, it has a faster call without them.
        run = getattr(tokenizer, "encode_batch_fast", tokenizer.encode_batch)

        def encode(texts: Sequence[str]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
            rows = [each.ids for each in run(texts, add_special_tokens=False)]
            lengths = np.fromiter(map(len, rows), np.int64, len(rows))
            return np.fromiter(
                itertools.chain.from_iterable(rows), np.int32, lengths.sum()
            ), lengths

        return encode

    def decode(self, ids: list[int]) -> str:
        return str(_compiled(self, frozenset()).decode(ids, skip_special_tokens=False))


def until_first_ids(encode: Encode) -> Encode:
    """Gives no text an id once a call has given some."""
    has_found = False

    def glance(texts: Sequence[str]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        nonlocal has_found
        if has_found:
            return np.zeros(0, np.int32), np.zeros(len(texts), np.int64)
        ids, lengths = encode(texts)
        has_found = len(ids) > 0
        return ids, lengths

    return glance


@functools.lru_cache(4)
def _compiled(other: OtherTokenizer, as_text: frozenset[str]) -> Any:
    description = json.loads(other.description) | {"padding": None, "truncation": None}
    if as_text:
        _put_out_of_reach(description, as_text)
    tokenizer = extras.load("tokenizers", "tokenizers").Tokenizer.from_str(json.dumps(description))
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # From 1.0 on.


def _put_out_of_reach(description: dict[str, Json], tokens: frozenset[str]) -> None:
    """Renames them and keeps their ids. A Unigram model would find them among its own pieces."""

    def renamed(token: str) -> str:
        return _OUT_OF_REACH + token if token in tokens else token

    model, description["post_processor"] = description["model"], None
    for added in description.get("added_tokens") or ():
        added["content"] = renamed(added["content"])
    if isinstance(model["vocab"], dict):
        model["vocab"] = {renamed(token): id_ for token, id_ in model["vocab"].items()}
    else:
        model["vocab"] = [[renamed(token), score] for token, score in model["vocab"]]
    if model.get("unk_token"):
        model["unk_token"] = renamed(model["unk_token"])
