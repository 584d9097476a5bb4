"""TF Text's BasicTokenizer."""

import tensorflow as tf

from tf_bertprep._base.types import TextLike
from tf_bertprep.ops import tensors, tokenizing
from tf_bertprep.ops.tf_text.kernel_tokenizer import WithOffsets, as_batch
from tf_bertprep.ops.tf_text.lexicon import Builder
from tf_bertprep.ops.tf_text.splitters import TokenizerWithOffsets


class BasicTokenizer(TokenizerWithOffsets):
    """Normalizes text and splits it into words, as `BertTokenizer` does, giving `[batch, (words)]`.

    >>> BasicTokenizer(lower_case=True).tokenize(["Tacos, olé"]).to_list()
    [[b'tacos', b',', b'ole']]
    """

    def __init__(
        self,
        lower_case: bool = False,
        keep_whitespace: bool = False,
        normalization_form: str | None = None,
        preserve_unused_token: bool = False,
    ) -> None:
        super().__init__()
        # A vocabulary that matches no word, so every word is unknown and is output as its own text.
        builder = Builder(["\ufffd"])
        builder.set_case("lower_case", lower_case)
        builder.set_normalization_form(normalization_form)
        builder.set_flags(
            keep_whitespace=keep_whitespace, preserve_unused_token=preserve_unused_token
        )
        self._lexicon = builder.build("##", None)

    @tensors.plain_python
    def tokenize(self, text_input: TextLike) -> tf.RaggedTensor:
        return tensors.call_override(self.tokenize_with_offsets, text_input)[0]

    @tensors.plain_python
    def tokenize_with_offsets(self, text_input: TextLike) -> WithOffsets:
        """Returns the words, and where each starts and ends in bytes of the original input."""
        words, starts, ends = tokenizing.run(
            self._lexicon.encoded, as_batch(text_input), with_pieces=True, with_offsets=True
        )
        return words, starts, ends
