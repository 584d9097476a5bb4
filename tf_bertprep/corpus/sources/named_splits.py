"""Divides files into splits by their names, and chooses the split to read."""

import collections
import os
import re
from collections.abc import Iterable, Mapping, Sequence

from tf_bertprep.corpus import split_names
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.sources.cards import Splits
from tf_bertprep.corpus.split_names import is_held_out, roles_in

_SHARD = re.compile(r"(\w+(?:\.\w+)*)-\d{5}-of-\d{5}")
_OTHERWISE = "pass a glob or a list of just the files to read, or split='all' to read every one."


def shard_names(paths: Iterable[str], wanted: str | None) -> set[tuple[str, str]]:
    """Returns the folder and the name of each series of shards that stands for a split.

    A series that is alone in its folder, such as `part-00000-of-00002`, may have any name.
    """
    series = collections.defaultdict(set)
    for folder, name in map(os.path.split, paths):
        if shard := _SHARD.match(name):
            series[folder].add(shard[1])
    return {
        (folder, name)
        for folder, names in series.items()
        for name in names
        if len(names) > 1 or name == wanted or roles_in(name)
    }


def by_name(
    steps: Mapping[str, Sequence[str]], series: set[tuple[str, str]], options: Options
) -> Splits:
    """Divides files into splits by name. `steps` maps each file of one argument to the components
    of its path that might name a split.
    """
    splits: Splits = {}
    # For each split, a file from each place that names it: a folder, and a way of naming.
    places: dict[str, dict[tuple[str, ...], str]] = collections.defaultdict(dict)
    for path, own in steps.items():
        roles = [roles_in(step) for step in own]
        first = next((index for index, found in enumerate(roles) if found), len(own) - 1)
        if "train" in roles[first] and len(set().union(*roles)) > 1:
            raise ValueError(f"{path} is named both for training and as held out; {_OTHERWISE}")
        split, way = min(roles[first], default=None), "file" if first == len(own) - 1 else "folder"
        shard = _SHARD.match(own[-1])
        if way == "file" and shard and (os.path.dirname(path), shard[1]) in series:
            split, way = shard[1], "shards"
        splits.setdefault(split, []).append(path)
        if split:
            places[split].setdefault((way, *own[:first]), path)
    if None in splits and list(places) == ["train"]:
        # "train" in only some names is chance, unless `datasets` would read just those files.
        has_shards = any(way == "shards" for way, *_ in places["train"])
        is_exact = any("train" in "/".join(steps[path]) for path in splits["train"])
        if not has_shards and not (is_exact and options.split):
            return {None: list(steps)}
    if None in splits and places:
        raise _refusal(splits, _OTHERWISE)
    for split, (one, *others) in ((split, each.values()) for split, each in places.items()):
        if others:
            raise ValueError(
                f"{one} and {others[0]} are both for {split}, in two places that may hold the same "
                "text; pass the folder to read, or a list of such folders, or split='all'."
            )
    return splits


def choose(splits: Splits, options: Options, is_asked_for: bool) -> tuple[list[str], bool]:
    """Returns the files to read, and whether they are the whole split, so no hash divides them.

    `is_asked_for` says that the arguments themselves name the files, or their split.
    """
    wanted, present = options.split, [split for split, paths in splits.items() if paths]
    named = [split for split in splits if split]
    every_file = [path for paths in splits.values() for path in paths]
    if wanted == split_names.ALL:
        return every_file, True
    if not present:
        raise _incomplete(named[0])
    if None in splits:
        if len(named) > 1 or any(map(is_held_out, named)):
            raise _refusal(splits, _OTHERWISE)
        return every_file, False
    if wanted is None and len(present) == 1 and (is_asked_for or not is_held_out(present[0])):
        return every_file, False

    def meant_by(name: str | None) -> str | None:
        alike = [split for split in named if roles_in(split) == {name}]
        return name if name in named else alike[0] if len(alike) == 1 else None

    training = named[0] if len(named) == 1 and not is_held_out(named[0]) else meant_by("train")
    has_validation = any("validation" in roles_in(split) for split in named)
    is_hashed = wanted in split_names.HASHED and not has_validation
    if (chosen := training if is_hashed else meant_by(wanted)) is None:
        choices = " or ".join(f"split={split!r}" for split in named)
        unknown = f"none is {wanted!r}, so " if wanted else ""
        raise _refusal(splits, f"{unknown}pass {choices}, or split='all' to read every one.")
    if not splits[chosen]:
        raise _incomplete(chosen)
    if not is_hashed and options.validation_rate != Options.validation_rate:
        raise _refusal(splits, "it has its own validation files, so drop validation_rate=.")
    held_out = {path for split in named if is_held_out(split) for path in splits[split]}
    if not is_held_out(chosen) and (shared := held_out.intersection(splits[chosen])):
        raise ValueError(
            f"{min(shared)} is both for {chosen} and held out; mend the folder's card."
        )
    return splits[chosen], not is_hashed


def _incomplete(split: str) -> FileNotFoundError:
    return FileNotFoundError(
        f"The folder names the split {split!r}, and lacks files of it; download them, or mend the "
        "dataset's card."
    )


def _refusal(splits: Splits, remedy: str) -> ValueError:
    told = [f"{paths[0]} for {split or 'none'}" for split, paths in splits.items() if paths]
    return ValueError(
        f"The corpus has files that are named for splits ({', '.join(told)}); {remedy}"
    )
