"""Pre-training data for PyTorch, without TensorFlow. It needs the extra `torch`."""

import dataclasses
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from tf_bertprep._base import extras
from tf_bertprep._base.types import CorpusLike, ModelInputs, Unchecked
from tf_bertprep._rows.layouts import LayoutName
from tf_bertprep.corpus.examples.batches import Batches
from tf_bertprep.corpus.examples.feed import Feed
from tf_bertprep.corpus.examples.stream import Position
from tf_bertprep.corpus.options import WHOLE, Batching, Options, Part, check_range, refuse_unknown
from tf_bertprep.vocab import VocabLike

if TYPE_CHECKING:
    import torch
else:
    torch = extras.load("torch", "torch")

__all__ = ["PretrainingDataset"]

_MAX_WORKERS = 256
_NO_EPOCH = -1


class PretrainingDataset(Batches, torch.utils.data.IterableDataset):  # type: ignore[misc]
    """The examples of `tf_bertprep.pretraining_dataset`, whose options it takes, as tensors.

    It divides its work among a `DataLoader`'s workers by itself. It divides it among ranks only
    when given `shard=`, since `Trainer` and accelerate do that themselves.
    """

    def __init__(
        self,
        corpus: CorpusLike,
        vocab: VocabLike,
        *,
        layout: LayoutName = "huggingface",
        batch_size: int | None = None,
        **options: Unchecked,
    ) -> None:
        settings = dataclasses.asdict(Options()) | dataclasses.asdict(Batching())
        refuse_unknown(options, Options, Batching)
        feed = Feed(
            corpus, vocab, settings | options | {"layout": layout, "batch_size": batch_size}
        )
        # Ranks that each pick their batches out of the whole stream must all see the same one.
        is_one_of_many = int(os.environ.get("WORLD_SIZE", 1)) > 1 and feed.options.shard is None
        if is_one_of_many and feed.batching.seed is None:
            feed.seed = 0
        super().__init__(feed)
        # In shared memory, since workers have copies of this object. Each worker of a loader with
        # n workers counts its iterations in its own place of row n - 1, so no lock is needed.
        self._begun = torch.zeros(_MAX_WORKERS, _MAX_WORKERS, dtype=torch.int32).share_memory_()
        self._epoch = torch.tensor(_NO_EPOCH).share_memory_()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._begun.share_memory_()
        self._epoch.share_memory_()

    def __iter__(self) -> Iterator[ModelInputs]:
        return map(_as_tensors, super().__iter__())

    def set_epoch(self, epoch: int) -> None:
        """Makes iterations give what `first_epoch` would after `epoch` of them, in workers too."""
        self._epoch.fill_(check_range("epoch", epoch, 0, 2**31))

    def _worker(self) -> Part:
        if (info := torch.utils.data.get_worker_info()) is None:
            return WHOLE
        return info.id, check_range("num_workers", info.num_workers, 1, _MAX_WORKERS)

    def _next_iteration(self) -> int:
        index, count = self._worker()
        begun = self._begun.numpy()
        return int(begun[count - 1, index] + np.delete(begun[:, 0], count - 1).sum())

    def _count_iterations(self, count: int) -> None:
        super()._count_iterations(count)
        index, workers = self._worker()
        self._begun.numpy()[workers - 1, index] += count - self._next_iteration()

    def _position_of(self, iteration: int) -> Position:
        if (epoch := int(self._epoch)) == _NO_EPOCH:
            return super()._position_of(iteration)
        return self._feed.start(self._seed, epoch * (self._feed.options.epochs or 1))


def _as_tensors(batch: ModelInputs) -> ModelInputs:
    if isinstance(batch, dict):
        return {name: _as_tensors(values) for name, values in batch.items()}
    if isinstance(batch, tuple):
        return tuple(map(_as_tensors, batch))
    return torch.from_numpy(np.asarray(batch))
