"""The options for truncating texts to fit a row."""

import dataclasses
from typing import Literal

from tf_bertprep._base import arguments
from tf_bertprep._base.checked_options import CheckedOptions, option

Trim = Literal[
    "round_robin", "waterfall", "shrink_longest", "longest_first", "only_first", "only_second"
]


@dataclasses.dataclass(frozen=True)
class Trimming(CheckedOptions):
    """The row length and the truncation strategy. `bert_pretrain_preprocess` describes both."""

    max_seq_length: int = option(128, arguments.integer)
    trim: Trim = option("round_robin", arguments.string)
