"""Reads a folder's splits from a dataset card, `dataset_dict.json` or `dataset_info.json`."""

import glob
import os
import posixpath
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import msgspec
from fsspec.utils import glob_translate

from tf_bertprep._base import file_system

# Maps each split's name to its files or glob patterns. The key None holds files of no split.
Splits = dict[str | None, list[str]]
Shape = TypeVar("Shape")

_CARD_FILES = (".huggingface.yaml", "README.md", "Readme.md", "readme.md", "README.MD")
_MAX_CARD_BYTES = 2**24
# The other settings of a config, such as `filters` or `skiprows`, change its documents.
_KNOWN_SETTINGS = frozenset(
    "config_name data_files data_dir default delimiter description features sep version".split()  # noqa: SIM905
)


class _SavedFile(msgspec.Struct):
    filename: str


class _State(msgspec.Struct):
    files: list[_SavedFile] = msgspec.field(name="_data_files")


class _NamedSplit(msgspec.Struct):
    name: str


class _Info(msgspec.Struct):
    splits: list[str | _NamedSplit] | dict[str, Any] | None = None


class _SplitFiles(msgspec.Struct):
    split: str
    path: str | list[str]


class _Config(msgspec.Struct):
    # YAML parses a name such as 2020 as a number, and `no` as a bool.
    config_name: str | int | float | bool
    data_files: str | list[str | _SplitFiles] | None = None
    data_dir: str | None = None
    default: bool = False


class Card(NamedTuple):
    path: str
    # Maps each config's name to its splits' glob patterns. If the dataset card has no configs, the
    # only key is "".
    configs: Mapping[str, Splits]
    default: str | None
    unknown_settings: Mapping[str, Collection[str]] = {}  # For each config, its unsupported keys.

    @property
    def has_configs(self) -> bool:
        return "" not in self.configs

    def files_of(self, config: str | None, paths: Sequence[str]) -> Splits:
        """Divides the files of a config, or of the default one, into its splits."""
        return {split: self._matching(own, paths) for split, own in self._patterns(config).items()}

    def incomplete_splits(self, config: str | None, paths: Collection[str]) -> list[str | None]:
        """Returns the splits for which the card names a file that is not among `paths`."""
        folder = os.path.dirname(self.path)
        return [
            split
            for split, patterns in self._patterns(config).items()
            if any(not glob.has_magic(p) and f"{folder}/{p}" not in paths for p in patterns)
        ]

    def config_with(self, paths: Sequence[str], source: str) -> str | None:
        """Returns a config that has all of these files, or None if no config has any of them.
        Refuses files of which only some belong to one config.
        """
        patterns = {name: list(chain(*splits.values())) for name, splits in self.configs.items()}
        if not self._matching(list(chain(*patterns.values())), paths):
            return None
        for name in sorted(patterns, key=lambda name: name != self.default):
            if all(map(self._regex(patterns[name]).match, paths)):
                return name
        raise ValueError(
            f"{source} has files that {self.path} lists, and others that are not of one config "
            f"with them; pass the folder, and if it has several configs, {self._advice()}."
        )

    def _patterns(self, config: str | None) -> Splits:
        name = config if self.has_configs and config is not None else self.default
        if name is None or name not in self.configs:
            fault = "no default config" if name is None else f"no config {name!r}"
            raise ValueError(f"{self.path} has {fault}; {self._advice()}.")
        if unknown := self.unknown_settings.get(name):
            raise ValueError(
                f"{self.path} gives the config {name!r} the setting {min(unknown)!r}, which is not "
                "followed here; pass the split that `datasets.load_dataset` gives."
            )
        return self.configs[name]

    def _advice(self) -> str:
        names = list(self.configs)
        more = f" and {len(names) - 20} more" if len(names) > 20 else ""
        return f"choose with config= among {', '.join(map(repr, names[:20]))}{more}"

    def _regex(self, patterns: Sequence[str]) -> re.Pattern[str]:
        choices = "|".join(map(glob_translate, patterns)) or "$^"
        return re.compile(f"{re.escape(os.path.dirname(self.path))}/(?:{choices})")

    def _matching(self, patterns: Sequence[str], paths: Sequence[str]) -> list[str]:
        return list(filter(self._regex(patterns).match, paths))


def of(folder: str, inside: Collection[str]) -> Card | None:
    """Returns the folder's card, if it has one. `inside` has the names in the folder."""
    if "dataset_dict.json" in inside:
        names = _split_names(path := f"{folder}/dataset_dict.json")
        return Card(path, {"": {name: [f"{glob.escape(name)}/*"] for name in names}}, "")
    for path in (f"{folder}/{name}" for name in _CARD_FILES if name in inside):
        if card := _of_yaml(path):
            return card
    if "dataset_info.json" in inside and "state.json" not in inside:
        # The cache of `datasets`, or of TensorFlow Datasets, names each file for its split.
        names, ends = _split_names(path := f"{folder}/dataset_info.json"), ("-*-of-*.arrow", ".*")
        splits: Splits = {name: [f"*-{glob.escape(name)}{end}" for end in ends] for name in names}
        card = Card(path, {"": splits}, "")
        if any(card.files_of(None, [f"{folder}/{name}" for name in inside]).values()):
            return card
    return None


def saved_files(folder: str) -> set[str]:
    """Returns the names of the files that the `state.json` of a saved dataset lists."""
    return {each.filename for each in _read_json(f"{folder}/state.json", _State).files}


def _split_names(path: str) -> list[str]:
    splits = _read_json(path, _Info).splits or ()
    return [each if isinstance(each, str) else each.name for each in splits]


def _read_json(path: str, shape: type[Shape]) -> Shape:
    try:
        return msgspec.json.decode(file_system.read_text(path, _MAX_CARD_BYTES), type=shape)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise ValueError(f"{path} is damaged ({error}); mend it, or move it away.") from None


def _of_yaml(path: str) -> Card | None:
    if not (entry := file_system.entry(path)) or entry.kind != "file":
        return None
    text = file_system.read_bytes(path, _MAX_CARD_BYTES).decode("utf-8-sig", "replace")
    text = f"---\n{text.removeprefix('---')}\n---\n" if path.endswith(".yaml") else text
    if not text.lstrip().startswith("---") or "configs" not in text:
        return None
    import yaml  # Imported here because these two imports are slow.
    from huggingface_hub import DatasetCard

    try:
        listed: Any = DatasetCard(text, ignore_metadata_errors=True).data.get("configs")
        # Old dataset cards list only the names of their configs.
        if not listed or all(isinstance(each, str) for each in listed):
            return None
        configs = {str(c.config_name): c for c in msgspec.convert(listed, list[_Config])}
        patterns = {name: _patterns_of(config) for name, config in configs.items()}
    except (
        yaml.YAMLError,
        msgspec.ValidationError,
        ValueError,
        TypeError,
        RecursionError,
    ) as error:
        cause = "too deeply nested" if isinstance(error, RecursionError) else str(error)
        raise ValueError(
            f"{path}: its configs cannot be read ({' '.join(cause.split())[:200]}); mend the card, "
            "or move it away."
        ) from None
    defaults = [n for n, c in configs.items() if c.default or n == "default" or len(configs) == 1]
    unknown = {str(each["config_name"]): each.keys() - _KNOWN_SETTINGS for each in listed}
    return Card(path, patterns, defaults[0] if len(defaults) == 1 else None, unknown)


def _patterns_of(config: _Config) -> Splits:
    """Returns each split's glob patterns. Without `data_files`, all files go under None, and their
    names give the splits.
    """
    splits: Splits = {} if config.data_files else {None: ["**"]}
    files = config.data_files
    for each in [files] if isinstance(files, str) else files or ():
        split, path = ("train", each) if isinstance(each, str) else (each.split, each.path)
        splits.setdefault(split, []).extend([path] if isinstance(path, str) else path)
    for patterns in splits.values():
        patterns[:] = (
            posixpath.normpath(posixpath.join(config.data_dir or "", p)) for p in patterns
        )
        list(map(glob_translate, patterns))  # Refuses a malformed pattern, such as `a**`.
    return splits
