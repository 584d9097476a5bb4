"""A cached property that survives a fork."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class cached(Generic[Value]):  # noqa: N801
    """Like `functools.cached_property`, but with no lock.

    Before Python 3.12 that has one, and a child that is forked while it is held would deadlock.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute

    def __get__(self, owner: object, _: type | None = None) -> Value:
        if owner is None:
            return self  # type: ignore[return-value]
        value: Value = vars(owner).setdefault(self._compute.__name__, self._compute(owner))
        return value
