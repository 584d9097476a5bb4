"""The place in a pass: all that an iterator needs to go on, as plain data."""

from collections.abc import Mapping
from typing import NamedTuple

from tf_bertprep._base.types import Json
from tf_bertprep.corpus.parts import WHOLE, Part


class Place(NamedTuple):
    """In one source."""

    length: int  # Of the rows, when this pass over it began.
    repeat: int = 0  # How often it has run out in this pass of the mixture.
    taken: float = 0  # Its examples in this pass of the mixture, less any that were its due.
    unit: int = 0
    group: int = 0
    row: int = 0
    mark: int = 0  # A hash of that group, or 0 before it has been read.


class State(NamedTuple):
    seed: int  # Of this iteration.
    epoch: int
    end_epoch: int  # The one to stop before.
    places: tuple[Place, ...]
    done: int = 0  # Examples before the places. They give the number of the step.
    skip: int = 0  # Examples between the places and the next batch.
    is_elastic: bool = False  # The examples are those of all ranks, which take turns.
    share: Part = WHOLE  # Of the groups, for workers that divide them.
    turns: int = 1  # For workers that each read everything, and give every so-many-th batch.
    iteration: int = 0
    has_ended: bool = False

    @property
    def workers(self) -> int:
        return self.share[1] * self.turns

    def stored(self) -> dict[str, Json]:
        places = list(map(list, self.places))
        return self._asdict() | {"places": places, "share": list(self.share)}

    @classmethod
    def restored(cls, stored: Mapping[str, Json]) -> "State":
        places = tuple(Place(*place) for place in stored["places"])
        return cls(**{**stored, "places": places, "share": tuple(stored["share"])})
