"""A record of what a mixture drew from its sources, which gives the state after any batch."""

import bisect
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf_bertprep.corpus.state import Place, State, Tally, replace


class Stretch(NamedTuple):
    """Consecutive examples of one group."""

    source: int
    group: Place  # The source's position at the start of that group.
    first: int
    size: int
    token_ends: NDArray[np.int64]  # The whole group's cumulative token counts.
    begins_pass: bool  # Whether the first example begins a pass over the source.


class Checkpoint(NamedTuple):
    """The state after one or more runs of `run_rows` consecutive examples, all in one pass of the
    mixture.
    """

    state: State
    run_rows: int
    # Each source's count of examples (`Place.taken`), after every `run_rows` examples.
    taken: NDArray[np.float64]


class Draws(NamedTuple):
    """Which sources the examples of one `Mixture.take` came from. It holds none of their text."""

    stretches: list[Stretch]
    owners: NDArray[np.int64]  # For each example, its index in `stretches`.
    checkpoints: list[Checkpoint]  # Empty unless the weights follow a schedule.

    def seen_before(self, position: int, after: State) -> list[Tally]:
        """Returns each source's counts of examples, tokens and passes as they were at `position`.
        `after` is the state after all of these draws.
        """
        return [place.seen for place in self._rewound(after, position, len(self.owners))]

    def state_at(self, position: int) -> State:
        """Returns the state at `position`, which must end one of a checkpoint's runs of examples. A
        position past the last checkpoint gives that checkpoint's state.

        It has nothing to skip, so it stays right if the weights are changed before it is loaded.
        """
        end = self.checkpoints[-1].state.done
        position = min(position, end)
        index = bisect.bisect_left(self.checkpoints, position, key=lambda each: each.state.done)
        after, run_rows, taken = self.checkpoints[index]
        if position == after.done:
            return after
        places = self._rewound(after, position, len(self.owners) - (end - after.done))
        then = taken[-1 - (after.done - position) // run_rows].tolist()
        pairs = zip(places, then, strict=True)
        return replace(after, done=position, places=tuple(p._replace(taken=n) for p, n in pairs))

    def _rewound(self, after: State, position: int, count: int) -> list[Place]:
        """Returns each source's position as it was at `position` in the mixture, by undoing the
        later draws. `after` is the state after the first `count` examples of these draws.
        """
        places = list(after.places)
        later = np.bincount(self.owners[count - max(0, after.done - position) : count])
        for index in np.flatnonzero(later)[::-1].tolist():
            source, group, first, size, token_ends, begins_pass = self.stretches[index]
            row = first + size - int(later[index])
            is_unbegun = begins_pass and row == first
            examples, tokens, passes = places[source].seen
            tokens -= int(token_ends[first + size] - token_ends[row])
            seen = examples - int(later[index]), tokens, passes - is_unbegun
            places[source] = group._replace(row=row, is_begun=not is_unbegun, seen=seen)
        return places
