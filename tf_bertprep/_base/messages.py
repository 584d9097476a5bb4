"""Helpers for warnings and error messages."""

import contextlib
import os
import re
import sys
import warnings
from collections.abc import Iterator

from tf_bertprep._base import arguments

# The stack frames that `warn` skips: this package's, and those of `contextlib`, which wraps calls
# under `presenting_errors`.
_OWN_FRAMES = (os.path.dirname(os.path.dirname(__file__)) + os.sep, contextlib.__file__)
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def presentable(text: str) -> str:
    """Makes text safe to print: removes secrets from URLs, and escapes terminal control
    characters.
    """
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], arguments.without_secrets(text))


@contextlib.contextmanager
def presenting_errors() -> Iterator[None]:
    """Applies `presentable` to any error raised inside. Every public call that takes paths uses
    it.
    """
    try:
        yield
    except Exception as error:
        error.args = tuple(presentable(each) if type(each) is str else each for each in error.args)
        if isinstance(error, OSError) and isinstance(error.filename, str):
            error.filename = arguments.without_secrets(error.filename)
        # A library's exception may hold a URL in any attribute, so a cause that leaks one is
        # dropped.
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
    """Issues a warning that points at the user's line, the first frame outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_OWN_FRAMES):
        frame, level = frame.f_back, level + 1
    warnings.warn(presentable(message), stacklevel=level)


def check_format(subject: str, version: object, known: int) -> None:
    """Refuses a stored format version that is not between 1 and `known`."""
    if version not in range(1, known + 1):
        raise ValueError(
            f"{subject} has format {arguments.describe(version)} and this release reads format "
            f"{known}; upgrade tf_bertprep."
        )
