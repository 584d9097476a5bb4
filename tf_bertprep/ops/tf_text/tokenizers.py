"""TF Text's WordpieceTokenizer and BertTokenizer."""

from typing import Any

import tensorflow as tf

from tf_bertprep._base.types import RaggedLike, TextLike, Unchecked
from tf_bertprep.ops import tensors, tokenizing
from tf_bertprep.ops.tf_text.basic_tokenizer import BasicTokenizer
from tf_bertprep.ops.tf_text.kernel_tokenizer import KernelTokenizer, WithOffsets, as_batch
from tf_bertprep.ops.tf_text.lexicon import (
    DEFAULT_LOWER_CASE,
    DEFAULT_MAX_BYTES,
    DEFAULT_UNKNOWN,
    Builder,
)
from tf_bertprep.vocab import lookup_tables


class _TableTokenizer(KernelTokenizer):
    def __init__(
        self,
        builder: Builder,
        suffix_indicator: str,
        max_bytes_per_word: int,
        max_chars_per_token: int | None,
        token_out_type: tf.DType,
        unknown_token: str | None,
        split_unknown_characters: bool,
        portable: bool,
    ) -> None:
        builder.set_limit("max_bytes_per_word", max_bytes_per_word)
        if max_chars_per_token:
            builder.set_limit("max_chars_per_token", max_chars_per_token)
        builder.set_flags(split_unknown_characters=split_unknown_characters)
        super().__init__(builder.build(suffix_indicator, unknown_token), token_out_type, portable)

    @tensors.plain_python
    def detokenize(self, token_ids: RaggedLike) -> tf.RaggedTensor:
        """Joins the pieces along the last axis into words."""
        texts = self._join(token_ids, self._lexicon.unknown_token or "[UNK]")

        def split(flat: tf.Tensor) -> list[tf.RaggedTensor]:
            return [tf.strings.split(tf.strings.strip(tf.reshape(flat, [-1])), " ")]

        return tokenizing.map_texts(split, texts)[0]


class WordpieceTokenizer(_TableTokenizer):
    """Splits words that are already normalized into WordPiece pieces, giving `[..., (pieces)]`.

    Args:
        vocab_lookup_table: A `tf.lookup` table, a path, a list of tokens or a `Vocab`.
        suffix_indicator: What marks a token that continues a word.
        max_bytes_per_word: A longer word is unknown.
        max_chars_per_token: The longest piece to try, not counting the indicator.
        token_out_type: `tf.int64` or `tf.int32` for ids, `tf.string` for the pieces themselves.
        unknown_token: What an unknown word becomes. With None, it stays as it is.
        split_unknown_characters: Whether only the unmatched characters are unknown.
        portable: Whether to use stock TensorFlow ops only. It refuses the rarer options.

    >>> WordpieceTokenizer(["[UNK]", "ta", "##cos"]).tokenize(["tacos", "tea"]).to_list()
    [[1, 2], [0]]
    """

    def __init__(
        self,
        vocab_lookup_table: Unchecked,
        suffix_indicator: str = "##",
        max_bytes_per_word: int = DEFAULT_MAX_BYTES,
        max_chars_per_token: int | None = None,
        token_out_type: tf.DType = tf.int64,
        unknown_token: str | None = DEFAULT_UNKNOWN,
        split_unknown_characters: bool = False,
        *,
        portable: bool = False,
    ) -> None:
        builder = Builder(vocab_lookup_table)
        builder.set_no_normalization()
        builder.set_flags(split_words=False)
        super().__init__(
            builder,
            suffix_indicator,
            max_bytes_per_word,
            max_chars_per_token,
            token_out_type,
            unknown_token,
            split_unknown_characters,
            portable,
        )

    def vocab_size(self, name: str | None = None) -> tf.Tensor:
        """Returns the number of ids, those of out-of-vocabulary buckets included."""
        if self._lexicon.table is None:
            return tf.constant(len(self._lexicon.tokens) + 1, tf.int64, name=name)
        with lookup_tables.eager(self._lexicon.table) as table:
            size = int(table.size())
        return tf.constant(size, tf.int64, name=name)


class BertTokenizer(_TableTokenizer):
    """Normalizes text and splits it into words and pieces, giving `[batch, (words), (pieces)]`.

    A `Vocab` supplies its own case, unknown token and word limit, unless they are given here. The
    class takes the arguments of `WordpieceTokenizer`, and those below.

    Args:
        lower_case: Whether to lower-case and strip accents.
        keep_whitespace: Whether a run of spaces is a word.
        normalization_form: "NFC", "NFD", "NFKC", "NFKD" or None.
        preserve_unused_token: Whether "[unused7]" and the like stay one word.
        basic_tokenizer_class: Your own splitter of words, made from those four arguments.

    >>> tokenizer = BertTokenizer(["[UNK]", "ta", "##cos", "!"], lower_case=True)
    >>> tokenizer.tokenize(["Tacos!"]).to_list()
    [[[1, 2], [3]]]
    """

    def __init__(
        self,
        vocab_lookup_table: Unchecked,
        suffix_indicator: str = "##",
        max_bytes_per_word: int = DEFAULT_MAX_BYTES,
        max_chars_per_token: int | None = None,
        token_out_type: tf.DType = tf.int64,
        unknown_token: str | None = DEFAULT_UNKNOWN,
        split_unknown_characters: bool = False,
        lower_case: bool = DEFAULT_LOWER_CASE,
        keep_whitespace: bool = False,
        normalization_form: str | None = None,
        preserve_unused_token: bool = False,
        basic_tokenizer_class: Any = None,
        *,
        portable: bool = False,
    ) -> None:
        builder = Builder(vocab_lookup_table)
        builder.set_case("lower_case", lower_case)
        splitter = None
        if basic_tokenizer_class in (None, BasicTokenizer):
            builder.set_normalization_form(normalization_form)
            builder.set_flags(
                keep_whitespace=keep_whitespace, preserve_unused_token=preserve_unused_token
            )
        else:
            lowers = bool(builder.options.get("lower_case"))
            splitter = basic_tokenizer_class(
                lowers, keep_whitespace, normalization_form, preserve_unused_token
            )
            builder.set_no_normalization()
            builder.set_flags(split_words=False)
        super().__init__(
            builder,
            suffix_indicator,
            max_bytes_per_word,
            max_chars_per_token,
            token_out_type,
            unknown_token,
            split_unknown_characters,
            portable,
        )
        self._splitter = splitter

    @tensors.plain_python
    def tokenize(self, text_input: TextLike) -> tf.RaggedTensor:
        if self._splitter is None:
            return self._tokenize(as_batch(text_input), with_words=True)[0]
        return self._tokenize(tensors.call_override(self._splitter.tokenize, text_input))[0]

    @tensors.plain_python
    def tokenize_with_offsets(self, text_input: TextLike) -> WithOffsets:
        if self._splitter is None:
            batch = as_batch(text_input)
            pieces, starts, ends = self._tokenize(batch, with_words=True, with_offsets=True)
            return pieces, starts, ends
        words, at, _ = tensors.call_override(self._splitter.tokenize_with_offsets, text_input)
        pieces, starts, ends = super().tokenize_with_offsets(words)
        return pieces, at[..., None] + starts, at[..., None] + ends
