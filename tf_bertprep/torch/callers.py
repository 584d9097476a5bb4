"""Finds the `Trainer` and the loaders that are drawing from a dataset or a collator.

None of them tells a dataset that it resumes, divides the batches or starts workers, so the call
stack has to.
"""

import inspect
import os
import sys
import weakref
from typing import Any

from tf_bertprep.torch.tensors import torch

_ACCELERATE = "accelerate.data_loader"


def trainer() -> Any:
    """The `Trainer` whose `train` is running, or None."""
    found = _nearest("transformers.trainer", "Trainer")
    return found if found is not None and found.is_in_train else None


def prepared_loader() -> Any:
    """The loader that came from `Accelerator.prepare`, or None."""
    return _nearest(_ACCELERATE, "DataLoaderAdapter")


def loader_iterator() -> Any:
    """The iterator of a `DataLoader` or of torchdata's, or None."""
    return _nearest("torch.utils.data.dataloader", "_BaseDataLoaderIter")


def is_dispatching(prepared: Any) -> bool:
    """Whether the first rank reads for all. Otherwise each picks its rows out of the stream."""
    return isinstance(prepared, sys.modules[_ACCELERATE].DataLoaderDispatcher)


def ranks_served(prepared: Any) -> int:
    """Among how many ranks a prepared loader divides what its dataset yields."""
    if is_dispatching(prepared):
        return int(prepared.state.num_processes)
    is_divided = isinstance(prepared.dataset, sys.modules[_ACCELERATE].IterableDatasetShard)
    return int(prepared.dataset.num_processes) if is_divided else 1


def _nearest(module: str, class_name: str) -> Any:
    """The innermost caller that is a method of this class."""
    if (kind := getattr(sys.modules.get(module), class_name, None)) is None:
        return None
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        is_method = frame.f_code.co_varnames[:1] == ("self",)
        if is_method and issubclass(type(found := frame.f_locals.get("self")), kind):
            return found
    return None


class Observer:
    """Keeps what it finds out about its callers, for a loader's workers, which cannot look."""

    def __init__(self) -> None:
        _observers.add(self)

    def __getstate__(self) -> dict[str, Any]:
        self.refresh()
        return vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        _observers.add(self)

    def refresh(self) -> None:
        """Also runs before each fork and pickling, either of which may start a worker."""
        if torch.utils.data.get_worker_info() is None:
            self._observe()

    def _observe(self) -> None:
        raise NotImplementedError


_observers: weakref.WeakSet[Observer] = weakref.WeakSet()


def _refresh_all() -> None:
    for observer in list(_observers):
        observer.refresh()


os.register_at_fork(before=_refresh_all)
