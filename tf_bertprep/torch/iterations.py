"""Numbers a dataset's iterations, so that a loader's workers agree on which one they are in."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf_bertprep.torch import tensors
from tf_bertprep.torch.tensors import MAX_WORKERS, torch

_KEPT = 4  # How many iterations of one dataset may be under way at once.
_RECORD = np.dtype(
    [(name, np.int64) for name in ("loader", "use", "number", "is_after_end", "ended")]
)
_NEXT, _HAS_ENDED, _EPOCH, _EPOCHS_BEFORE = range(4)


class Iterations:
    """Lies in shared memory, since workers have copies of the dataset.

    A worker may start late or never, so none can count for itself. The workers of one iteration
    share a seed, and whichever comes first takes the next number under it. Each writes only its
    own records, so no lock is needed.
    """

    def __init__(self, source_count: int) -> None:
        self._records = torch.zeros(
            MAX_WORKERS, _KEPT * _RECORD.itemsize // 8, dtype=torch.int64
        ).share_memory_()
        self._values = torch.tensor([0, 0, -1, 0]).share_memory_()
        self._seen = torch.zeros(MAX_WORKERS, source_count, 3, dtype=torch.int64).share_memory_()
        self._slot = 0  # Of this worker's record of its iteration.

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._records.share_memory_()
        self._values.share_memory_()
        self._seen.share_memory_()

    @property
    def seen(self) -> NDArray[np.int64]:
        """Each worker's tally of each source. A process without workers has the first row."""
        tallies: NDArray[np.int64] = self._seen.numpy()
        return tallies

    @property
    def next(self) -> int:
        return int(self._values[_NEXT])

    @next.setter
    def next(self, number: int) -> None:
        self._values[_NEXT] = number

    @property
    def has_ended(self) -> bool:
        return bool(self._values[_HAS_ENDED])

    @property
    def epoch(self) -> int | None:
        return None if (epoch := int(self._values[_EPOCH])) < 0 else epoch

    @epoch.setter
    def epoch(self, epoch: int) -> None:
        self._values[_EPOCH] = epoch

    @property
    def epochs_before(self) -> int:
        """Those of an earlier run that the caller does not count."""
        return int(self._values[_EPOCHS_BEFORE])

    @epochs_before.setter
    def epochs_before(self, count: int) -> None:
        self._values[_EPOCHS_BEFORE] = count

    def begin(self) -> tuple[int, bool]:
        """Returns this iteration's number, and whether an earlier one has run to its end."""
        found = self.next, self.has_ended  # Before the records, which are written first.
        if (info := torch.utils.data.get_worker_info()) is not None:
            records, loader = self._records.numpy().view(_RECORD), info.seed - info.id
            own = records[tensors.worker()[0]]
            # Workers that persist, or a seed that is set anew, bring the same one again.
            use = 1 + own["use"][own["loader"] == loader].max(initial=0)
            for record in records[(records["loader"] == loader) & (records["use"] == use)]:
                found = int(record["number"]), bool(record["is_after_end"])
            self._slot = int(np.argmin(np.where(own["use"] > 0, own["number"], -1)))
            own[self._slot] = loader, 0, *found, 0
            own["use"][self._slot] = use  # Last, since this makes the record count.
        self.next = max(self.next, found[0] + 1)
        return found

    def end(self) -> None:
        """An iteration has ended once all its workers have."""
        index, count = tensors.worker()
        if count > 1:
            records = self._records.numpy().view(_RECORD)
            own = records[index, self._slot]
            own["ended"] = 1
            is_same = (records["loader"] == own["loader"]) & (records["use"] == own["use"])
            if records["ended"][is_same].sum() < count:
                return
        self._values[_HAS_ENDED] = 1
