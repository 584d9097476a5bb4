"""The Vocab class."""

import itertools
import os
from collections.abc import Iterable, Mapping
from typing import Any, SupportsIndex

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._base.cached import cached
from tf_bertprep._base.messages import warn
from tf_bertprep._base.types import Unchecked
from tf_bertprep.vocab import case, extension, ids_only, sources, storage
from tf_bertprep.vocab.encoding import Encoded, encode
from tf_bertprep.vocab.options import SPECIAL_TOKENS, Options, Rules
from tf_bertprep.vocab.tokens import check_tokens, ids_of, warn_of_oddities
from tf_bertprep.vocab.traits import BERTS, Traits

DEFAULT_SOURCE = "google-bert/bert-base-uncased"
_IGNORED_LABEL = -100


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
        rules: "google", the default, or "huggingface" for the ids and offsets of transformers.
            Under those, `max_chars_per_word` is 100 and `keep_special_tokens` true by default.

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
        max_chars_per_word: int = arguments.default(200),
        keep_special_tokens: bool = arguments.default(False),
        unk_token: str = "[UNK]",
        cls_token: str = "[CLS]",
        sep_token: str = "[SEP]",
        mask_token: str = "[MASK]",
        pad_token: str = "[PAD]",
        rules: Rules | None = None,
    ) -> None:
        given = {name: value for name, value in locals().items() if name not in ("self", "tokens")}
        self._check_and_set(tokens, given, BERTS)

    @classmethod
    def _of(
        cls, tokens: Iterable[Any], options: Mapping[str, Unchecked], traits: Traits
    ) -> "Vocab":
        vocab = cls.__new__(cls)
        vocab._check_and_set(tokens, options, traits)
        return vocab

    def _check_and_set(
        self, tokens: Iterable[Any], options: Mapping[str, Unchecked], traits: Traits
    ) -> None:
        checked = check_tokens(tokens)
        pieces = checked[: traits.wordpiece_size]
        self._set(checked, Options.resolve(pieces, **options), traits)
        warn_of_oddities(checked)
        case.warn_of_mismatch(pieces, self.lower_case, options.get("lower_case") is None)
        if self.unk_id < 0 and not traits.ids_only:
            warn(
                f"The vocabulary has no {self._options.unk_token!r}, so unknown words get the id "
                "-1; name its unknown token with unk_token=."
            )

    def _set(self, tokens: tuple[str, ...], options: Options, traits: Traits) -> None:
        self._tokens, self._options, self._traits = tokens, options, traits
        wanted = {getattr(options, name) for name in SPECIAL_TOKENS}
        found = itertools.compress(itertools.count(), map(wanted.__contains__, tokens))
        self._special_ids = {tokens[id_]: id_ for id_ in found}

    @classmethod
    def load(
        cls,
        source: str | os.PathLike[str] = DEFAULT_SOURCE,
        *,
        rules: Rules | None = None,
        revision: str | None = None,
        subfolder: str | None = None,
        **options: Any,
    ) -> "Vocab":
        """Reads a vocabulary and the settings stored with it.

        Args:
            source: A `vocab.txt`, a WordPiece `tokenizer.json`, a model's folder, a URL,
                or a model's name on the Hugging Face hub.
            rules: By default those that were saved with it, or else "google". "huggingface" gives
                the ids and offsets that `AutoTokenizer` gives for the same source.
            revision: A branch, tag or commit on the hub.
            subfolder: Where the files lie inside the model.
            **options: Those of `Vocab`. They take the place of stored settings.

        >>> Vocab.load("google-bert/bert-base-cased").id("I")
        146
        """
        Options.resolve((), rules=rules)
        for name, value in {"revision": revision, "subfolder": subfolder}.items():
            arguments.string(name, "" if value is None else value)
        tokens, settings, traits = sources.read(source, rules, revision, subfolder)
        if traits.ids_only and (options or rules):
            raise TypeError(
                f"{source} has ids and no tokens, so drop {min(options, default='rules')}=."
            )
        given = {name: value for name, value in options.items() if value is not None}
        if "lower_case" in given and settings.get("strip_accents") == settings.get("lower_case"):
            settings.pop("strip_accents", None)  # It followed the stored case, so it follows this.
        return cls._of(tokens, options | settings | given, traits)

    @staticmethod
    def of_ids(
        size: int, *, cls_id: int, sep_id: int, mask_id: int, pad_id: int, unk_id: int | None = None
    ) -> "Vocab":
        """Stands for a tokenizer that is not WordPiece, so that its ids can be packed and masked.

        It refuses text, and `whole_word` unless `mask` is given `word_ids`.

        >>> Vocab.of_ids(50265, cls_id=0, sep_id=2, mask_id=50264, pad_id=1).pieces([0, 713, 2])
        ['[CLS]', '<713>', '[SEP]']
        """
        return Vocab._of(*ids_only.describe(**locals()))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a folder for `load` and transformers, or only the tokens to a `.txt` path.

        Raises:
            ValueError: What would be written would load as another vocabulary.
        """
        storage.save(os.fspath(path), self._tokens, self._options, self._traits)

    def extend(self, tokens: Iterable[str | bytes], *, special: bool = False) -> "Vocab":
        """Returns a vocabulary that also has these tokens. The old ids stay.

        An ordinary token is normalized, and then found anywhere in a text, even inside a word, as
        with transformers' `add_tokens`. A special one is found only with `keep_special_tokens`,
        exactly as it is spelled, and is never masked.

        >>> vocab = Vocab(["[UNK]", "has"]).extend(["COVID-19"])
        >>> vocab.tokens
        ('[UNK]', 'has', 'covid-19')
        """
        self._require_text("extend")
        new, is_special = (
            check_tokens(tokens, may_be_empty=True),
            arguments.flag("special", special),
        )
        all_tokens, traits = extension.extended(
            self._tokens, self._options, self._traits, new, is_special
        )
        vocab = Vocab.__new__(Vocab)
        vocab._set(all_tokens, self._options, traits)
        return vocab

    @property
    def tokens(self) -> tuple[str, ...]:
        return self._tokens

    @property
    def rules(self) -> Rules:
        return self._options.rules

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

    def decode(self, ids: Iterable[Any], *, skip_special_tokens: bool = False) -> Any:
        """Joins the pieces of a row into words, and the words with spaces.

        A batch of rows gives a list of texts. The label -100 is left out.
        """
        skipped = (
            self._all_special_ids
            if arguments.flag("skip_special_tokens", skip_special_tokens)
            else ()
        )
        to_list = getattr(ids, "to_list", None) or getattr(ids, "tolist", None)
        items: Any = to_list() if to_list else list(ids.numpy() if hasattr(ids, "numpy") else ids)
        if not isinstance(items, list):
            raise TypeError(f"ids={arguments.describe(items)} is one id; pass a row of them.")
        if (
            items
            and isinstance(items[0], Iterable)
            and getattr(items[0], "ndim", None) != 0
            and not isinstance(items[0], str | bytes)
        ):
            return [self.decode(row, skip_special_tokens=skip_special_tokens) for row in items]
        row = [arguments.integer(f"ids[{i}]", id_) for i, id_ in enumerate(items)]
        row = [id_ for id_ in row if id_ != _IGNORED_LABEL and id_ not in skipped]
        pieces = zip(row, self.pieces(row), strict=True)
        return "".join(
            token[2:] if i and self._continues_word(id_, token) else " " * (i > 0) + token
            for i, (id_, token) in enumerate(pieces)
        )

    def _continues_word(self, id_: int, token: str) -> bool:
        """As `Vocab::ContinuesWord` in the core."""
        is_piece = (
            id_ < (self._traits.wordpiece_size or len(self)) and id_ not in self._all_special_ids
        )
        return is_piece and token.startswith("##") and token != "##"

    def __len__(self) -> int:
        return len(self._tokens)

    def __contains__(self, token: object) -> bool:
        return token in self._ids

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vocab) and self._encoded.data == other._encoded.data

    def __hash__(self) -> int:
        return hash(self._encoded.data)

    def __repr__(self) -> str:
        if self._traits.ids_only:
            return f"<Vocab of {len(self)} ids>"
        return f"<Vocab of {len(self)} tokens, lower_case={self.lower_case}>"

    def __getstate__(self) -> dict[str, Any]:
        return {"tokens": self._tokens, "options": self._stored_options()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        options = dict(state["options"])
        traits = Traits.restored(options.pop("traits", {}))
        self._set(state["tokens"], Options(**options), traits)

    # What follows is for the rest of the package.

    def _stored_options(self) -> dict[str, Any]:
        """Plain data. The first release refuses a key that it does not know."""
        traits = self._traits.stored()
        return self._options.stored() | ({"traits": traits} if traits else {})

    def _core_options(self) -> dict[str, int | str]:
        return self._options.for_core(self._special_ids) | self._traits.for_core()

    def _require_text(self, purpose: str) -> None:
        if self._traits.ids_only:
            raise ValueError(
                f"{purpose} needs WordPiece tokens, and a vocabulary from Vocab.of_ids has none."
            )

    def _require(self, purpose: str, *options: str) -> None:
        """Refuses unless the special tokens that these options name are present."""
        for option in () if self._traits.ids_only else options:  # Only text needs its [UNK].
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
        return encode(self._tokens, self._core_options())

    @cached
    def _all_special_ids(self) -> frozenset[int]:
        added = (id_ for id_, flags in self._traits.added.items() if flags.special)
        return frozenset([*self._special_ids.values(), *added, self.unk_id])

    @cached
    def _compiled(self) -> _core.CompiledVocab:
        return _core.CompiledVocab(self._encoded.data)
