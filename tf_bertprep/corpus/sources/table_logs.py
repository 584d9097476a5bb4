"""Refuses tables such as Delta Lake's, in which only a log says which files are current."""

import contextlib
import os
import re
from collections.abc import Iterable

from tf_bertprep._base import file_system

_LOG_FOLDERS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "_spark_metadata": "Spark"}
_LOG_FILES = re.compile(r"(?P<Iceberg>.*\.metadata\.json)|(?P<Databricks>_committed_.*)")


def refuse_any_in(folder: str, names: Iterable[str]) -> None:
    for name in names:
        log = _LOG_FILES.fullmatch(name)
        if tool := log.lastgroup if log else _LOG_FOLDERS.get(name):
            raise ValueError(
                f"{folder} is part of a table of {tool}, as {name} shows, and its files keep rows "
                "that were deleted or replaced; pass the list of current files or the Arrow table "
                "that its own library gives."
            )


def refuse_any_above(folder: str) -> None:
    """Refuses a folder inside such a table. The log lies above the partitions, such as `year=2020`,
    and beside Iceberg's `data`.
    """
    above, name = os.path.split(folder)
    refuse_any_in(above, [name])
    # An account may be allowed to read the folder alone.
    with contextlib.suppress(PermissionError):
        while "=" in name:
            logs = (log for log in _LOG_FOLDERS if file_system.exists(os.path.join(above, log)))
            refuse_any_in(above, logs)
            above, name = os.path.split(above)
        if name == "data" and file_system.is_folder(metadata := os.path.join(above, "metadata")):
            refuse_any_in(above, file_system.entries(metadata))
