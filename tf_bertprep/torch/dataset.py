"""`PretrainingDataset`."""

import os
from collections.abc import Iterator

from tf_bertprep._base import arguments
from tf_bertprep._base.types import CorpusLike, Json, ModelInputs, Unchecked
from tf_bertprep._rows.layouts import LayoutName
from tf_bertprep.corpus.engine import Engine
from tf_bertprep.corpus.iterator import Batches
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.state import State
from tf_bertprep.torch import tensors, workers
from tf_bertprep.torch.block_mask import keeping_documents_apart
from tf_bertprep.torch.iterations import Iterations
from tf_bertprep.torch.tensors import torch
from tf_bertprep.vocab import VocabLike


class LoaderBatches(Batches, torch.utils.data.IterableDataset):  # type: ignore[misc]
    """Batches that divide themselves among a loader's workers."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._shared, self._takes_turns = Iterations(), workers.take_turns(engine)

    def state_dict(self) -> dict[str, Json]:
        """Returns the place after the last batch that was drawn, as plain data."""
        if torch.utils.data.get_worker_info() is None and self._shared.next != self._iterations:
            raise RuntimeError(
                "A loader's workers have the place, and this process does not; to resume, use "
                "torchdata's StatefulDataLoader and its state_dict, or start_step, or no workers."
            )
        return super().state_dict()

    def _begin_iteration(self) -> int:
        loaded = self._place[0] if self._place and self._is_loaded else None
        if loaded and loaded.iteration == self._shared.next:
            self._check_workers(loaded)
            self._go_on_after(loaded)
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

    def _first_state(self, iteration: int) -> State:
        state, engine = super()._first_state(iteration), self._engine
        if (epoch := self._shared.epoch) is not None and not engine.repeats_itself:
            epoch += self._shared.epochs_before
            first = engine.start(self._seed, epoch * (engine.options.epochs or 1))
            state = first._replace(skip=state.skip, iteration=iteration)
        return workers.start(engine, state, tensors.worker())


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
        engine = Engine.of_corpus(corpus, vocab, given)
        # Ranks that each pick their batches out of the whole stream must all see the same one.
        if int(os.environ.get("WORLD_SIZE", 1)) > 1 and given.shard is None and given.seed is None:
            engine.seed = 0
        super().__init__(engine)

    def __iter__(self) -> Iterator[ModelInputs]:
        return map(tensors.as_tensors, map(keeping_documents_apart, super().__iter__()))

    def set_epoch(self, epoch: int) -> None:
        """Makes iterations give what `first_epoch` would after `epoch` of them, in workers too."""
        self._shared.epoch = arguments.in_range("epoch", epoch, 0, 2**31)
