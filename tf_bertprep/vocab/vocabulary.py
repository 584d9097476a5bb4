"""The Vocab class."""

import dataclasses
import itertools
import os
from collections.abc import Iterable
from typing import Any, SupportsIndex

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._base.cached import cached
from tf_bertprep._base.messages import warn
from tf_bertprep.vocab import ids_only, sources, storage
from tf_bertprep.vocab.encoding import Encoded, encode
from tf_bertprep.vocab.options import SPECIAL_TOKENS, Options
from tf_bertprep.vocab.tokens import check_tokens, ids_of, warn_of_oddities

DEFAULT_SOURCE = "google-bert/bert-base-uncased"


class Vocab:
    """A WordPiece vocabulary and its normalization. Immutable and picklable.

    Args:
        tokens: The tokens in the order of their ids, as `str` or UTF-8 `bytes`.
        lower_case: By default true, unless some token begins with a capital.
        strip_accents: By default the same as `lower_case`.
        split_cjk: Whether each Chinese character is a word.
        max_chars_per_word: A longer word is unknown. Counted after normalization.
        keep_special_tokens: Whether "[MASK]" typed in a text is that token. Leave it off for
            untrusted text, which could otherwise inject a separator.
        unk_token, cls_token, sep_token, mask_token, pad_token: The five special tokens.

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
        max_chars_per_word: int = 200,
        keep_special_tokens: bool = False,
        unk_token: str = "[UNK]",
        cls_token: str = "[CLS]",
        sep_token: str = "[SEP]",
        mask_token: str = "[MASK]",
        pad_token: str = "[PAD]",
    ) -> None:
        checked = check_tokens(tokens)
        options = Options.resolve(
            checked,
            lower_case=lower_case,
            strip_accents=strip_accents,
            split_cjk=split_cjk,
            max_chars_per_word=max_chars_per_word,
            keep_special_tokens=keep_special_tokens,
            unk_token=unk_token,
            cls_token=cls_token,
            sep_token=sep_token,
            mask_token=mask_token,
            pad_token=pad_token,
        )
        self._set(checked, options)
        warn_of_oddities(self._tokens)
        if self.unk_id < 0:
            warn(
                f"The vocabulary has no {options.unk_token!r}, so unknown words get the id -1; "
                "name its unknown token with unk_token=."
            )

    @classmethod
    def _of_ids(cls, tokens: tuple[str, ...], options: Options) -> "Vocab":
        vocab = cls.__new__(cls)
        vocab._set(tokens, options, is_ids_only=True)
        return vocab

    def _set(self, tokens: tuple[str, ...], options: Options, is_ids_only: bool = False) -> None:
        self._is_ids_only = is_ids_only
        self._tokens = tokens
        self._options = options
        wanted = {getattr(options, name) for name in SPECIAL_TOKENS}
        found = itertools.compress(itertools.count(), map(wanted.__contains__, tokens))
        self._special_ids = {tokens[id_]: id_ for id_ in found}

    @classmethod
    def load(cls, source: str | os.PathLike[str] = DEFAULT_SOURCE, **options: Any) -> "Vocab":
        """Reads a vocabulary and the settings stored with it.

        Args:
            source: A `vocab.txt`, a WordPiece `tokenizer.json`, a model's folder, a URL,
                or a model's name on the Hugging Face hub.
            **options: Those of `Vocab`. They take the place of stored settings.

        >>> Vocab.load("google-bert/bert-base-cased").id("I")
        146
        """
        if stored := sources.ids_file(source):
            if options:
                raise TypeError(f"{stored} has ids and no tokens, so drop {min(options)}=.")
            return cls._of_ids(*ids_only.read(stored))
        tokens, settings = sources.read(source)
        given = {name: value for name, value in options.items() if value is not None}
        if "lower_case" in given and settings.get("strip_accents") == settings.get("lower_case"):
            settings.pop("strip_accents", None)  # It followed the stored case, so it follows this.
        return cls(tokens, **{**options, **settings, **given})

    @staticmethod
    def of_ids(
        size: int, *, cls_id: int, sep_id: int, mask_id: int, pad_id: int, unk_id: int | None = None
    ) -> "Vocab":
        """Stands for a tokenizer that is not WordPiece, so that its ids can be packed and masked.

        It refuses text, and `whole_word` unless `mask` is given `word_ids`.

        >>> Vocab.of_ids(50265, cls_id=0, sep_id=2, mask_id=50264, pad_id=1).pieces([0, 713, 2])
        ['[CLS]', '<713>', '[SEP]']
        """
        return Vocab._of_ids(*ids_only.describe(**locals()))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a folder that `load` reads back, or the tokens alone if `path` ends in `.txt`.

        Raises:
            ValueError: What would be written would load as another vocabulary.
        """
        (ids_only if self._is_ids_only else storage).save(
            os.fspath(path), self._tokens, self._options
        )

    @property
    def tokens(self) -> tuple[str, ...]:
        return self._tokens

    @property
    def lower_case(self) -> bool:
        return self._options.lower_case

    @property
    def strip_accents(self) -> bool:
        return self._options.strip_accents

    @property
    def split_cjk(self) -> bool:
        return self._options.split_cjk

    @property
    def max_chars_per_word(self) -> int:
        return self._options.max_chars_per_word

    @property
    def keep_special_tokens(self) -> bool:
        return self._options.keep_special_tokens

    @property
    def unk_id(self) -> int:
        """The id that unknown words get: -1 if there is no such token."""
        return self._special_ids.get(self._options.unk_token, -1)

    @property
    def pad_id(self) -> int:
        """The id that rows are padded with: 0 if there is no such token."""
        return self._special_ids.get(self._options.pad_token, 0)

    @property
    def cls_id(self) -> int | None:
        return self._special_ids.get(self._options.cls_token)

    @property
    def sep_id(self) -> int | None:
        return self._special_ids.get(self._options.sep_token)

    @property
    def mask_id(self) -> int | None:
        return self._special_ids.get(self._options.mask_token)

    def id(self, token: str | bytes) -> int:
        """Returns the id of `token`, or raises KeyError."""
        return self._ids[arguments.string("token", token)]

    def pieces(self, ids: Iterable[SupportsIndex]) -> list[str]:
        """Returns the token of each id in one row: a list, an array or an eager tensor."""
        row = ids.numpy() if hasattr(ids, "numpy") else ids
        return [self._piece(arguments.integer(f"ids[{i}]", id_)) for i, id_ in enumerate(row)]

    def _piece(self, id_: int) -> str:
        if id_ == self.unk_id:
            return self._options.unk_token
        if not 0 <= id_ < len(self):
            raise IndexError(f"The id {id_} is not in this vocabulary of {len(self)} tokens.")
        return self._tokens[id_]

    def decode(self, ids: Iterable[SupportsIndex]) -> str:
        """Joins the pieces of one row into words, and the words with spaces."""
        return " ".join(self.pieces(ids)).replace(" ##", "")

    def __len__(self) -> int:
        return len(self._tokens)

    def __contains__(self, token: object) -> bool:
        return token in self._ids

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vocab) and self._encoded.data == other._encoded.data

    def __hash__(self) -> int:
        return hash(self._encoded.data)

    def __repr__(self) -> str:
        if self._is_ids_only:
            return f"<Vocab of {len(self)} ids>"
        return f"<Vocab of {len(self)} tokens, lower_case={self.lower_case}>"

    def __getstate__(self) -> dict[str, Any]:
        state = {"tokens": self._tokens, "options": dataclasses.asdict(self._options)}
        return state | ({"ids_only": True} if self._is_ids_only else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._set(state["tokens"], Options(**state["options"]), state.get("ids_only", False))

    # What follows is for the rest of the package.

    def _require_text(self, purpose: str) -> None:
        if self._is_ids_only:
            raise ValueError(
                f"{purpose} needs WordPiece tokens, and a vocabulary from Vocab.of_ids has none."
            )

    def _require(self, purpose: str, *options: str) -> None:
        """Refuses unless the special tokens that these options name are present."""
        for option in () if self._is_ids_only else options:  # Only text needs its [UNK].
            if (token := getattr(self._options, option)) not in self._special_ids:
                raise ValueError(
                    f"{purpose} needs {option}={token!r}, which the vocabulary lacks; "
                    f"add that token, or name another with {option}=."
                )

    @cached
    def _ids(self) -> dict[str, int]:
        """Made on demand: tokenizing needs none of it, and it is a fifth of the start-up."""
        return ids_of(self._tokens)

    @cached
    def _encoded(self) -> Encoded:
        options = self._options.for_core(self._special_ids)
        return encode(self._tokens, options | ({"ids_only": 1} if self._is_ids_only else {}))

    @cached
    def _compiled(self) -> _core.CompiledVocab:
        return _core.CompiledVocab(self._encoded.data)
