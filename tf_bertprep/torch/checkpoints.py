"""Saves a dataset's position in `Trainer`'s checkpoints, and restores it.

`Trainer` normally resumes by skipping batches from the start of the first epoch, even if the batch
size has changed. Here the saved position decides what is skipped.
"""

from typing import Any

import msgspec
import transformers

from tf_bertprep._base.messages import check_format, warn
from tf_bertprep.torch import callers
from tf_bertprep.torch.trainer_place import Drawing, TrainerPlace, refusal

_KEY = "tf_bertprep"  # The position's key under `stateful_callbacks` in trainer_state.json.
_FORMAT_VERSION = 1


def place_dataset(trainer: Any, loader: Any) -> None:
    """Moves the training dataset to the current position, before each iteration of `loader`. The
    first call of a run reads that position from the checkpoint.
    """
    counter = trainer.pop_callback(_PlaceCallback)
    if counter is None or counter.state is not trainer.state:
        counter = _PlaceCallback(trainer, loader)
    trainer.add_callback(counter)
    counter.loader = loader
    loader.skip_batches = trainer.train_dataset.go_to(counter.place)


class _PlaceCallback(transformers.TrainerCallback):  # type: ignore[misc]
    def __init__(self, trainer: Any, loader: Any) -> None:
        self.state, self.loader = trainer.state, loader
        self._drawing = _drawing(trainer.args, loader)
        self.place: TrainerPlace = trainer.train_dataset.first_place(self._drawing)
        self._is_guessed = False
        if (saved := self.state.stateful_callbacks.get(_KEY)) is not None:
            check_format("The checkpoint's place", saved.get("version"), _FORMAT_VERSION)
            self.place = self.place.resumed(msgspec.convert(saved, TrainerPlace))
        elif self.state.global_step:
            self._guess(trainer.args)

    def _guess(self, args: Any) -> None:
        """Estimates the position for a checkpoint of release 0.3.0 or earlier, which has only its
        step and batch size.
        """
        if (size := self.state.train_batch_size) not in (None, args.train_batch_size):
            raise refusal(f"a batch size of {size}, not {args.train_batch_size}")
        warn(
            "The checkpoint does not hold the place in the corpus. Training goes on from step "
            f"{self.state.global_step}, which is right only if the data's options are unchanged."
        )
        if not (args.ignore_data_skip and self.place.made_with["start_step"]):
            self.place = self.place.advanced(self._drawing, self.state.global_step)
            self._is_guessed = True

    def on_step_end(self, *_: Any, **__: Any) -> None:
        has_ended, self._is_guessed = self.loader.end_of_dataloader, False
        self.place = self.place.advanced(self._drawing, 1, has_ended)
        saved = msgspec.to_builtins(self.place) | {"version": _FORMAT_VERSION}
        self.state.stateful_callbacks[_KEY] = saved

    def on_epoch_end(self, *_: Any, **__: Any) -> None:
        if self._is_guessed:
            raise refusal("no place in the corpus, at a step past the first pass")


def _drawing(args: Any, loader: Any) -> Drawing:
    size, ranks = loader.batch_size, callers.ranks_served(loader)
    workers, accumulated = max(1, loader.num_workers), args.gradient_accumulation_steps
    if not callers.is_dispatching(loader):
        return Drawing(size * ranks, accumulated, accumulated, workers)
    return Drawing(size, accumulated * (1 if loader.split_batches else ranks), accumulated, workers)
