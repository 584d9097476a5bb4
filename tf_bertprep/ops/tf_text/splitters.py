"""TF Text's base classes for tokenizers."""

import abc

import tensorflow as tf

from tf_bertprep._base.types import RaggedLike, TextLike


class Splitter(tf.Module):  # type: ignore[misc]
    """The base of classes that split strings into parts. A subclass defines `split`."""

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


class SplitterWithOffsets(Splitter):
    """A splitter that also gives its parts' offsets. A subclass also defines
    `split_with_offsets`.
    """

    @abc.abstractmethod
    def split_with_offsets(self, input: TextLike) -> tuple[RaggedLike, RaggedLike, RaggedLike]:
        """Returns the parts of each string, and their starts and ends in bytes."""
        raise NotImplementedError


class TokenizerWithOffsets(Tokenizer, SplitterWithOffsets):
    """A tokenizer that gives offsets. A subclass defines `tokenize_with_offsets` too."""

    @abc.abstractmethod
    def tokenize_with_offsets(self, input: TextLike) -> tuple[RaggedLike, RaggedLike, RaggedLike]:
        """Returns the tokens of each string, and their starts and ends in bytes."""
        raise NotImplementedError

    def split_with_offsets(self, input: TextLike) -> tuple[RaggedLike, RaggedLike, RaggedLike]:
        return self.tokenize_with_offsets(input)


class Detokenizer(tf.Module):  # type: ignore[misc]
    """The base of classes that join tokens into strings. A subclass defines `detokenize`."""

    @abc.abstractmethod
    def detokenize(self, input: RaggedLike) -> RaggedLike:
        """Joins the tokens along the last axis into strings."""
        raise NotImplementedError
