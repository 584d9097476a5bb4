"""How rows are masked."""

import dataclasses
import math
from fractions import Fraction

from tf_bertprep._base import arguments
from tf_bertprep._base.description import Description, option


@dataclasses.dataclass(frozen=True)
class Masking(Description):
    """`bert_pretrain_preprocess` describes each option."""

    max_predictions: int | None = option(None, arguments.integer)
    mask_rate: float = option(0.15, arguments.rate)
    mask_token_rate: float = option(0.8, arguments.rate)
    random_token_rate: float = option(0.1, arguments.rate)
    whole_word: bool = option(False, arguments.flag)

    def prediction_count(self, max_seq_length: int) -> int:
        """`max_predictions`, or its default. The rate counts as written: 0.15 is 3/20."""
        if self.max_predictions is not None:
            return self.max_predictions
        return math.ceil(max_seq_length * Fraction(str(self.mask_rate)))
