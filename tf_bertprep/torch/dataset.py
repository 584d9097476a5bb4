"""`PretrainingDataset`."""

from collections.abc import Iterator, Mapping
from typing import Any

from tf_bertprep._base import arguments
from tf_bertprep._base.types import CorpusLike, Json, ModelInputs, Unchecked
from tf_bertprep._rows.layouts import LayoutName
from tf_bertprep.corpus.engine import Engine, Slice
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.parts import WHOLE, Part
from tf_bertprep.corpus.state import State
from tf_bertprep.torch import models, ranks, tensors
from tf_bertprep.torch.loader_batches import LoaderBatches
from tf_bertprep.torch.trainer_place import Drawing, TrainerPlace
from tf_bertprep.vocab import VocabLike

# An iteration that makes this many batches counts as used. A loader prefetches some batches from a
# worker even if the caller only peeks at one.
_BATCHES_OF_A_LOOK = 8
# The iterations of an endless dataset start this many epochs apart, so that they do not overlap.
_ENDLESS_EPOCHS = 2**20


class PretrainingDataset(LoaderBatches):
    """The examples of `tf_bertprep.pretraining_dataset`, whose options it takes, as tensors.

    It divides its work among a `DataLoader`'s workers by itself. It also divides it among the
    ranks of a distributed run, unless accelerate does that or `shard=` is given.

    Args:
        model: The model of transformers that will take the batches. They are checked against it,
            and their labels get its names. Packed rows need it, and set its attention up.
    """

    @Options.keywords()
    def __init__(
        self,
        corpus: CorpusLike,
        vocab: VocabLike | None = None,
        *,
        model: Any = None,
        layout: LayoutName = "huggingface",
        batch_size: int | None = None,
        **options: Unchecked,
    ) -> None:
        self._given = Options.of(options | {"layout": layout, "batch_size": batch_size})
        models.require_model(model, self._given)
        super().__init__(Engine.of_corpus(corpus, vocab, self._given))
        self._names = models.fit(model, self._engine.maker)
        self._ranks, self._part = ranks.Ranks(), WHOLE
        self._has_seed = self._given.seed is not None
        self._saved: Mapping[str, Json] | None = None
        self._batches_made = 0  # How many batches this iteration has made.

    def __iter__(self) -> Iterator[ModelInputs]:
        self._ranks.check(self._given)
        if self._join_ranks() and self._loaded and self._saved:
            super().load_state_dict(self._saved)
        self._batches_made = 0
        return (tensors.as_tensors(models.renamed(x, self._names)) for x in super().__iter__())

    def state_dict(self) -> dict[str, Json]:
        """Returns the position after the last batch that was drawn, as plain data."""
        if self._bookmark is None:
            self._join_ranks()
        return super().state_dict()

    def load_state_dict(self, state: Mapping[str, Json]) -> None:
        """Makes the next iteration resume from `state`, as with `numpy.pretraining_dataset`.

        Without `shard=`, every rank has the same state, and the number of ranks may have changed.
        """
        self._join_ranks()
        super().load_state_dict(state)
        self._saved, self._has_seed = state, True

    def set_epoch(self, epoch: int) -> None:
        """Makes later iterations, in workers too, read the passes that come after `epoch` whole
        iterations, as if `first_epoch` had been advanced that far.
        """
        self._shared.epoch = arguments.in_range("epoch", epoch, 0, 2**31)
        self._follow_trainer()

    def _join_ranks(self) -> bool:
        """Makes the engine's batches those of all ranks. Returns whether they have changed."""
        part, earlier = self._ranks.part(self._given), self._part
        self._agree_on_seed()
        if part != earlier:
            size = (
                (self._given.batch_size or 1) * part[1] if part[1] > 1 else self._given.batch_size
            )
            self._part = part
            self._use(self._engine.with_batches(size))
        return part != earlier

    def _agree_on_seed(self) -> None:
        """Ranks that each pick their rows out of the whole stream must all have the same seed."""
        if self._ranks.own[1] > 1 and self._given.shard is None and not self._has_seed:
            self._seed = 0

    @property
    def _must_end_together(self) -> bool:
        given = self._given
        return self._part[1] > 1 and given.epochs is not None and not given.drop_remainder

    @property
    def _takes_turns(self) -> bool:
        is_single = self._given.batch_size is None
        return is_single or self._must_end_together or super()._takes_turns

    def _slices(self, state: State) -> Iterator[Slice]:
        if self._part[1] > 1:
            for each in self._engine.components:
                each.source.check_workers_agree()
        if self._must_end_together:
            return ranks.ending_together(self._engine, super()._slices(state), self._part[1])
        return super()._slices(state)

    def _cut(self, piece: Slice) -> Iterator[ModelInputs]:
        return super()._cut(piece) if self._part[1] == 1 else self._own_batches(piece, self._part)

    def _own_batches(self, piece: Slice, part: Part) -> Iterator[ModelInputs]:
        engine, size, own = self._engine, self._given.batch_size, ranks.own_rows(piece, part)
        outputs = engine.rows(own.chosen, own.rates)
        # Rows that are too few for all ranks go with the last batch.
        count = (len(piece.chosen.numbers) - part[1]) // engine.batch_rows + 1
        for number in range(count):
            end = (number + 1) * (size or 1) if number + 1 < count else None
            rows = slice(number * size, end) if size else number
            self._batches_made += 1
            if self._batches_made == _BATCHES_OF_A_LOOK:
                self._shared.note_use(self._iteration)
            yield engine.arrange({name: each[rows] for name, each in outputs.items()})

    def _epochs_on(self) -> int | None:
        """Ranks must stay in one pass, even if only one of them has peeked at the batches."""
        if self._part[1] > 1 and self._shared.epoch < 0:
            return self._iteration.uses * (self._given.epochs or _ENDLESS_EPOCHS)
        return super()._epochs_on()

    def _go_on_after(self, state: State) -> None:
        super()._go_on_after(state)
        first = state.end_epoch - (self._given.epochs or 2**62) - self._given.first_epoch
        self._shared.uses = first // (self._given.epochs or _ENDLESS_EPOCHS)

    def first_place(self, drawing: Drawing) -> TrainerPlace:
        self._join_ranks()
        made_with = drawing.stored() | {"workers_take_turns": self._takes_turns}
        return TrainerPlace.first(self._engine, self._seed, **made_with)

    def go_to(self, place: TrainerPlace) -> int:
        """Sets the seed and the epoch, and returns how many batches the loader must skip. The
        loader makes the batches, so it alone can tell which examples they had.
        """
        self._seed, self._has_seed = place.seed, True
        self._shared.epoch, self._shared.has_ended = place.iteration, place.iteration > 0
        return place.batches
