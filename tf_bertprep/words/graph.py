"""`Tokenizer.tokenize`, in stock ops."""

import weakref
from collections.abc import Iterable
from typing import Any, Protocol

import tensorflow as tf

from tf_bertprep._base.types import TextLike
from tf_bertprep.ops import tensors, tokenizing
from tf_bertprep.ops.portable.hashing import TokenLookup
from tf_bertprep.words import characters


class WordSettings(Protocol):
    """The attributes of a `Tokenizer` that the graph reads."""

    num_words: int | None
    filters: str
    lower: bool
    split: str
    char_level: bool
    word_index: dict[Any, int]


_LAST_SPACE = 0x3000
# Cached tables are kept outside the tokenizers, so that those pickle as plain data.
_lookups: weakref.WeakKeyDictionary[WordSettings, tuple[Any, TokenLookup]] = (
    weakref.WeakKeyDictionary()
)


@tensors.plain_python
def tokenize(tokenizer: WordSettings, text: TextLike, unknown_id: int | None) -> Any:
    def tokenize_flat(texts: tf.Tensor) -> list[tf.RaggedTensor]:
        texts = tf.reshape(texts, [-1])
        lowered = characters.lower(texts) if tokenizer.lower else texts
        if tokenizer.char_level:
            words = characters.split(lowered)
        else:
            words = _split(lowered, tokenizer.filters, tokenizer.split)
        ids = _lookup_of(tokenizer).look_up(words.values)
        if unknown_id is not None:
            ids = tf.where((ids < 0) & tf.not_equal(words.values, ""), unknown_id, ids)
        is_kept = ids >= 0
        kept_before = tf.concat([[0], tf.cumsum(tf.cast(is_kept, tf.int64))], 0)
        count = texts.shape[0]
        splits = tensors.shaped(
            tf.gather(kept_before, words.row_splits), [None if count is None else count + 1]
        )
        return [tf.RaggedTensor.from_row_splits(ids[is_kept], splits, validate=False)]

    return tokenizing.map_texts(tokenize_flat, tensors.as_text("text", text))[0]


def _split(texts: tf.Tensor, filters: Iterable[str], separator: str | None) -> tf.RaggedTensor:
    """Splits texts at `separator` and at the characters of `filters`. Some words may be empty."""
    if separator == "":
        raise ValueError("split='' separates nothing; name a separator, or use char_level=True.")
    texts = _replace(texts, filters, separator or "")
    if separator is None:  # None splits at any white space, as in `str.split`.
        separator = " "
        texts = _replace(texts, filter(str.isspace, map(chr, range(_LAST_SPACE + 1))), separator)
    return tf.strings.split(texts, separator)


def _replace(texts: tf.Tensor, each_of: Iterable[str], replacement: str) -> tf.Tensor:
    if not (members := "".join(f"\\x{{{ord(char):x}}}" for char in each_of)):
        return texts
    return tf.strings.regex_replace(texts, f"[{members}]", replacement.replace("\\", r"\\"))


def _lookup_of(tokenizer: WordSettings) -> TokenLookup:
    """Returns the cached lookup table, which is rebuilt whenever the tokenizer's words have
    changed.
    """
    made_from, lookup = _lookups.get(tokenizer, (None, None))
    if lookup is None or made_from != (tokenizer.num_words, tokenizer.word_index):
        ids = {
            word: id_
            for word, id_ in tokenizer.word_index.items()
            if isinstance(word, str) and not (tokenizer.num_words and id_ >= tokenizer.num_words)
        }
        lookup = TokenLookup(ids | {"": -1})
        _lookups[tokenizer] = (tokenizer.num_words, dict(tokenizer.word_index)), lookup
    return lookup
