"""Batches as an iterable that can save and restore its position."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tf_bertprep._base.messages import presentable
from tf_bertprep._base.types import Json, ModelInputs
from tf_bertprep.corpus import saved_state, seeds
from tf_bertprep.corpus.draws import Draws
from tf_bertprep.corpus.engine import Engine, Slice
from tf_bertprep.corpus.state import State, Tally, replace


class _Bookmark(NamedTuple):
    """How far an iteration has come."""

    state: State
    batches: int = 0  # How many batches have been drawn since `state`.
    # What was drawn for the current slice (the batches that are masked together), and the state
    # after that slice.
    ahead: tuple[Draws, State] | None = None


class Batches:
    """Batches of NumPy arrays. Each iteration is a new pass, as over a `tf.data.Dataset`."""

    def __init__(self, engine: Engine, threads: int = 1) -> None:
        self._engine, self._threads, self._seed = engine, threads, engine.seed
        self._iterations, self._has_ended = 0, False
        self._bookmark: _Bookmark | None = None
        self._loaded: State | None = None  # A loaded state, from which the next iteration resumes.
        self._made_with: dict[str, Json] = {}

    def __iter__(self) -> Iterator[ModelInputs]:
        iteration = self._begin_iteration()
        state, self._loaded = self._loaded, None
        # A loader's worker may inherit a loaded state that an earlier iteration has used up.
        if state is None or state.iteration != iteration:
            state = self._first_state(iteration)
            if iteration > 0:
                self._engine.warn_of_new_schedule()
        self._bookmark = _Bookmark(state)
        # The next pass begins lazily, since a loader may drop this iterator for a new one.
        return self._next_pass() if state.has_ended and state.workers == 1 else self._batches(state)

    def state_dict(self) -> dict[str, Json]:
        """Returns the position after the last batch that was drawn, as plain data."""
        engine = self._engine
        state, batches, ahead = self._bookmark or _Bookmark(self._first_state(self._iterations))
        place = engine.advanced(state, batches)
        if batches and ahead and ahead[0].checkpoints:
            # Skipping examples on resume would need the old weights, which might be gone by then.
            exact = ahead[0].state_at(self._end_of_batch(state, batches))
            place = replace(exact, skip=place.position - exact.done)
        self._made_with = self._made_with or saved_state.made_with(engine)
        return saved_state.saved(self._made_with, self._seed, place)

    def load_state_dict(self, state: Mapping[str, Json]) -> None:
        """Makes the next iteration resume from `state`, a result of `state_dict`.

        The weights, the batch size, the masking and the length may have changed, and sources may
        have been added or dropped. A source with other text, or any other option, is refused.
        """
        loaded = saved_state.resumed(self._engine, state, self._takes_turns)
        self._check_workers(loaded)
        self._seed, self._loaded, self._bookmark = state["seed"], loaded, _Bookmark(loaded)
        self._set_next_iteration(loaded.iteration)

    def seen(self) -> list[dict[str, Json]]:
        """Returns the `examples`, `tokens` and `passes` that each `source` has given so far.

        Tokens are all of a row but its padding, and a pass counts once it has begun. The counts go
        on across iterations, saved states and `start_step`.
        """
        return [
            {"source": presentable(each.name), "examples": rows, "tokens": tokens, "passes": passes}
            for each, (rows, tokens, passes) in zip(
                self._engine.components, self._seen(), strict=True
            )
        ]

    def _seen(self) -> Sequence[Tally]:
        engine = self._engine
        first = engine.start(self._seed, batches=engine.options.start_step)
        state, batches, ahead = self._bookmark or _Bookmark(first)
        if ahead:
            return ahead[0].seen_before(self._end_of_batch(state, batches), ahead[1])
        (mixture := engine.mixture(state)).settle()
        return [place.seen for place in mixture.state().places]

    def _end_of_batch(self, state: State, batches: int) -> int:
        """The position after so many batches, before any that other workers take next."""
        return self._engine.advanced(state, batches - 1).position + self._engine.round_rows(state)

    def _next_pass(self) -> Iterator[ModelInputs]:
        self._end_iteration()
        yield from Batches.__iter__(self)

    def _batches(self, state: State) -> Iterator[ModelInputs]:
        for piece, batches in self._slices_with_batches(state):
            before, after, ahead = piece.before, piece.after, (piece.draws, piece.after)
            count = -(-len(piece.chosen.numbers) // self._engine.batch_rows)
            del piece  # Frees its group of examples before the next group is made.
            for number, batch in enumerate(batches, 1):
                is_at_its_end = number == count and not after.has_ended
                self._bookmark = (
                    _Bookmark(after, 0, ahead)
                    if is_at_its_end
                    else _Bookmark(before, number, ahead)
                )
                yield batch
        self._bookmark = _Bookmark(after)
        self._end_iteration()

    # PyTorch's dataset overrides what follows, for a loader's workers.

    @property
    def _takes_turns(self) -> bool:
        return False

    def _slices_with_batches(self, state: State) -> Iterator[tuple[Slice, Iterator[ModelInputs]]]:
        return self._engine.slices_with_batches(self._engine.settled(state, self._threads))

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

    def _seen_earlier(self) -> Sequence[Tally]:
        """Returns each source's (examples, tokens, passes) at the start of a new iteration."""
        return self._seen()

    def _first_state(self, iteration: int, epochs_on: int | None = None) -> State:
        """Returns the state at which an iteration starts.

        `start_step` applies until an iteration has ended, so that peeking does not use it up.

        With `epochs_on`, the epoch and not the seed tells this iteration from the others.
        """
        engine = self._engine
        keeps_seed = engine.repeats_itself or epochs_on is not None
        seed = self._seed if keeps_seed else seeds.of_iteration(self._seed, iteration)
        batches = engine.options.start_step if engine.repeats_itself or not self._has_ended else 0
        state = replace(engine.start(seed, epochs_on or 0, batches), iteration=iteration)
        if batches or not iteration:
            return state
        pairs = zip(state.places, self._seen_earlier(), strict=True)
        return replace(state, places=tuple(place._replace(seen=seen) for place, seen in pairs))
