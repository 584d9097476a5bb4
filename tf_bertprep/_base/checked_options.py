"""The base of the frozen dataclasses that hold and validate the options of public functions.

Type checkers cannot see the signature that `keywords` generates, so each such dataclass has a
`TypedDict` with the same fields. A test keeps the two in step.
"""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar, cast

from tf_bertprep._base.types import Unchecked

AnyOptions = TypeVar("AnyOptions", bound="CheckedOptions")
Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")


def option(
    default: Any,
    check: Callable[[str, Unchecked], object],
    optional: bool = False,
    about: str = "",
) -> Any:
    """Declares an option as a dataclass field.

    `check(name, value)` validates any value but the default, and returns it as a plain Python
    value. `optional` also lets None pass. `about` names the option's group, for `names` and `of`.
    """
    metadata = {"check": check, "optional": optional, "about": about}
    return dataclasses.field(default=default, metadata=metadata)


@dataclasses.dataclass(frozen=True)
class CheckedOptions:
    """A set of validated options, with the same names as in the public signatures."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if value is not field.default and not (value is None and field.metadata["optional"]):
                object.__setattr__(self, field.name, field.metadata["check"](field.name, value))

    @classmethod
    def names(cls, *about: str) -> list[str]:
        """Returns the names of the options in the groups `about`, or of all if no group is
        given.
        """
        return [
            f.name for f in dataclasses.fields(cls) if not about or f.metadata["about"] in about
        ]

    @classmethod
    def of(cls: type[AnyOptions], given: Mapping[str, Unchecked], *about: str) -> AnyOptions:
        """Builds the options from a call's keywords, and refuses any outside the groups `about`."""
        _refuse_unknown(given, cls.names(*about))
        return cls(**given)

    def only(self, part: type[AnyOptions]) -> AnyOptions:
        """Returns an instance of `part`, a class with a subset of these fields, with their
        values.
        """
        return part(**{name: getattr(self, name) for name in part.names()})

    def given(self) -> dict[str, Any]:
        """Returns the options that differ from their defaults."""
        return {
            name: value for name, value in vars(self).items() if value != getattr(type(self), name)
        }

    @classmethod
    def keywords(cls, *about: str, others: str = "") -> Callable[[Function], Function]:
        """Decorates a function that takes these options as `**options`, so that `help` lists each.

        Unknown keywords are refused, unless `others` gives a name under which the signature shows
        them.
        """

        def decorate(function: Function) -> Function:
            signature = inspect.signature(function)
            *shown, rest = signature.parameters.values()
            shown += [
                inspect.Parameter(
                    field.name,
                    inspect.Parameter.KEYWORD_ONLY,
                    default=field.default,
                    annotation=field.type,
                )
                for field in dataclasses.fields(cls)
                if field.name in cls.names(*about) and field.name not in signature.parameters
            ]
            if others:
                shown.append(rest.replace(name=others, annotation=Any))
            else:
                function = _taking_only({each.name for each in shown} - {"self"}, function)
            vars(function)["__signature__"] = signature.replace(parameters=shown)
            return function

        return decorate


def _refuse_unknown(given: Collection[str], known: Collection[str]) -> None:
    if unknown := [name for name in given if name not in known]:
        raise TypeError(
            f"There is no option {min(unknown)!r} here; use one of {', '.join(sorted(known))}."
        )


def _taking_only(names: set[str], function: Function) -> Function:
    @functools.wraps(function)
    def checked(*values: Unchecked, **options: Unchecked) -> Any:
        if not names.issuperset(options):
            _refuse_unknown(options, names)
        return function(*values, **options)

    return cast(Function, checked)


def cached_check(check: Callable[..., Result]) -> Callable[..., Result]:
    """Caches `check` by its arguments, since validating options costs more than tokenizing a short
    text.
    """
    cached = functools.lru_cache(8, typed=True)(check)

    def checked(*values: Unchecked, **options: Unchecked) -> Result:
        try:
            return cached(*values, **options)
        except TypeError:
            pass  # An argument is unhashable, or else `check` raises the same error below.
        options = {k: tuple(v) if type(v) is list else v for k, v in options.items()}
        try:
            hash((values, *options.values()))
        except TypeError:
            return check(*values, **options)
        return cached(*values, **options)

    return checked
