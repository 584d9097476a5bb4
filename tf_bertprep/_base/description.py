"""The base of the frozen dataclasses that stand behind the public signatures."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from tf_bertprep._base.types import Unchecked

Described = TypeVar("Described", bound="Description")
Result = TypeVar("Result")


def option(default: Any, check: Callable[[str, Unchecked], object], optional: bool = False) -> Any:
    """Declares a field. `check` takes its name and any value but the default, and returns the
    plain Python value.
    """
    return dataclasses.field(default=default, metadata={"check": check, "optional": optional})


@dataclasses.dataclass(frozen=True)
class Description:
    """Options that have been checked, under the names that the public signatures give them."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if value is not field.default and not (value is None and field.metadata["optional"]):
                object.__setattr__(self, field.name, field.metadata["check"](field.name, value))

    @classmethod
    def of(cls: type[Described], given: Mapping[str, Unchecked]) -> Described:
        """Takes its options out of `given`, such as a function's `locals()`, which has them all."""
        return cls(**{field.name: given[field.name] for field in dataclasses.fields(cls)})


def remembered(check: Callable[..., Result]) -> Callable[..., Result]:
    """Checks a set of options once, since that costs more than a short text does."""
    cached = functools.lru_cache(8, typed=True)(check)

    def checked(*options: Unchecked) -> Result:
        try:
            hash(options)
        except TypeError:
            return check(*options)
        return cached(*options)

    return checked
