"""Inspects the call stack for the `Trainer` and the loaders that are reading a dataset or collator.

They never tell a dataset that they resume, shard its batches or start workers, so the stack is the
only source.
"""

import inspect
import os
import sys
import weakref
from typing import Any

from tf_bertprep.torch.tensors import torch

_ACCELERATE = "accelerate.data_loader"


def trainer() -> Any:
    """Returns the `Trainer` whose `train` is on the call stack, or None."""
    found = _nearest("transformers.trainer", "Trainer")
    return found if found is not None and found.is_in_train else None


def prepared_loader() -> Any:
    """Returns the calling loader if it came from `Accelerator.prepare`, or None."""
    return _nearest(_ACCELERATE, "DataLoaderAdapter")


def loader_iterator() -> Any:
    """Returns the calling iterator of a `DataLoader` or `StatefulDataLoader`, or None."""
    return _nearest("torch.utils.data.dataloader", "_BaseDataLoaderIter")


def is_dispatching(prepared: Any) -> bool:
    """Returns whether rank 0 reads and sends every rank's batches. Otherwise each rank reads the
    whole stream and keeps its own rows.
    """
    return isinstance(prepared, sys.modules[_ACCELERATE].DataLoaderDispatcher)


def ranks_served(prepared: Any) -> int:
    """Returns the number of ranks among which a prepared loader divides its dataset."""
    if is_dispatching(prepared):
        return int(prepared.state.num_processes)
    is_divided = isinstance(prepared.dataset, sys.modules[_ACCELERATE].IterableDatasetShard)
    return int(prepared.dataset.num_processes) if is_divided else 1


def _nearest(module: str, class_name: str) -> Any:
    """Returns the `self` of the innermost calling method of the given class, or None."""
    if (kind := getattr(sys.modules.get(module), class_name, None)) is None:
        return None
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        is_method = frame.f_code.co_varnames[:1] == ("self",)
        if is_method and issubclass(type(found := frame.f_locals.get("self")), kind):
            return found
    return None


class Observer:
    """An object that caches what it learns from the call stack.

    A loader's worker processes cannot see the main process's stack, so they use the cached copy.
    """

    def __init__(self) -> None:
        _observers.add(self)

    def __getstate__(self) -> dict[str, Any]:
        self.refresh()
        return vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        _observers.add(self)

    def refresh(self) -> None:
        """Inspects the stack again, in the main process only. It also runs before every fork and
        pickling, since either may start a worker.
        """
        if torch.utils.data.get_worker_info() is None:
            self._observe()

    def _observe(self) -> None:
        raise NotImplementedError


_observers: weakref.WeakSet[Observer] = weakref.WeakSet()


def _refresh_all() -> None:
    for observer in list(_observers):
        observer.refresh()


os.register_at_fork(before=_refresh_all)
