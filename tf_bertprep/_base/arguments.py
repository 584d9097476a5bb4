"""Type checks for arguments, with messages that name them."""

import numbers
import reprlib
from fractions import Fraction
from typing import Any

import numpy as np


def describe(value: object) -> str:
    """Returns a short, printable form of any value."""
    return reprlib.repr(value)


def _unboxed(value: Any) -> Any:
    return value[()] if isinstance(value, np.ndarray) and value.ndim == 0 else value


def integer(name: str, value: Any) -> int:
    value = _unboxed(value)
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name}={describe(value)} is not an integer; pass an int.")
    if not -(2**63) <= int(value) < 2**63:
        raise ValueError(f"{name}={describe(value)} does not fit in an int64; use a smaller one.")
    return int(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name}={describe(value)} is not a bool; pass True or False.")
    return bool(value)


def string(name: str, value: Any) -> str:
    """Returns a str, given one or its UTF-8."""
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            raise ValueError(f"{name}={describe(value)} is not UTF-8; pass a str.") from None
    if not isinstance(value, str):
        raise TypeError(f"{name}={describe(value)} is not text; pass a str.")
    return str(value)


def rate(name: str, value: Any) -> Fraction:
    """Returns the share as it was written: 0.15 is 3/20, not the float nearest to that."""
    value = _unboxed(value)
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name}={describe(value)} is not a number; pass a float from 0 to 1.")
    if not 0 <= float(value) <= 1:
        raise ValueError(f"{name}={value} is not a share; use a number from 0 to 1.")
    return Fraction(str(value))
