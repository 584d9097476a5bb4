"""Expands a corpus's paths, folders and globs into files, as docs/formats.md specifies."""

import collections
import dataclasses
import functools
import os
from collections.abc import Iterator, Sequence

from tf_bertprep._base import file_system
from tf_bertprep._base.file_system import FolderEntry
from tf_bertprep._base.messages import warn
from tf_bertprep.corpus import split_names
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.sources import cards, kinds, listing, named_splits
from tf_bertprep.corpus.sources.cards import Card, Splits
from tf_bertprep.corpus.sources.listing import Listing


@dataclasses.dataclass
class Found:
    entries: dict[str, FolderEntry] = dataclasses.field(default_factory=dict)
    # The path, folder or glob by which each file was found.
    sources: dict[str, str] = dataclasses.field(default_factory=dict)
    # Maps each path that is left out to the reason.
    left_out: dict[str, str] = dataclasses.field(default_factory=dict)
    # Whether the files were chosen for the split by name, so that their documents need not be
    # divided into splits by hash.
    is_split_by_name: bool = False
    uses_config: bool = False
    # Whether files were left out as another split's, or as `data-*` files that a tool does not
    # list.
    follows_a_tools_list: bool = False
    # Whether release 0.3.0 might have read files that are left out now.
    rules_changed: bool = False


def find(given: Sequence[str], options: Options) -> Found:
    call = _Call([listing.of(source) for source in given], options)
    found, chosen, by_name = call.found, set[str](), {}
    for splits, is_asked_for in call.datasets():
        paths, is_by_name = named_splits.choose(splits, options, is_asked_for)
        others = {path for each in splits.values() for path in each}.difference(paths)
        found.left_out |= dict.fromkeys(sorted(others), "of another split")
        found.follows_a_tools_list |= bool(others)
        chosen.update(paths)
        if paths:
            by_name[is_by_name] = paths[0]
    if not chosen:
        raise FileNotFoundError(
            f"{given[0]} has none of the files that its card gives; download them."
        )
    if len(by_name) > 1:
        raise ValueError(
            f"{by_name[True]} is of a split by name, and {by_name[False]} is not; give their "
            "sources weights, so that each is split in its own way."
        )
    found.is_split_by_name = True in by_name
    _take_each_once(call.listings, chosen, found)
    for each in call.listings:
        found.left_out |= each.left_out
        found.follows_a_tools_list |= any(
            os.path.basename(path).startswith("data-") for path in each.left_out
        )
    found.left_out = {k: v for k, v in found.left_out.items() if k not in found.entries}
    found.rules_changed = bool(found.left_out)
    return found


class _Call:
    """The paths, folders and globs of one corpus, which might be a shell's expansion of
    `folder/*`.
    """

    def __init__(self, listings: Sequence[Listing], options: Options) -> None:
        self.listings, self._options, self.found = listings, options, Found()
        self._paths = {path for each in listings for path in each.entries}
        self._matched = self._paths.union(*(each.left_out for each in listings))
        self._series = named_splits.shard_names(self._paths, options.split)
        self._folders = {k: v for each in listings for k, v in each.folders.items()}
        # For each folder, the names in it that the arguments' own paths go through.
        self._branches = collections.defaultdict(set)
        for each in listings:
            for folder, step in _steps(each.path):
                self._branches[folder].add(step)
        for folder, steps in self._branches.items():
            if len(steps) > 1 and os.access(folder, os.R_OK):
                self._folders.setdefault(folder, set(os.listdir(folder)))
        self._card_above = functools.cache(self._find_card)

    def _find_card(self, folder: str) -> Card | None:
        """Returns the outermost dataset card in or above the folder. It governs every file below
        it.
        """
        outer = self._card_above(folder.rpartition("/")[0]) if "/" in folder else None
        return outer or cards.of(folder, self._folders.get(folder, ()))

    def datasets(self) -> Iterator[tuple[Splits, bool]]:
        """Yields each dataset's splits, and whether the arguments themselves ask for its files.

        A dataset is a folder with a card, or an argument with several splits. The remaining
        arguments make one together.
        """
        datasets: dict[str, Splits] = collections.defaultdict(dict)
        unasked = set()
        for each in self.listings:
            for card_path, splits in self._divided(each):
                key = card_path or (each.source if len(splits) > 1 else "")
                for split, paths in splits.items():
                    datasets[key].setdefault(split, []).extend(paths)
                words = {*each.path.split("/"), *split_names.roles_in(each.pattern)}
                if not each.is_file and words.isdisjoint(splits):
                    unasked.add(key)
        return ((splits, key not in unasked) for key, splits in datasets.items())

    def _divided(self, each: Listing) -> Iterator[tuple[str, Splits]]:
        """Yields (card path, files by split) pairs for one argument. The path is "" unless the
        files are read as a dataset card's own dataset.
        """
        parts = list(self._by_cards(each))
        kept = {path for _, splits in parts for paths in splits.values() for path in paths}
        in_order = [path for path in each.entries if path in kept]
        data = set(kinds.data_among(in_order, each, self._options.corpus_format))
        kinds.refuse_doubtful(each, data, self._paths)
        for card_path, splits in parts:
            own = {split: [p for p in paths if p in data] for split, paths in splits.items()}
            if unnamed := own.pop(None, None):
                own = self._by_name(unnamed, each)
            if own:
                yield card_path, own

    def _by_cards(self, each: Listing) -> Iterator[tuple[str, Splits]]:
        """Divides one argument's files by dataset card. A card gives the splits of the files that
        it lists, even if no argument matches the card itself.
        """
        plain: list[str] = []
        described: dict[str, tuple[Card, list[str]]] = {}
        for path in each.entries:
            card = self._card_above(path.rpartition("/")[0])
            (described.setdefault(card.path, (card, []))[1] if card else plain).append(path)
        if len(described) > 1 and self._options.split != split_names.ALL:
            one, other, *_ = map(os.path.dirname, described)
            raise ValueError(
                f"{one} and {other} are two datasets, which may hold the same text; pass the "
                "folder to read, or a list of such folders, or split='all'."
            )
        for card, paths in described.values():
            self.found.uses_config |= card.has_configs
            if self._options.config is not None or card.path in self._matched:
                yield card.path, self._by_card(card, paths, each)
            elif (config := card.config_with(paths, each.source)) is None:
                plain += paths
            else:
                yield "", {split: own for split, own in card.files_of(config, paths).items() if own}
        yield "", {None: plain}

    def _by_card(self, card: Card, paths: list[str], each: Listing) -> Splits:
        """Divides files into the card's splits. If an argument matches the card, a split with a
        missing file gets an empty list, so that it cannot be chosen.
        """
        config = self._options.config
        splits = card.files_of(config, paths)
        listed = {path for own in splits.values() for path in own}
        unlisted = [path for path in paths if path not in listed]
        each.left_out |= dict.fromkeys(unlisted, f"not among the files that {card.path} gives")
        if card.path in self._matched:
            splits |= {split: [] for split in card.incomplete_splits(config, self._paths)}
        return splits

    def _by_name(self, paths: list[str], each: Listing) -> Splits:
        """Divides files into splits by the names in their paths.

        A name in the argument itself counts only if it tells the argument from the others. A lone
        argument's last name also counts if it is the split that was asked for, unless names below
        it give splits, or a hash can make that split, whose two sides must never overlap.
        """
        *above, (folder, last) = _steps(each.path)
        below = {path: list(filter(None, path[len(each.path) :].split("/"))) for path in paths}
        own = [step for folder, step in above if len(self._branches[folder]) > 1]
        is_asked_for = self._options.split in split_names.roles_in(last) - {*split_names.HASHED}
        if is_asked_for and any(split_names.roles_in("/".join(rest)) for rest in below.values()):
            is_asked_for = False
        own += [last] if own or is_asked_for or len(self._branches[folder]) > 1 else []
        if self._options.split == split_names.ALL or (each.is_file and not own):
            return {None: paths}
        steps = {path: [*own, *rest] for path, rest in below.items()}
        return named_splits.by_name(steps, self._series, self._options)


def _steps(path: str) -> list[tuple[str, str]]:
    """Returns a (parent folder, name) pair for each component of the path.

    "/a/b" gives [("", "a"), ("/a", "b")].
    """
    steps = file_system.split_query(path)[0].split("/")
    return [("/".join(steps[:end]), step) for end, step in enumerate(steps) if end]


def _take_each_once(listings: Sequence[Listing], chosen: set[str], found: Found) -> None:
    real_folder, seen, repeats = functools.cache(os.path.realpath), set(), []
    for each in listings:
        for path in filter(chosen.__contains__, each.entries):
            folder, name = os.path.split(path)
            real = path if file_system.is_url(path) else os.path.join(real_folder(folder), name)
            real = os.path.realpath(real) if os.path.islink(real) else real
            if real not in seen:
                seen.add(real)
                found.entries[path], found.sources[path] = each.entries[path], each.source
            else:
                repeats.append(path)
    if repeats:
        warn(
            f"{repeats[0]} is in the corpus twice, by its name or a link, and is read once. To "
            "read it more often, give the sources weights."
        )
