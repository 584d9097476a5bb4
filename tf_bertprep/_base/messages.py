"""Warnings and refusals that several parts of the package give alike."""

import contextlib
import os
import re
import sys
import warnings
from collections.abc import Iterator

from tf_bertprep._base import arguments

# The package's folder, and the module whose frames `presenting_errors` puts between ours.
_OWN_FRAMES = (os.path.dirname(os.path.dirname(__file__)) + os.sep, contextlib.__file__)
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def presentable(text: str) -> str:
    """Drops the passwords and queries of URLs, and spells out what a terminal would act on."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], arguments.without_secrets(text))


@contextlib.contextmanager
def presenting_errors() -> Iterator[None]:
    """Makes the message of any error presentable. Every public call that takes paths uses it."""
    try:
        yield
    except Exception as error:
        error.args = tuple(presentable(each) if type(each) is str else each for each in error.args)
        if isinstance(error, OSError) and isinstance(error.filename, str):
            error.filename = arguments.without_secrets(error.filename)
        # A client's own error may hold a URL anywhere, so it cannot be cleaned, only left out.
        if _shows_secrets(error.__cause__ or error.__context__):
            error.__cause__ = error.__context__ = None
        if _shows_secrets(error):
            raise OSError(presentable(f"{type(error).__name__}: {error}")) from None
        raise


def _shows_secrets(error: BaseException | None) -> bool:
    return error is not None and (
        arguments.without_secrets(str(error)) != str(error)
        or _shows_secrets(error.__cause__ or error.__context__)
    )


def warn(message: str) -> None:
    """Warns at the line that called into this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_OWN_FRAMES):
        frame, level = frame.f_back, level + 1
    warnings.warn(presentable(message), stacklevel=level)


def check_format(subject: str, version: object, known: int) -> None:
    """This release reads every version up to `known`."""
    if version not in range(1, known + 1):
        raise ValueError(
            f"{subject} has format {arguments.describe(version)} and this release reads format "
            f"{known}; upgrade tf_bertprep."
        )
