"""Vocabularies: reading, describing and saving them. TensorFlow is not needed."""

from tf_bertprep.vocab.coercion import VocabLike, as_vocab
from tf_bertprep.vocab.vocabulary import Vocab

__all__ = ["Vocab", "VocabLike", "as_vocab"]
