"""TF Text's base classes for tokenizers."""

import abc

import tensorflow as tf

from tf_bertprep._base.types import RaggedLike, TextLike


class Splitter(tf.Module):  # type: ignore[misc]
    """Cuts strings into parts. A subclass defines `split`."""

    @abc.abstractmethod
    def split(self, input: TextLike) -> RaggedLike:
        """Returns the parts of each string, along a new last axis."""
        raise NotImplementedError


class Tokenizer(Splitter):
    """A splitter whose parts are tokens. A subclass defines `tokenize`."""

    @abc.abstractmethod
    def tokenize(self, input: TextLike) -> RaggedLike:
        """Returns the tokens of each string, along a new last axis."""
        raise NotImplementedError

    def split(self, input: TextLike) -> RaggedLike:
        return self.tokenize(input)
