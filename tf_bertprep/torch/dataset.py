"""`PretrainingDataset`."""

import os
from collections.abc import Iterator, Sequence

from tf_bertprep._base import arguments
from tf_bertprep._base.types import CorpusLike, Json, ModelInputs, Unchecked
from tf_bertprep._rows.layouts import LayoutName
from tf_bertprep.corpus.engine import Engine, Slice
from tf_bertprep.corpus.iterator import Batches
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.state import State, Tally
from tf_bertprep.torch import tensors, workers
from tf_bertprep.torch.block_mask import keeping_documents_apart
from tf_bertprep.torch.iterations import Iterations
from tf_bertprep.torch.tensors import torch
from tf_bertprep.vocab import VocabLike


class LoaderBatches(Batches, torch.utils.data.IterableDataset):  # type: ignore[misc]
    """Batches that divide themselves among a loader's workers."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._shared, self._takes_turns = (
            Iterations(len(engine.components)),
            workers.take_turns(engine),
        )

    @property
    def _workers_have_the_place(self) -> bool:
        return torch.utils.data.get_worker_info() is None and self._shared.next != self._iterations

    def state_dict(self) -> dict[str, Json]:
        """Returns the place after the last batch that was drawn, as plain data."""
        if self._workers_have_the_place:
            raise RuntimeError(
                "A loader's workers have the place, and this process does not; to resume, use "
                "torchdata's StatefulDataLoader and its state_dict, or start_step, or no workers."
            )
        return super().state_dict()

    def _seen(self) -> Sequence[Tally]:
        """Workers count what they have made, which is a little ahead of what has been drawn."""
        tallies = self._shared.seen
        if not self._workers_have_the_place:
            tallies[tensors.worker()[0]] = super()._seen()
        # Workers that take turns each count the whole stream, and all begin the same passes.
        total = tallies.max(0)
        if not self._takes_turns:
            total[:, :2] = tallies[..., :2].sum(0)
        return list(map(tuple, total.tolist()))

    def _seen_earlier(self) -> Sequence[Tally]:
        return list(map(tuple, self._shared.seen[tensors.worker()[0]].tolist()))

    def _slices(self, state: State) -> Iterator[Slice]:
        def counted(piece: Slice) -> Slice:
            self._shared.seen[tensors.worker()[0]] = [place.seen for place in piece.after.places]
            return piece

        return map(counted, super()._slices(state))

    def _begin_iteration(self) -> int:
        if self._bookmark and not self._loaded and torch.utils.data.get_worker_info() is None:
            self._seen()  # Of its last slice, only the batches that were drawn count.
        if (loaded := self._loaded) and loaded.iteration == self._shared.next:
            self._check_workers(loaded)
            self._go_on_after(loaded)
            self._shared.seen[tensors.worker()[0]] = [place.seen for place in loaded.places]
        number, self._has_ended = self._shared.begin()
        self._iterations = number + 1
        return number

    def _go_on_after(self, state: State) -> None:
        """After a resume, accelerate counts the epochs that it sets from 0 again."""
        options, shared = self._engine.options, self._shared
        if shared.epoch is not None and options.epochs:
            saved = (state.end_epoch - options.first_epoch) // options.epochs - 1
            shared.epochs_before = max(0, saved + state.has_ended - shared.epoch)

    def _end_iteration(self) -> None:
        self._shared.end()

    def _set_next_iteration(self, number: int) -> None:
        self._iterations = self._shared.next = number

    def _check_workers(self, state: State, count: int = 1) -> None:
        super()._check_workers(state, tensors.worker()[1])

    def _first_state(self, iteration: int, epochs_on: int | None = None) -> State:
        engine = self._engine
        if (epoch := self._shared.epoch) is not None and not engine.repeats_itself:
            epochs_on = (epoch + self._shared.epochs_before) * (engine.options.epochs or 1)
        return workers.start(engine, super()._first_state(iteration, epochs_on), tensors.worker())


class PretrainingDataset(LoaderBatches):
    """The examples of `tf_bertprep.pretraining_dataset`, whose options it takes, as tensors.

    It divides its work among a `DataLoader`'s workers by itself. It divides it among ranks only
    when given `shard=`, since `Trainer` and accelerate do that themselves.
    """

    @Options.keywords()
    def __init__(
        self,
        corpus: CorpusLike,
        vocab: VocabLike | None = None,
        *,
        layout: LayoutName = "huggingface",
        batch_size: int | None = None,
        **options: Unchecked,
    ) -> None:
        given = Options.of(options | {"layout": layout, "batch_size": batch_size})
        # Ranks that each pick their batches out of the whole stream must all see the same one.
        is_shared = int(os.environ.get("WORLD_SIZE", 1)) > 1 and given.shard is None
        super().__init__(
            Engine.of_corpus(corpus, vocab, given, default_seed=0 if is_shared else None)
        )

    def __iter__(self) -> Iterator[ModelInputs]:
        return map(tensors.as_tensors, map(keeping_documents_apart, super().__iter__()))

    def set_epoch(self, epoch: int) -> None:
        """Makes iterations give what `first_epoch` would after `epoch` of them, in workers too."""
        self._shared.epoch = arguments.in_range("epoch", epoch, 0, 2**31)
