"""The folder that a job fills. Until the manifest is written, a hidden folder holds the job's
receipts: small JSON files that record each finished shard and unit of work.

The steps are ordered so that a new run can resume after a kill at any point, and each step can be
run twice.
"""

import collections
import contextlib
import dataclasses
import fcntl
import hashlib
import itertools
import json
import os
import stat
from collections.abc import Iterable, Iterator, Mapping

from tf_bertprep._base import file_system
from tf_bertprep._base.threads import Pool
from tf_bertprep._base.types import Json
from tf_bertprep.corpus import manifest
from tf_bertprep.corpus.manifest import SHARD_PREFIX, Shard
from tf_bertprep.vocab import json_formats

Unit = tuple[int, int]  # An epoch, and the number of a unit of work in it.

_COUNTS = ("examples", "tokens", "unknown_tokens", "kept_tokens", "bytes")
_IN_USE = "is being filled by another run of `prepare`; wait for that to end, or stop it."


def _claim_name(job: Mapping[str, Json]) -> str:
    checksums = [each.get("sha256") for each in job.get("corpus", [])]
    known_by = json.dumps([job.get("options"), job.get("vocab"), checksums])
    return f"{hashlib.sha256(known_by.encode()).hexdigest()[:16]}.claim"


@dataclasses.dataclass(frozen=True)
class ShardFolder:
    path: str
    kind = manifest.SHARDS

    @property
    def scratch(self) -> str:
        return self.file(manifest.SCRATCH)

    @property
    def is_finished(self) -> bool:
        return file_system.exists(self.file(manifest.FILE))

    def file(self, name: str) -> str:
        return os.path.join(self.path, name)

    def shard_file(self, name: str) -> str:
        return self.file(name)

    def manifest(self) -> dict[str, Json]:
        return manifest.read(self.file(manifest.FILE))

    def earlier_job(self) -> dict[str, Json] | None:
        """Returns the description of the job that has filled the folder or begun to, or None.
        Refuses a folder that holds anything else.
        """
        self._refuse_links()
        for path in filter(file_system.exists, map(self.file, (manifest.FILE, manifest.JOB_FILE))):
            job = manifest.read(path)
            if (kind := next((each for each in manifest.VERSIONS if job.get(each)), None)) is None:
                raise ValueError(
                    f"{self.path} holds another tool's {manifest.FILE}; choose a new folder."
                )
            return manifest.checked(path, job, kind) | {"version": job[kind]}
        if any(name[0] != "." for name in file_system.entries(self.path)):
            raise ValueError(f"{self.path} holds other files; choose a new or empty folder.")
        return None

    def _refuse_links(self) -> None:
        """A job opens and deletes what is in the folder, and must reach nothing outside it."""
        for folder in () if file_system.is_url(self.path) else (self.path, self.scratch):
            for name in file_system.entries(folder):
                mode = os.lstat(path := os.path.join(folder, name)).st_mode
                if not stat.S_ISREG(mode) and not stat.S_ISDIR(mode):
                    raise ValueError(f"{path} is a link, pipe or device; choose a new folder.")

    @contextlib.contextmanager
    def alone(self) -> Iterator[None]:
        """Keeps other runs of the job out, where the file system has locks."""
        with contextlib.ExitStack() as stack, self.blaming_other_runs():
            if not file_system.is_url(self.path):
                file_system.make_folder(self.path)
                stack.callback(os.close, descriptor := os.open(self.path, os.O_RDONLY))
                try:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    raise ValueError(f"{self.path} {_IN_USE}") from None
                except OSError:
                    pass  # This file system does not support locks.
            yield

    @contextlib.contextmanager
    def blaming_other_runs(self) -> Iterator[None]:
        """Explains a missing file of the job, which another run deletes when it cleans up."""
        try:
            yield
        except FileNotFoundError as error:
            if self.file("") not in str(error):
                raise
            raise ValueError(f"{self.path} was deleted, or {_IN_USE}") from error

    def claim(self, job: Mapping[str, Json], replaced: Mapping[str, Json] | None = None) -> None:
        """Writes a file that claims the folder for this job, and then looks for other jobs' claims,
        so two jobs cannot both succeed.

        `replaced` is an earlier job whose shards this one writes again. Its claim is taken over.
        """
        self._recorded()  # Raises on a damaged manifest or receipt, before anything is written.
        own = _claim_name(job)
        file_system.make_folder(self.scratch)
        file_system.write_text(self._scratch_file(own), "")
        if replaced and _claim_name(replaced) != own:
            file_system.remove(self._scratch_file(_claim_name(replaced)))
        if any(
            name.endswith(".claim") and name != own for name in file_system.entries(self.scratch)
        ):
            file_system.remove(self._scratch_file(own))
            raise ValueError(
                f"{self.path} has been begun by another job; let that finish, delete the folder, "
                "or choose a new one."
            )

    def begin(self, job: Mapping[str, Json], afresh: bool) -> dict[Unit, list[Shard]]:
        """Records the job, clears leftover files, and returns the shards of each finished unit of
        work.
        """
        shards = self._recorded()
        endings = (".partial", ".receipt", ".shard") if afresh else (".partial",)
        for folder in (self.scratch, self.path):
            for name in file_system.entries(folder):
                if name.endswith(endings) or (afresh and name.startswith(SHARD_PREFIX)):
                    file_system.remove(os.path.join(folder, name))
        self._write(self.file(manifest.JOB_FILE), job)

        intact = [] if afresh else list(filter(self._is_intact, shards))
        undone = {(shard.epoch, shard.unit) for shard in set(shards) - set(intact)}
        done = collections.defaultdict(list)
        for shard in intact:
            if undone and shard.examples and self.is_finished:
                self.vouch_for(shard)
            if (shard.epoch, shard.unit) not in undone:
                done[shard.epoch, shard.unit].append(shard)
        if undone or afresh:
            file_system.remove(self.file(manifest.FILE))
        return done

    def vouch_for(self, shard: Shard) -> None:
        self._write(self._scratch_file(f"{shard.name}.shard"), {"shards": [shard.as_json()]})

    def vouched(self, name: str) -> Shard | None:
        """Returns the named shard if an earlier write recorded it and its checksum still matches,
        or else None.
        """
        if not file_system.exists(receipt := self._scratch_file(f"{name}.shard")):
            return None
        return next(
            filter(self._is_intact, manifest.shards_in(self.path, [manifest.read(receipt)])), None
        )

    def record(self, unit: Unit, shards: Iterable[Shard]) -> None:
        path = self._scratch_file(f"{unit[0]}-{unit[1]}.receipt")
        self._write(path, {"shards": [shard.as_json() for shard in shards]})

    @property
    def is_closed(self) -> bool:
        """Whether the job has ended, so that a step which is retried has nothing to do."""
        return self.is_finished and not file_system.exists(self.file(manifest.JOB_FILE))

    def finish(
        self, job: Mapping[str, Json], shards: Iterable[Shard], pool: Pool
    ) -> dict[str, Json]:
        """Takes each shard of the job once, in order. Writes the manifest, and returns it."""
        if not self.is_closed:
            shards, again = itertools.tee(shards)
            described = {**job, **self._contents(job, shards, pool)}
            if skipping := [shard for shard in again if shard.skipped]:
                described["skipped"] = {
                    "count": sum(shard.skipped for shard in skipping),
                    "first": skipping[0].first_skipped,
                    "empty_groups": [shard.as_json() for shard in skipping if not shard.examples],
                }
            self._write(self.file(manifest.FILE), described)
        self.close(pool)
        return self.manifest()

    def close(self, pool: Pool) -> None:
        file_system.remove(self.file(manifest.JOB_FILE))
        # Freeing a store's groups takes a few percent of the whole job, so the threads share it.
        paths = list(map(self._scratch_file, file_system.entries(self.scratch)))
        shares = (paths[first :: pool.threads] for first in range(pool.threads))
        list(pool.map(lambda share: list(map(file_system.remove, share)), shares, pool.threads))
        file_system.remove(self.scratch)

    def _contents(
        self, job: Mapping[str, Json], shards: Iterable[Shard], pool: Pool
    ) -> dict[str, Json]:
        listed = [shard.as_json() for shard in shards if shard.examples]
        totals = {name: sum(shard[name] for shard in listed) for name in _COUNTS}
        return {"totals": totals, "shards": listed}

    def _scratch_file(self, name: str) -> str:
        return os.path.join(self.scratch, name)

    def _records(self) -> list[str]:
        receipts = (name for name in file_system.entries(self.scratch) if name.endswith(".receipt"))
        return [self.file(manifest.FILE), *map(self._scratch_file, receipts)]

    def _recorded(self) -> list[Shard]:
        records = map(manifest.read, filter(file_system.exists, self._records()))
        return list({s.name: s for s in manifest.shards_in(self.path, records)}.values())

    def _is_intact(self, shard: Shard) -> bool:
        path = self.shard_file(shard.name)
        return not shard.examples or (
            file_system.exists(path) and file_system.sha256(path) == shard.sha256
        )

    def _write(self, path: str, record: Mapping[str, Json]) -> None:
        file_system.write_text(path, json_formats.render(record), self.scratch)
