"""Imports the packages that only some users install."""

import importlib
from typing import Any


def load(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs {error.name}; run `pip install 'tf-bertprep[{extra}]'`."
        ) from error
