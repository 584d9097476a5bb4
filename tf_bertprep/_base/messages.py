"""Warnings and refusals that several parts of the package give alike."""

import os
import sys
import warnings

from tf_bertprep._base import arguments

_PACKAGE_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep


def warn(message: str) -> None:
    """Warns at the line that called into this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE_FOLDER):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def check_format(subject: str, version: object, known: int) -> None:
    """This release reads every version up to `known`."""
    if version not in range(1, known + 1):
        raise ValueError(
            f"{subject} has format {arguments.describe(version)} and this release reads format "
            f"{known}; upgrade tf_bertprep."
        )
