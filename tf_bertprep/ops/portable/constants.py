"""Constant lookup tables for the portable graph, stored compactly."""

import functools
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

_PAGE_BITS = 7
_PAGE_SIZE = 1 << _PAGE_BITS


def require_eager() -> None:
    if not tf.executing_eagerly():
        raise ValueError("This graph of stock ops needs TensorFlow 2; use tf.function.")


class Constant:
    """An array that functions capture as an eager tensor, so that a SavedModel stores it only
    once.
    """

    def __init__(self, values: NDArray[Any]) -> None:
        self.values = values

    def __len__(self) -> int:
        return len(self.values)

    @functools.cached_property
    def tensor(self) -> tf.Tensor:
        with tf.init_scope():
            require_eager()
            return tf.constant(self.values)

    def at(self, indexes: tf.Tensor) -> tf.Tensor:
        return tf.gather(self.tensor, indexes)


class Numbers(Constant):
    """An integer table that is stored in the narrowest dtype that fits, and read as int32."""

    def __init__(self, values: NDArray[Any]) -> None:
        narrow = (values.astype(dtype) for dtype in (np.uint8, np.int16, np.int32))
        super().__init__(next(each for each in narrow if np.array_equal(each, values)))

    def at(self, indexes: tf.Tensor) -> tf.Tensor:
        return tf.cast(super().at(indexes), tf.int32)


class Columns(Numbers):
    """A table with several integers for each index. One gather of a row is as cheap as a gather of
    one number.
    """

    def __init__(self, *columns: NDArray[np.int32]) -> None:
        super().__init__(np.stack(columns, 1))

    def at(self, indexes: tf.Tensor) -> list[tf.Tensor]:
        return list(tf.unstack(super().at(indexes), axis=-1))


class ByCode:
    """A two-level table from code points to integers, in which equal pages are stored once.

    Codes past the end of `values` get its last value.
    """

    def __init__(self, values: NDArray[np.int32]) -> None:
        pages: dict[bytes, int] = {}
        padded = np.pad(values.astype(np.int32), (0, -len(values) % _PAGE_SIZE))
        numbers = [
            pages.setdefault(page.tobytes(), len(pages)) for page in padded.reshape(-1, _PAGE_SIZE)
        ]
        self._last_code = len(values) - 1
        # For each page, the offset that turns a code into its index in `_pages`.
        self._shifts = Numbers((np.array(numbers) - np.arange(len(numbers))) * _PAGE_SIZE)
        self._pages = Numbers(np.frombuffer(b"".join(pages), np.int32))

    def __getitem__(self, code: int) -> int:
        code = min(code, self._last_code)
        return int(self._pages.values[code + int(self._shifts.values[code // _PAGE_SIZE])])

    def values(self) -> NDArray[Any]:
        codes = np.arange(self._last_code + 1)
        return np.asarray(self._pages.values[codes + self._shifts.values[codes // _PAGE_SIZE]])

    def at(self, codes: tf.Tensor) -> tf.Tensor:
        codes = tf.minimum(codes, self._last_code)
        return self._pages.at(codes + self._shifts.at(tf.bitwise.right_shift(codes, _PAGE_BITS)))
