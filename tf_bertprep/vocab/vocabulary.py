"""The Vocab class."""

import dataclasses
import itertools
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._base.cached import cached
from tf_bertprep._base.messages import warn
from tf_bertprep._base.types import Unchecked
from tf_bertprep.vocab import case, storage, word_edges
from tf_bertprep.vocab.added_tokens import BERTS, Traits
from tf_bertprep.vocab.encoding import Encoded, encode
from tf_bertprep.vocab.models import ids_only
from tf_bertprep.vocab.models import wordpiece as extension
from tf_bertprep.vocab.models.library import Encode
from tf_bertprep.vocab.options import Options, Rules
from tf_bertprep.vocab.readers.sources import Origin
from tf_bertprep.vocab.spec import UNSTATED, ModelSpec
from tf_bertprep.vocab.stored import restored
from tf_bertprep.vocab.tokens import check_tokens, ids_of, warn_of_oddities

DEFAULT_SOURCE = "google-bert/bert-base-uncased"
_IGNORED_LABEL = -100


class Vocab:
    """A WordPiece vocabulary, with all that its model expects of rows. Immutable and picklable.

    Args:
        tokens: The tokens in the order of their ids, as `str` or UTF-8 `bytes`.
        lower_case: By default true, unless some token begins with a capital.
        strip_accents: By default the same as `lower_case`.
        split_cjk: Whether each Chinese character is a word.
        max_chars_per_word: A longer word, after normalization, is unknown. By default 200.
        keep_special_tokens: Whether "[MASK]" typed in a text is that token, or a list of those
            that are. Off by default, since untrusted text could otherwise inject a separator.
        unk_token, cls_token, sep_token, mask_token, pad_token: The five special tokens.
        rules: "google", the default, or "huggingface" for the ids and offsets of transformers.
            Under those, `max_chars_per_word` is 100 by default, and special tokens are kept,
            except that in a corpus the five stay text.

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
        self._check_and_set(tokens, options, BERTS, UNSTATED)

    @classmethod
    def _of(
        cls,
        tokens: Iterable[Any],
        options: Mapping[str, Unchecked],
        traits: Traits,
        model: ModelSpec = UNSTATED,
    ) -> "Vocab":
        vocab = cls.__new__(cls)
        vocab._check_and_set(tokens, options, traits, model)
        return vocab

    @classmethod
    def _of_checked(
        cls, tokens: tuple[str, ...], options: Options, traits: Traits, model: ModelSpec = UNSTATED
    ) -> "Vocab":
        vocab = cls.__new__(cls)
        vocab._set(tokens, options, traits, model)
        return vocab

    def _check_and_set(
        self,
        tokens: Iterable[Any],
        options: Mapping[str, Unchecked],
        traits: Traits,
        model: ModelSpec,
    ) -> None:
        if traits.other:  # Its tokens are never written to a line or sought in a text here.
            self._set(tuple(tokens), Options.resolve((), **options), traits, model)
            return
        checked = check_tokens(tokens)
        pieces = checked[: traits.wordpiece_size]
        self._set(checked, Options.resolve(pieces, **options), traits, model)
        warn_of_oddities(checked)
        is_inferred = options.get("lower_case") is None
        case.warn_of_mismatch(pieces, self.lower_case, self.strip_accents, is_inferred)
        if self.unk_id < 0 and not traits.ids_only:
            warn(
                f"The vocabulary has no {self._options.unk_token!r}, so unknown words get the id "
                "-1; name its unknown token with unk_token=."
            )

    def _set(
        self, tokens: tuple[str, ...], options: Options, traits: Traits, model: ModelSpec
    ) -> None:
        self._tokens, self._options, self._traits, self._model = tokens, options, traits, model
        self._origin: Origin | None = None
        found = itertools.compress(itertools.count(), map(options.five.__contains__, tokens))
        self._special_ids = {tokens[id_]: id_ for id_ in found}
        self._special_ids |= {tokens[id_]: id_ for id_, how in traits.added.items() if how.special}
        if unknown := [token for token in options.kept_by_name if token not in self._special_ids]:
            raise ValueError(
                f"keep_special_tokens has {unknown[0]!r}, which is no special token here; choose "
                f"among {arguments.describe(list(self._special_ids))}."
            )

    def _with(self, model: ModelSpec | None = None, **options: Any) -> "Vocab":
        changed = dataclasses.replace(self._options, **options)
        return Vocab._of_checked(self._tokens, changed, self._traits, model or self._model)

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
        """Reads a vocabulary, so that its model gets what the model's own tool gives it.

        Args:
            source: A `vocab.txt`, a `tokenizer.json`, a model's folder, a URL,
                or a model's name on the Hugging Face hub.
            rules: Whose ids to give. By default "huggingface" for a model on the hub, its folder
                or its `tokenizer.json`; "google" for Google's releases by name, a `vocab.txt` or a
                keras-hub preset; and as saved, for what this package saved.
            revision: A branch, tag or commit on the hub.
            subfolder: Where the files lie inside the model.
            **options: Those of `Vocab`. They take the place of stored settings.

        >>> Vocab.load("google-bert/bert-base-cased").id("I")
        146
        """
        Options.resolve((), rules=rules)
        for name, value in {"revision": revision, "subfolder": subfolder}.items():
            arguments.string(name, "" if value is None else value)
        origin = Origin(source, rules, revision, subfolder, options)
        vocab = cls._of(*origin.read())
        vocab._origin = origin
        return vocab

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
        """Stands for a tokenizer that is not WordPiece, so that its ids can be packed and masked.

        It refuses text, and `whole_word` unless `mask` is given `word_ids`. The `special_ids`,
        like those that have a role, are never masked or drawn as a replacement.

        >>> Vocab.of_ids(50265, cls_id=0, sep_id=2, mask_id=50264, pad_id=1).pieces([0, 713, 2])
        ['[CLS]', '<713>', '[SEP]']
        """
        roles = {"cls_id": cls_id, "sep_id": sep_id, "mask_id": mask_id, "pad_id": pad_id}
        return Vocab._of(*ids_only.describe(size, special_ids, unk_id=unk_id, **roles))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a folder for `load` and transformers, or only the tokens to a `.txt` path.

        Raises:
            ValueError: What would be written would load as another vocabulary.
        """
        storage.save(os.fspath(path), self._tokens, self._options, self._traits, self._model)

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
        vocab = Vocab._of_checked(all_tokens, self._options, traits, self._model)
        if self._origin:
            extensions = (*self._origin.extensions, (new, is_special))
            vocab._origin = dataclasses.replace(self._origin, extensions=extensions)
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
    def keep_special_tokens(self) -> bool | tuple[str, ...]:
        return self._options.kept_by_name or self._options.keeps_all

    @property
    def max_seq_length(self) -> int | None:
        """The length of a row that its checkpoint states, if it states one."""
        return self._model.max_seq_length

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
        if self._traits.other:
            return self._traits.other.decode(row)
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
        return isinstance(other, Vocab) and self._identity() == other._identity()

    def _identity(self) -> tuple[bytes, bool, ModelSpec]:
        return self._encoded.data, self._options.keep_special_tokens is None, self._model

    def __hash__(self) -> int:
        return hash(self._encoded.data)

    def __repr__(self) -> str:
        if self._traits.ids_only:
            return f"<Vocab of {len(self)} ids>"
        return f"<Vocab of {len(self)} tokens, lower_case={self.lower_case}>"

    def __getstate__(self) -> dict[str, Any]:
        """A loader's workers need the origin, to take up a state of an earlier release."""
        origin = self._origin and vars(self._origin)
        return {"tokens": self._tokens, "options": self._stored_options(), "origin": origin}

    def __setstate__(self, state: dict[str, Any]) -> None:
        options, traits, model = restored(state["options"])
        self._set(state["tokens"], Options(**options), traits, model)
        self._origin = Origin(**state["origin"]) if state.get("origin") else None

    # What follows is for the rest of the package.

    def _stored_options(self) -> dict[str, Any]:
        """Plain data, for `restored`."""
        return vars(self._options) | {
            "traits": self._traits.stored(),
            "model": self._model.stored(),
        }

    @property
    def _first_position(self) -> int:
        """Without a word from the model, RoBERTa's special ids mean RoBERTa's positions."""
        if self._model.first_position is not None:
            return self._model.first_position
        is_unlike_bert = self._traits.ids_only or self._traits.double_separator
        return 2 if is_unlike_bert and (self.cls_id, self.pad_id, self.sep_id) == (0, 1, 2) else 0

    @property
    def _for_corpus(self) -> "Vocab":
        """Itself, unless the five special tokens are kept only because of the rules."""
        return self if self._options.keep_special_tokens is not None else self._without_the_five

    @cached
    def _without_the_five(self) -> "Vocab":
        others = tuple(sorted(set(self._special_ids) - self._options.five))
        return self._with(keep_special_tokens=others or False)

    def _with_digest(self, digest: str) -> "Vocab | None":
        """Returns the vocabulary that a corpus was stored with, if the same call gave it then."""
        same_size = (each for each in self._readings() if len(each) == len(self))
        return next(
            (each for each in same_size if each._for_corpus._encoded.digest == digest), None
        )

    def _readings(self) -> Iterator["Vocab"]:
        """A stored digest may be of the model read as plain BERT, or of a corpus as any text."""
        yield self
        earlier = self
        if self._origin:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # They would be about rules that are not in force.
                earlier = Vocab._of(*self._origin.read(as_plain_bert=True))
                for tokens, are_special in self._origin.extensions:
                    earlier = earlier.extend(tokens, special=are_special)
        yield earlier._with(keep_special_tokens=earlier.keep_special_tokens)

    def _core_options(self) -> dict[str, int | str]:
        return self._options.for_core(self._special_ids) | self._traits.for_core()

    def _other_encoder(self) -> Encode | None:
        """Gives the ids of texts, if that is not the core's work."""
        kept = self._special_ids if self._options.keeps_all else self._options.kept_by_name
        other = self._traits.other
        return other.encoder(self._special_ids.keys() - kept) if other else None

    @cached
    def _word_edges(self) -> str:
        return word_edges.of(self._tokens) if self._traits.other else ""

    @cached
    def _starts_word(self) -> NDArray[np.bool_]:
        """For each id, whether its mark says so."""
        if self._word_edges:
            return np.array([edge == "0" for edge in self._word_edges[::2]])
        return np.array([not self._continues_word(*each) for each in enumerate(self._tokens)])

    def _require_words(self, purpose: str) -> None:
        if not self._word_edges:
            self._require_text(purpose)

    def _require_text(self, purpose: str) -> None:
        if self._traits.other:
            raise ValueError(
                f"{purpose} needs WordPiece, and this vocabulary is of another tokenizer, which "
                "serves corpora, `mask` and the collator; here, use the model's AutoTokenizer."
            )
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
        if not self._traits.other:
            return encode(self._tokens, self._core_options())
        names = [f"<{id_}>" for id_ in range(len(self))]
        return encode(names, self._core_options() | {"word_edges": self._word_edges})

    @cached
    def _all_special_ids(self) -> frozenset[int]:
        return frozenset([*self._special_ids.values(), self.unk_id])

    @cached
    def _compiled(self) -> _core.CompiledVocab:
        return _core.CompiledVocab(self._encoded.data)
