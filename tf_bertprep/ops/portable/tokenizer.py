"""The op BertprepTokenize, built from stock ops."""

import functools
import types
import weakref
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_bertprep.ops.portable import prefixes
from tf_bertprep.ops.portable.bert import BertReader
from tf_bertprep.ops.portable.bpe import BpeGraph
from tf_bertprep.ops.portable.pieces import Pieces, TraceOptions
from tf_bertprep.ops.portable.pipeline import PipelineReader
from tf_bertprep.ops.portable.unigram import UnigramGraph
from tf_bertprep.ops.portable.vectors import search
from tf_bertprep.vocab import Vocab
from tf_bertprep.vocab.encoding import Encoded
from tf_bertprep.vocab.models.wordpiece import WordPiece

_TEXTS, _FLAGS = tf.TensorSpec([None], tf.string), tf.TensorSpec([None], tf.bool)
_COUNT, _SPLITS = tf.TensorSpec([], tf.int32), tf.TensorSpec([None], tf.int32)

_tokenizers: "weakref.WeakKeyDictionary[Encoded, _Tokenizer]" = weakref.WeakKeyDictionary()


def require_portable(vocab: Vocab) -> None:
    vocab.model.require_text("Tokenizing")
    if obstacle := vocab.model.obstacle_to_graph:
        raise ValueError(
            f"portable=True has no graph of stock ops for {obstacle}; pass portable=False, which "
            "uses the kernels."
        )


def tokenize(
    vocab: Vocab,
    text: tf.Tensor,
    with_offsets: bool = False,
    counts_characters: bool = False,
    limit: int | None = None,
    word_splits: tf.Tensor | None = None,
) -> Pieces:
    """Tokenizes `text` in stock ops. With a `limit`, only the first `limit` pieces of each text are
    guaranteed to be present and correct.

    With `word_splits`, the texts are pre-split words, and `limit` applies to each row of words.
    """
    require_portable(vocab)
    if vocab.encoded not in _tokenizers:
        _tokenizers[vocab.encoded] = _Tokenizer(vocab)
    wanted = TraceOptions(with_offsets, with_offsets and counts_characters, word_splits is not None)
    count = tf.constant(min(limit or tf.int32.max, tf.int32.max))
    splits = [] if word_splits is None else [word_splits]
    return _tokenizers[vocab.encoded].trace(wanted)(tf.reshape(text, [-1]), count, *splits)


def as_kernel(vocab: Vocab, text: tf.Tensor, with_offsets: bool, with_words: bool) -> Any:
    """Returns the same outputs as BertprepTokenize. With `with_words`, `row_splits` indexes words,
    and `word_splits` indexes tokens.
    """
    pieces = tokenize(vocab, text, with_offsets)
    positions = {"row_splits": pieces.text_splits}
    if with_words:
        words = pieces.word_splits()
        positions = {"row_splits": search(words, pieces.text_splits), "word_splits": words}
    if with_offsets:
        positions["starts"], positions["ends"] = pieces.offsets
    return types.SimpleNamespace(
        ids=pieces.ids, **{name: tf.cast(each, tf.int64) for name, each in positions.items()}
    )


def _reader_of(vocab: Vocab) -> BertReader | PipelineReader:
    """Chooses the graph for the vocabulary's algorithm."""
    if isinstance(vocab.model, WordPiece):
        return BertReader(vocab, vocab.model)
    return PipelineReader(
        vocab, BpeGraph(vocab) if vocab.algorithm == "bpe" else UnigramGraph(vocab)
    )


class _Tokenizer:
    def __init__(self, vocab: Vocab) -> None:
        self._reader = _reader_of(vocab)
        self._traces: dict[TraceOptions, Callable[..., Pieces]] = {}

    def trace(self, wanted: TraceOptions) -> Callable[..., Pieces]:
        """Returns the traced function for these options, which all callers share."""
        if wanted not in self._traces:
            specs = [_TEXTS, _COUNT, *[_SPLITS] * wanted.of_words]
            self._traces[wanted] = _traced(functools.partial(self._tokenize, wanted), *specs)
        return self._traces[wanted]

    def _tokenize(
        self,
        wanted: TraceOptions,
        texts: tf.Tensor,
        count: tf.Tensor,
        splits: tf.Tensor | None = None,
    ) -> Pieces:
        reader = self._reader
        read = _traced(functools.partial(reader.read, wanted=wanted), _TEXTS, _FLAGS)

        def read_enough(texts: tf.Tensor) -> Pieces:
            return prefixes.read_enough(read, texts, splits, count, reader.margin)

        if reader.long_words:
            return reader.long_words.tokenize(read_enough, texts, wanted)
        return read_enough(texts)


def _traced(body: Callable[..., Any], *specs: tf.TensorSpec) -> Callable[..., Any]:
    """Traces `body` once as a function, so that a SavedModel has one copy however often it is
    called.
    """
    # Tracing for the single-threaded executor keeps conditions and loops as function calls under
    # any executor. Lowered to Switch and Merge, every op of an untaken branch would cost time.
    with tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR"):
        function = tf.function(lambda *tensors: body(*tensors), autograph=False)
        concrete = function.get_concrete_function(*specs)

    def call(*tensors: tf.Tensor) -> Any:
        # The call uses the default executor. The single-threaded one would block a thread of the
        # inter-op pool, which may be the only one.
        with tf.experimental.function_executor_type(""):
            return concrete(*tensors)

    return call
