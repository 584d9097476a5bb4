"""All that one preprocessing call needs, checked, for TensorFlow and NumPy alike.

The ranges of the options are the core's to check, so that each rule is written once.
"""

import dataclasses
from typing import Any

from tf_bertprep import _core
from tf_bertprep._rows import layouts
from tf_bertprep._rows.layouts import LayoutName
from tf_bertprep._rows.masking import Masking
from tf_bertprep._rows.trimming import Trimming
from tf_bertprep.vocab import Vocab


class Recipe:
    def __init__(
        self,
        vocab: Vocab,
        segment_count: int,
        layout: LayoutName,
        trimming: Trimming,
        masking: Masking | None = None,
    ) -> None:
        self.vocab = vocab
        self.layout = layouts.named(layout)
        self.trimming = trimming
        self.native_rows = _core.RowOptions(**vars(trimming), segment_count=segment_count)
        vocab._require("Building model inputs", "unk_token", "cls_token", "sep_token")
        length = trimming.max_seq_length
        # Of a row of each output, by the core's name for it.
        self.widths = {"ids": length, "mask": length, "segment_ids": length}
        self.mask_options: dict[str, Any] = {}  # As the core and the ops take them.
        self.native_masking = None
        if masking is None:
            return

        count, is_dense = masking.prediction_count(length), self.layout.dense_labels
        self.widths |= {"positions": count, "labels": length if is_dense else count}
        self.widths |= {"weights": count}
        self.mask_options = dataclasses.asdict(masking)
        self.mask_options |= {"max_predictions": count, "dense_labels": is_dense}
        self.native_masking = _core.MaskOptions(**self.mask_options)
        if masking.mask_rate > 0 and masking.mask_token_rate > 0:
            vocab._require("Masking", "mask_token")
