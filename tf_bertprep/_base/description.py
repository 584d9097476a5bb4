"""The base of the frozen dataclasses that stand behind the public signatures."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from tf_bertprep._base.types import Unchecked

Described = TypeVar("Described", bound="Description")
Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")


def option(
    default: Any,
    check: Callable[[str, Unchecked], object],
    optional: bool = False,
    about: str = "",
) -> Any:
    """Declares a field. `check` takes its name and any value but the default, and returns the
    plain Python value. `about` names the group of options that it belongs to.
    """
    metadata = {"check": check, "optional": optional, "about": about}
    return dataclasses.field(default=default, metadata=metadata)


@dataclasses.dataclass(frozen=True)
class Description:
    """Options that have been checked, under the names that the public signatures give them."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if value is not field.default and not (value is None and field.metadata["optional"]):
                object.__setattr__(self, field.name, field.metadata["check"](field.name, value))

    @classmethod
    def names(cls, *about: str) -> list[str]:
        """Of the options in these groups, or of all."""
        return [
            f.name for f in dataclasses.fields(cls) if not about or f.metadata["about"] in about
        ]

    @classmethod
    def of(cls: type[Described], given: Mapping[str, Unchecked], *about: str) -> Described:
        """Takes a call's keywords, and refuses any that is not in these groups."""
        known = cls.names(*about)
        if unknown := set(given) - set(known):
            raise TypeError(
                f"There is no option {min(unknown)!r} here; use one of {', '.join(sorted(known))}."
            )
        return cls(**given)

    @classmethod
    def keywords(cls, *about: str) -> Callable[[Function], Function]:
        """Decorates a function that takes these options as `**options`, so `help` shows each."""

        def decorate(function: Function) -> Function:
            signature = inspect.signature(function)
            *own, _ = signature.parameters.values()
            shown = [
                inspect.Parameter(
                    field.name,
                    inspect.Parameter.KEYWORD_ONLY,
                    default=field.default,
                    annotation=field.type,
                )
                for field in dataclasses.fields(cls)
                if field.name in cls.names(*about) and field.name not in signature.parameters
            ]
            vars(function)["__signature__"] = signature.replace(parameters=[*own, *shown])
            return function

        return decorate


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
