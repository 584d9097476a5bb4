"""The checked vocabulary, layout and options of one preprocessing call, in any framework.

The core checks the ranges of the options, so that each check is written once.
"""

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
        is_packed: bool = False,
    ) -> None:
        self.vocab = vocab
        self.segment_count = segment_count
        self.layout = layouts.of_rows(layout, vocab.spec, is_packed)
        self.trimming = trimming
        self.native_rows = _core.RowOptions(
            **vars(trimming),
            segment_count=segment_count,
            double_separator=vocab.template.double_separator,
        )
        vocab.require_tokens("Building model inputs", "unk_token", "cls_token", "sep_token")
        length = trimming.max_seq_length
        # The width of each output, by the core's name for it.
        self.widths = {"ids": length, "mask": length, "segment_ids": length}
        self.as_wide_as_rows = list(self.widths)
        self.mask_options: dict[str, Any] = {}  # Keyword arguments for the core and the ops.
        if masking is None:
            return

        self.mask_options = masking.for_core(vocab, self.layout, length)
        count, is_dense = self.mask_options["max_predictions"], self.layout.dense_labels
        self.widths |= {"positions": count, "labels": length if is_dense else count}
        self.widths |= {"weights": count}
        if is_dense:
            self.as_wide_as_rows.append("labels")
        if is_packed:
            self.widths |= {"position_ids": length, "document_ids": length}
        if masking.whole_word:
            vocab.require_words("whole_word")
