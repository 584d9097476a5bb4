"""Rows for fine-tuning as NumPy arrays."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from tf_bertprep._rows.recipe import Recipe
from tf_bertprep._rows.segments import Segment
from tf_bertprep._rows.windowing import Windowing


class NativeWindows:
    """Holds all that does not depend on the texts, so that a call on one short text is quick."""

    def __init__(self, recipe: Recipe, options: Windowing) -> None:
        recipe.vocab._require_text("Tokenizing")
        self.layout = recipe.layout
        compiled, length = recipe.vocab._compiled, recipe.trimming.max_seq_length
        is_int32 = recipe.layout.dtype == "int32"
        self._run = compiled.windows_int32 if is_int32 else compiled.windows_int64
        self._step = options.step(length)
        self._is_full_width = self._step == length
        self._has_windows = options.stride is not None
        self._names = list(options.shapes((), length))
        in_chars = options.offset_unit and options.offset_unit == "char"
        extras: set[str] = {*options.extras}
        self._settings = recipe.native_rows, None, self._step, options.stride, extras, in_chars
        self._query_cut = options.query_cut(length, recipe.segment_count)

    def of(
        self, segments: Sequence[Segment], is_batch: bool, threads: int
    ) -> dict[str, NDArray[Any]]:
        """Returns the outputs under the core's names."""
        flat = self._run(segments, *self._settings, True, threads, self._query_cut)
        lengths = flat["lengths"]
        width = self._step if self._is_full_width else int(lengths.max(initial=self._step))
        shape = (len(lengths), width) if is_batch or self._has_windows else (width,)
        shapes = {"offsets": (*shape, 2), "example_index": shape[:1], "truncated": shape[:-1]}
        return {name: flat[name].reshape(shapes.get(name, shape)) for name in self._names}
