"""Some sources and their options, ready to give batches from any state, for any framework."""

import os
import secrets
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep._base.messages import warn
from tf_bertprep._base.types import CorpusLike, ModelInputs
from tf_bertprep._rows.layouts import LayoutName, flattened
from tf_bertprep.corpus import open as open_corpus
from tf_bertprep.corpus.examples import Chosen, Maker, Outputs, Rates
from tf_bertprep.corpus.mixture import Mixture, Weighted
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.parts import WHOLE, Part
from tf_bertprep.corpus.sources.shards import Shards
from tf_bertprep.corpus.state import Place, State
from tf_bertprep.vocab import VocabLike, as_vocab

_SLICE_VALUES = 2**16  # Of one output, so that a slice stays in the processor's cache.
_MAX_SLICE_VALUES = 2**21
_SLICE_ROWS_A_SOURCE = 16  # Each source that a slice draws on costs as much as a few rows.
_SLICE_ROWS_TO_MIX = 1024  # Dealing a slice out among sources costs as much as a hundred.


class Slice(NamedTuple):
    """The examples of some batches, which are masked together."""

    chosen: Chosen
    rates: Rates
    before: State
    after: State
    stride: int  # From one of its batches to the next, in the examples of all who take turns.


class Engine:
    def __init__(self, sources: Sequence[Weighted], maker: Maker, batches_a_step: int = 1) -> None:
        self.sources, self.maker, self.options = sources, maker, maker.options
        self.batches_a_step, options = batches_a_step, maker.options
        self.batch_rows = options.batch_size or 1
        self.has_fixed_weights = not any(callable(weight) for _, weight in sources)
        self.is_scheduled = callable(options.mask_rate) or not self.has_fixed_weights
        self.repeats_itself = options.is_held_out or options.elastic
        seed = options.seed
        self.seed = (0 if self.repeats_itself else secrets.randbits(63)) if seed is None else seed
        self._has_warned = False
        if self.is_scheduled and options.batch_size is None:
            raise ValueError(
                "A schedule counts steps, and with single examples a step is unknown; pass "
                "batch_size, or for Trainer use bp.torch.trainer_inputs."
            )
        if callable(options.mask_rate):
            options.rate_at(options.start_step)
        if maker.recipe.layout.is_flat and options.batch_size is None:
            raise ValueError(
                f"layout={options.layout!r} joins the rows of a batch; pass a batch_size."
            )
        if self.batch_rows * max(maker.recipe.widths.values()) > _core.MAX_OUTPUT_SIZE:
            raise ValueError(
                f"batch_size={self.batch_rows} makes more values than an output's limit of "
                f"{_core.MAX_OUTPUT_SIZE}; use a smaller batch or a shorter length."
            )

    @classmethod
    def of_corpus(
        cls, corpus: CorpusLike, vocab: VocabLike | None, options: Options, batches_a_step: int = 1
    ) -> "Engine":
        """Checks the options before it reads any file. Without `vocab`, a store's own is used."""
        maker = Maker(open_corpus.own_vocab(corpus) if vocab is None else as_vocab(vocab), options)
        cls([], maker)
        sources = open_corpus.weighted(corpus, options)
        if options.is_held_out:  # It has each example once, whatever a schedule says.
            sources = [(source, 1.0 if callable(w) else w) for source, w in sources]
        for source, _ in sources:
            if options.elastic and not source.is_random_access:
                raise ValueError(
                    f"elastic=True needs token stores, and {source.name} is none; write one with "
                    "bp.prepare(..., format='tokens')."
                )
        engine = cls(sources, maker, batches_a_step)
        engine.survey()
        return engine

    @classmethod
    def of_shards(
        cls, folder: str | os.PathLike[str], layout: LayoutName | None, options: Options
    ) -> "Engine":
        shards = Shards(os.fspath(folder), layout, options)
        return cls([(shards, 1.0)], shards.maker)

    def survey(self) -> None:
        is_mixed = len(self.sources) > 1 and not self.options.is_held_out
        for source, _ in self.sources:
            source.survey(self.maker, is_repeated=is_mixed or self.options.epochs is None)

    def ranks(self, state: State) -> Part:
        """Those that take turns in the state's examples."""
        return self.options.part if state.is_elastic else WHOLE

    def step_rows(self, state: State) -> int:
        return self.batch_rows * self.ranks(state)[1] * self.batches_a_step

    def start(self, seed: int, epochs_on: int = 0, batches: int = 0) -> State:
        """Returns the state after so many `batches` of an iteration."""
        options, first = self.options, self.options.first_epoch + epochs_on
        places = (Place(options.max_seq_length),) * len(self.sources)
        state = State(
            seed, first, first + (options.epochs or 2**62), places, is_elastic=options.elastic
        )
        rank, ranks = self.ranks(state)
        return state._replace(skip=batches * self.batch_rows * ranks + rank)

    def mixture(self, state: State, threads: int = 1) -> Mixture:
        return Mixture(self.sources, self.maker, state, self.step_rows(state), threads)

    def skipped(self, state: State, threads: int = 1) -> Mixture:
        """Returns the mixture at the state's next batch."""
        mixture = self.mixture(state, threads)
        is_short = state.skip - mixture.skip(state.skip) >= self.batch_rows
        is_start = state.done == 0 and state.skip == self.start(0, 0, self.options.start_step).skip
        if is_short and is_start and state.share == WHOLE:
            self.warn_of_overshoot()
        return mixture

    def slices(self, state: State, threads: int = 1, scale: int = 1) -> Iterator[Slice]:
        """Yields all that follows the state. `scale` makes the slices larger."""
        size, (rank, ranks) = self.batch_rows, self.ranks(state)
        stride, span = size * ranks * state.turns, size * ranks - rank
        starts = np.arange(self._batches_a_slice(scale)) * stride
        own = (starts[:, None] + ranks * np.arange(size)).ravel()
        wanted, mixture = int(starts[-1]) + span, self.skipped(state, threads)
        try:
            mixture.has_more()  # Reads the first groups, so that even the first state has marks.
            before = mixture.state()
            while True:
                chosen = mixture.take(wanted)
                count = len(chosen.numbers)
                if count < wanted:
                    own = own[own < count]
                    if self.options.drop_remainder:
                        own = own[: size * np.count_nonzero(starts + span <= count)]
                chosen = chosen if len(own) == count else chosen.at(own)
                self._warn_of_skips(mixture, is_closing=False)
                after = mixture.state(skip=stride - span)
                if count < wanted:
                    after = after._replace(skip=0, has_ended=True)
                yield Slice(chosen, self._rates(before.done + own, state), before, after, stride)
                if count < wanted:
                    return
                del chosen
                before = after
                if after.skip:
                    mixture.skip(after.skip)
                    before = mixture.state()
        finally:
            self._warn_of_skips(mixture, is_closing=True)

    def _batches_a_slice(self, scale: int) -> int:
        if not self.has_fixed_weights:  # A state then never rests on weights that are gone.
            return 1
        length, count = self.options.max_seq_length, len(self.sources)
        wanted = _SLICE_ROWS_A_SOURCE * count + _SLICE_ROWS_TO_MIX * (count > 1)
        for_sources = min(wanted, _MAX_SLICE_VALUES // length)
        return max(1, max(scale * _SLICE_VALUES // length, for_sources) // self.batch_rows)

    def _rates(self, places: NDArray[np.int64], state: State) -> Rates:
        if self.options.has_fixed_rate:
            return None
        steps, of_row = np.unique(places // self.step_rows(state), return_inverse=True)
        return np.array([self.options.rate_at(step) for step in steps.tolist()], float)[of_row]

    def rows(self, chosen: Chosen, rates: Rates) -> Outputs:
        """Sources that are mixed all make their rows in the same way."""
        return self.sources[0][0].rows(chosen, self.maker, rates)

    def arrange(self, outputs: Outputs) -> ModelInputs:
        batch = self.maker.arrange(outputs)
        return flattened(batch, np) if self.maker.recipe.layout.is_flat else batch

    def warn_of_overshoot(self) -> None:
        warn(f"start_step={self.options.start_step} is past the last batch; raise epochs.")

    def warn_of_new_schedule(self) -> None:
        """For an iteration that is not the first."""
        if self.is_scheduled and not self.repeats_itself:
            warn(
                "The schedule starts from its first step again, since this is a new iteration; for "
                "one schedule over all passes, pass epochs= and iterate once."
            )

    def _warn_of_skips(self, mixture: Mixture, is_closing: bool) -> None:
        """Warns once, when the first pass has ended or is given up."""
        if (
            mixture.skips.count
            and not self._has_warned
            and (is_closing or not mixture.is_in_first_pass)
        ):
            self._has_warned = True
            mixture.skips.warn()
