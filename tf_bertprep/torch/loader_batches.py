"""The base class of the datasets for PyTorch."""

from collections.abc import Iterator, Sequence

from tf_bertprep._base.types import Json, ModelInputs
from tf_bertprep.corpus.engine import Engine, Slice
from tf_bertprep.corpus.iterator import Batches
from tf_bertprep.corpus.state import State, Tally
from tf_bertprep.torch import callers, models, tensors, workers
from tf_bertprep.torch.iterations import Iteration, Iterations
from tf_bertprep.torch.tensors import torch
from tf_bertprep.torch.trainer_place import Drawing, TrainerPlace


class LoaderBatches(Batches, torch.utils.data.IterableDataset):  # type: ignore[misc]
    """Batches that divide themselves among a loader's workers."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._shared, self._iteration = Iterations(len(engine.components)), Iteration(0, 0, 0)

    def _use(self, engine: Engine) -> None:
        """Switches to an engine that cuts the same sources into other batches."""
        self._engine, self._made_with = engine, {}

    @property
    def _takes_turns(self) -> bool:
        return workers.take_turns(self._engine)

    @property
    def _workers_have_the_place(self) -> bool:
        return torch.utils.data.get_worker_info() is None and self._shared.next != self._iterations

    def state_dict(self) -> dict[str, Json]:
        """Returns the position after the last batch that was drawn, as plain data."""
        if self._workers_have_the_place:
            raise RuntimeError(
                "A loader's workers have the place, and this process does not; to resume, use "
                "torchdata's StatefulDataLoader and its state_dict, or start_step, or no workers."
            )
        return super().state_dict()

    def _seen(self) -> Sequence[Tally]:
        """Returns each source's (examples, tokens, passes). Workers count what they have made,
        which is a little ahead of what has been drawn.
        """
        tallies = self._shared.seen
        if not self._workers_have_the_place:
            tallies[tensors.worker()[0]] = super()._seen()
        # Workers that alternate batches each count the whole stream, and all begin the same passes.
        total = tallies.max(0)
        if not self._takes_turns and not self._shared.took_turns:
            total[:, :2] = tallies[..., :2].sum(0)
        return list(map(tuple, total.tolist()))

    def _seen_earlier(self) -> Sequence[Tally]:
        return list(map(tuple, self._shared.seen[tensors.worker()[0]].tolist()))

    def _slices_with_batches(self, state: State) -> Iterator[tuple[Slice, Iterator[ModelInputs]]]:
        def with_batches(piece: Slice) -> tuple[Slice, Iterator[ModelInputs]]:
            return piece, self._cut(piece) if len(piece.chosen.numbers) else iter(())

        return map(with_batches, self._slices(state))

    def _cut(self, piece: Slice) -> Iterator[ModelInputs]:
        """Masks a slice, and returns its batches."""
        return self._engine.batches(self._engine.rows(piece.chosen, piece.rates))

    def _slices(self, state: State) -> Iterator[Slice]:
        self._shared.took_turns = state.turns > 1

        def counted(piece: Slice) -> Slice:
            self._shared.seen[tensors.worker()[0]] = [place.seen for place in piece.after.places]
            return piece

        return map(counted, self._engine.slices(self._engine.settled(state)))

    def _begin_iteration(self) -> int:
        if self._bookmark and not self._loaded and torch.utils.data.get_worker_info() is None:
            self._seen()  # Corrects the shared tally to the batches that were really drawn.
        loaded = self._loaded
        if loaded and loaded.iteration == self._shared.next:
            self._go_on_after(loaded)
        # A worker joins before it refuses a state. Otherwise a later worker of the same loader
        # would find no record, and take the number of another loader's iteration.
        begun = self._shared.join()
        if loaded and loaded.iteration == begun.number:
            self._check_workers(loaded)
            self._shared.seen[tensors.worker()[0]] = [place.seen for place in loaded.places]
        self._shared.begin(begun)
        self._iteration = begun
        self._iterations, self._has_ended = begun.number + 1, bool(begun.is_after_end)
        return begun.number

    def _go_on_after(self, state: State) -> None:
        """Notes the epochs before the state, since accelerate counts from 0 after a resume."""
        options, shared = self._engine.options, self._shared
        if shared.epoch >= 0 and options.epochs:
            saved = (state.end_epoch - options.first_epoch) // options.epochs - 1
            shared.epochs_before = max(0, saved + state.has_ended - shared.epoch)

    def _end_iteration(self) -> None:
        self._shared.end(self._iteration)

    def _set_next_iteration(self, number: int) -> None:
        self._iterations = self._shared.next = number

    def _check_workers(self, state: State, count: int = 1) -> None:
        super()._check_workers(state, tensors.worker()[1])

    def _first_state(self, iteration: int, epochs_on: int | None = None) -> State:
        engine = self._engine
        state = super()._first_state(
            iteration, None if engine.repeats_itself else self._epochs_on()
        )
        return self._workers_part(state)

    def _workers_part(self, state: State) -> State:
        return workers.start(self._engine, state, tensors.worker(), self._takes_turns)

    def _epochs_on(self) -> int | None:
        """The passes before this iteration, or None if a new seed is to tell it from the others."""
        epoch = self._shared.epoch + self._shared.epochs_before
        return None if self._shared.epoch < 0 else epoch * (self._engine.options.epochs or 1)

    def _follow_trainer(self) -> None:
        """If `Trainer` is training on this dataset, moves the dataset to Trainer's position and
        sets up its model. Trainer's loader calls this through `set_epoch`, before it starts
        workers.
        """
        trainer, loader = callers.trainer(), callers.prepared_loader()
        if trainer is not None and loader is not None and trainer.train_dataset is self:
            from tf_bertprep.torch.checkpoints import place_dataset

            place_dataset(trainer, loader)
            models.follow(trainer.model, self._engine.maker)

    def first_place(self, drawing: Drawing) -> TrainerPlace:
        """Returns the start of a `Trainer`'s run."""
        raise NotImplementedError

    def go_to(self, place: TrainerPlace) -> int:
        """Prepares the next iteration. Returns how many of its batches the loader must skip."""
        raise NotImplementedError
