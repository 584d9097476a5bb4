"""A whole vocabulary as a record: what every reader returns, and what a `Vocab` holds."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep._base.cached import cached
from tf_bertprep._base.types import Unchecked
from tf_bertprep.vocab import options, template
from tf_bertprep.vocab.added_tokens import Flags
from tf_bertprep.vocab.encoding import Encoded
from tf_bertprep.vocab.models import wordpiece
from tf_bertprep.vocab.models.protocol import Encode, TokenizerModel
from tf_bertprep.vocab.models.wordpiece import Traits, WordPiece
from tf_bertprep.vocab.options import SpecialTokens
from tf_bertprep.vocab.spec import UNSTATED, CheckpointSpec
from tf_bertprep.vocab.template import Template
from tf_bertprep.vocab.token_table import TokenTable
from tf_bertprep.vocab.tokens import check_tokens

_IGNORED_LABEL = -100
# The most tokens that `spelled` displays as one text. It exceeds a character's four bytes, since
# one token can end a character and begin the next.
_MAX_TOKENS_A_PART = 12
_FAIRSEQS_IDS = {"cls_token": 0, "pad_token": 1, "sep_token": 2}


@dataclasses.dataclass(frozen=True, eq=False)
class Description:
    table: TokenTable
    model: TokenizerModel
    spec: CheckpointSpec = UNSTATED

    @classmethod
    def of_wordpiece(
        cls,
        tokens: Iterable[Any],
        stated: Mapping[str, Unchecked],
        added: Mapping[int, Flags] | None = None,
        row_template: Template = template.BERTS,
        traits: Traits = wordpiece.BERTS,
    ) -> "Description":
        """Describes a WordPiece vocabulary. `stated` has the options of `Vocab` that were given,
        and the others get Google's or Hugging Face's defaults, as the option `rules` says.
        """
        checked = check_tokens(tokens)
        of_text, of_special = options.divided(options.checked(stated))
        if of_text.get("rules") == "huggingface":
            of_special.setdefault("keep_special_tokens", None)
        table = TokenTable(checked, SpecialTokens(**of_special), added or {}, row_template)
        return cls(table, WordPiece.of(checked, of_text, traits))

    def with_options(self, **changes: Any) -> "Description":
        """Returns a copy with `changes` applied, which are validated options of `Vocab`."""
        model, of_special = self.model.with_options(changes), options.divided(changes)[1]
        table = self.table.with_special(**of_special) if of_special else self.table
        return Description(table, model, self.spec)

    def with_spec(self, spec: CheckpointSpec) -> "Description":
        return Description(self.table, self.model, spec)

    @cached
    def encoded(self) -> Encoded:
        return self.model.serialized(self.table)

    @cached
    def compiled(self) -> _core.CompiledVocab:
        return _core.CompiledVocab(self.encoded.data)

    @cached
    def continues_word(self) -> NDArray[np.bool_]:
        return self.model.continues_word(self.table)

    @property
    def first_position(self) -> int:
        """The position id of a row's first token. If the checkpoint states none, a vocabulary with
        RoBERTa's special ids gets RoBERTa's first position id.
        """
        if self.spec.first_position is not None:
            return self.spec.first_position
        is_berts = self.model.algorithm == "wordpiece" and not self.table.template.double_separator
        ids = {role: self.table.id_of_role(role) for role in _FAIRSEQS_IDS}
        return 2 if ids == _FAIRSEQS_IDS and not is_berts else 0

    @property
    def for_corpus(self) -> "Description":
        """Treats "[SEP]" and the like in a text as plain text, unless the user chose otherwise."""
        is_chosen = self.table.special.keep_special_tokens is not None
        return self if is_chosen else self._with_role_tokens_as_text

    @cached
    def _with_role_tokens_as_text(self) -> "Description":
        others = self.table.special_ids.keys() - self.table.special.by_role.values()
        return self.with_options(keep_special_tokens=tuple(sorted(others)) or False)

    def has_digest(self, digest: str) -> bool:
        """Whether a token store, a `prepare` job or a saved state with this digest was made with
        this vocabulary.
        """
        own = self.for_corpus
        return digest == own.encoded.digest or digest == own.model.earlier_digest(own.table)

    @property
    def encoder(self) -> Encode | None:
        return self.model.encoder(self.table)

    def ids_of(self, texts: list[bytes]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """Returns the ids end to end, and their count for each text, for any kind of model."""
        if encode := self.encoder:
            return encode([text.decode(errors="replace") for text in texts])
        self.model.require_text("Tokenizing")
        tokens = self.compiled.tokenize(texts, False, 1)
        return tokens["ids"], np.diff(tokens["row_splits"])

    @cached
    def decode_plain(self) -> Callable[[Any, bool], Any]:
        """Decodes valid rows in lists or arrays with the core, and returns None for all else."""
        return (lambda *_: None) if self.model.decoder() else self.compiled.new_decoder()

    def decode(self, rows: list[list[int]], skips_special_tokens: bool) -> list[str]:
        """Returns the text of each row of ids. `rows` must not be empty."""
        texts: list[str] | None = self.decode_plain(rows, skips_special_tokens)
        if texts is not None:
            return texts
        rows = [[id_ for id_ in row if id_ != _IGNORED_LABEL] for row in rows]
        size = len(self.table.tokens)
        lacks_unk = (
            self.model.needs_role("unk_token") and self.table.id_of_role("unk_token") is None
        )
        for id_ in itertools.chain.from_iterable(rows):
            if not -lacks_unk <= id_ < size:
                raise IndexError(f"The id {id_} is not in this vocabulary of {size} tokens.")
        if decode := self.model.decoder():
            return decode(rows, skips_special_tokens)
        # The core refused only the id -1, which unknown words get if the vocabulary has no unknown
        # token.
        rows = [[id_ % (size + 1) for id_ in row] for row in rows]
        return self._with_unk_token.decode(rows, skips_special_tokens)

    @cached
    def _with_unk_token(self) -> "Description":
        tokens = (*self.table.tokens, self.table.special.unk_token)
        return Description(dataclasses.replace(self.table, tokens=tokens), self.model)

    def spelled(self, ids: list[int]) -> Iterator[tuple[int, str]]:
        """Divides a row into parts for display. Yields each part's count of ids and its text.

        A part is one token, with the space before it, or the tokens that spell one character.
        """
        if self.model.algorithm == "wordpiece":
            # Raw WordPiece tokens, with their "##", are more informative than decoded text.
            yield from ((1, f" {self.table.tokens[id_]}") for id_ in ids)
            return
        # Decoding drops a row's leading space, so each part is decoded after the row's first id.
        [first], start = self.decode([ids[:1]], False), 0
        while start < len(ids):
            ends = range(start + 1, min(start + _MAX_TOKENS_A_PART, len(ids)) + 1)
            texts = self.decode([ids[:1] + ids[start:end] for end in ends], False)
            count = next((n for n, text in enumerate(texts, 1) if "\ufffd" not in text), 1)
            yield count, texts[count - 1].removeprefix(first)
            start += count

    def unknown_words(self, texts: list[bytes]) -> list[bytes]:
        """The source text of each unknown token. Empty if the core does not run this model, since
        only the core gives offsets.
        """
        if self.model.algorithm is None:
            return []
        tokens = self.compiled.tokenize(texts, True, 1)
        found = np.flatnonzero(tokens["ids"] == self.table.core_lines()["unk_id"])
        rows = np.searchsorted(tokens["row_splits"], found, "right") - 1
        spans = zip(rows, tokens["starts"][found], tokens["ends"][found], strict=True)
        return [texts[row][start:end] for row, start, end in spans]
