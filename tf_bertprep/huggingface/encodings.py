"""What `BatchEncoding` asks of the tokenizers package's `Encoding`, answered from arrays."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import NDArray

from tf_bertprep import _core

Outputs = dict[str, NDArray[Any]]  # The core's outputs, with the rows end to end.


class Encodings(Sequence["Encoding"]):
    """The rows of one call. Few callers ask for them, so `make_outputs` waits until one does."""

    def __init__(
        self,
        make_outputs: Callable[[], Outputs],
        size: int,
        n_sequences: int,
        spell: Callable[[int], str],
    ) -> None:
        self._make_outputs, self._size = make_outputs, size
        self.n_sequences, self.spell = n_sequences, spell
        self._lists: dict[str, list[list[Any]]] = {}

    @functools.cached_property
    def outputs(self) -> Outputs:
        return self._make_outputs()

    def lists(self, name: str) -> list[list[Any]]:
        if name not in self._lists:
            values = self.outputs[name].reshape(-1, 2) if name == "offsets" else self.outputs[name]
            self._lists[name] = _core.as_lists(values, self.outputs["lengths"])
        return self._lists[name]

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, index: Any) -> Any:
        rows = range(len(self))[index]
        return Encoding(self, rows) if isinstance(rows, int) else [self[row] for row in rows]

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles only the tokens that occur, since a DataLoader's workers send every batch."""
        tokens = {id_: self.spell(id_) for id_ in set(self.outputs["ids"].tolist())}
        return Encodings, (self.outputs.copy, len(self), self.n_sequences, tokens.__getitem__)


def _column(name: str) -> Any:
    """A property that returns a new list each time, since callers may change the list."""
    return property(lambda self: self._batch.lists(name)[self._row].copy())


class Encoding:
    ids = _column("ids")
    type_ids = _column("segment_ids")
    attention_mask = _column("mask")
    offsets = _column("offsets")
    word_ids = _column("word_ids")
    sequence_ids = _column("sequence_ids")

    def __init__(self, batch: Encodings, row: int) -> None:
        self._batch, self._row, self.n_sequences = batch, row, batch.n_sequences

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def tokens(self) -> list[str]:
        return list(map(self._batch.spell, self.ids))

    @property
    def special_tokens_mask(self) -> list[int]:
        return [int(each is None) for each in self.sequence_ids]

    @property
    def overflowing(self) -> list["Encoding"]:
        raise NotImplementedError(
            "For what truncation leaves, pass return_overflowing_tokens=True."
        )

    def _tokens_of(self, sequence: int) -> list[int]:
        own = sequence if sequence < self.n_sequences else None
        return [
            i
            for i, each in enumerate(self.sequence_ids)
            if each is not None and own in (each, None)
        ]

    def token_to_sequence(self, token: int) -> int | None:
        return self.sequence_ids[token] if token < len(self) else None

    def token_to_word(self, token: int) -> int | None:
        return self.word_ids[token] if token < len(self) else None

    def token_to_chars(self, token: int) -> tuple[int, int] | None:
        return None if self.token_to_sequence(token) is None else self.offsets[token]

    def word_to_tokens(self, word: int, sequence_index: int = 0) -> tuple[int, int] | None:
        words = self.word_ids
        found = [i for i in self._tokens_of(sequence_index) if words[i] == word]
        return (found[0], found[-1] + 1) if found else None

    def word_to_chars(self, word: int, sequence_index: int = 0) -> tuple[int, int] | None:
        found = self.word_to_tokens(word, sequence_index)
        return found and (self.offsets[found[0]][0], self.offsets[found[1] - 1][1])

    def char_to_token(self, char: int, sequence_index: int = 0) -> int | None:
        tokens, offsets = self._tokens_of(sequence_index), self.offsets
        return next((i for i in tokens if offsets[i][0] <= char < offsets[i][1]), None)

    def char_to_word(self, char: int, sequence_index: int = 0) -> int | None:
        token = self.char_to_token(char, sequence_index)
        return None if token is None else self.word_ids[token]
