"""The model behind `Vocab.of_ids`, which has a size and special ids but cannot tokenize.

Its tokens are placeholders, such as "<17>" and "[MASK]", for display by `pieces` and `show`.
"""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, NoReturn

import numpy as np
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._base.types import Json, Unchecked
from tf_bertprep.vocab import encoding
from tf_bertprep.vocab.added_tokens import SPECIAL
from tf_bertprep.vocab.encoding import Encoded
from tf_bertprep.vocab.models.protocol import SavedFiles, TokenizerModel
from tf_bertprep.vocab.options import SpecialTokens, TextOptions
from tf_bertprep.vocab.token_table import TokenTable

FILE = "special_ids.json"
FORMAT_VERSION = 2
VERSION_KEY = "tf_bertprep_ids"
_ROLES = ("cls", "sep", "mask", "pad", "unk")


@dataclasses.dataclass(frozen=True)
class IdsOnly(TokenizerModel):
    algorithm: ClassVar[None] = None
    name: ClassVar[str] = "only ids"
    has_tokens: ClassVar[bool] = False
    options: ClassVar[TextOptions] = TextOptions(lower_case=False, strip_accents=False)

    def with_options(self, options: Mapping[str, Any]) -> "IdsOnly":
        if options:
            raise TypeError(f"This vocabulary has ids and no tokens, so drop {min(options)}=.")
        return self

    def serialized(self, table: TokenTable) -> Encoded:
        lines = encoding.text_lines(self.options) | table.core_lines()
        return encoding.encode(table.tokens, lines | {"ids_only": 1})

    def files(self, table: TokenTable) -> SavedFiles:
        ids = {f"{role}_id": table.id_of_role(f"{role}_token") for role in _ROLES}
        stored: dict[str, Json] = {VERSION_KEY: FORMAT_VERSION, "size": len(table.tokens)}
        stored |= {name: id_ for name, id_ in ids.items() if id_ is not None}
        return {FILE: stored | {"special_ids": list(table.added)}}

    def stored(self, table: TokenTable) -> tuple[tuple[str, ...], dict[str, Json]]:
        return table.tokens, {"ids_only": True} | table.stored()

    def continues_word(self, table: TokenTable) -> NDArray[np.bool_]:
        return np.zeros(len(table.tokens), bool)

    def extended(self, table: TokenTable, tokens: Sequence[str], are_special: bool) -> NoReturn:
        self.require_text("extend")

    def require_text(self, purpose: str) -> NoReturn:
        raise ValueError(f"{purpose} needs tokens, and a vocabulary from Vocab.of_ids has none.")

    def require_words(self, table: TokenTable, purpose: str) -> NoReturn:
        self.require_text(purpose)


def table_of(size: Unchecked, special_ids: Iterable[int] = (), **roles: Unchecked) -> TokenTable:
    """Builds a table of placeholder tokens from the arguments of `Vocab.of_ids`."""
    size = arguments.in_range("size", size, 1, _core.MAX_VOCAB_TOKENS)
    ids = {
        role: arguments.in_range(f"{role}_id", roles.get(f"{role}_id"), 0, size - 1)
        for role in _ROLES
        if role != "unk" or roles.get("unk_id") is not None
    }
    tokens = [f"<{id_}>" for id_ in range(size)]
    # If two roles share an id, the earlier role in `_ROLES` names the token.
    for role, id_ in reversed(ids.items()):
        tokens[id_] = f"[{role.upper()}]"
    if not isinstance(special_ids, Iterable):
        raise TypeError(f"special_ids={arguments.describe(special_ids)} is not a list; wrap it.")
    others = {arguments.in_range("special_ids", id_, 0, size - 1) for id_ in special_ids}
    return TokenTable(
        tuple(tokens),
        SpecialTokens(False, **{f"{role}_token": tokens[id_] for role, id_ in ids.items()}),
        dict.fromkeys(sorted(others - set(ids.values())), SPECIAL),
    )
