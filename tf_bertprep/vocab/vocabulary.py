"""The Vocab class."""

import dataclasses
import os
from collections.abc import Iterable, Sequence
from typing import Any, Protocol, SupportsIndex

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep.vocab import id_rows, storage, stored
from tf_bertprep.vocab import options as vocab_options
from tf_bertprep.vocab.description import Description
from tf_bertprep.vocab.encoding import Encoded
from tf_bertprep.vocab.models import ids_only
from tf_bertprep.vocab.models.protocol import Algorithm, TokenizerModel
from tf_bertprep.vocab.options import Rules
from tf_bertprep.vocab.readers import sources
from tf_bertprep.vocab.spec import CheckpointSpec
from tf_bertprep.vocab.template import Template
from tf_bertprep.vocab.tokens import listed

DEFAULT_SOURCE = "google-bert/bert-base-uncased"


class _TokenizerOfTransformers(Protocol):
    @property
    def special_tokens_map(self) -> Any: ...


class _TokenizerOfKerasHub(Protocol):
    def save_to_preset(self, preset_dir: str) -> None: ...


Tokenizer = _TokenizerOfTransformers | _TokenizerOfKerasHub


class Vocab:
    """A tokenizer, with all that its encoder expects of rows. Immutable and picklable.

    `load` reads WordPiece, BPE and Unigram. A list of tokens makes WordPiece.

    Args:
        tokens: The tokens in the order of their ids, as `str` or UTF-8 `bytes`.
        lower_case: By default true, unless the tokens look cased.
        strip_accents: By default the same as `lower_case`.
        split_cjk: Whether each Chinese character is a word.
        max_chars_per_word: A longer word, after normalization, is unknown. By default 200.
        keep_special_tokens: Whether "[MASK]" typed in a text is that token, or a list of those
            that are. Off by default, since untrusted text could otherwise inject a separator.
        unk_token, cls_token, sep_token, mask_token, pad_token: The five special tokens.
        rules: "google", the default, or "huggingface" for the ids and offsets of transformers. With
            "huggingface", `max_chars_per_word` is 100 by default, and special tokens in a text are
            recognized, except that in a corpus the five above stay plain text.

    >>> vocab = Vocab(["[UNK]", "ta", "##cos", "!"])
    >>> vocab.id("ta"), vocab.lower_case, vocab.decode([1, 2, 3])
    (1, True, 'tacos !')
    """

    def __init__(
        self,
        tokens: Iterable[str | bytes],
        *,
        lower_case: bool | None = None,
        strip_accents: bool | None = None,
        split_cjk: bool = True,
        max_chars_per_word: int | None = None,
        keep_special_tokens: bool | Sequence[str] | None = None,
        unk_token: str = "[UNK]",
        cls_token: str = "[CLS]",
        sep_token: str = "[SEP]",
        mask_token: str = "[MASK]",
        pad_token: str = "[PAD]",
        rules: Rules | None = None,
    ) -> None:
        options = {
            "lower_case": lower_case,
            "strip_accents": strip_accents,
            "split_cjk": split_cjk,
            "max_chars_per_word": max_chars_per_word,
            "keep_special_tokens": keep_special_tokens,
            "unk_token": unk_token,
            "cls_token": cls_token,
            "sep_token": sep_token,
            "mask_token": mask_token,
            "pad_token": pad_token,
            "rules": rules,
        }
        self._description = _with_warnings(Description.of_wordpiece(tokens, options))

    @classmethod
    def load(
        cls,
        source: str | os.PathLike[str] | Tokenizer = DEFAULT_SOURCE,
        *,
        rules: Rules | None = None,
        revision: str | None = None,
        subfolder: str | None = None,
        **options: Any,
    ) -> "Vocab":
        """Reads a vocabulary, so that its model gets the same inputs as from the model's own
        tokenizer.

        Args:
            source: A `vocab.txt`, a `tokenizer.json`, a SentencePiece model, a model's folder, a
                URL, a model's name on the Hugging Face hub, or a tokenizer of transformers or
                keras-hub.
            rules: Whose ids to give. By default "huggingface" for a model on the hub, its folder
                or its `tokenizer.json`; "google" for Google's releases by name, a `vocab.txt` or a
                keras-hub preset; and as saved, for what this package saved.
            revision: A branch, tag or commit on the hub.
            subfolder: Where the files lie inside the model.
            **options: Those of `Vocab`. They take the place of stored settings.

        >>> Vocab.load("google-bert/bert-base-cased").id("I")
        146
        """
        given = vocab_options.checked({k: v for k, v in options.items() if v is not None})
        vocab_options.checked({"rules": rules})
        for name, value in {"revision": revision, "subfolder": subfolder}.items():
            arguments.string(name, "" if value is None else value)
        description = sources.read(source, rules, revision, subfolder)
        # Refuses `rules` for a model that cannot follow them. Any other model was already read with
        # them.
        if rules:
            description.model.with_options({"rules": rules})
        return cls.of_description(_with_warnings(description.with_options(**given)))

    @staticmethod
    def of_ids(
        size: int,
        *,
        cls_id: int,
        sep_id: int,
        mask_id: int,
        pad_id: int,
        unk_id: int | None = None,
        special_ids: Iterable[int] = (),
    ) -> "Vocab":
        """Returns a placeholder for a tokenizer that is not available, so that its ids can be
        packed and masked.

        It refuses text, and `whole_word` unless `mask` is given `word_ids`. The `special_ids`,
        like those that have a role, are never masked or drawn as a replacement.

        >>> Vocab.of_ids(50265, cls_id=0, sep_id=2, mask_id=50264, pad_id=1).pieces([0, 713, 2])
        ['[CLS]', '<713>', '[SEP]']
        """
        roles = {"cls_id": cls_id, "sep_id": sep_id, "mask_id": mask_id, "pad_id": pad_id}
        table = ids_only.table_of(size, special_ids, unk_id=unk_id, **roles)
        return Vocab.of_description(Description(table, ids_only.IdsOnly()))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a folder for `load` and transformers, or only the tokens to a `.txt` path.

        Raises:
            ValueError: What would be written would load as another vocabulary.
        """
        storage.save(os.fspath(path), self._description)

    def extend(self, tokens: Iterable[str | bytes], *, special: bool = False) -> "Vocab":
        """Returns a vocabulary that also has these tokens. The old ids stay.

        An ordinary token is normalized, and then found anywhere in a text, even inside a word, as
        with transformers' `add_tokens`. A special one is found only with `keep_special_tokens`,
        exactly as it is spelled, and is never masked.

        >>> vocab = Vocab(["[UNK]", "has"]).extend(["COVID-19"])
        >>> vocab.tokens
        ('[UNK]', 'has', 'covid-19')
        """
        new, are_special = listed(tokens, "wrap it in one"), arguments.flag("special", special)
        table, model = self.model.extended(self._description.table, new, are_special)
        return Vocab.of_description(Description(table, model, self.spec))

    @property
    def tokens(self) -> tuple[str, ...]:
        return self._description.table.tokens

    @property
    def algorithm(self) -> Algorithm | None:
        """One of "wordpiece", "bpe" and "unigram", or None if the core does not tokenize for it."""
        return self.model.algorithm

    @property
    def rules(self) -> Rules:
        return self.model.options.rules

    @property
    def lower_case(self) -> bool:
        return self.model.options.lower_case

    @property
    def strip_accents(self) -> bool:
        return self.model.options.strip_accents

    @property
    def split_cjk(self) -> bool:
        return self.model.options.split_cjk

    @property
    def max_chars_per_word(self) -> int:
        return self.model.options.max_chars_per_word

    @property
    def keep_special_tokens(self) -> bool | tuple[str, ...]:
        special = self._description.table.special
        return special.kept_by_name or special.keeps_all

    @property
    def max_seq_length(self) -> int | None:
        """The length of a row that the vocabulary's checkpoint states, or None if it states
        none.
        """
        return self.spec.max_seq_length

    @property
    def unk_id(self) -> int:
        """The id that unknown words get: -1 if there is no such token."""
        id_ = self._description.table.id_of_role("unk_token")
        return -1 if id_ is None else id_

    @property
    def pad_id(self) -> int:
        """The id that rows are padded with: 0 if there is no such token."""
        return self._description.table.id_of_role("pad_token") or 0

    @property
    def cls_id(self) -> int | None:
        return self._description.table.id_of_role("cls_token")

    @property
    def sep_id(self) -> int | None:
        return self._description.table.id_of_role("sep_token")

    @property
    def mask_id(self) -> int | None:
        return self._description.table.id_of_role("mask_token")

    def id(self, token: str | bytes) -> int:
        """Returns the id of `token`, or raises KeyError."""
        return self._description.table.ids[arguments.string("token", token)]

    def pieces(self, ids: Iterable[SupportsIndex]) -> list[str]:
        """Returns the token of each id in one row: a list, an array or an eager tensor."""
        row = ids.numpy() if hasattr(ids, "numpy") else ids
        return [self._piece(arguments.integer(f"ids[{i}]", id_)) for i, id_ in enumerate(row)]

    def _piece(self, id_: int) -> str:
        if 0 <= id_ < len(self):
            return self.tokens[id_]
        if id_ == self.unk_id:
            return self._description.table.special.unk_token
        raise IndexError(f"The id {id_} is not in this vocabulary of {len(self)} tokens.")

    def decode(self, ids: Iterable[Any], *, skip_special_tokens: bool = False) -> Any:
        """Returns the text of a row. For WordPiece, that is its words with spaces between them.

        A batch of rows gives a list of texts. The label -100 is left out.
        """
        # Valid lists and arrays need no checks in Python, which would take longer than decoding.
        if (texts := self._description.decode_plain(ids, skip_special_tokens)) is not None:
            return texts
        skips = arguments.flag("skip_special_tokens", skip_special_tokens)
        items = id_rows.as_list(ids)
        if not id_rows.is_batch(items):
            return self._description.decode([id_rows.as_ints(items)], skips)[0]
        if (texts := self._description.decode_plain(items, skips)) is not None:
            return texts
        rows = list(map(id_rows.as_list, items))
        if any(map(id_rows.is_batch, rows)):
            return [self.decode(each, skip_special_tokens=skips) for each in rows]
        return self._description.decode(list(map(id_rows.as_ints, rows)), skips)

    def __len__(self) -> int:
        return len(self.tokens)

    def __contains__(self, token: object) -> bool:
        return token in self._description.table.ids

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vocab) and self._identity() == other._identity()

    def _identity(self) -> tuple[bytes, bool, CheckpointSpec]:
        """Everything that affects the rows that this vocabulary builds. A first position id
        compares equal whether the checkpoint states it or it is inferred.
        """
        description = self._description
        has_default_matching = description.table.special.keep_special_tokens is None
        spec = dataclasses.replace(self.spec, first_position=description.first_position)
        return self.encoded.data, has_default_matching, spec

    def __hash__(self) -> int:
        return hash(self._description.encoded.data)

    def __repr__(self) -> str:
        return f"<Vocab of {len(self)} tokens, {self.model.name}, lower_case={self.lower_case}>"

    def __getstate__(self) -> dict[str, Any]:
        return stored.for_pickle(self._description)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._description = stored.restored(state["tokens"], state["options"])

    # What follows is for the rest of the package, and may change in any release.

    @classmethod
    def of_description(cls, description: Description) -> "Vocab":
        vocab = cls.__new__(cls)
        vocab._description = description
        return vocab

    @property
    def description(self) -> Description:
        return self._description

    @property
    def model(self) -> TokenizerModel:
        return self._description.model

    @property
    def template(self) -> Template:
        return self._description.table.template

    @property
    def spec(self) -> CheckpointSpec:
        return self._description.spec

    @property
    def encoded(self) -> Encoded:
        return self._description.encoded

    @property
    def compiled(self) -> _core.CompiledVocab:
        return self._description.compiled

    @property
    def for_corpus(self) -> "Vocab":
        """Treats "[SEP]" and the like in a text as plain text, unless the user chose otherwise."""
        own = self._description.for_corpus
        return self if own is self._description else Vocab.of_description(own)

    def require_words(self, purpose: str) -> None:
        """Raises unless the ids alone show where words begin."""
        self.model.require_words(self._description.table, purpose)

    def require_tokens(self, purpose: str, *roles: str) -> None:
        """Refuses unless the special tokens of these roles, such as "mask_token", are present."""
        table = self._description.table
        for role in filter(self.model.needs_role, roles):
            if table.id_of_role(role) is None:
                raise ValueError(
                    f"{purpose} needs {role}={table.special.by_role[role]!r}, which the vocabulary "
                    f"lacks; add that token, or name another with {role}=."
                )


def _with_warnings(description: Description) -> Description:
    description.model.warn_of_oddities(description.table)
    return description
