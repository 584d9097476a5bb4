"""Finds the files that paths, folders and globs mean. A folder is read as its writer reads it."""

import collections
import dataclasses
import fnmatch
import functools
import os
import re
from collections.abc import Sequence

from fsspec.utils import glob_translate

from tf_bertprep._base import file_system
from tf_bertprep._base.file_system import Entry
from tf_bertprep._base.messages import warn
from tf_bertprep.corpus import manifest
from tf_bertprep.corpus.formats import names
from tf_bertprep.corpus.options import CorpusFormat, Options
from tf_bertprep.corpus.sources import named_splits

_WILDCARD = re.compile(r"[*?[]")
_ASIDE = re.compile(r"[._].*|.*~|readme.*|license(\..*)?", re.IGNORECASE | re.DOTALL)
_METADATA = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json")
_TABLE_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}
_TOOLING = """.py .sh .ipynb .yaml .yml .toml .cfg .ini .lock .log .bib .cff .md5 .sha256 .png .jpg
.jpeg .gif .svg"""
_BACKUP = re.compile(r"\.(bak|old|orig|backup|tmp)$", re.IGNORECASE)
_FEW_FILES = 8
_PREPARED = "the output of `prepare`"


@dataclasses.dataclass
class Found:
    entries: dict[str, Entry] = dataclasses.field(default_factory=dict)
    sources: dict[str, str] = dataclasses.field(default_factory=dict)  # What found each file.
    left_out: dict[str, str] = dataclasses.field(default_factory=dict)  # And why.
    is_split_by_name: bool = False  # The files are those of the split, so no hash divides them.
    follows_a_tools_list: bool = False  # Files of data are left out, by their names or a list.


def find(given: Sequence[str], options: Options) -> Found:
    """A file that is named in full is always read."""
    found, by_name, named, seen, repeats = Found(), {}, [], set(), []
    real_folder = functools.cache(os.path.realpath)
    for source in given:
        path = file_system.pinned(file_system.absolute(source))
        own = file_system.entry(path)
        if own and own.kind != "directory":
            entries, by_name[source] = {path: own}, False
            named.append(path)
        else:
            entries = _below(source, path, bool(own), found)
            entries, by_name[source] = _data_among(source, entries, options, found)
        for path, entry in entries.items():
            folder, name = os.path.split(path)
            real = path if file_system.is_url(path) else os.path.join(real_folder(folder), name)
            real = os.path.realpath(real) if os.path.islink(real) else real
            if real not in seen:
                seen.add(real)
                found.entries[path], found.sources[path] = entry, source
            else:
                repeats.append(path)
    if repeats:
        warn(
            f"{repeats[0]} is in the corpus twice, by its name or a link, and is read once. To "
            "read it more often, give the sources weights."
        )
    found.is_split_by_name = named_splits.agree(by_name, named)
    found.left_out = {k: v for k, v in found.left_out.items() if k not in found.entries}
    return found


def _below(source: str, path: str, is_folder: bool, found: Found) -> dict[str, Entry]:
    """Returns the files of a folder or a glob, less those of housekeeping."""
    wildcard = None if is_folder else _WILDCARD.search(file_system.split_query(path)[0])
    start = path.rfind("/", 0, wildcard.start()) + 1 if wildcard else len(path)
    root, pattern = path[:start], path[start:].strip("/")
    if not is_folder and not (wildcard and file_system.is_folder(root)):
        raise FileNotFoundError(f"No file matches {source!r}; check the path.")
    asked = pattern.split("/") if pattern else []
    matches = re.compile(glob_translate(pattern) if pattern else "").match

    def is_aside(name: str) -> bool:
        is_asked_for = (_ASIDE.fullmatch(each) and fnmatch.fnmatch(name, each) for each in asked)
        return bool(_ASIDE.fullmatch(name)) and not any(is_asked_for)

    def may_hold_matches(folder: str) -> bool:
        steps = folder.split("/")
        fixed = asked[: asked.index("**")] if "**" in asked else asked
        return not is_aside(steps[-1]) and all(map(fnmatch.fnmatchcase, steps, fixed))

    tree = file_system.tree(root, may_hold_matches)
    inside: dict[str, set[str]] = collections.defaultdict(set)
    for steps in (name.split("/") for name in tree):
        for end, step in enumerate(steps):
            inside["/".join(steps[:end])].add(step)
    hidden_by = functools.cache(
        lambda folder: _unlisted(os.path.join(root, folder), inside[folder], found)
    )

    kept = []
    for name, entry in tree.items():
        steps = name.split("/")
        prefixes = ["/".join(steps[:end]) for end in range(len(steps) + 1)]
        if (match := next(filter(matches, prefixes[1:]), None)) is None:
            continue
        for folder, step, prefix in zip(prefixes, steps, prefixes[1:], strict=False):
            reason = hidden_by(folder).get(step)
            if not reason and is_aside(step):
                reason = "hidden, temporary, a README or a licence"
            if reason:
                place = folder if reason == _PREPARED else prefix
                found.left_out[os.path.join(root, place).rstrip("/")] = reason
                break
        else:
            if entry.kind != "directory":
                kept.append((match, steps, os.path.join(root, name), entry))
    if not kept:
        _refuse_nothing(
            source, {k: v for k, v in found.left_out.items() if f"{k}/".startswith(root)}
        )
    return {path: entry for _, _, path, entry in sorted(kept)}


def _unlisted(folder: str, inside: set[str], found: Found) -> dict[str, str]:
    """Returns the names that the folder's own tool would not read as data, and why."""
    if manifest.is_claimed(folder.rstrip("/"), inside):
        return dict.fromkeys(inside, _PREPARED)
    tool = next((tool for log, tool in _TABLE_LOGS.items() if log in inside), None)
    if tool or any(name.endswith(".metadata.json") for name in inside):
        raise ValueError(
            f"{folder} is part of a table of {tool or 'Iceberg'}, whose files keep rows that were "
            "deleted or replaced; read it with its own library, and pass the Arrow table."
        )
    unlisted = dict.fromkeys(inside.intersection(_METADATA), "a library's own file")
    if {"state.json", "dataset_info.json"} <= inside:
        state = manifest.read(os.path.join(folder, "state.json"))
        listed = {each["filename"] for each in state.get("_data_files", ())}
        if lost := listed - inside:
            raise FileNotFoundError(f"{folder} lacks {min(lost)}, which its state.json lists.")
        unlisted |= dict.fromkeys(inside - listed, "not listed in state.json")
        found.follows_a_tools_list |= any(name.startswith("data-") for name in unlisted)
    return unlisted


def _data_among(
    source: str, entries: dict[str, Entry], options: Options, found: Found
) -> tuple[dict[str, Entry], bool]:
    """Also returns whether their names have made the split."""
    parsed = {path: names.parsed(path) for path in entries}
    _refuse_copies(parsed)
    for path in _tooling(parsed, options.corpus_format):
        found.left_out[path] = "a script, a setting or a picture beside records"
        del parsed[path]
    chosen, is_by_name = named_splits.choose(source, list(parsed), options)
    found.follows_a_tools_list |= len(chosen) < len(parsed)
    found.left_out |= dict.fromkeys(parsed.keys() - chosen, "of another split, by its name")
    return {path: entries[path] for path in chosen}, is_by_name


def _tooling(paths: dict[str, names.Name], corpus_format: CorpusFormat | None) -> list[str]:
    """Returns the scripts and the like beside records. Refuses a file of an unclear kind."""
    if corpus_format is None:
        records = [path for path, name in paths.items() if name.format not in (None, "text")]
        others = [path for path, name in paths.items() if name.format is None]
    else:
        alike = ("json", "jsonl") if corpus_format.startswith("json") else (corpus_format,)
        records = [
            path for path, name in paths.items() if name.format in alike and name.format != "text"
        ]
        others = [path for path, name in paths.items() if name.suffix and name.format not in alike]
    if not records:
        return []
    unclear = [path for path in others if paths[path].suffix not in _TOOLING.split()]
    if unclear or len(others) > max(_FEW_FILES, len(records)):
        raise ValueError(
            f"{(unclear or others)[0]} is of another kind than {records[0]}, so it is unclear "
            "whether it is text to train on; pass a glob for each kind that is, as in "
            "['corpus/**/*.md', 'corpus/**/*.jsonl']."
        )
    return others


def _refuse_copies(paths: dict[str, names.Name]) -> None:
    first_with: dict[str, str] = {}
    for path in paths:
        name = names.parsed(_BACKUP.sub("", path))
        stem = name.unpacked[: -len(name.suffix)] + "/" if name.format else name.unpacked
        if (other := first_with.setdefault(stem, path)) != path:
            raise ValueError(
                f"{path} looks like a copy of {other}, and their text would be read twice; "
                "remove one, or name in full each file to read."
            )


def _refuse_nothing(source: str, left_out: dict[str, str]) -> None:
    if not left_out:
        raise FileNotFoundError(f"No file matches {source!r}; check the path.")
    path, reason = next(iter(left_out.items()))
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
        f"No file matches {source!r} except those left out, such as {path} ({reason}); name a file "
        "in full to read it."
    )
