"""`bert_pretrain_preprocess`: its options, and the steps that TensorFlow and NumPy share."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from tf_bertprep._base import arguments
from tf_bertprep._base.checked_options import cached_check, option
from tf_bertprep._base.types import Array, ModelInputs, Unchecked
from tf_bertprep._rows.arrays import Functions
from tf_bertprep._rows.features import checked_keys
from tf_bertprep._rows.layouts import LayoutName
from tf_bertprep._rows.masking import TextMasking, TextMaskingKeywords
from tf_bertprep._rows.recipe import Recipe
from tf_bertprep._rows.trimming import Trim, Trimming
from tf_bertprep._rows.windowing import Width, WidthKeywords
from tf_bertprep.vocab import Vocab


@dataclasses.dataclass(frozen=True)
class Pretraining(Width, TextMasking, Trimming):
    """The options of `bert_pretrain_preprocess`, which describes each."""

    text_keys: Sequence[str] | None = option(None, checked_keys)
    layout: LayoutName = option("tf", arguments.string)


class PretrainingKeywordsButLength(WidthKeywords, TextMaskingKeywords, total=False):
    """The pre-training keywords other than `max_seq_length`, which a Keras layer also takes as a
    positional argument.
    """

    trim: Trim
    text_keys: Sequence[str] | None
    layout: LayoutName


class PretrainingKeywords(PretrainingKeywordsButLength, total=False):
    max_seq_length: int


class PretrainingJob:
    """The checked options of a call, which do not depend on its texts and so can be cached."""

    def __init__(self, vocab: Vocab, segment_count: int, options: Pretraining) -> None:
        self.options = options
        # As in a corpus, a "[MASK]" in the text is text. A real mask token would have no label.
        self.recipe = Recipe(
            vocab.for_corpus, segment_count, options.layout, options.only(Trimming), options
        )
        self._widths = options.widths(options.max_seq_length)
        vocab.model.require_text("Tokenizing")

    def arrange(
        self, xp: Functions, outputs: dict[str, Array], passed_through: Mapping[Any, Any]
    ) -> ModelInputs:
        """Cuts the core's outputs from `max_seq_length` to the width that `padding` asks for, and
        renames them to the layout's keys.
        """
        if not self._widths.fixed:
            longest = xp.cast(xp.highest(xp.sum(outputs["mask"], -1), 1), "int32")
            width, dtype = self._widths.of(xp, longest), self.recipe.layout.dtype
            wide = self.recipe.as_wide_as_rows
            outputs |= {name: xp.cast(outputs[name][..., :width], dtype) for name in wide}
        return self.recipe.layout.arrange(outputs, passed_through)


@cached_check
def pretraining_job(vocab: Vocab, segment_count: int, **options: Unchecked) -> PretrainingJob:
    return PretrainingJob(vocab, segment_count, Pretraining(**options))
