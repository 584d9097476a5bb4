"""Type checks for arguments, with messages that name them."""

import numbers
import re
import reprlib
from collections.abc import Collection
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np

from tf_bertprep._base.types import Unchecked

Choice = TypeVar("Choice", bound=str)


class _Default:
    pass


class _DefaultInt(int, _Default):
    pass


class _DefaultFlag(_DefaultInt):
    def __repr__(self) -> str:
        return repr(bool(self))


class _DefaultStr(str, _Default):
    pass


def default(value: int | str) -> Any:
    """Wraps a parameter's default value, so that `is_default` can tell an omitted argument from the
    same value passed explicitly.
    """
    return {bool: _DefaultFlag, int: _DefaultInt, str: _DefaultStr}[type(value)](value)


def is_default(value: object) -> bool:
    return isinstance(value, _Default)


# Matches a URL's credentials. A bare user name is removed only from http(s) URLs, where it is often
# a token; in `abfs://container@account` it is part of the address.
_USER = re.compile(r"(?<=://)[^\s/:]*:[^\s/]*@|(?:(?<=http://)|(?<=https://))[^\s/]*@")
_QUERY = re.compile(r"(https?://[^\s?]*|://[^\s?]*(?=\?\w+=))\?\S*?(?=[,.:;)\]'\"]*(?:\s|$))")


def without_secrets(text: str) -> str:
    """Removes the credentials and the query string from each URL in `text`."""
    return _QUERY.sub(r"\1", _USER.sub("", text)) if "://" in text else text


class _Describer(reprlib.Repr):
    def repr_str(self, x: str, level: int) -> str:
        return super().repr_str(without_secrets(x) if len(x) < 2**14 else x, level)


def describe(value: object) -> str:
    """Returns a short, printable form of any value."""
    return _Describer().repr(value)


def as_python(values: Unchecked, keeps_arrays: bool = False) -> Unchecked:
    """Converts an Arrow or pandas column, a ragged tensor or an array to Python lists.

    Other values are returned unchanged, and so are NumPy arrays if `keeps_arrays`.
    """
    for name in ("to_pylist", "to_list") if keeps_arrays else ("to_pylist", "to_list", "tolist"):
        if hasattr(values, name):
            return getattr(values, name)()
    return values


def _unboxed(value: Unchecked) -> Unchecked:
    return value[()] if isinstance(value, np.ndarray) and value.ndim == 0 else value


def integer(name: str, value: Unchecked) -> int:
    value = _unboxed(value)
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name}={describe(value)} is not an integer; pass an int.")
    if not -(2**63) <= int(value) < 2**63:
        raise ValueError(f"{name}={describe(value)} does not fit in an int64; use a smaller one.")
    return int(value)


def in_range(name: str, value: Unchecked, lowest: int, highest: int) -> int:
    if not lowest <= (number := integer(name, value)) <= highest:
        raise ValueError(f"{name}={number} is out of range; use {lowest} to {highest}.")
    return number


def flag(name: str, value: Unchecked) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name}={describe(value)} is not a bool; pass True or False.")
    return bool(value)


def string(name: str, value: Unchecked) -> str:
    """Validates a text argument, and decodes it if it is UTF-8 bytes."""
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            raise ValueError(f"{name}={describe(value)} is not UTF-8; pass a str.") from None
    if not isinstance(value, str):
        raise TypeError(f"{name}={describe(value)} is not text; pass a str.")
    return str(value)


def rate(name: str, value: Unchecked) -> float:
    """Validates a number from 0 to 1, and keeps its decimal value: a float32 of 0.15 gives 0.15."""
    value = _unboxed(value)
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name}={describe(value)} is not a number; pass a float from 0 to 1.")
    if not 0 <= float(value) <= 1:
        raise ValueError(f"{name}={value} is not a share; use a number from 0 to 1.")
    return float(value if isinstance(value, float) else Fraction(str(value)))


def choice(name: str, value: Unchecked, choices: Collection[Choice]) -> Choice:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(
            f"{name}={describe(value)} is unknown; use one of {', '.join(map(repr, choices))}."
        )
    return next(each for each in choices if each == value)
