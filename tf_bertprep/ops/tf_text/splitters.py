"""TF Text's base classes for tokenizers."""

import abc
from typing import Any

import tensorflow as tf


class Splitter(tf.Module):  # type: ignore[misc]
    """Cuts strings into parts. A subclass defines `split`."""

    @abc.abstractmethod
    def split(self, input: Any) -> Any:
        """Returns the parts of each string, along a new last axis."""
        raise NotImplementedError


class Tokenizer(Splitter):
    """A splitter whose parts are tokens. A subclass defines `tokenize`."""

    @abc.abstractmethod
    def tokenize(self, input: Any) -> Any:
        """Returns the tokens of each string, along a new last axis."""
        raise NotImplementedError

    def split(self, input: Any) -> Any:
        return self.tokenize(input)
