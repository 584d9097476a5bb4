"""Whether the shards that an earlier run left belong to this job."""

import dataclasses
import itertools
import os
from collections.abc import Mapping

from tf_bertprep._base import arguments, file_system
from tf_bertprep._base.types import Json
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.read import files, names
from tf_bertprep.corpus.read.file_corpus import FileCorpus
from tf_bertprep.corpus.read.plan import Plan
from tf_bertprep.vocab import Vocab
from tf_bertprep.vocab.options import SPECIAL_TOKENS

Description = Mapping[str, Json]  # Of a job, as its manifest has it.


def has_plan(earlier: Description) -> bool:
    """The first release recorded neither a file's checksum nor the size that it planned with."""
    return all("sha256" in entry for entry in earlier.get("corpus", []))


def as_planned(corpus: FileCorpus, earlier: Description) -> FileCorpus:
    """Takes the sizes that the earlier run planned with in place of guesses."""
    sizes = {each.get("sha256"): each.get("planned_bytes") for each in earlier.get("corpus", [])}
    planned = [dataclasses.replace(f, size=sizes.get(f.sha256) or f.size) for f in corpus.files]
    return dataclasses.replace(corpus, files=planned)


def correction(
    folder: str, earlier: Description, job: Description, plan: Plan, vocab: Vocab
) -> str | None:
    """Returns why the earlier shards are all to be written again, or None if they stand.

    Refuses the shards of another job.
    """
    if difference := _other_settings(earlier, job):
        raise _refusal(folder, difference)
    is_corrected = earlier.get("vocab") != job["vocab"]
    if is_corrected and (has_plan(earlier) or not _is_corrected(folder, vocab)):
        raise _refusal(folder, "another vocabulary")
    before, now = earlier.get("corpus", []), job["corpus"]
    if has_plan(earlier) or not isinstance(plan.corpus, FileCorpus):
        _check_same(folder, before, now, ("name", "sha256"))
        is_same = [each.get("planned_bytes") for each in before] == [
            each.get("planned_bytes") for each in now
        ]
        return None if is_same else "an unverified gzip file was taken for another size"

    left_out = tuple(os.path.join(path, "") for path in plan.corpus.left_out)
    before = [each | {"path": file_system.absolute(each["path"])} for each in before]
    kept = [each for each in before if not f"{each['path']}/".startswith(left_out)]
    had = {os.path.basename(each["path"]) for each in before}
    # Beside records, the first release dropped every name that began so.
    known = [e for e in now if (n := os.path.basename(e["path"])) in had or n[:7] != "LICENSE"]
    _check_same(folder, _named(kept), _named(known), ("name", "bytes", "modified_ns"))
    if is_corrected:
        return "its vocabulary lacked the model's added tokens, special tokens or template"
    if len(kept) < len(before) or len(known) < len(now):
        return "other files of its folders were taken for the corpus"
    if plan.is_mixed:
        return "files of different kinds were not mixed"
    if any(f.compression == "gzip" and files.guessed_size(f) != f.size for f in plan.corpus.files):
        return "its order rested on --verify, which was not recorded"
    return None


def _other_settings(earlier: Description, job: Description) -> str | None:
    stored = dataclasses.asdict(Options(first_position=0)) | earlier.get("options", {})
    for name, value in job["options"].items():
        if (before := stored.get(name)) != value:
            return f"{name}={arguments.describe(before)}, not {value!r}"
    return None


def _is_corrected(folder: str, vocab: Vocab) -> bool:
    """Whether the first release may have read the folder's vocabulary from `vocab`'s files."""
    old = Vocab.load(folder)
    rest, old_rest = (
        {k: v for k, v in vars(each._options).items() if k not in SPECIAL_TOKENS}
        for each in (vocab, old)
    )
    return (
        vocab.tokens[: len(old)] == old.tokens
        and rest == old_rest
        and (len(old) == len(vocab) or bool(vocab._traits.added))
    )


def _named(entries: list[Json]) -> list[Json]:
    relative = names.relative([each["path"] for each in entries])
    return [each | {"name": name} for each, name in zip(entries, relative, strict=True)]


def _check_same(folder: str, before: list[Json], now: list[Json], keys: tuple[str, ...]) -> None:
    absent: Json = {}
    for old, new in itertools.zip_longest(before, now, fillvalue=absent):
        if any(old.get(key) != new.get(key) for key in keys):
            changed = (new or old).get("path", "the dataset")
            raise _refusal(folder, f"other files: {changed} is new, gone or changed")


def _refusal(folder: str, difference: str) -> ValueError:
    return ValueError(
        f"{folder} was begun with {difference}; to start afresh, delete it or choose a new folder."
    )
