"""Labels of words and spans as NumPy arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from tf_bertprep._base import arguments
from tf_bertprep._base.types import Labels
from tf_bertprep._rows import labels as rules
from tf_bertprep._rows.labels import Labelling
from tf_bertprep._rows.native_windows import NativeWindows
from tf_bertprep._rows.segments import Segment

_NUMPY = rules.Functions(
    np.where, np.asarray, np.take, np.roll, np.stack, np.cumsum, np.sum, np.min, np.max
)


class NativeLabels(NamedTuple):
    labelling: Labelling
    rows: NativeWindows  # Of the labelling's options.
    asked_rows: NativeWindows

    def of(
        self, segments: Sequence[Segment], labels: Labels, is_batch: bool, threads: int
    ) -> tuple[dict[str, NDArray[Any]], NDArray[Any], NDArray[Any] | None]:
        """Returns the outputs under the core's names, the labels, and for words their weights."""
        labelling, text = self.labelling, segments[-1]
        rows = self.rows.of(segments, is_batch, threads)
        if labelling.changes_unit:
            outputs = self.asked_rows.of(segments, is_batch, threads)
        else:
            outputs = labelling.asked_of(rows)
        is_lone_row = rows["ids"].ndim == 1
        if is_lone_row:
            rows = {name: each[None] for name, each in rows.items()}
        examples = rows.get("example_index", np.arange(len(rows["ids"])))
        labels = labels.to_pylist() if hasattr(labels, "to_pylist") else labels
        labels = labels if is_batch else [labels]
        chosen = 0 if is_lone_row else slice(None)
        if labelling.label_type == "span":
            spans = _spans(labels, len(text.texts))[examples]
            return outputs, labelling.of_spans(_NUMPY, rows, spans)[chosen], None
        flat, firsts = _word_labels(labels, text)
        labels, weights = labelling.of_words(_NUMPY, rows, flat, firsts[examples])
        return outputs, labels[chosen], weights[chosen]


def _spans(labels: Labels, count: int) -> NDArray[Any]:
    spans = np.array(list(labels) if count and np.iterable(labels) else np.zeros((0, 2), int))
    if spans.shape != (count, 2) or spans.dtype.kind not in "iu":
        raise ValueError(f"{rules.SPANS_SHAPE}, and labels={arguments.describe(labels)} is not so.")
    if len(backward := np.flatnonzero(spans[:, 1] < spans[:, 0])):
        raise ValueError(f"row {backward[0]} {rules.NOT_A_SPAN}")
    return spans


def _word_labels(labels: Labels, text: Segment) -> tuple[NDArray[Any], NDArray[Any]]:
    """Returns the labels end to end, and where those of each example begin."""
    all_words, splits = cast(list[Any], text.texts), text.word_splits  # Words are never Arrow's.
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
