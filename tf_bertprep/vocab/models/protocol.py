"""All that the package knows of a vocabulary's model."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from tf_bertprep._base.types import Json
from tf_bertprep.vocab.encoding import Encoded
from tf_bertprep.vocab.options import TextOptions, divided
from tf_bertprep.vocab.token_table import TokenTable

Algorithm = Literal["wordpiece", "bpe", "unigram"]
# Takes texts. Returns their ids end to end, and how many each has.
Encode = Callable[[Sequence[str]], tuple[NDArray[np.int32], NDArray[np.int64]]]
# Takes rows of ids, and whether to leave special tokens out.
Decode = Callable[[list[list[int]], bool], list[str]]
# By name. A JSON file is an object, and tokenizer_config.json has only the model's own keys.
SavedFiles = dict[str, str | dict[str, Json]]


class TokenizerModel(Protocol):
    """What turns text into the ids of a `TokenTable`. A model is immutable.

    The methods that have a body give what holds for a model that the core runs.
    """

    @property
    def algorithm(self) -> Algorithm | None:
        """None if the core does not tokenize for this model."""

    @property
    def name(self) -> str:
        """Completes "This vocabulary is ..." in a refusal."""

    @property
    def options(self) -> TextOptions: ...

    @property
    def obstacle_to_graph(self) -> str | None:
        """What stock ops cannot run exactly, if anything. It completes "no graph for ..."."""
        return None

    @property
    def is_portable(self) -> bool:
        """Whether it has a graph of stock ops."""
        return self.algorithm is not None and self.obstacle_to_graph is None

    @property
    def runs_texts_together(self) -> bool:
        """Whether the ids of two texts, end to end, spell them with no space between."""
        return False

    def serialized(self, table: TokenTable) -> Encoded: ...

    def files(self, table: TokenTable) -> SavedFiles: ...

    def stored(self, table: TokenTable) -> tuple[tuple[str, ...], dict[str, Json]]:
        """Returns the tokens and the traits that a pickle or a layer's config holds."""

    def continues_word(self, table: TokenTable) -> NDArray[np.bool_]:
        """For each id, whether its spelling says that it goes on with a word."""

    def extended(
        self, table: TokenTable, tokens: Sequence[str], are_special: bool
    ) -> tuple[TokenTable, "TokenizerModel"]: ...

    def with_options(self, options: Mapping[str, Any]) -> "TokenizerModel":
        """Takes checked options of `Vocab`, and applies those that are about text."""
        for name, value in divided(options)[0].items():
            if (name, value) != ("rules", self.options.rules):
                raise TypeError(
                    f"This vocabulary is {self.name}, and not WordPiece, so drop {name}=."
                )
        return self

    def warn_of_oddities(self, table: TokenTable) -> None:
        """Called once, when a user makes or loads the vocabulary."""
        return

    def needs_role(self, role: str) -> bool:
        """Whether rows cannot be made without that role's token. Only WordPiece gives `unk_id`."""
        return role != "unk_token"

    def encoder(self, table: TokenTable) -> Encode | None:
        """What gives the ids of texts, if that is not the core's work."""
        return None

    def decoder(self) -> Decode | None:
        """What gives the text of ids, if that is not the core's work."""
        return None

    def earlier_digest(self, table: TokenTable) -> str | None:
        """The digest by which release 0.3.0's files know it, if that is not `serialized`'s."""
        return None

    def require_text(self, purpose: str) -> None:
        """Refuses unless the core tokenizes for this model."""
        return

    def require_words(self, table: TokenTable, purpose: str) -> None:
        """Refuses unless ids show where words begin."""
        return
