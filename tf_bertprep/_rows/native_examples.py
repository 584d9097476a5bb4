"""The texts and labels of one `bert_preprocess` call, as NumPy arrays."""

from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from tf_bertprep._base import arguments
from tf_bertprep._base.types import Labels
from tf_bertprep._rows import labels as rules
from tf_bertprep._rows.arrays import NUMPY, Functions
from tf_bertprep._rows.fine_tuning import FineTuningJob
from tf_bertprep._rows.segments import NativeSegment
from tf_bertprep._rows.windowing import Windowing


class NativeExamples(NamedTuple):
    """Implements `fine_tuning.ExampleBatch` for NumPy, by calling the core directly."""

    job: FineTuningJob
    segments: list[NativeSegment]
    is_batch: bool
    threads: int
    xp: Functions = NUMPY

    def rows(self, windowing: Windowing) -> dict[str, NDArray[Any]]:
        job, recipe = self.job, self.job.recipe
        compiled = recipe.vocab.compiled
        run = compiled.windows_int32 if recipe.layout.dtype == "int32" else compiled.windows_int64
        options = job.native if windowing is job.windowing else job.for_core(windowing)
        flat = run(self.segments, options, self.threads)
        lengths = flat["lengths"]
        width = lengths.item(0) if len(lengths) else job.widths.of(NUMPY, np.int32(1))
        has_rows = self.is_batch or windowing.stride is not None
        shape = (len(lengths), width) if has_rows else (width,)
        shapes = {"offsets": (*shape, 2), "example_index": shape[:1], "truncated": shape[:-1]}
        return {name: flat[name].reshape(shapes.get(name, shape)) for name in windowing.outputs}

    def spans(self, labels: Labels, examples: NDArray[Any]) -> NDArray[Any]:
        labels, count = self._listed(labels), len(self.segments[-1].texts)
        spans = np.array(list(labels) if count and np.iterable(labels) else np.zeros((0, 2), int))
        if spans.shape != (count, 2) or spans.dtype.kind not in "iu":
            raise ValueError(
                f"{rules.SPANS_SHAPE}, and labels={arguments.describe(labels)} is not so."
            )
        return spans

    def last_text_lengths(self) -> NDArray[np.int64]:
        return self.segments[-1].character_counts()

    def word_labels(
        self, labels: Labels, examples: NDArray[Any]
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        labels, text = self._listed(labels), self.segments[-1]
        # Pre-split words are always a list, never `ArrowTexts`.
        all_words, splits = cast(list[Any], text.texts), text.word_splits
        if len(labels) != len(splits) - 1 or not all(np.ndim(each) == 1 for each in labels):
            raise ValueError(
                f"labels={arguments.describe(labels)} is not a list of labels for each of "
                f"{len(splits) - 1} examples, as label_type='word' takes."
            )
        may_be_padded = getattr(labels, "ndim", None) == 2
        for row, own in enumerate(labels):
            words = all_words[splits[row] : splits[row + 1]]
            if any(words[len(own) :]) or (len(own) > len(words) and not may_be_padded):
                raise ValueError(f"row {row} {rules.NOT_A_LABEL_A_WORD}")
        flat = np.concatenate([*(each for each in labels if len(each)), [0]])
        if flat.dtype.kind not in "iu":
            raise TypeError(f"labels has dtype {flat.dtype}; number the tags, and pass integers.")
        return flat, np.cumsum([0, *map(len, labels)])

    def take(self, examples: NDArray[Any], values: Labels) -> Labels:
        if not self.is_batch:
            return np.asarray(values)[None][examples]
        count = examples[-1] + 1 if len(examples) else 0
        is_sized = hasattr(values, "__len__") and not isinstance(values, str | bytes)
        if not is_sized or len(values) != count:
            raise ValueError(
                f"{arguments.describe(values)} is not one value for each of {count} examples, so "
                "it cannot be repeated for their windows; drop it, and use example_index."
            )
        if isinstance(values, list | tuple):
            return [values[example] for example in examples]
        return np.asarray(values)[examples]

    def _listed(self, labels: Labels) -> Labels:
        labels = arguments.as_python(labels, keeps_arrays=True)
        return labels if self.is_batch else [labels]
