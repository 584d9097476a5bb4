"""Writes an export's folder safely: never a partial model, and never over unrelated files."""

import contextlib
import json
import os
import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path

from tf_bertprep._base import file_system
from tf_bertprep.serving import warm_up

_FORMAT_VERSION = 3
_MARKER = "assets.extra/tf_bertprep.json"
_GRAPH = "saved_model.pb"


class ModelFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = file_system.absolute(path).rstrip("/") or "/"

    def check_replaceable(self) -> None:
        """Raises unless the folder is new, empty or an unmodified export. The warm-up file may have
        been replaced.
        """
        if not file_system.exists(self._path):
            return
        if not file_system.is_folder(self._path):
            raise FileExistsError(f"{self._path} is a file; choose a new or empty folder.")
        digests = self._recorded_digests()
        for name in file_system.tree(self._path):
            if digests and name in (_MARKER, warm_up.FILE):
                continue
            path = os.path.join(self._path, name)
            if name not in digests or digests[name] != file_system.sha256(path):
                raise FileExistsError(
                    f"{self._path} holds {name}, which is not from an export; "
                    "choose a new or empty folder."
                )

    def _recorded_digests(self) -> Mapping[str, str]:
        with contextlib.suppress(FileNotFoundError, ValueError, TypeError, KeyError):
            marker = json.loads(file_system.read_text(os.path.join(self._path, _MARKER), 2**20))
            if marker["format"] <= _FORMAT_VERSION:
                return {**marker["sha256"]}
        return {}

    def write(self, source: Path, portable: bool) -> None:
        """Adds the marker file of checksums to the model in `source`, and copies the model here."""
        files = (file for file in source.rglob("*") if file.is_file())
        contents = {str(file.relative_to(source)): file for file in files}
        digests = {name: file_system.sha256(str(file)) for name, file in contents.items()}
        marker = {"format": _FORMAT_VERSION, "portable": portable, "sha256": digests}
        contents[_MARKER] = source / _MARKER
        contents[_MARKER].write_text(json.dumps(marker, indent=2, sort_keys=True))
        if file_system.exists(self._path) or file_system.is_url(self._path):
            stale = set(self._recorded_digests()) - set(contents)
            _write_files(self._path, contents)
            for name in stale.intersection(file_system.tree(self._path)):
                file_system.remove(os.path.join(self._path, name))
            return
        # The staging folder is hidden and not numeric, so that TF Serving does not take it for a
        # new version of the model.
        parent, name = os.path.split(os.path.realpath(self._path))
        file_system.make_folder(parent)
        staged = os.path.join(parent, f".{name}.{uuid.uuid4().hex}")
        try:
            _write_files(staged, contents)
            file_system.rename(staged, os.path.join(parent, name))
        finally:
            file_system.remove(staged)


def _write_files(folder: str, contents: Mapping[str, Path]) -> None:
    """Writes every file under a temporary name, and then renames them. saved_model.pb is renamed
    last, since its presence makes the folder a model.
    """
    with contextlib.ExitStack() as moves:
        for name in sorted(contents, key=lambda name: name != _GRAPH):
            path = os.path.join(folder, name)
            file_system.make_folder(os.path.dirname(path))
            file = moves.enter_context(file_system.replacing(path))
            with contents[name].open("rb") as content, file_system.naming(path):
                shutil.copyfileobj(content, file)
                file.flush()
