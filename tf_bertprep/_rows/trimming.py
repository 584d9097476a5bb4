"""How texts are cut to fit a row."""

import dataclasses
from typing import Literal, cast

from tf_bertprep._base import arguments
from tf_bertprep._base.description import Description, option
from tf_bertprep.vocab import Vocab

Trim = Literal[
    "round_robin", "waterfall", "shrink_longest", "longest_first", "only_first", "only_second"
]


@dataclasses.dataclass(frozen=True)
class Trimming(Description):
    """`bert_pretrain_preprocess` describes each option."""

    max_seq_length: int = option(128, arguments.integer)
    trim: Trim = option("round_robin", arguments.string)

    @classmethod
    def for_model(cls, vocab: Vocab, max_seq_length: int | None, trim: Trim | None) -> "Trimming":
        """Takes what is not given from the vocabulary's checkpoint."""
        length = vocab.max_seq_length or cls.max_seq_length
        return cls(
            length if max_seq_length is None else max_seq_length,
            cast(Trim, vocab._model.trim) if trim is None else trim,
        )
