"""The place in a pass: all that an iterator needs to go on, as plain data."""

from typing import Annotated, NamedTuple

import msgspec
from msgspec.structs import replace as replace

from tf_bertprep.corpus.parts import WHOLE, Part

Count = Annotated[int, msgspec.Meta(ge=0)]
Positive = Annotated[int, msgspec.Meta(ge=1)]
Tally = tuple[int, int, int]  # A source's examples, their tokens, and the passes begun.


class Place(NamedTuple):
    """The position in one source."""

    length: Positive  # `max_seq_length` when this pass over the source began.
    repeat: Count = 0  # How often the source has run out in this pass of the mixture.
    taken: float = 0  # Examples given in this pass, less its share of each scheduled step.
    unit: Count = 0
    group: Count = 0
    row: Count = 0
    mark: Count = 0  # That group's checksum, or 0 before it has been read.
    lag: Count = 0  # How many passes of the mixture it has missed, with a weight of 0.
    is_begun: bool = False  # Whether this pass over the source has given an example.
    seen: Tally = (0, 0, 0)


class State(msgspec.Struct, frozen=True, omit_defaults=True):
    """`done` and `skip` count the mixture's examples, before ranks or workers divide them."""

    seed: int  # This iteration's seed.
    epoch: Count
    end_epoch: Count  # The first epoch that is not read.
    places: tuple[Place, ...]
    done: int = 0  # Examples before the places.
    skip: int = 0  # Examples between the places and the next batch.
    is_elastic: bool = False  # Whether the ranks take turns in the examples of the whole corpus.
    share: Part = WHOLE  # (worker, workers), if a loader's workers divide the groups.
    turns: Positive = 1  # How many workers take turns in the batches, if they each read all.
    iteration: Count = 0
    has_ended: bool = False
    in_stripes: bool = True  # How parts divide a store: see cc/core/store/token_store.h.

    @property
    def workers(self) -> int:
        return self.share[1] * self.turns

    @property
    def position(self) -> int:
        """How many examples come before the next batch, which gives that batch's step."""
        return self.done + self.skip
