"""Extracts the ids, masks, segment ids and word ids from the rows given to `mask`, for TensorFlow
and NumPy.
"""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._base.types import Array, ModelInputs, RowsLike
from tf_bertprep._rows import layouts
from tf_bertprep._rows.arrays import Functions, may_be_equal
from tf_bertprep._rows.layouts import Layout, LayoutName
from tf_bertprep._rows.masking import Masking
from tf_bertprep.vocab import Vocab

# Pads rows. Takes a name for messages, the rows, the fill value, and a width, or None for that of
# the longest row.
Pad = Callable[[str, RowsLike, int, int | None], Array]

# Two special word ids of the core: a token that is never masked, and a token whose word is found
# from its spelling, such as "##".
_NO_WORD, _WORD_BY_MARK = np.int64(-1), np.int64(2**63 - 1)


@dataclasses.dataclass(frozen=True)
class GivenRows:
    # Padded int64 arrays: "ids", and optionally "mask", "segment_ids" and "word_ids".
    arrays: dict[str, Array]
    layout: Layout
    passed_through: dict[Any, Any]
    is_dict: bool

    @classmethod
    def of(
        cls,
        xp: Functions,
        rows: RowsLike,
        vocab: Vocab,
        masking: Masking,
        layout: LayoutName | None,
        width: int | None,
        *,
        pad: Pad,
    ) -> "GivenRows":
        """Pads the given rows. Unless `layout` is given, the output keeps a dict's own layout, and
        ids that are not in a dict get the layout "tf".
        """
        if width is not None:
            width = arguments.in_range("max_seq_length", width, 1, _core.MAX_ROW_LENGTH)
        if not isinstance(rows, Mapping):
            ids = pad("rows", rows, vocab.pad_id, width)
            return cls({"ids": ids}, layouts.of_rows(layout or "tf", vocab.spec), {}, False)

        own = layouts.with_keys(rows)
        keys = {name: own.keys[name] for name in ("ids", "mask", "segment_ids")}
        guides = {name: name for name in ("word_ids", "special_tokens_mask")}
        fills = {"ids": vocab.pad_id, "word_ids": -1, "special_tokens_mask": 1}
        arrays = {
            name: pad(f"rows[{key!r}]", rows[key], fills.get(name, 0), width)
            for name, key in (keys | guides).items()
            if key in rows
        }
        for name, values in arrays.items():
            if not may_be_equal(values.shape, arrays["ids"].shape):
                raise ValueError(
                    f"rows has ids of shape {list(arrays['ids'].shape)}, and {name} of shape "
                    f"{list(values.shape)}; give both the same."
                )
        rest = {key: value for key, value in rows.items() if key not in keys.values()}
        rest |= {name: arrays[name] for name in guides if name in arrays}
        if (is_special := arrays.pop("special_tokens_mask", None)) is not None:
            if masking.whole_word and "word_ids" not in arrays:
                vocab.require_words("whole_word without word_ids")
            words = arrays.get("word_ids", _WORD_BY_MARK)
            arrays["word_ids"] = xp.where(is_special > 0, _NO_WORD, words)
        return cls(arrays, layouts.of_rows(layout, vocab.spec) if layout else own, rest, True)

    def arrange(self, xp: Functions, outputs: Mapping[str, Array]) -> ModelInputs:
        """Arranges the masked outputs in the layout. Given segment ids are kept, and a dict that
        had none gets none, since its model does not take them.
        """
        outputs = dict(outputs)
        if "segment_ids" in self.arrays:
            outputs["segment_ids"] = xp.cast(self.arrays["segment_ids"], self.layout.dtype)
        elif self.is_dict:
            del outputs["segment_ids"]
        return self.layout.arrange(outputs, self.passed_through)
