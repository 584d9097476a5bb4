"""What every reader gives: groups of blocks. A group is tokenized, packed and shuffled whole.

These sizes fix every seeded result, so they may not change.
"""

from typing import NamedTuple, Protocol

import tensorflow as tf

BLOCK_BYTES = 2**18
GROUP_BLOCKS = 32
GROUP_BYTES = GROUP_BLOCKS * BLOCK_BYTES
MIXED_STREAMS = 4  # How many files that cannot be entered midway are read side by side.


class Group(NamedTuple):
    texts: tf.Tensor
    files: tf.Tensor  # For each text, the number of its file.
    offsets: tf.Tensor  # And its place there.
    are_records: tf.Tensor  # Whether each text is a whole document.


class Reader(Protocol):
    """Divides some files into units of work, which can be read in any order and anywhere."""

    @property
    def unit_count(self) -> int: ...

    def groups(self, unit: tf.Tensor, key: tf.Tensor) -> tf.data.Dataset:
        """Returns a unit's groups. `key` names the pass, and decides what each unit holds."""
