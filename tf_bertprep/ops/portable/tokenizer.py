"""BertprepTokenize in stock ops."""

import functools
import types
import weakref
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_bertprep.ops.portable import prefixes
from tf_bertprep.ops.portable.bert import Bert
from tf_bertprep.ops.portable.pieces import Pieces, Wanted
from tf_bertprep.ops.portable.pipeline import Pipeline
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
    """With a `limit`, only so many pieces of each text are sure to be there, and to be right.

    With `word_splits`, the texts are words that were split apart, and `limit` is for each row.
    """
    require_portable(vocab)
    if vocab.encoded not in _tokenizers:
        _tokenizers[vocab.encoded] = _Tokenizer(vocab)
    wanted = Wanted(with_offsets, with_offsets and counts_characters, word_splits is not None)
    count = tf.constant(min(limit or tf.int32.max, tf.int32.max))
    splits = [] if word_splits is None else [word_splits]
    return _tokenizers[vocab.encoded].trace(wanted)(tf.reshape(text, [-1]), count, *splits)


def as_kernel(vocab: Vocab, text: tf.Tensor, with_offsets: bool, with_words: bool) -> Any:
    """Gives the outputs of BertprepTokenize. With words, its `row_splits` divides words."""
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


class _Tokenizer:
    def __init__(self, vocab: Vocab) -> None:
        model = vocab.model
        self._reader = Bert(vocab, model) if isinstance(model, WordPiece) else Pipeline(vocab)
        self._traces: dict[Wanted, Callable[..., Pieces]] = {}

    def trace(self, wanted: Wanted) -> Callable[..., Pieces]:
        """All callers who want the same share one trace."""
        if wanted not in self._traces:
            specs = [_TEXTS, _COUNT, *[_SPLITS] * wanted.of_words]
            self._traces[wanted] = _traced(functools.partial(self._tokenize, wanted), *specs)
        return self._traces[wanted]

    def _tokenize(
        self, wanted: Wanted, texts: tf.Tensor, count: tf.Tensor, splits: tf.Tensor | None = None
    ) -> Pieces:
        reader = self._reader
        read = _traced(functools.partial(reader.read, wanted=wanted), _TEXTS, _FLAGS)

        def read_enough(texts: tf.Tensor) -> Pieces:
            return prefixes.read_enough(read, texts, splits, count, reader.margin)

        if isinstance(reader, Bert):
            return reader.long_words.tokenize(read_enough, texts, wanted)
        return read_enough(texts)


def _traced(body: Callable[..., Any], *specs: tf.TensorSpec) -> Callable[..., Any]:
    """A model has `body` once, however many functions call it."""
    # Traced for that executor, conditions and loops stay calls of functions under every one.
    # Otherwise each op of a branch that is not taken would still cost its turn.
    with tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR"):
        function = tf.function(lambda *tensors: body(*tensors), autograph=False)
        concrete = function.get_concrete_function(*specs)

    def call(*tensors: tf.Tensor) -> Any:
        # To run on it would block a thread of the pool, which may be the only one.
        with tf.experimental.function_executor_type(""):
            return concrete(*tensors)

    return call
