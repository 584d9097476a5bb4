"""Pre-training data for PyTorch, without TensorFlow. It needs the extra `torch`."""

import dataclasses
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tf_bertprep import numpy
from tf_bertprep._base import arguments, extras
from tf_bertprep._base.types import CorpusLike, ModelInputs, RowsLike, Unchecked
from tf_bertprep._rows import layouts, padding
from tf_bertprep._rows.layouts import LayoutName
from tf_bertprep._rows.masking import Masking
from tf_bertprep.corpus.examples.batches import Batches
from tf_bertprep.corpus.examples.feed import Feed
from tf_bertprep.corpus.examples.stream import Position
from tf_bertprep.corpus.options import WHOLE, Batching, Options, Part, refuse_unknown
from tf_bertprep.vocab import VocabLike, as_vocab

if TYPE_CHECKING:
    import torch
else:
    torch = extras.load("torch", "torch")

__all__ = ["MaskingCollator", "PretrainingDataset"]

_MAX_WORKERS = 256
_NO_EPOCH = -1
_GUIDES = ("word_ids", "special_tokens_mask")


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
        self._epoch.fill_(arguments.in_range("epoch", epoch, 0, 2**31))

    def _worker(self) -> Part:
        return _worker()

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


class MaskingCollator:
    """Pads and masks a list of examples, in place of `DataCollatorForLanguageModeling`.

    An example is a row of ids with its special tokens, or a dict with `input_ids`. Its `word_ids`
    and `special_tokens_mask` guide the masking. They are left out of the batch, and so is an
    `offset_mapping`.

    Args:
        vocab: A `Vocab`, which may be from `Vocab.of_ids`, a path or a list of tokens.
        pad_to_multiple_of: Rounds up the width, which is otherwise that of the longest row.
        seed: Makes a run repeatable. Each batch still has new masks.
        **options: The masking options of `tf_bertprep.mask`.
    """

    def __init__(
        self,
        vocab: VocabLike,
        *,
        pad_to_multiple_of: int | None = None,
        seed: int | None = None,
        **options: Unchecked,
    ) -> None:
        refuse_unknown(options, Masking)
        self._vocab, self._masking = as_vocab(vocab), Masking(**options)
        self._masking.for_core(self._vocab, layouts.of_rows("huggingface"), 1)
        self._masking.rate_at()
        multiple = 1 if pad_to_multiple_of is None else pad_to_multiple_of
        self._multiple = arguments.in_range("pad_to_multiple_of", multiple, 1, 2**20)
        self._seed = None if seed is None else arguments.integer("seed", seed)
        # In shared memory, or each pass's new workers would repeat the last one's masks.
        self._calls = torch.zeros(_MAX_WORKERS, dtype=torch.int64).share_memory_()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._calls.share_memory_()

    def __call__(self, examples: Sequence[RowsLike]) -> ModelInputs:
        records = [each if isinstance(each, Mapping) else {"input_ids": each} for each in examples]
        if not records or any("input_ids" not in each for each in records):
            raise ValueError("A batch needs examples, each a row of ids or a dict with input_ids.")
        columns = {key: [each[key] for each in records] for key in records[0]}
        columns.pop("offset_mapping", None)
        lengths = [len(row) for row in columns["input_ids"]]
        width = max(1, -(-max(lengths) // self._multiple)) * self._multiple
        rows = {key: self._column(key, values, lengths, width) for key, values in columns.items()}
        if np.array_equal(rows.get("labels", ()), rows["input_ids"]):
            del rows["labels"]  # A copy of the ids, as recipes for causal models make.

        worker, calls = _worker()[0], self._calls.numpy()
        epoch = int(calls[worker]) * _MAX_WORKERS + worker
        calls[worker] += 1
        batch = numpy.mask(self._vocab, rows, seed=self._seed, epoch=epoch, **vars(self._masking))
        return _as_tensors({key: batch[key] for key in batch if key not in _GUIDES})

    def _column(self, key: str, values: list[Any], lengths: list[int], width: int) -> Any:
        """Pads what has a value for each token, and stacks the rest."""
        if isinstance(values[0], str | bytes):
            raise TypeError(f"The examples have text under {key!r}; remove that column.")
        if not hasattr(values[0], "__len__") or getattr(values[0], "ndim", 1) != 1:
            return np.array(values)
        if list(map(len, values)) != lengths:
            return np.array(values)
        fills = {"input_ids": self._vocab.pad_id, "labels": self._vocab.pad_id, "word_ids": -1}
        return padding.padded(key, values, fills.get(key, 0), width)


def _worker() -> Part:
    if (info := torch.utils.data.get_worker_info()) is None:
        return WHOLE
    return info.id, arguments.in_range("num_workers", info.num_workers, 1, _MAX_WORKERS)


def _as_tensors(batch: ModelInputs) -> ModelInputs:
    if isinstance(batch, dict):
        return {name: _as_tensors(values) for name, values in batch.items()}
    if isinstance(batch, tuple):
        return tuple(map(_as_tensors, batch))
    return batch if isinstance(batch, int) else torch.from_numpy(np.asarray(batch))
