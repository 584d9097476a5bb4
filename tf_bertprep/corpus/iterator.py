"""Batches as an iterable that can save its place, and divide itself among workers."""

import bisect
import dataclasses
import itertools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from tf_bertprep._base import arguments
from tf_bertprep._base.cached import cached
from tf_bertprep._base.messages import check_format, warn
from tf_bertprep._base.types import Json, ModelInputs
from tf_bertprep._rows.layouts import flattened
from tf_bertprep.corpus.examples import seeds
from tf_bertprep.corpus.examples.feed import Feed
from tf_bertprep.corpus.examples.source import CorpusSource
from tf_bertprep.corpus.examples.stream import Position
from tf_bertprep.corpus.options import WHOLE, Part
from tf_bertprep.corpus.read.memory import IterableCorpus

_FORMAT_VERSION = 1
_VERSION_KEY = "tf_bertprep_state"


class _Progress(NamedTuple):
    iteration: int
    worker: int  # Whose share of the groups is being read.
    workers: int
    position: Position
    rows: int  # From the position to the next batch.
    has_ended: bool = False


def _refusal(difference: str) -> ValueError:
    return ValueError(
        f"The state was saved with {difference}; make the dataset as it was then, or start afresh."
    )


class Batches:
    """Batches of NumPy arrays. Each iteration is a new pass, as over a `tf.data.Dataset`."""

    def __init__(self, feed: Feed, threads: int = 1) -> None:
        self._feed, self._threads = feed, threads
        self._seed = feed.seed
        self._iterations = 0
        self._progress: _Progress | None = None
        self._is_loaded = False

    def __iter__(self) -> Iterator[ModelInputs]:
        worker = self._worker()
        if worker[1] > 1:
            for source in self._feed.sources:
                corpus = source.plan.corpus if isinstance(source, CorpusSource) else None
                if isinstance(corpus, IterableCorpus):
                    corpus.check_order_repeats()
        # A worker's copy stays loaded after another copy has gone on, but the count shows that.
        progress, is_loaded, self._is_loaded = self._progress, self._is_loaded, False
        if not (progress and is_loaded and progress.iteration == self._next_iteration()):
            progress = self._start()
        elif progress.workers != worker[1]:
            raise _refusal(f"workers={progress.workers}, not {worker[1]}")
        self._progress = progress
        self._count_iterations(progress.iteration + 1)
        if progress.has_ended and progress.workers == 1:
            # Lazily, since a loader that knows of the end drops this iterator for a new one.
            return self._next_pass()
        return self._batches(progress)

    def state_dict(self) -> dict[str, Json]:
        """Returns the place after the last batch that was drawn, as plain data."""
        progress = self._progress
        if self._next_iteration() != self._iterations:
            progress = None
            warn(
                "A loader's workers have the place, so this state is the start of the next pass; "
                "to resume in mid-pass, use torchdata's StatefulDataLoader or start_step."
            )
        return {
            _VERSION_KEY: _FORMAT_VERSION,
            "made_with": self._identity,
            "seed": self._seed,
            **(progress or self._start())._asdict(),
        }

    def load_state_dict(self, state: Mapping[str, Json]) -> None:
        """Makes the next iteration go on from there. Refuses another corpus or other options."""
        if not isinstance(state, Mapping) or _VERSION_KEY not in state:
            raise ValueError(f"state={arguments.describe(state)} is not from `state_dict`.")
        check_format("The state", state[_VERSION_KEY], _FORMAT_VERSION)
        self._feed.adopt(state["made_with"])
        vars(self).pop("_identity", None)
        stored = {
            "segmented": False,
            **state["made_with"],
            "seed": state["seed"],
            "workers": state["workers"],
        }
        own = self._identity | {"workers": self._worker()[1]}
        own |= {} if self._feed.batching.seed is None else {"seed": self._seed}
        for name, value in own.items():
            if (before := stored.get(name)) != value:
                is_hash = name in ("corpus", "vocab")
                raise _refusal(
                    f"another {name}" if is_hash else f"{name}={before!r}, not {value!r}"
                )
        self._seed = state["seed"]
        self._progress = _Progress(*(state[name] for name in _Progress._fields))
        self._is_loaded = True
        self._count_iterations(self._progress.iteration)

    # PyTorch's door overrides these four.

    def _worker(self) -> Part:
        return WHOLE

    def _next_iteration(self) -> int:
        return self._iterations

    def _count_iterations(self, count: int) -> None:
        self._iterations = count

    def _position_of(self, iteration: int) -> Position:
        return self._feed.start(seeds.of_iteration(self._seed, iteration))

    @cached
    def _identity(self) -> dict[str, Json]:
        batching = dataclasses.asdict(self._feed.batching)
        return self._feed.identity() | {k: batching[k] for k in ("batch_size", "drop_remainder")}

    @property
    def _takes_turns(self) -> bool:
        """Whether each worker reads everything, and gives every n-th batch or example of it.

        A mixture's shares hold only for the whole stream. Single examples cost far more to hand
        over than to read, and a worker that ended early would leave the loader a short batch in
        mid-pass, of which accelerate drops the odd example. A rate that changes needs each batch's
        true step. And a store costs little to pass over, so its order can ignore the workers.
        """
        feed = self._feed
        if len(feed.sources) > 1 or feed.batching.batch_size is None:
            return True
        return feed.sources[0].is_cheap_to_skip or not feed.options.has_fixed_rate

    def _start(self) -> _Progress:
        feed, iteration, (index, count) = self._feed, self._next_iteration(), self._worker()
        position = feed.start(self._seed) if feed.is_validation else self._position_of(iteration)
        steps = feed.batching.start_step if feed.skips_steps(iteration == 0) else 0
        if self._takes_turns:
            return _Progress(iteration, index, count, position, (steps + index) * feed.batch_rows)
        done, turn = self._after(steps, position, count) if steps and count > 1 else ([steps], 0)
        if count > 1 and index == 0 and sum(done) < steps:
            feed.warn_of_overshoot()
        # A loader asks its first worker first, so that one stands in for whose turn it is.
        own = (turn + index) % count
        return _Progress(iteration, own, count, position, done[own % len(done)] * feed.batch_rows)

    def _after(self, steps: int, position: Position, count: int) -> tuple[list[int], int]:
        """Returns how many batches each worker gives of the first `steps`, and who gives the next.

        A loader asks them in turn, and passes over those that have ended.
        """
        size, drops = self._feed.batch_rows, self._feed.batching.drop_remainder

        def length(worker: int, most: int) -> int:
            if self._feed.options.epochs is None:
                return most
            rows = self._feed.stream(position, (worker, count)).skip(most * size)
            return (rows + (0 if drops else size - 1)) // size

        for most in ((steps // count + 1) << doubling for doubling in itertools.count()):
            lengths = [length(worker, most) for worker in range(count)]
            if sum(lengths) > steps or most not in lengths:
                break

        def given(rounds: int) -> int:
            return sum(min(each, rounds) for each in lengths)

        rounds = bisect.bisect_right(range(most + 1), steps, key=given) - 1
        going = [worker for worker in range(count) if lengths[worker] > rounds]
        ahead = going[: steps - given(rounds)]
        done = [min(each, rounds) + (worker in ahead) for worker, each in enumerate(lengths)]
        return done, going[len(ahead)] if going else 0

    def _next_pass(self) -> Iterator[ModelInputs]:
        yield from Batches.__iter__(self)

    def _batches(self, progress: _Progress) -> Iterator[ModelInputs]:
        feed, size, worker_count = self._feed, self._feed.batch_rows, progress.workers
        turns = worker_count if self._takes_turns else 1
        worker = WHOLE if self._takes_turns else (progress.worker, worker_count)
        stream, stride = feed.stream(progress.position, worker, self._threads), size * turns
        # Small batches are masked many at a time.
        wanted = stride * max(0, feed.slice_rows // stride - 1) + size
        try:
            is_short = progress.rows - stream.skip(progress.rows) >= size
            if is_short and worker == WHOLE and progress.rows == feed.batching.start_step * size:
                feed.warn_of_overshoot()
            while True:
                position = stream.position
                outputs = stream.take(wanted)
                feed.warn_of_skips(stream)
                count = len(outputs.get("ids", ()))
                last = count - size + 1 if feed.batching.drop_remainder else count
                for begin in range(0, last, stride):
                    rows = slice(begin, begin + size) if feed.batching.batch_size else begin
                    self._progress = progress._replace(position=position, rows=begin + stride)
                    batch = feed.stages.arrange({k: each[rows] for k, each in outputs.items()})
                    yield flattened(batch, np) if feed.stages.recipe.layout.is_flat else batch
                if count < wanted:
                    self._progress = progress._replace(
                        position=stream.position, rows=0, has_ended=True
                    )
                    return
                stream.skip(stride - size)
        finally:
            feed.warn_of_skips(stream, is_closing=True)
