"""Imports PyTorch, and has small helpers for workers and tensors."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from tf_bertprep._base import arguments, extras
from tf_bertprep._base.types import ModelInputs
from tf_bertprep.corpus.parts import WHOLE, Part

if TYPE_CHECKING:
    import torch as torch
else:
    torch = extras.load("torch")

Tensor: TypeAlias = Any  # PyTorch is optional, so type checking treats tensors as `Any`.

MAX_WORKERS = 256


def worker() -> Part:
    if (info := torch.utils.data.get_worker_info()) is None:
        return WHOLE
    return info.id, arguments.in_range("num_workers", info.num_workers, 1, MAX_WORKERS)


def as_tensors(batch: ModelInputs) -> ModelInputs:
    if isinstance(batch, dict):
        return {name: as_tensors(values) for name, values in batch.items()}
    if isinstance(batch, tuple):
        return tuple(map(as_tensors, batch))
    return batch if isinstance(batch, int | torch.Tensor) else torch.from_numpy(np.asarray(batch))
