"""Lists the files of one path, folder or glob, without READMEs and the like."""

import collections
import dataclasses
import fnmatch
import functools
import os
import re
from collections.abc import Collection

from fsspec.utils import glob_translate

from tf_bertprep._base import file_system
from tf_bertprep._base.file_system import FolderEntry
from tf_bertprep.corpus import manifest
from tf_bertprep.corpus.sources import cards, table_logs

_WILDCARD = re.compile(r"[*?[]")
# Names that are never data.
_NOT_DATA = re.compile(
    r"(?is)\..*|.*~|(readme|licen[cs]e)(\.md|\.rst|\.txt)?|_SUCCESS|_temporary"
    r"|(config|dataset_infos?|dataset_dict)\.json"
)
# Names that are housekeeping to some tools, and data to others.
_DOUBTFUL = re.compile(r"(?is)_.*|readme.*|licen[cs]e\..*|(vocab|merges|requirements)\.txt")
_HOUSEKEEPING = "hidden, temporary, a README, a licence or a tool's own file"
_PREPARED = "the output of `prepare`"


class NoMatchError(FileNotFoundError):
    """An argument names no file or folder at all, so it may be a text that was taken for a path."""


def _no_match(source: str) -> NoMatchError:
    return NoMatchError(f"No file matches {source!r}; check the path.")


@dataclasses.dataclass
class Listing:
    source: str  # The path or glob exactly as the user gave it.
    path: str  # The path of the file or folder, or of the folder where the glob begins.
    pattern: str = ""
    entries: dict[str, FolderEntry] = dataclasses.field(default_factory=dict)
    # Maps each path that is left out to the reason.
    left_out: dict[str, str] = dataclasses.field(default_factory=dict)
    # For each file that may be data after all, the path whose name put it in doubt.
    doubtful: dict[str, str] = dataclasses.field(default_factory=dict)
    # Maps each folder's path to the names of all files and folders in it.
    folders: dict[str, set[str]] = dataclasses.field(default_factory=dict)

    @property
    def is_file(self) -> bool:
        return self.path in self.entries


def of(source: str) -> Listing:
    path = file_system.pinned(file_system.absolute(source))
    own = file_system.entry(path)
    if own and own.kind != "directory":
        table_logs.refuse_any_in(os.path.dirname(path), [os.path.basename(path)])
        return Listing(source, path, entries={path: own})
    listing = Listing(source, path.rstrip("/") or "/") if own else _of_glob(source, path)
    table_logs.refuse_any_above(listing.path)
    _fill(listing)
    if not listing.entries and not listing.doubtful:
        _refuse_nothing(listing)
    return listing


def _of_glob(source: str, path: str) -> Listing:
    """Splits a glob into its starting folder and its pattern. Brackets in the name of a folder that
    exists, such as the working directory, are not a wildcard.
    """
    for wildcard in _WILDCARD.finditer(file_system.split_query(path)[0]):
        start, end = path.rfind("/", 0, wildcard.start()), path.find("/", wildcard.start())
        if end < 0 or file_system.is_url(path) or not os.path.isdir(path[:end]):
            if file_system.is_folder(path[: start + 1]):
                return Listing(source, path[:start] or "/", path[start:].strip("/"))
            break
    raise _no_match(source)


def _fill(listing: Listing) -> None:
    root, asked = os.path.join(listing.path, ""), listing.pattern.split("/")
    fixed = [*asked, "**"][: [*asked, "**"].index("**")] if listing.pattern else []
    matches = re.compile(glob_translate(listing.pattern or "*")).match

    @functools.cache
    def is_among(kind: re.Pattern[str], name: str) -> bool:
        """Whether the name matches the regex `kind`, and the glob does not ask for such names
        itself, as `.*` does.
        """
        is_asked_for = (kind.fullmatch(each) and fnmatch.fnmatch(name, each) for each in asked)
        return bool(kind.fullmatch(name)) and not any(is_asked_for)

    def may_hold_matches(folder: str) -> bool:
        steps = folder.split("/")
        return not is_among(_NOT_DATA, steps[-1]) and all(map(fnmatch.fnmatchcase, steps, fixed))

    tree = file_system.tree(root, may_hold_matches)
    folders = listing.folders = collections.defaultdict(set)
    for steps in (name.split("/") for name in tree):
        for end, step in enumerate(steps):
            folders["/".join([root[:-1], *steps[:end]])].add(step)
    unlisted = functools.cache(lambda folder: _unlisted(folder, folders[folder]))

    kept = []
    for name, entry in tree.items():
        steps = name.split("/")
        prefixes = ["/".join(steps[: end + 1]) for end in range(len(steps))]
        if (match := next(filter(matches, prefixes), None)) is None:
            continue
        for path, step in zip((root + prefix for prefix in prefixes), steps, strict=True):
            folder = path.rpartition("/")[0]
            reason = unlisted(folder).get(step)
            if not reason and (is_among(_NOT_DATA, step) or is_among(_DOUBTFUL, step)):
                reason = _HOUSEKEEPING
                if not any(is_among(_NOT_DATA, each) for each in steps):
                    listing.doubtful[root + name] = path
            if reason:
                listing.left_out[folder if reason == _PREPARED else path] = reason
                break
        else:
            if entry.kind != "directory":
                kept.append((match, steps, root + name, entry))
    listing.entries = {path: entry for _, _, path, entry in sorted(kept)}


def _unlisted(folder: str, inside: Collection[str]) -> dict[str, str]:
    """Returns the names that the folder's own tool would not read as data, and why."""
    if manifest.is_claimed(folder, inside):
        return dict.fromkeys(inside, _PREPARED)
    table_logs.refuse_any_in(folder, inside)
    if "state.json" not in inside or "dataset_info.json" not in inside:
        return {}
    listed = cards.saved_files(folder)
    if lost := listed.difference(inside):
        raise FileNotFoundError(
            f"{folder} lacks {min(lost)}, which its state.json lists; copy the dataset again."
        )
    return {name: "not listed in state.json" for name in inside if name not in listed}


def _refuse_nothing(listing: Listing) -> None:
    if not listing.left_out:
        raise _no_match(listing.source)
    path, reason = next(iter(listing.left_out.items()))
    if reason == _PREPARED and manifest.kind_of(path) == manifest.STORE:
        raise ValueError(
            f"{path} is a token store; pass its own folder, on a local disk, alone or with other "
            "sources by weight, as in {store: 3, other: 1}."
        )
    if reason == _PREPARED:
        raise ValueError(
            f"{path} is {_PREPARED}, which holds examples and no text; read it with load_shards, "
            "pass the corpus that it was made from, or see its manifest.json for its counts."
        )
    raise FileNotFoundError(
        f"No file matches {listing.source!r} except those left out, such as {path} ({reason}); "
        "name a file in full to read it."
    )
