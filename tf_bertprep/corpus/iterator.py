"""Batches as an iterable that can save its place."""

from collections.abc import Iterator, Mapping

from tf_bertprep._base.types import Json, ModelInputs
from tf_bertprep.corpus import saved_state, seeds
from tf_bertprep.corpus.engine import Engine, Slice
from tf_bertprep.corpus.state import State


class Batches:
    """Batches of NumPy arrays. Each iteration is a new pass, as over a `tf.data.Dataset`."""

    def __init__(self, engine: Engine, threads: int = 1) -> None:
        self._engine, self._threads, self._seed = engine, threads, engine.seed
        self._iterations, self._has_ended = 0, False
        self._place: tuple[State, int] | None = None  # A state, and the examples since.
        self._is_loaded = False
        self._made_with: dict[str, Json] = {}

    def __iter__(self) -> Iterator[ModelInputs]:
        iteration, is_loaded, self._is_loaded = self._begin_iteration(), self._is_loaded, False
        # A worker's copy stays loaded after another copy has gone on, but the number shows that.
        if self._place and is_loaded and self._place[0].iteration == iteration:
            state = self._place[0]
        else:
            state = self._first_state(iteration)
            if iteration > 0:
                self._engine.warn_of_new_schedule()
        self._place = state, 0
        # Lazily, since a loader that knows of the end drops this iterator for a new one.
        return self._next_pass() if state.has_ended and state.workers == 1 else self._batches(state)

    def state_dict(self) -> dict[str, Json]:
        """Returns the place after the last batch that was drawn, as plain data."""
        state, since = self._place or (self._first_state(self._iterations), 0)
        self._made_with = self._made_with or saved_state.identity(self._engine)
        state = state._replace(skip=state.skip + since)
        return saved_state.saved(self._made_with, self._seed, state)

    def load_state_dict(self, state: Mapping[str, Json]) -> None:
        """Makes the next iteration go on from there.

        The weights, the batch size, the masking and the length may have changed. Another corpus,
        or any other option, is refused.
        """
        place = saved_state.resumed(self._engine, state, self._takes_turns)
        self._check_workers(place)
        self._seed = state["seed"]
        self._place, self._is_loaded = (place, 0), True
        self._set_next_iteration(place.iteration)

    def _next_pass(self) -> Iterator[ModelInputs]:
        self._end_iteration()
        yield from Batches.__iter__(self)

    def _batches(self, state: State) -> Iterator[ModelInputs]:
        for piece in self._engine.slices(state, self._threads):
            count = -(-len(piece.chosen.numbers) // self._engine.batch_rows)
            for number, batch in enumerate(self._cut(piece) if count else (), 1):
                is_at_its_end = number == count and not piece.after.has_ended
                self._place = (
                    (piece.after, 0) if is_at_its_end else (piece.before, number * piece.stride)
                )
                yield batch
            after = piece.after
            del piece  # It holds a group, whose memory is needed for the next.
        self._place = after, 0
        self._end_iteration()

    def _cut(self, piece: Slice) -> Iterator[ModelInputs]:
        """Yields a slice's batches."""
        outputs = self._engine.rows(piece.chosen, piece.rates)
        size = self._engine.options.batch_size
        for begin in range(0, len(piece.chosen.numbers), size or 1):
            rows = slice(begin, begin + size) if size else begin
            yield self._engine.arrange({name: each[rows] for name, each in outputs.items()})

    # PyTorch's dataset overrides what follows, for a loader's workers.

    _takes_turns = False

    def _begin_iteration(self) -> int:
        self._iterations += 1
        return self._iterations - 1

    def _end_iteration(self) -> None:
        self._has_ended = True

    def _set_next_iteration(self, number: int) -> None:
        self._iterations = number

    def _check_workers(self, state: State, count: int = 1) -> None:
        if state.workers != count:
            raise saved_state.refusal(f"workers={state.workers}, not {count}")

    def _first_state(self, iteration: int) -> State:
        """`start_step` holds until an iteration has ended, so that a look does not spend it."""
        engine = self._engine
        seed = self._seed if engine.repeats_itself else seeds.of_iteration(self._seed, iteration)
        batches = engine.options.start_step if engine.repeats_itself or not self._has_ended else 0
        return engine.start(seed, batches=batches)._replace(iteration=iteration)
