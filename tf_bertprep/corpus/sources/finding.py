"""Finds the files that a path, folder or glob means, and says which it leaves out."""

import fnmatch
import os
import re
from collections.abc import Iterator, Sequence

from tf_bertprep._base import file_system
from tf_bertprep.corpus.options import CorpusFormat
from tf_bertprep.corpus.read import names
from tf_bertprep.corpus.read.names import Name
from tf_bertprep.corpus.shards.folder import STORE_KEY, ShardFolder

LeftOut = dict[str, str]  # A path, and why it is not read.

_WILDCARD = re.compile(r"[*?[]")
_ASIDE = re.compile(r"[._].*|.*~|readme.*|license(\..*)?", re.IGNORECASE | re.DOTALL)
_METADATA = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json")
_OF_SAVED_DATASET = re.compile(r"state\.json|cache-.*\.arrow")
_PREPARED = "the output of `prepare`"


def find(source: str, corpus_format: CorpusFormat | None) -> tuple[list[str], LeftOut]:
    """A file that is named in full is always read."""
    path = file_system.absolute(source)
    exists = file_system.exists(path)
    if exists and not file_system.is_folder(path):
        return [path], {}
    search = _Search()
    matches = [(path, True)] if exists else search.matching(path)
    paths = [file for match, is_folder in matches for file in search.walk(match, is_folder)]
    found = search.of_one_kind({path: names.parsed(path) for path in paths}, corpus_format)
    if not found:
        _refuse_nothing(source, search.left_out)
    _refuse_copies(found)
    return list(found), search.left_out


class _Search:
    def __init__(self) -> None:
        self.left_out: LeftOut = {}
        self._visited: set[tuple[str, int]] = set()

    def matching(self, pattern: str) -> list[tuple[str, bool]]:
        if not (wildcard := _WILDCARD.search(pattern)):
            return []
        start = pattern.rfind("/", 0, wildcard.start()) + 1
        if not file_system.is_folder(pattern[:start]):
            return []
        return sorted(self._matching(pattern[:start], pattern[start:].strip("/").split("/")))

    def _matching(self, folder: str, parts: Sequence[str]) -> Iterator[tuple[str, bool]]:
        part, *rest = parts
        if part == "**" and not rest:
            yield folder, True
            return
        if not self._is_new(folder, len(parts)):
            return
        if part == "**":
            yield from self._matching(folder, rest)
        for path, is_folder in self._entries(folder, part, folders_only=bool(rest)):
            if rest:
                yield from self._matching(path, parts if part == "**" else rest)
            else:
                yield path, is_folder

    def walk(self, path: str, is_folder: bool) -> Iterator[str]:
        if not is_folder:
            yield path
        elif self._is_new(path, 0):
            for entry in self._entries(path):
                yield from self.walk(*entry)

    def _is_new(self, folder: str, parts_left: int) -> bool:
        """Links can lead in a circle."""
        visit = folder if file_system.is_url(folder) else os.path.realpath(folder), parts_left
        is_new = visit not in self._visited
        self._visited.add(visit)
        return is_new

    def _entries(
        self, folder: str, pattern: str = "*", folders_only: bool = False
    ) -> Iterator[tuple[str, bool]]:
        entries = file_system.entries(folder)
        if ShardFolder(folder).is_claimed(entries):
            self.left_out[folder.rstrip("/")] = _PREPARED
            return
        asks_for_aside = _ASIDE.fullmatch(pattern)
        for name in fnmatch.filter(entries, pattern):
            if folders_only and not entries[name]:
                continue
            path = os.path.join(folder, name)
            if _ASIDE.fullmatch(name) and not asks_for_aside:
                self.left_out[path] = "hidden, temporary, a README or a licence"
            elif name in _METADATA or (
                _METADATA[0] in entries and _OF_SAVED_DATASET.fullmatch(name)
            ):
                self.left_out[path] = "a library's own file"
            else:
                yield path, entries[name]

    def of_one_kind(
        self, paths: dict[str, Name], corpus_format: CorpusFormat | None
    ) -> dict[str, Name]:
        """Beside records, a file whose name shows no format is a script, a picture or the like."""
        formats = {path: name.format for path, name in paths.items()}
        if corpus_format is None:
            has_records = bool(set(formats.values()) - {None, "text"})
            unwanted = [path for path in paths if has_records and formats[path] is None]
        else:
            alike = {"json", "jsonl"} if corpus_format.startswith("json") else {corpus_format}
            has_records = corpus_format != "text" and bool(alike & set(formats.values()))
            others = (path for path in paths if has_records and formats[path] not in alike)
            unwanted = [path for path in others if paths[path].suffix]
        self.left_out |= dict.fromkeys(unwanted, "of another kind than the records beside it")
        return {path: name for path, name in paths.items() if path not in self.left_out}


def _refuse_nothing(source: str, left_out: LeftOut) -> None:
    if not left_out:
        raise FileNotFoundError(f"No file matches {source!r}; check the path.")
    path, reason = next(iter(left_out.items()))
    if reason == _PREPARED and ShardFolder(path).kind() == STORE_KEY:
        raise ValueError(
            f"{path} is a token store; pass its own folder alone, or mix it with other sources by "
            "weight, as in {store: 3, other: 1}."
        )
    if reason == _PREPARED:
        raise ValueError(
            f"{path} is {_PREPARED}, which holds examples and no text; read it with load_shards, "
            "pass the corpus that it was made from, or see its manifest.json for its counts."
        )
    raise FileNotFoundError(
        f"No file matches {source!r} but those left out, such as {path} ({reason}); name a file "
        "in full to read it."
    )


def _refuse_copies(paths: dict[str, Name]) -> None:
    first_with: dict[str, str] = {}
    for path, name in paths.items():
        if (other := first_with.setdefault(name.unpacked, path)) != path:
            raise ValueError(
                f"{path} looks like a compressed copy of {other}, and their text would be read "
                "twice; remove one, or name in full each file to read."
            )
