"""TF Text's FastWordpieceTokenizer and FastBertTokenizer."""

from typing import Any

import tensorflow as tf

from tf_bertprep._base.types import RaggedLike, TextLike
from tf_bertprep.ops import tensors
from tf_bertprep.ops.tf_text.kernel_tokenizer import KernelTokenizer, WithOffsets
from tf_bertprep.ops.tf_text.lexicon import (
    DEFAULT_LOWER_CASE,
    DEFAULT_MAX_BYTES,
    DEFAULT_UNKNOWN,
    Builder,
)


class _FastTokenizer(KernelTokenizer):
    def __init__(
        self,
        builder: Builder,
        suffix_indicator: str,
        max_bytes_per_word: int,
        token_out_type: tf.DType,
        unknown_token: str,
        no_pretokenization: bool,
        portable: bool,
    ) -> None:
        builder.set_limit("max_bytes_per_word", max_bytes_per_word)
        builder.set_flags(split_words=not no_pretokenization)
        lexicon = builder.build(suffix_indicator, unknown_token)
        if not lexicon.has_unknown_token:
            raise ValueError(f"unknown_token={unknown_token!r} is not in the vocabulary; add it.")
        super().__init__(lexicon, token_out_type, portable)


def _refuse_buffers(**buffers: Any) -> None:
    for name, buffer in buffers.items():
        if buffer is not None:
            raise ValueError(f"{name} is in a format private to TF Text; pass vocab in its place.")


class FastWordpieceTokenizer(_FastTokenizer):
    """Splits normalized text at spaces and punctuation, and then into pieces: `[..., (pieces)]`.

    With `no_pretokenization`, each string is taken as one word. `detokenize` always works, whatever
    the value of `support_detokenization`.

    >>> FastWordpieceTokenizer(["[UNK]", "ta", "##cos", "!"]).tokenize(["tacos!"]).to_list()
    [[1, 2, 3]]
    """

    def __init__(
        self,
        vocab: Any = None,
        suffix_indicator: str = "##",
        max_bytes_per_word: int = DEFAULT_MAX_BYTES,
        token_out_type: tf.DType = tf.int64,
        unknown_token: str = DEFAULT_UNKNOWN,
        no_pretokenization: bool = False,
        support_detokenization: bool = False,
        model_buffer: None = None,
        *,
        portable: bool = False,
    ) -> None:
        _refuse_buffers(model_buffer=model_buffer)
        builder = Builder(vocab)
        builder.set_no_normalization()
        super().__init__(
            builder,
            suffix_indicator,
            max_bytes_per_word,
            token_out_type,
            unknown_token,
            no_pretokenization,
            portable,
        )

    @tensors.plain_python
    def detokenize(self, input: RaggedLike) -> TextLike:
        """Joins the pieces along the last axis into one text."""
        return self._join(input, unknown_token="")


class FastBertTokenizer(_FastTokenizer):
    """Applies BERT's normalization and then `FastWordpieceTokenizer`, giving `[..., (pieces)]`.

    >>> tokenizer = FastBertTokenizer(["[UNK]", "ta", "##cos"], lower_case_nfd_strip_accents=True)
    >>> tokenizer.tokenize(["Tacos"]).to_list()
    [[1, 2]]
    """

    def __init__(
        self,
        vocab: Any = None,
        suffix_indicator: str = "##",
        max_bytes_per_word: int = DEFAULT_MAX_BYTES,
        token_out_type: tf.DType = tf.int64,
        unknown_token: str = DEFAULT_UNKNOWN,
        no_pretokenization: bool = False,
        support_detokenization: bool = False,
        fast_wordpiece_model_buffer: None = None,
        lower_case_nfd_strip_accents: bool = DEFAULT_LOWER_CASE,
        fast_bert_normalizer_model_buffer: None = None,
        *,
        portable: bool = False,
    ) -> None:
        _refuse_buffers(
            fast_wordpiece_model_buffer=fast_wordpiece_model_buffer,
            fast_bert_normalizer_model_buffer=fast_bert_normalizer_model_buffer,
        )
        builder = Builder(vocab)
        builder.set_case("lower_case_nfd_strip_accents", lower_case_nfd_strip_accents)
        super().__init__(
            builder,
            suffix_indicator,
            max_bytes_per_word,
            token_out_type,
            unknown_token,
            no_pretokenization,
            portable,
        )

    # These two overrides only rename the argument, which TF Text calls `text_input` in this class.

    @tensors.plain_python
    def tokenize(self, text_input: TextLike) -> tf.RaggedTensor:
        return self._tokenize(text_input)[0]

    @tensors.plain_python
    def tokenize_with_offsets(self, text_input: TextLike) -> WithOffsets:
        return super().tokenize_with_offsets(text_input)

    @tensors.plain_python
    def detokenize(self, token_ids: RaggedLike) -> TextLike:
        """Joins the pieces along the last axis into one text."""
        return self._join(token_ids, unknown_token="")
