"""The types that a `vocab` parameter accepts, and their conversion."""

import os
from collections.abc import Iterable
from typing import Any, Protocol

from tf_bertprep._base import arguments
from tf_bertprep._base.types import Unchecked
from tf_bertprep.vocab import lookup_tables
from tf_bertprep.vocab.readers import sources
from tf_bertprep.vocab.vocabulary import Tokenizer, Vocab


class LookupTable(Protocol):
    """A `tf.lookup` table from tokens to ids."""

    @property
    def resource_handle(self) -> Any: ...


VocabLike = Vocab | str | os.PathLike[str] | Iterable[str | bytes] | LookupTable | Tokenizer


def as_vocab(vocab: Unchecked) -> Vocab:
    if isinstance(vocab, Vocab):
        return vocab
    if isinstance(vocab, str | os.PathLike) or sources.is_tokenizer(vocab):
        return Vocab.load(vocab)
    return Vocab(listed_tokens(vocab))


def listed_tokens(vocab: Unchecked) -> Iterable[Any]:
    """Returns the tokens of a table or a list."""
    if hasattr(vocab, "resource_handle"):
        return lookup_tables.tokens_of(vocab)
    # Tensors are iterable, but a tensor passed as `vocab` is far likelier to be the text, passed by
    # mistake.
    if isinstance(vocab, Iterable) and not hasattr(vocab, "numpy") and not hasattr(vocab, "graph"):
        return vocab
    raise TypeError(
        f"vocab={arguments.describe(vocab)} is not a vocabulary; pass a Vocab, a path, "
        "a tokenizer, a list of tokens or a tf.lookup table as the first argument."
    )
