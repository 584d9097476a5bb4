"""Checks on a list of tokens, wherever it came from."""

import itertools
import os
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._base.messages import warn


def check_count(count: int) -> None:
    if count > _core.MAX_VOCAB_TOKENS:
        raise ValueError(f"A vocabulary may have at most {_core.MAX_VOCAB_TOKENS} tokens.")


def check_added_token(typed: str, spelled: str) -> None:
    """`spelled` is the token as the vocabulary will hold it."""
    if len(spelled.encode(errors="replace")) > _core.MAX_ADDED_TOKEN_BYTES:
        raise ValueError(
            f"The token {arguments.describe(typed)} is past the limit of "
            f"{_core.MAX_ADDED_TOKEN_BYTES} bytes; use a shorter one."
        )


def listed(tokens: Iterable[Any], remedy: str) -> tuple[str, ...]:
    """Takes `str` or UTF-8 `bytes`, in a fixed order. `remedy` is for a lone string."""
    if isinstance(tokens, str | bytes | os.PathLike):
        raise TypeError(f"tokens={arguments.describe(tokens)} is not a list; {remedy}.")
    if isinstance(tokens, Set) and not isinstance(tokens, type({}.keys())):
        raise TypeError("tokens is a set, whose order changes between runs; pass a list.")
    if isinstance(tokens, Mapping):
        raise TypeError("tokens is a mapping; pass a list, as `sorted(ids, key=ids.get)` gives.")
    checked = tuple(itertools.islice(tokens, _core.MAX_VOCAB_TOKENS + 1))
    check_count(len(checked))
    if set(map(type, checked)) != {str}:
        checked = tuple(arguments.string(f"tokens[{i}]", t) for i, t in enumerate(checked))
    return checked


def check_tokens(tokens: Iterable[Any], may_be_empty: bool = False) -> tuple[str, ...]:
    """For WordPiece, whose tokens each take a line of a file."""
    checked = listed(tokens, "wrap it in one" if may_be_empty else "use Vocab.load")
    if not (joined := "".join(checked)) and not may_be_empty:
        raise ValueError("The vocabulary is empty; it needs at least one token.")
    if "\n" in joined or "\r" in joined:
        index = next(i for i, token in enumerate(checked) if "\n" in token or "\r" in token)
        raise ValueError(
            f"tokens[{index}]={arguments.describe(checked[index])} holds a line break; "
            "strip it, or read the file with Vocab.load."
        )
    return checked


def in_id_order(entries: Iterable[tuple[Any, Any]], where: str) -> list[Any]:
    """Returns the tokens of `(token, id)` pairs as a list. An unused id gets a blank."""
    found: dict[int, Any] = {}
    for token, id_ in entries:
        if type(id_) is not int or id_ < 0 or found.setdefault(id_, token) != token:
            raise ValueError(
                f"{where}: {arguments.describe(token)} has the id {arguments.describe(id_)}; "
                "each token needs an id of its own, from 0 up."
            )
    count = max(found, default=-1) + 1
    check_count(count)
    return [found.get(id_, "") for id_ in range(count)]


def by_id(ids: Mapping[str, Any], where: str) -> list[str]:
    """As `in_id_order`, and quick for a mapping that is in that order already."""
    check_count(len(ids))
    values = list(ids.values())
    is_in_order = set(map(type, values)) == {int} and values == list(range(len(ids)))
    return list(ids) if is_in_order else in_id_order(ids.items(), where)


def ids_of(tokens: Sequence[str]) -> dict[str, int]:
    """Of a repeated token, the last wins."""
    return dict(zip(tokens, range(len(tokens)), strict=True))


def warn_of_oddities(tokens: Sequence[str]) -> None:
    """Warns of blank and repeated tokens."""
    distinct = set(tokens)
    if "" in distinct:
        first = tokens.index("")
        warn(
            f"Line {first + 1} of the vocabulary is blank{_others(tokens.count(''))}; "
            f"it keeps the id {first}, so that later ids do not shift."
        )
    if len(distinct) == len(tokens):
        return
    ids = ids_of(tokens)
    if repeated := [i for i, token in enumerate(tokens) if token and ids[token] != i]:
        token = tokens[repeated[0]]
        warn(
            f"Line {ids[token] + 1} of the vocabulary repeats {arguments.describe(token)} "
            f"from line {repeated[0] + 1}{_others(len(repeated))}; the last one wins."
        )


def _others(count: int) -> str:
    return f" (and {count - 1} more)" if count > 1 else ""
