"""A list, a folder or a glob of token stores, which is a mixture by their sizes."""

import contextlib
import glob
import os
from collections.abc import Iterator, Sequence

from tf_bertprep._base import file_system
from tf_bertprep.corpus import manifest
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.sources.store import Store
from tf_bertprep.corpus.split_names import is_held_out


def is_store(path: str) -> bool:
    """Whether the path is a local token store. One that has lost its manifest counts too, so that
    opening it reports the damage.
    """
    if file_system.is_url(path):
        return False
    folder = file_system.absolute(path)
    has_arrays = all(os.path.exists(f"{folder}/{name}") for name in ("ids.npy", manifest.CHECKSUMS))
    return has_arrays or manifest.kind_of(folder) == manifest.STORE


def find(paths: Sequence[str]) -> list[str]:
    """Returns the stores at these paths, or an empty list if the paths hold anything else."""
    stores = []
    # Any error is reported later, when the paths are opened as text.
    with contextlib.suppress(OSError):
        for found in (each for path in paths for each in _below(path, frozenset())):
            if found is None:
                return []
            stores.append(found)
        return stores
    return []


def shares(paths: Sequence[str], options: Options) -> list[tuple[str, Store, float]]:
    """Opens the stores, and returns each one's share of the examples."""
    stores = [Store(file_system.absolute(path), options) for path in paths]
    root = os.path.commonpath([os.path.dirname(store.name) for store in stores])
    sides = {
        is_held_out(store.name.removeprefix(root)) or is_held_out(store.written_split): store.name
        for store in stores
    }
    if len(sides) > 1:
        raise ValueError(
            f"{sides[True]} is held out, by its name or its manifest, and {sides[False]} is not; "
            "list the stores of one side, or give the stores weights."
        )
    first_with: dict[str, Store] = {}
    for store in stores:
        if (first := first_with.setdefault(store.fingerprint(), store)) is not store:
            raise ValueError(
                f"{store.name} holds the same text as {first.name}; list only one of them, or give "
                "the stores weights."
            )
    sizes = [store.totals["tokens"] ** options.temperature for store in stores]
    total = sum(sizes) or 1
    return [(p, store, size / total) for p, store, size in zip(paths, stores, sizes, strict=True)]


def _below(path: str, above: frozenset[str]) -> Iterator[str | None]:
    """Yields each store below the path, and None for other files, except hidden and READMEs."""
    local = os.path.expanduser(path).removeprefix("file://")
    is_other = file_system.is_url(path) or os.path.isfile(local) or "**" in path
    if is_store(path):
        yield path
    elif is_other or os.path.realpath(local) in above:
        yield None
    else:
        found = glob.glob(os.path.join(glob.escape(local), "*") if os.path.isdir(local) else local)
        if not found and not above:
            yield None
        for each in sorted(found):
            if not os.path.basename(each).lower().startswith("readme") or os.path.isdir(each):
                yield from _below(each, above | {os.path.realpath(local)})
