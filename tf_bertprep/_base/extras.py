"""Imports optional dependencies, with advice on installing a missing one."""

import importlib
from typing import Any


def load(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        package = module.partition(".")[0]
        if (error.name or "").partition(".")[0] != package:
            raise  # The package is installed, but one of its own dependencies is missing.
        name = package.replace("_", "-")
        raise ModuleNotFoundError(
            f"This needs {name}; run `pip install {name}`.", name=package
        ) from error
