"""The base class of TF Text's four WordPiece tokenizers."""

import functools
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tf_bertprep._base import arguments
from tf_bertprep._base.types import RaggedLike, TextLike
from tf_bertprep.ops import ragged, tensors, tokenizing
from tf_bertprep.ops.library import kernels
from tf_bertprep.ops.portable import decoding
from tf_bertprep.ops.portable.vectors import asserting, count_up_to, narrowed, search
from tf_bertprep.ops.tf_text.lexicon import Lexicon
from tf_bertprep.ops.tf_text.splitters import Detokenizer, TokenizerWithOffsets
from tf_bertprep.vocab.tokens import ids_of

WithOffsets = tuple[tf.RaggedTensor, tf.RaggedTensor, tf.RaggedTensor]


class KernelTokenizer(TokenizerWithOffsets, Detokenizer):
    def __init__(self, lexicon: Lexicon, token_out_type: Any, portable: bool) -> None:
        super().__init__()
        self._lexicon = lexicon
        self._portable = lexicon.for_stock_ops() if arguments.flag("portable", portable) else None
        self._dtype = tf.as_dtype(token_out_type)
        if self._dtype not in (*ragged.ID_DTYPES, tf.string):
            raise ValueError(f"token_out_type={self._dtype.name}; use int32, int64 or string.")
        # With no unknown token, an unknown word is looked up as text, and so gets the table's
        # default or out-of-vocabulary id.
        self._table = None
        if self._dtype != tf.string and not lexicon.unknown_token:
            self._table = lexicon.table if lexicon.table is not None else _table_of(lexicon)

    @tensors.plain_python
    def tokenize(self, input: TextLike) -> tf.RaggedTensor:
        """Returns the pieces of each string, as `token_out_type`."""
        # As in TF Text, a subclass's `tokenize_with_offsets` also governs `tokenize`.
        if not hasattr(self.tokenize_with_offsets, "is_plain_python"):
            return tensors.call_override(self.tokenize_with_offsets, input)[0]
        return self._tokenize(input)[0]

    @tensors.plain_python
    def tokenize_with_offsets(self, input: TextLike) -> WithOffsets:
        """Returns the pieces, and where each starts and ends in bytes of the original input."""
        pieces, starts, ends = self._tokenize(input, with_offsets=True)
        return pieces, starts, ends

    def _tokenize(self, text: TextLike, **attributes: Any) -> list[RaggedLike]:
        if self._portable:
            ids, *offsets = tokenizing.run_kernel_or_graph(self._portable, text, True, **attributes)
            return [tf.ragged.map_flat_values(self._as_out_type, ids), *offsets]
        as_text = self._dtype == tf.string or self._table is not None
        pieces, *offsets = tokenizing.run(
            self._lexicon.encoded,
            text,
            T=tf.int32 if as_text else self._dtype,
            with_pieces=as_text,
            unknown_token=self._lexicon.unknown_token,
            unknown_id=self._lexicon.unknown_ids[0],
            unknown_suffix_id=self._lexicon.unknown_ids[1],
            **attributes,
        )
        if self._table is not None:
            pieces = tf.cast(tf.ragged.map_flat_values(self._table.lookup, pieces), self._dtype)
        return [pieces, *offsets]

    def _as_out_type(self, ids: tf.Tensor) -> tf.Tensor:
        """Converts the portable graph's ids to `token_out_type`. An id of -1 stands for an unknown
        token that is not in the vocabulary.
        """
        lexicon = self._lexicon
        if self._dtype == tf.string:
            return decoding.spell([lexicon.unknown_token, *lexicon.tokens], ids + 1)
        return tf.where(
            ids < 0, tf.constant(lexicon.unknown_ids[0], self._dtype), tf.cast(ids, self._dtype)
        )

    def _join(self, ids: RaggedLike, unknown_token: str) -> RaggedLike:
        """Decodes the ids along the last axis into one text for each row."""
        if self._portable:
            op = functools.partial(decoding.detokenize, self._portable)
        else:
            op = functools.partial(
                kernels().bertprep_detokenize, **tensors.vocab_arguments(self._lexicon.encoded)
            )

        def join(flat: tf.Tensor, splits: tf.Tensor) -> tf.Tensor:
            flat = _asserting_assigned(flat, self._lexicon.holes) if self._lexicon.holes else flat
            return op(ids=flat, row_splits=splits, unknown_token=unknown_token)

        return tokenizing.map_rows(join, "token_ids", ids)


def _asserting_assigned(ids: tf.Tensor, holes: Sequence[int]) -> tf.Tensor:
    narrow, rising = tf.maximum(-1, narrowed(ids)), tf.constant(holes, tf.int32)
    in_holes = ids[count_up_to(rising, narrow) > search(rising, narrow)]
    with asserting(tf.size(in_holes) < 1, "The table has no token for the ids", in_holes):
        return tf.identity(ids)


def as_batch(text: TextLike) -> Any:
    """Converts text to a tensor, and flattens a scalar or an unknown rank to a vector, as TF Text
    does.
    """
    text = tensors.as_text("text_input", text)
    return text if text.shape.rank else tf.reshape(text, [-1])


def _table_of(lexicon: Lexicon) -> RaggedLike:
    ids = ids_of(lexicon.tokens)
    with tf.init_scope():
        entries = tf.lookup.KeyValueTensorInitializer(
            list(ids), list(ids.values()), value_dtype=tf.int64
        )
        return tf.lookup.StaticHashTable(entries, len(lexicon.tokens))
