"""A table that replaces each character with zero or more characters."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tf_bertprep.ops.portable import tables
from tf_bertprep.ops.portable.chars import Chars
from tf_bertprep.ops.portable.constants import ByCode, Columns, Numbers
from tf_bertprep.ops.portable.vectors import ranges

UNTOUCHED, DELETED = 0, 1


class Parts(NamedTuple):
    codes: tf.Tensor
    # For each output character, the index of the input character that it replaces.
    owners: tf.Tensor
    splits: tf.Tensor

    def ranks(self) -> tf.Tensor:
        """Returns each output character's position within its replacement."""
        return tf.range(tf.size(self.owners)) - tf.gather(self.splits, self.owners)


class Replacements:
    """Replacements stored as differences from the key's first code point. Keys with equal
    differences, such as most capital letters, share one entry, called a kind.
    """

    def __init__(self, by_key: Mapping[str, str]) -> None:
        """`by_key` maps characters to their replacements. A key of several characters is only
        recorded in `kind_of`, so the caller must find such keys in the text itself.
        """
        kinds: dict[tuple[int, ...], int] = {(): DELETED}
        self.kind_of = {
            key: kinds.setdefault(tuple(ord(char) - ord(key[0]) for char in to), len(kinds) + 1)
            for key, to in by_key.items()
        }
        by_code = np.full(tables.FIRST_TOKEN + 1, UNTOUCHED, np.int32)
        for key, kind in self.kind_of.items():
            if len(key) == 1:
                by_code[ord(key)] = kind
        self.kinds = ByCode(by_code)
        shifts = [(0,), *kinds]
        splits = np.cumsum([0, *map(len, shifts)])
        self._ranges = Columns(splits[:-1], splits[1:])
        self._shifts = Numbers(np.array([shift for each in shifts for shift in each]))

    def parts_of(self, codes: tf.Tensor, kinds: tf.Tensor | None = None) -> Parts:
        kinds = self.kinds.at(codes) if kinds is None else kinds
        parts, owners, splits = ranges(*self._ranges.at(kinds))
        return Parts(tf.gather(codes, owners) + self._shifts.at(parts), owners, splits)

    def __call__(self, chars: Chars) -> Chars:
        codes, owners, _ = self.parts_of(chars.codes)
        return chars.rewritten(codes, owners)
