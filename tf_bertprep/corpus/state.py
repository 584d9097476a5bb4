"""The position in a pass: all that an iterator needs to resume, as plain data."""

from typing import Annotated, NamedTuple

import msgspec
from msgspec.structs import replace as replace

from tf_bertprep.corpus.parts import WHOLE, Part

Count = Annotated[int, msgspec.Meta(ge=0)]
Positive = Annotated[int, msgspec.Meta(ge=1)]
# How many examples and tokens a source has given, and how many passes over it have begun.
Tally = tuple[int, int, int]


class Place(NamedTuple):
    """The position in one source."""

    length: Positive  # `max_seq_length` when this pass over the source began.
    repeat: Count = 0  # How often the source has run out in this pass of the mixture.
    # Examples that the source has given in this pass, minus its share of each finished step if the
    # weights follow a schedule.
    taken: float = 0
    unit: Count = 0
    group: Count = 0
    row: Count = 0
    mark: Count = 0  # The current group's checksum, or 0 before it has been read.
    # How many passes of the mixture ended while the source was paused by a weight of 0.
    lag: Count = 0
    is_begun: bool = False  # Whether this pass over the source has given an example.
    seen: Tally = (0, 0, 0)


class State(msgspec.Struct, frozen=True, omit_defaults=True):
    """The position of an iteration. `done` and `skip` count the mixture's examples, before ranks or
    workers divide them.
    """

    seed: int  # This iteration's seed.
    epoch: Count
    end_epoch: Count  # The first epoch that is not read.
    places: tuple[Place, ...]
    done: int = 0  # How many examples precede the sources' positions in `places`.
    skip: int = 0  # How many examples lie between the positions in `places` and the next batch.
    # Whether each of n ranks takes every n-th example of the whole corpus.
    is_elastic: bool = False
    share: Part = WHOLE  # (worker, workers), if a loader's workers divide the groups.
    # The number of workers, if each reads the whole stream and keeps every n-th batch. Otherwise 1.
    turns: Positive = 1
    iteration: Count = 0
    has_ended: bool = False
    # Whether the parts that `shard=` selects divide a token store in stripes (ranges of consecutive
    # ids). See cc/core/store/token_store.h.
    in_stripes: bool = True

    @property
    def workers(self) -> int:
        return self.share[1] * self.turns

    @property
    def position(self) -> int:
        """How many examples come before the next batch, which gives that batch's step."""
        return self.done + self.skip
