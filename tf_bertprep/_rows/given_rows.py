"""Picks the ids out of what `mask` is given, for TensorFlow and NumPy alike."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._base.types import Array, ModelInputs, RowsLike
from tf_bertprep._rows import layouts
from tf_bertprep._rows.layouts import Layout, LayoutName
from tf_bertprep.vocab import Vocab

# Takes a name for messages, rows, what to pad them with, and a width or None for the longest.
Pad = Callable[[str, RowsLike, int, int | None], Array]


@dataclasses.dataclass(frozen=True)
class GivenRows:
    arrays: dict[str, Array]  # Padded int64: "ids", and maybe "mask", "segment_ids", "word_ids".
    layout: Layout
    passed_through: dict[Any, Any]
    is_dict: bool

    @classmethod
    def of(
        cls, rows: RowsLike, vocab: Vocab, layout: LayoutName | None, width: int | None, pad: Pad
    ) -> "GivenRows":
        """By default the result has the layout of a dict, and "tf" for plain ids."""
        if width is not None:
            width = arguments.in_range("max_seq_length", width, 1, _core.MAX_ROW_LENGTH)
        if not isinstance(rows, Mapping):
            ids = pad("rows", rows, vocab.pad_id, width)
            return cls({"ids": ids}, layouts.of_rows(layout or "tf"), {}, is_dict=False)

        own = layouts.with_keys(rows)
        keys = {name: own.keys[name] for name in ("ids", "mask", "segment_ids")}
        fills = {"ids": vocab.pad_id, "word_ids": -1}
        arrays = {
            name: pad(f"rows[{key!r}]", rows[key], fills.get(name, 0), width)
            for name, key in (keys | {"word_ids": "word_ids"}).items()
            if key in rows
        }
        for name, values in arrays.items():
            if not _may_be_equal(values.shape, arrays["ids"].shape):
                raise ValueError(
                    f"rows has ids of shape {list(arrays['ids'].shape)}, and {name} of shape "
                    f"{list(values.shape)}; give both the same."
                )
        rest = {key: value for key, value in rows.items() if key not in keys.values()}
        rest |= {"word_ids": arrays["word_ids"]} if "word_ids" in arrays else {}
        return cls(arrays, layouts.of_rows(layout) if layout else own, rest, is_dict=True)

    def arrange(self, outputs: Mapping[str, Array], cast: Callable[..., Array]) -> ModelInputs:
        """A dict keeps its own segment ids, and one without them is for a model without them."""
        outputs = dict(outputs)
        if "segment_ids" in self.arrays:
            outputs["segment_ids"] = cast(self.arrays["segment_ids"], self.layout.dtype)
        elif self.is_dict:
            del outputs["segment_ids"]
        return self.layout.arrange(outputs, self.passed_through)


def _may_be_equal(shape: Any, other: Any) -> bool:
    """TensorFlow's shapes may be partly unknown."""
    return bool(shape == other if isinstance(shape, tuple) else shape.is_compatible_with(other))
