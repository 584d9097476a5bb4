"""The folder that `export` writes: never half a model, and never over another's files."""

import contextlib
import hashlib
import json
import os
import uuid
from collections.abc import Mapping

from tf_bertprep._base import file_system

_FORMAT_VERSION = 1
_MARKER = "assets.extra/tf_bertprep.json"
_GRAPH = "saved_model.pb"


class ModelFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = file_system.absolute(path).rstrip("/") or "/"

    def check_replaceable(self) -> None:
        """Refuses unless every file here is as an export wrote it."""
        if not file_system.exists(self._path):
            return
        if not file_system.is_folder(self._path):
            raise FileExistsError(f"{self._path} is a file; choose a new or empty folder.")
        digests = self._recorded_digests()
        for name in file_system.tree(self._path):
            path = os.path.join(self._path, name)
            if name not in digests or (
                name != _MARKER and digests[name] != file_system.sha256(path)
            ):
                raise FileExistsError(
                    f"{self._path} holds {name}, which is not from an export; "
                    "choose a new or empty folder."
                )

    def _recorded_digests(self) -> Mapping[str, str]:
        with contextlib.suppress(FileNotFoundError, ValueError, TypeError, KeyError):
            marker = json.loads(file_system.read_text(os.path.join(self._path, _MARKER), 2**20))
            if marker["format"] == _FORMAT_VERSION:
                return {**marker["sha256"], _MARKER: ""}
        return {}

    def write(self, contents: Mapping[str, bytes], portable: bool) -> None:
        digests = {name: hashlib.sha256(data).hexdigest() for name, data in contents.items()}
        marker = {"format": _FORMAT_VERSION, "portable": portable, "sha256": digests}
        contents = {**contents, _MARKER: json.dumps(marker, indent=2, sort_keys=True).encode()}
        if file_system.exists(self._path) or file_system.is_url(self._path):
            return _write_files(self._path, contents)
        # Hidden, and not a number, so that a server watching the parent takes it for no version.
        parent, name = os.path.split(os.path.realpath(self._path))
        file_system.make_folder(parent)
        staged = os.path.join(parent, f".{name}.{uuid.uuid4().hex}")
        try:
            _write_files(staged, contents)
            return file_system.rename(staged, os.path.join(parent, name))
        finally:
            file_system.remove(staged)


def _write_files(folder: str, contents: Mapping[str, bytes]) -> None:
    """Writes all before it moves any into place. The graph, which is the model, moves last."""
    with contextlib.ExitStack() as moves:
        for name in sorted(contents, key=lambda name: name != _GRAPH):
            path = os.path.join(folder, name)
            file_system.make_folder(os.path.dirname(path))
            file = moves.enter_context(file_system.replacing(path))
            file.write(contents[name])
            file.flush()
