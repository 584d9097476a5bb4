"""A folder or a glob is read only if its files are of one kind, and none is a copy."""

import re
from collections.abc import Collection, Sequence

from tf_bertprep.corpus.formats import names
from tf_bertprep.corpus.options import CorpusFormat
from tf_bertprep.corpus.sources.listing import Listing

_TOOLING = """.py .sh .ipynb .yaml .yml .toml .cfg .ini .lock .log .bib .cff .md5 .sha256 .png .jpg
.jpeg .gif .svg""".split()  # noqa: SIM905
_FEW_FILES = 8
# A suffix that starts with a letter. Others, as in `part.001`, do not indicate a file type.
_LETTERS = re.compile(r"\.[a-z]\w*")
# The shard count in a file's name. Older versions of `datasets` appended a hash to it.
_SHARD_COUNT = re.compile(r"-of-\d{5}(-[0-9a-f]{16})?")


def _kind_of(path: str) -> str:
    name = names.parsed(path)
    kind = name.format or (name.suffix if _LETTERS.fullmatch(name.suffix) else "")
    return "jsonl" if kind == "json" else kind


def data_among(
    paths: Sequence[str], listing: Listing, corpus_format: CorpusFormat | None
) -> list[str]:
    """Returns the files to read. A few scripts or pictures beside files of records are left out."""
    _refuse_copies(paths)
    kinds = {path: _kind_of(path) for path in paths if listing.entries[path].size != 0}
    records = [path for path, kind in kinds.items() if kind in names.RECORD_FORMATS]
    if corpus_format:
        # With an explicit format, suffixes matter only if some file has that format's suffix.
        records = [p for p in records if kinds[p] == _kind_of(f"_.{corpus_format}")]
        kinds = {path: kind for path, kind in kinds.items() if records and kind}
    tooling = {path for path in paths if records and _kind_of(path) in _TOOLING}
    if len(tooling) > max(_FEW_FILES, len(records)):
        tooling.clear()
    first = next(iter(records or kinds), "")
    if other := next((p for p in kinds if kinds[p] != kinds[first] and p not in tooling), None):
        raise ValueError(
            f"{other} is of another kind than {first}, so it is unclear whether both are text to "
            "train on; pass a list of the files that are, or a glob for each kind, as in "
            "['corpus/**/*.txt', 'corpus/**/*.jsonl']."
        )
    listing.left_out |= dict.fromkeys(tooling, "a script, a setting or a picture beside records")
    return [path for path in paths if path not in tooling]


def refuse_doubtful(listing: Listing, data: Collection[str], found: Collection[str]) -> None:
    """Refuses to leave out a file whose name suggests a README or a tool's file, if it has the same
    format as the `data` or there is no other file.
    """
    kinds = set(map(_kind_of, data)) if listing.doubtful else set()
    for path, named in listing.doubtful.items():
        if path not in found and (not listing.entries or _kind_of(path) in kinds):
            raise ValueError(
                f"{named} has the name of a tool's own file or a README, and the kind of the data. "
                f"To read it, name it too, as in {[listing.source, named]}; to leave it out, move "
                "it, or pass a glob that does not match it."
            )


def _refuse_copies(paths: Sequence[str]) -> None:
    first_with: dict[tuple[str, str], str] = {}
    for path in paths:
        name = names.parsed(path)
        folder, _, stem = name.stem.rpartition("/")
        key = folder, _SHARD_COUNT.sub("", stem + ("/" if name.format else name.suffix))
        if (other := first_with.setdefault(key, path)) != path:
            raise ValueError(
                f"{path} looks like a copy of {other}, and their text would be read twice; "
                "remove one, or name in full each file to read."
            )
