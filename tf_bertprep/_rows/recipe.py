"""The checked options of one preprocessing call, for TensorFlow and NumPy alike.

Their ranges are the core's to check, so that each rule is written once.
"""

import math
from typing import Any

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._rows import layouts
from tf_bertprep.vocab import Vocab


class Rows:
    """How texts become rows."""

    def __init__(
        self, vocab: Vocab, segment_count: int, max_seq_length: int, trim: str, layout: str
    ) -> None:
        self.vocab = vocab
        self.layout = layouts.named(layout)
        self.length = arguments.integer("max_seq_length", max_seq_length)
        self.trim = arguments.string("trim", trim)
        self.native = _core.RowOptions(self.length, self.trim, segment_count)
        vocab._require("Building model inputs", "unk_token", "cls_token", "sep_token")


class Masking:
    """How rows are masked."""

    def __init__(
        self,
        rows: Rows,
        max_predictions: int | None,
        mask_rate: float,
        mask_token_rate: float,
        random_token_rate: float,
        whole_word: bool,
    ) -> None:
        exact_rate = arguments.rate("mask_rate", mask_rate)
        if max_predictions is None:
            max_predictions = math.ceil(rows.length * exact_rate)
        width = arguments.integer("max_predictions", max_predictions)
        # Of the positions, the labels and the weights.
        self.widths = (width, rows.length if rows.layout.dense_labels else width, width)
        self.options: dict[str, Any] = {
            "max_predictions": width,
            "mask_rate": float(exact_rate),
            "mask_token_rate": float(arguments.rate("mask_token_rate", mask_token_rate)),
            "random_token_rate": float(arguments.rate("random_token_rate", random_token_rate)),
            "whole_word": arguments.flag("whole_word", whole_word),
            "dense_labels": rows.layout.dense_labels,
        }
        self.native = _core.MaskOptions(**self.options)
        if mask_rate > 0 and mask_token_rate > 0:
            rows.vocab._require("Masking", "mask_token")
