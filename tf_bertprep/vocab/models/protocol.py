"""The interface through which the rest of the package uses a vocabulary's model."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from tf_bertprep._base.types import Json
from tf_bertprep.vocab.encoding import Encoded
from tf_bertprep.vocab.options import TextOptions, divided
from tf_bertprep.vocab.token_table import TokenTable

Algorithm = Literal["wordpiece", "bpe", "unigram"]
# Tokenizes texts. Returns all their ids concatenated, and the number of ids of each text.
Encode = Callable[[Sequence[str]], tuple[NDArray[np.int32], NDArray[np.int64]]]
# Decodes rows of ids to texts. The second argument says whether to skip special tokens.
Decode = Callable[[list[list[int]], bool], list[str]]
# The contents of the files to save, by file name. A dict is written as JSON. The entry for
# tokenizer_config.json has only the model's keys, and `storage.save` adds the rest.
SavedFiles = dict[str, str | dict[str, Json]]


class TokenizerModel(Protocol):
    """An immutable algorithm that turns text into the ids of a `TokenTable`.

    The default method bodies are right for a model that the C++ core runs.
    """

    @property
    def algorithm(self) -> Algorithm | None:
        """The algorithm that the core runs for this model, or None if the core cannot tokenize."""

    @property
    def name(self) -> str:
        """The model's name in error messages, where it completes "This vocabulary is ..."."""

    @property
    def options(self) -> TextOptions: ...

    @property
    def has_tokens(self) -> bool:
        """Whether the tokens are a real tokenizer's, and not placeholders for ids."""
        return True

    @property
    def obstacle_to_graph(self) -> str | None:
        """The feature that the portable graph of stock ops cannot reproduce exactly, or None.

        In error messages it completes "no graph for ...".
        """
        return None

    @property
    def is_portable(self) -> bool:
        """Whether the model can run as a graph of stock TensorFlow ops, with no custom kernel."""
        return self.algorithm is not None and self.obstacle_to_graph is None

    @property
    def runs_texts_together(self) -> bool:
        """Whether concatenating the ids of two texts joins their words with no space between.

        That is so for a model that encodes spaces but adds no prefix space, such as RoBERTa's.
        """
        return False

    def serialized(self, table: TokenTable) -> Encoded: ...

    def files(self, table: TokenTable) -> SavedFiles: ...

    def stored(self, table: TokenTable) -> tuple[tuple[str, ...], dict[str, Json]]:
        """Returns the tokens and the model's settings as plain data, for a pickle or a Keras
        config.
        """

    def continues_word(self, table: TokenTable) -> NDArray[np.bool_]:
        """Returns, for each id, whether its token continues a word, as WordPiece's "##ing" does."""

    def extended(
        self, table: TokenTable, tokens: Sequence[str], are_special: bool
    ) -> tuple[TokenTable, "TokenizerModel"]: ...

    def with_options(self, options: Mapping[str, Any]) -> "TokenizerModel":
        """Returns the model with the text options of `Vocab` applied. `options` are already
        checked.

        Only WordPiece has such options, so the default refuses any that would change the model.
        """
        for name, value in divided(options)[0].items():
            if (name, value) != ("rules", self.options.rules):
                raise TypeError(
                    f"This vocabulary is {self.name}, and not WordPiece, so drop {name}=."
                )
        return self

    def warn_of_oddities(self, table: TokenTable) -> None:
        """Warns of likely mistakes in the tokens. Called once, when a user makes or loads a
        `Vocab`.
        """
        return

    def needs_role(self, role: str) -> bool:
        """Returns whether building rows needs the token of `role`, such as "cls_token".

        Only WordPiece needs "unk_token"; other models name their own unknown token, or have none.
        """
        return role != "unk_token"

    def encoder(self, table: TokenTable) -> Encode | None:
        """Returns a Python function that tokenizes texts, or None if the core tokenizes them."""
        return None

    def decoder(self) -> Decode | None:
        """Returns a Python function that decodes ids, or None if the core decodes them."""
        return None

    def earlier_digest(self, table: TokenTable) -> str | None:
        """Returns the digest that release 0.3.0 wrote into stores and states for this vocabulary,
        or None if it equals the digest of `serialized`.
        """
        return None

    def require_text(self, purpose: str) -> None:
        """Raises an error that names `purpose` if the core cannot tokenize text for this model."""
        return

    def require_words(self, table: TokenTable, purpose: str) -> None:
        """Raises an error that names `purpose` if word boundaries cannot be told from the ids."""
        return
