"""The engine, which gives a corpus's batches from any state, for any framework."""

import contextlib
import dataclasses
import itertools
import os
import secrets
from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tf_bertprep import _core
from tf_bertprep._base.messages import presenting_errors, warn
from tf_bertprep._base.types import CorpusLike, ModelInputs
from tf_bertprep._rows.layouts import LayoutName, flattened
from tf_bertprep.corpus import open as open_corpus
from tf_bertprep.corpus.draws import Draws
from tf_bertprep.corpus.examples import Chosen, Maker, Outputs, Rates
from tf_bertprep.corpus.formats.records import Skips
from tf_bertprep.corpus.mixture import Mixture
from tf_bertprep.corpus.options import Options
from tf_bertprep.corpus.parts import WHOLE, Part
from tf_bertprep.corpus.sources.shards import Shards
from tf_bertprep.corpus.state import Place, State, replace
from tf_bertprep.corpus.streams import ExampleStream, RankStream, WorkerStream
from tf_bertprep.corpus.weights import Component
from tf_bertprep.vocab import VocabLike, as_vocab

# The values in each output array of a slice (the batches that are masked together). Few enough to
# fit the CPU cache.
_SLICE_VALUES = 2**16
# With threads, slices are this many times larger, since handing one to a thread takes as long as
# masking a hundred rows.
_SCALE_FOR_THREADS = 8
# `slices_with_batches` makes slices this many times larger, so that the GIL is held for only a few
# percent of the time, even when reading a token store.
_SCALE_FOR_BATCHES = 16
_MAX_SLICE_VALUES = 2**21
# Limits the values in a slice's rows plus the rows that it skips for other ranks and workers.
_MAX_PASSED_VALUES = 2**23
# The rows wanted in a slice for each source, whose overhead equals masking a few rows.
_SLICE_ROWS_A_SOURCE = 16
# The further rows wanted in a slice that has several sources, since interleaving them takes as long
# as masking a hundred rows.
_SLICE_ROWS_TO_MIX = 1024


class Slice(NamedTuple):
    """The examples of several consecutive batches, which are masked in one call."""

    chosen: Chosen
    rates: Rates
    before: State
    after: State
    draws: Draws


@dataclasses.dataclass(frozen=True, eq=False)
class Engine:
    components: Sequence[Component]
    maker: Maker
    options: Options  # The same as `maker.options`.
    seed: int
    repeats_itself: bool = False  # Whether every iteration gives the same batches.
    batches_a_step: int = 1
    _warned_of: set[str] = dataclasses.field(default_factory=set)

    @classmethod
    @presenting_errors()
    def of_corpus(
        cls,
        corpus: CorpusLike,
        vocab: VocabLike | None,
        options: Options,
        *,
        default_seed: int | None = None,
        repeats_itself: bool = False,
        batches_a_step: int = 1,
    ) -> "Engine":
        """Returns the engine for a corpus. It checks the options before it reads any file. Without
        `vocab`, a token store's own vocabulary is used.
        """
        corpus = open_corpus.listed(corpus)
        maker = Maker(open_corpus.own_vocab(corpus) if vocab is None else as_vocab(vocab), options)
        _check_batches(maker, is_scheduled=callable(options.mask_rate))
        if callable(options.mask_rate):
            options.rate_at(options.start_step // batches_a_step)
        components = open_corpus.surveyed(corpus, maker)
        repeats_itself = repeats_itself or options.is_held_out or options.elastic
        seed = _seed(options.seed, default_seed, 0 if repeats_itself else None)
        engine = cls(components, maker, maker.options, seed, repeats_itself, batches_a_step)
        _check_batches(maker, engine.is_scheduled)
        return engine

    @classmethod
    @presenting_errors()
    def of_shards(
        cls, folder: str | os.PathLike[str], layout: LayoutName | None, options: Options
    ) -> "Engine":
        shards = Shards(os.fspath(folder), layout, options)
        _check_batches(shards.maker, is_scheduled=False)
        components = [Component(shards, os.fspath(folder))]
        return cls(components, shards.maker, shards.maker.options, _seed(options.seed))

    def with_batches(self, batch_size: int | None, batches_a_step: int = 1) -> "Engine":
        """Returns an engine that cuts the same examples into other batches."""
        maker = self.maker.changed(batch_size=batch_size)
        return dataclasses.replace(
            self, maker=maker, options=maker.options, batches_a_step=batches_a_step
        )

    @property
    def batch_rows(self) -> int:
        return self.options.batch_size or 1

    @property
    def has_fixed_weights(self) -> bool:
        return not any(callable(each.weight) for each in self.components)

    @property
    def is_scheduled(self) -> bool:
        return callable(self.options.mask_rate) or not self.has_fixed_weights

    def ranks(self, state: State) -> Part:
        """Returns (rank, number of ranks) if the ranks share one stream (elastic), or else (0,
        1).
        """
        return self.options.part if state.is_elastic else WHOLE

    def round_rows(self, state: State) -> int:
        """Returns the examples in a round, which is one batch for each rank that shares the
        stream.
        """
        return self.batch_rows * self.ranks(state)[1]

    def step_rows(self, state: State) -> int:
        return self.round_rows(state) * self.batches_a_step

    def start(self, seed: int, epochs_on: int = 0, batches: int = 0) -> State:
        """Returns the state after so many `batches` of an iteration."""
        options, first = self.options, self.options.first_epoch + epochs_on
        places = (Place(options.max_seq_length),) * len(self.components)
        end = first + (options.epochs or 2**62)
        return self.advanced(State(seed, first, end, places, is_elastic=options.elastic), batches)

    def advanced(self, state: State, batches: int) -> State:
        """Returns the state after so many more batches of its rank and worker. Reads nothing."""
        return replace(state, skip=state.skip + batches * self.round_rows(state) * state.turns)

    def mixture(self, state: State, threads: int = 1) -> Mixture:
        return Mixture(
            self.components, self.maker, state, self.step_rows(state), threads, self.batches_a_step
        )

    @presenting_errors()
    def settled(self, state: State, threads: int = 1) -> Mixture:
        """Returns a mixture that has been read up to the state's next batch ("settled")."""
        mixture = self.mixture(state, threads)
        is_short = state.skip - mixture.settle() >= self.batch_rows
        is_start = state.done == 0 and state.skip == self.start(0, 0, self.options.start_step).skip
        if is_short and is_start and state.share == WHOLE:
            self.warn_of_overshoot()
        return mixture

    def slices(self, mixture: Mixture, scale: int = 1) -> Iterator[Slice]:
        """Yields the remaining examples of a mixture from `settled`, several batches (a slice) at a
        time. `scale` makes the slices larger.
        """
        size, turns = self.batch_rows, mixture.state().turns
        batches = self._batches_a_slice(mixture.state(), scale)
        with presenting_errors():
            try:
                # Reads each source's first group of examples, so the first state has their
                # checksums.
                mixture.has_more()
                stream, before = self._own_stream(mixture), mixture.state()
                while True:
                    wanted = size * batches
                    if not self.has_fixed_weights:
                        # If a weight function fails, the batches before that step come first.
                        rounds = mixture.rounds_with_weights(batches * turns)
                        wanted = size * max(1, -(-rounds // turns))
                    chosen, after = stream.take(wanted), stream.state()
                    if (count := len(chosen.numbers)) < wanted:
                        after = replace(after, skip=0, has_ended=True)
                        if self.options.drop_remainder:
                            chosen = chosen.at(slice(count - count % size))
                    if not mixture.is_in_first_pass:
                        self._warn_of_skips(mixture)
                    yield from self._with_rates(
                        Slice(chosen, None, before, after, mixture.last_draws)
                    )
                    if count < wanted:
                        return
                    del chosen  # Frees its group of examples before the next group is made.
                    before = after
            finally:
                self._warn_of_skips(mixture)

    def masked(
        self, mixture: Mixture, scale: int = 1
    ) -> Generator[tuple[Slice, Outputs], None, None]:
        """Yields each slice of a mixture from `settled`, with its masked rows. The mixture's
        threads mask the next slices meanwhile.
        """
        pool = mixture.pool
        if pool.threads > 1:
            scale = max(scale, _SCALE_FOR_THREADS)
        mask = dataclasses.replace(self, maker=self.maker.recycling())._with_rows
        with contextlib.closing(pool):
            yield from pool.map(mask, self.slices(mixture, scale), pool.threads, lead=0)

    def slices_with_batches(
        self, mixture: Mixture
    ) -> Iterator[tuple[Slice, Iterator[ModelInputs]]]:
        """Returns each slice with an iterator of its batches. The slices, and so the states between
        them, are the same for any number of threads.
        """
        if mixture.pool.threads > 1:
            masked = self.masked(mixture, _SCALE_FOR_BATCHES)
            return itertools.starmap(lambda piece, rows: (piece, self.batches(rows)), masked)
        slices = self.slices(mixture, _SCALE_FOR_BATCHES)
        # Unlike a generator expression, `map` does not hold a slice while the next is made.
        return map(lambda piece: (piece, self._masking_as_drawn(piece)), slices)  # noqa: C417

    def _masking_as_drawn(self, piece: Slice) -> Iterator[ModelInputs]:
        """Masks a large slice in parts that fit the processor's cache."""
        size = self.batch_rows * self._batches_a_slice(piece.before, scale=1)
        for first in range(0, len(piece.chosen.numbers), size):
            part = slice(first, first + size)
            rates = None if piece.rates is None else piece.rates[part]
            yield from self.batches(self.rows(piece.chosen.at(part), rates))

    def _with_rows(self, piece: Slice) -> tuple[Slice, Outputs]:
        is_empty = not len(piece.chosen.numbers)
        return piece, self.maker.zeros(0) if is_empty else self.rows(piece.chosen, piece.rates)

    def _own_stream(self, mixture: Mixture) -> ExampleStream:
        state, stream = mixture.state(), mixture
        rank, ranks = self.ranks(state)
        of_rank: ExampleStream = RankStream(stream, rank, ranks) if ranks > 1 else stream
        return WorkerStream(of_rank, self.batch_rows, state.turns) if state.turns > 1 else of_rank

    def _batches_a_slice(self, state: State, scale: int) -> int:
        length, count = self.options.max_seq_length, len(self.components)
        wanted = _SLICE_ROWS_A_SOURCE * count + _SLICE_ROWS_TO_MIX * (count > 1)
        rows = max(scale * _SLICE_VALUES // length, min(wanted, _MAX_SLICE_VALUES // length))
        # A slice holds every group that it passes over for the other ranks and workers.
        most = _MAX_PASSED_VALUES // (length * self.round_rows(state) * state.turns)
        if self.ranks(state)[1] > 1 and not self.has_fixed_weights:
            # One batch per slice. Later ranks start in the middle of a round (one batch for each
            # rank), so no state is recorded between rounds.
            return 1
        return max(1, min(rows // self.batch_rows, most))

    def _with_rates(self, piece: Slice) -> Iterator[Slice]:
        """Adds each row's mask rate. If the schedule fails, the earlier batches come first."""
        if self.options.has_fixed_rate:
            yield piece
            return
        before, size, count = piece.before, self.batch_rows, len(piece.chosen.numbers)
        stride, step_rows = self.round_rows(before) * before.turns, self.step_rows(before)
        rates: list[float] = []
        try:
            for batch in range(-(-count // size)):
                step = (before.position + batch * stride) // step_rows
                rates.append(self.options.rate_at(step))
        except Exception:
            if rates:
                chosen, end = (
                    piece.chosen.at(slice(len(rates) * size)),
                    self.advanced(before, len(rates)),
                )
                yield piece._replace(chosen=chosen, rates=np.repeat(rates, size), after=end)
            raise
        yield piece._replace(rates=np.repeat(rates, size)[:count])

    def rows(self, chosen: Chosen, rates: Rates) -> Outputs:
        """Masks the examples. All sources of a mixture mask alike, so the first source does it."""
        return self.components[0].source.rows(chosen, self.maker, rates)

    def arrange(self, outputs: Outputs) -> ModelInputs:
        batch = self.maker.arrange(outputs)
        return flattened(batch, np) if self.maker.recipe.layout.is_flat else batch

    def batches(self, outputs: Outputs) -> Iterator[ModelInputs]:
        """Cuts a slice's rows into batches, or into single examples, with the layout's names."""
        size, count, layout = self.options.batch_size, len(outputs["ids"]), self.maker.recipe.layout
        cuts = [slice(i, i + size) for i in range(0, count, size)] if size else range(count)
        if layout.is_flat or layout.for_keras:
            return (self.arrange({k: rows[cut] for k, rows in outputs.items()}) for cut in cuts)
        named = self.maker.arrange(outputs).items()
        return ({key: rows[cut] for key, rows in named} for cut in cuts)

    def warn_of_overshoot(self) -> None:
        warn(f"start_step={self.options.start_step} is past the last batch; raise epochs.")

    def warn_of_new_schedule(self) -> None:
        """Call this when an iteration other than the first begins."""
        if self.is_scheduled and not self.repeats_itself:
            warn(
                "The schedule starts from its first step again, since this is a new iteration; for "
                "one schedule over all passes, pass epochs= and iterate once."
            )

    def _warn_of_skips(self, mixture: Mixture) -> None:
        """Warns once, when the first pass has ended or is abandoned."""
        if "skips" not in self._warned_of and any(each.skips.count for each in mixture.cursors):
            self._warned_of.add("skips")
            skips = Skips()
            for cursor in mixture.cursors:
                skips.merge(cursor.skips)
            skips.warn()


def _seed(*choices: int | None) -> int:
    return next((seed for seed in choices if seed is not None), secrets.randbits(63))


def _check_batches(maker: Maker, is_scheduled: bool) -> None:
    size = maker.options.batch_size
    if is_scheduled and size is None:
        raise ValueError(
            "A schedule counts steps, and with single examples a step is unknown; pass "
            "batch_size, or for Trainer use bp.torch.trainer_inputs."
        )
    if maker.recipe.layout.is_flat and size is None:
        raise ValueError(
            f"layout={maker.options.layout!r} joins the rows of a batch; pass a batch_size."
        )
    if (size or 1) * max(maker.recipe.widths.values()) > _core.MAX_OUTPUT_SIZE:
        raise ValueError(
            f"batch_size={size} makes more values than an output's limit of "
            f"{_core.MAX_OUTPUT_SIZE}; use a smaller batch or a shorter length."
        )
