"""Whether the shards that an earlier run left belong to this job."""

import itertools
from collections.abc import Mapping

from tf_bertprep._base import arguments
from tf_bertprep._base.types import Json
from tf_bertprep.corpus import earlier_formats
from tf_bertprep.corpus.options import DECISIVE, Options
from tf_bertprep.corpus.sources.source import Corpus
from tf_bertprep.vocab.spec import CheckpointSpec

Description = Mapping[str, Json]  # A job's description, as stored in its manifest.


def correction(folder: str, earlier: Description, job: Description, corpus: Corpus) -> str | None:
    """Returns why all the earlier shards must be written again, or None if they can be kept.

    Refuses the shards of another job.
    """
    stored = Options(first_position=0).recorded(*DECISIVE) | earlier.get("options", {})
    for name, value in job["options"].items():
        if stored.get(name) != value:
            raise _refusal(folder, f"{name}={arguments.describe(stored.get(name))}, not {value!r}")
    if earlier.get("vocab") != job["vocab"]:
        raise _refusal(
            folder, "another vocabulary (to go on with its own, pass the folder as vocab)"
        )
    if job["options"].get("layout") == "huggingface" and _gives_segments(
        earlier
    ) != _gives_segments(job):
        raise _refusal(folder, "other columns (to go on with those, pass the folder as vocab)")
    before, now = earlier.get("corpus", []), job["corpus"]
    has_checksums = all("sha256" in each for each in before)
    is_corrected = earlier_formats.order_was_corrected(corpus, earlier["version"])
    may_differ = has_checksums and earlier_formats.may_have_other_files(corpus, earlier["version"])
    if may_differ and _checksums(now) < _checksums(before):
        before, is_corrected = now, True  # The earlier job read files that are now left out.
    keys = ("name", "sha256") if has_checksums else ("bytes",)
    absent: Json = {}
    for old, new in itertools.zip_longest(before, now, fillvalue=absent):
        # Release 0.3.0 kept the password of a URL in a name.
        if any(str(old.get(k)).split("@")[-1] != str(new.get(k)).split("@")[-1] for k in keys):
            changed = (new or old).get("path", "the dataset")
            raise _refusal(folder, f"other files: {changed} is new, gone or changed")
    if not has_checksums or is_corrected:
        return "an earlier release began it, and may have divided the corpus otherwise"
    if [each.get("planned_bytes") for each in before] != [
        each.get("planned_bytes") for each in now
    ]:
        return "when it was begun, an unverified gzip file was taken for another size"
    return None


def _gives_segments(job: Description) -> bool:
    return CheckpointSpec(**job.get("model", {})).tokenizer_gives_segments


def _checksums(listing: list[Json]) -> set[str]:
    return {each["sha256"] for each in listing}


def _refusal(folder: str, difference: str) -> ValueError:
    return ValueError(
        f"{folder} was begun with {difference}; to start afresh, delete it or choose a new folder."
    )
