"""Folders whose files are named for their splits, as the `datasets` library names them."""

import re
from collections.abc import Mapping, Sequence

from tf_bertprep._base.messages import warn
from tf_bertprep.corpus.formats import names
from tf_bertprep.corpus.options import Options

_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "dev", "val"], "validation"),
    **dict.fromkeys(["test", "testing", "eval", "evaluation"], "test"),
}
_BETWEEN_WORDS = re.compile(r"[-._ 0-9]+")


def _by_split(paths: Sequence[str]) -> dict[str | None, list[str]]:
    """The first folder or file that has such a word decides, below the one that holds them all."""
    found: dict[str | None, list[str]] = {}
    for path, relative in zip(paths, names.relative(list(paths)), strict=True):
        steps = (_BETWEEN_WORDS.split(step) for step in relative.lower().split("/"))
        told = next(
            filter(None, ({_SPLITS[w] for w in step if w in _SPLITS} for step in steps)), set()
        )
        found.setdefault(told.pop() if len(told) == 1 else None, []).append(path)
    return found


def choose(source: str, paths: list[str], options: Options) -> tuple[list[str], bool]:
    """Returns the files to read, and whether they are the split with no hash to divide them."""
    splits = _by_split(paths)
    named = [f"{files[0]} is for {split}" for split, files in splits.items() if split]
    if len(named) < 2:
        return paths, False
    if None in splits or "train" not in splits:
        odd = f", and {splits[None][0]} for none" if None in splits else ""
        raise ValueError(
            f"{source} has files that are named for splits: {', '.join(named)}{odd}. Pass a glob "
            "or a list of just the files to read."
        )
    if options.split is None:
        raise ValueError(
            f"{source} has files that are named for splits: {', '.join(named)}. Pass "
            "split='train' or split='validation', or name the files to read."
        )
    if "validation" not in splits:
        return splits["train"], False
    if options.validation_rate != Options.validation_rate:
        raise ValueError(
            f"validation_rate={options.validation_rate} does nothing, since {source} has its own "
            f"validation files, such as {splits['validation'][0]}; drop it."
        )
    return splits[options.split], True


def agree(by_name: Mapping[str, bool], named: Sequence[str]) -> bool:
    """Takes whether each argument is split by its names, and the files that were named in full."""
    splits = _by_split(named)
    if held_out := "train" in splits and (splits.get("test") or splits.get("validation")):
        warn(
            f"{held_out[0]} is read like {splits['train'][0]}, since both are named in full. To "
            "keep it apart, pass their folder, with split='train'."
        )
    if len(set(by_name.values())) > 1:
        own, other = (next(k for k, v in by_name.items() if v is each) for each in (True, False))
        raise ValueError(
            f"{own} has its own validation files and {other} has none; give them weights, so that "
            "each is split in its own way."
        )
    return any(by_name.values())
