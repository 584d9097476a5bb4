"""Numbers a dataset's iterations, so that a loader's workers agree on which one they are in."""

import os
import secrets
import weakref
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf_bertprep.torch import callers, tensors
from tf_bertprep.torch.tensors import MAX_WORKERS, torch


class Iteration(NamedTuple):
    number: int
    is_after_end: int  # Whether an earlier iteration has run to its end.
    uses: int  # How many earlier iterations went beyond a peek at the first batches.


_KEPT = 4  # How many iterations of one dataset may be under way at once.
_RECORD = np.dtype([(name, np.int64) for name in ("launch", "turn", *Iteration._fields, "ended")])

# The launch id of each of a loader's iterators: a random number, which its workers inherit.
_launches: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()


class _Value:
    """An integer attribute that is kept in shared memory."""

    def __init__(self, index: int) -> None:
        self._index = index

    def __get__(self, owner: "Iterations", _: type) -> int:
        return int(owner.shared("values")[self._index])

    def __set__(self, owner: "Iterations", value: int) -> None:
        owner.shared("values")[self._index] = value


class Iterations(callers.Observer):
    """A dataset's counters, in shared memory since each worker has a copy of the dataset.

    A worker may start late or never, so it cannot keep its own count. The workers of one iteration
    share a random launch id, and whichever comes first records the next iteration number under
    that id. Each writes only its own records, so no lock is needed.
    """

    next, has_ended, uses = _Value(0), _Value(1), _Value(2)
    epoch = _Value(3)  # The last epoch given to `set_epoch`, or -1.
    # The epochs completed before a resume, if the numbers given to `set_epoch` restart without
    # them.
    epochs_before = _Value(4)
    took_turns = _Value(5)  # Whether each worker of the last iteration read the whole stream.

    def __init__(self, source_count: int) -> None:
        super().__init__()
        self._launch = 0
        self._slot = 0  # The index of this worker's record of the current iteration.
        self._share(
            values=np.array([0, 0, 0, -1, 0, 0]),
            records=np.zeros((MAX_WORKERS, _KEPT * _RECORD.itemsize // 8), np.int64),
            seen=np.zeros((MAX_WORKERS, source_count, 3), np.int64),
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        for tensor in self._tensors.values():
            tensor.share_memory_()

    def _share(self, **arrays: NDArray[np.int64]) -> None:
        self._process = os.getpid()
        self._tensors = {k: torch.from_numpy(v.copy()).share_memory_() for k, v in arrays.items()}

    def _observe(self) -> None:
        if self._process != os.getpid():
            # A rank that was forked or spawned gets its own copy of the shared counters.
            self._share(**{name: tensor.numpy() for name, tensor in self._tensors.items()})
        if (iterator := callers.loader_iterator()) is not None:
            self._launch = _launches.setdefault(iterator, secrets.randbits(62))

    def shared(self, name: str) -> NDArray[np.int64]:
        if self._process != os.getpid():
            self.refresh()
        array: NDArray[np.int64] = self._tensors[name].numpy()
        return array

    @property
    def seen(self) -> NDArray[np.int64]:
        """Each worker's (examples, tokens, passes) for each source. A process without workers uses
        the first row.
        """
        return self.shared("seen")

    def join(self) -> Iteration:
        """Returns the iteration that this worker's loader is in, and records it for the others."""
        # Read before the records, since another worker writes its record before it counts on.
        found = Iteration(self.next, self.has_ended, self.uses)
        if (info := torch.utils.data.get_worker_info()) is not None:
            records, launch = self._records(), self._launch ^ (info.seed - info.id)
            own = records[tensors.worker()[0]]
            # Persistent workers keep their launch id, so `turn` counts their iterations.
            turn = 1 + own["turn"][own["launch"] == launch].max(initial=0)
            for record in records[(records["launch"] == launch) & (records["turn"] == turn)]:
                found = Iteration(*(int(record[name]) for name in Iteration._fields))
            self._slot = int(np.argmin(np.where(own["turn"] > 0, own["number"], -1)))
            own[self._slot] = launch, 0, *found, 0
            own["turn"][self._slot] = turn  # Written last, since it marks the record as valid.
        return found

    def begin(self, iteration: Iteration) -> None:
        self.next = max(self.next, iteration.number + 1)

    def note_use(self, iteration: Iteration) -> None:
        self.uses = max(self.uses, iteration.uses + 1)

    def end(self, iteration: Iteration) -> None:
        """An iteration has ended once all its workers have."""
        index, count = tensors.worker()
        if count > 1:
            records = self._records()
            own = records[index, self._slot]
            own["ended"] = 1
            is_same = (records["launch"] == own["launch"]) & (records["turn"] == own["turn"])
            if records["ended"][is_same].sum() < count:
                return
        self.has_ended = True
        self.note_use(iteration)

    def _records(self) -> NDArray[Any]:
        return self.shared("records").view(_RECORD)
