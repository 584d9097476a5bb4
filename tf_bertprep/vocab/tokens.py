"""Validates lists of tokens, whatever their source."""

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
    """Refuses an added token that is too long. `typed` is the token as the user gave it, and
    `spelled` is its normalized form.
    """
    if len(spelled.encode(errors="replace")) > _core.MAX_ADDED_TOKEN_BYTES:
        raise ValueError(
            f"The token {arguments.describe(typed)} is past the limit of "
            f"{_core.MAX_ADDED_TOKEN_BYTES} bytes; use a shorter one."
        )


def listed(tokens: Iterable[Any], remedy: str) -> tuple[str, ...]:
    """Converts an ordered collection of `str` or UTF-8 `bytes` to a tuple of tokens.

    `remedy` ends the error message if `tokens` is a single string or a path.
    """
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
    """Validates WordPiece tokens, which must each fit on one line of a vocab.txt."""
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
    """Orders `(token, id)` pairs into a list indexed by id, with "" for each unused id."""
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
    """Like `in_id_order` for a mapping, with a fast path if it is already ordered by id."""
    check_count(len(ids))
    values = list(ids.values())
    is_in_order = set(map(type, values)) == {int} and values == list(range(len(ids)))
    return list(ids) if is_in_order else in_id_order(ids.items(), where)


def ids_of(tokens: Sequence[str]) -> dict[str, int]:
    """Maps each token to its index. A repeated token gets its last index."""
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
