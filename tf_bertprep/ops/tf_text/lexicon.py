"""A vocabulary with the options of TF Text's tokenizers, ready for the kernels."""

import dataclasses
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tf_bertprep._base import arguments
from tf_bertprep._base.messages import warn
from tf_bertprep._base.types import TensorLike, Unchecked
from tf_bertprep.vocab import Vocab, lookup_tables, text_format
from tf_bertprep.vocab.case import looks_uncased
from tf_bertprep.vocab.coercion import listed_tokens
from tf_bertprep.vocab.description import Description
from tf_bertprep.vocab.encoding import Encoded, encode
from tf_bertprep.vocab.models.wordpiece import WordPiece, as_wordpiece
from tf_bertprep.vocab.options import ROLES, SpecialTokens, TextOptions, check_limit
from tf_bertprep.vocab.readers import sources
from tf_bertprep.vocab.token_table import TokenTable
from tf_bertprep.vocab.tokens import check_tokens, ids_of, warn_of_oddities

_NO_LIMIT = 2**31
_NOT_PORTABLE = {
    name: name
    for name in (
        "keep_whitespace",
        "max_chars_per_token",
        "preserve_unused_token",
        "split_unknown_characters",
    )
} | {"decompose": "normalization_form"}


DEFAULT_LOWER_CASE: Any = arguments.default(False)
DEFAULT_MAX_BYTES: Any = arguments.default(100)
DEFAULT_UNKNOWN: Any = arguments.default("[UNK]")


@dataclasses.dataclass(frozen=True, eq=False)
class Lexicon:
    """A built vocabulary and its options. It is not a `tf.Module`, which would wrap every token to
    track it.
    """

    encoded: Encoded
    tokens: tuple[str, ...] = dataclasses.field(repr=False)
    table: Any  # The caller's `tf.lookup` table, or None if the tokens did not come from one.
    unknown_token: str  # If this is empty, an unknown word is output as its own text.
    # The ids of the unknown token, without and with the suffix indicator.
    unknown_ids: tuple[int, int]
    has_unknown_token: bool
    options: Mapping[str, Any]  # The tokenizer's options, under the core's names.
    source: Vocab | None
    holes: tuple[int, ...]  # The ids below the table's highest that belong to no token.

    def for_stock_ops(self) -> Vocab:
        """Returns an equivalent `Vocab` for the portable graph, or refuses options that it
        lacks.
        """
        options = self.options
        rare = {name for key, name in _NOT_PORTABLE.items() if options.get(key)}
        rare |= {"suffix_indicator"} if options["suffix_indicator"] != "##" else set()
        rare |= set() if self.unknown_token else {"unknown_token"}
        if rare:
            raise ValueError(
                f"{min(rare)} has no form in stock ops; drop it, or drop portable=True."
            )
        # Without a `Vocab`, only the unknown token is special. The other special tokens, such as
        # [CLS], are set to "\n", which no token can be.
        bare = TokenTable(self.tokens, SpecialTokens(False, **dict.fromkeys(ROLES, "\n")))
        table = self.source.description.table if self.source else bare
        model = _wordpiece_of(self.source) if self.source else WordPiece(TextOptions(False, False))
        flags = {name: bool(options.get(name)) for name in ("lower_case", "strip_accents")}
        model = model.with_options(flags | {"max_chars_per_word": options["max_chars_per_word"]})
        model = model.with_traits(
            clean_text=bool(options.get("clean_text", True)),
            split_words=bool(options.get("split_words", True)),
            max_bytes_per_word=options.get("max_bytes_per_word"),
        )
        table = table.with_special(unk_token=self.unknown_token)
        return Vocab.of_description(Description(table, model))


class Builder:
    """Collects a tokenizer's options into a `Lexicon`. They default to TF Text's, or to a `Vocab`'s
    own.
    """

    def __init__(self, source: Unchecked) -> None:
        source = _unwrapped(source)
        # A plain token file gets TF Text's defaults. Any source that TF Text could not read, such
        # as a hub name, is loaded with its own settings.
        if sources.is_tokenizer(source) or (
            isinstance(source, str) and not sources.is_token_file(source)
        ):
            source = Vocab.load(source)
        self._vocab = source if isinstance(source, Vocab) else None
        self._table = source if hasattr(source, "resource_handle") else None
        self._tokens = _read_tokens(source)
        self._ids = ids_of(self._tokens)
        if self._vocab is None and self._table is None:
            warn_of_oddities(self._tokens)
        self.options: dict[str, int | str] = {"max_chars_per_word": _NO_LIMIT}
        if self._vocab is not None:
            self.options |= _wordpiece_of(self._vocab).core_lines()
            self.options |= self._vocab.description.table.core_lines()

    def set_flags(self, **flags: Any) -> None:
        self.options |= {name: int(bool(value)) for name, value in flags.items()}

    def set_case(self, name: str, lower_case: Unchecked) -> None:
        if not arguments.is_default(lower_case):
            self.set_flags(lower_case=lower_case, strip_accents=lower_case)
        elif self._vocab is None and looks_uncased(self._tokens):
            warn(
                f"The vocabulary looks uncased and {name} is left at False, so words with capitals "
                f"will be unknown; pass {name}=True, or {name}=False to keep it so."
            )

    def set_no_normalization(self) -> None:
        self.set_flags(lower_case=False, strip_accents=False, clean_text=False)

    def set_normalization_form(self, form: str | None) -> None:
        if form is None:
            return
        form = arguments.string("normalization_form", form).upper()
        if form not in (
            ["NFD"] if self.options.get("lower_case") else ["NFC", "NFD", "NFKC", "NFKD"]
        ):
            raise ValueError(
                f"normalization_form={form!r} cannot be used; choose NFC, NFD, NFKC or NFKD, "
                "and only NFD with lower_case, which strips accents."
            )
        decomposes_anyway = self.options.get("strip_accents") and form == "NFD"
        self.set_flags(decompose=not decomposes_anyway, fold="K" in form, compose="C" in form)

    def set_limit(self, name: str, limit: Unchecked) -> None:
        if arguments.is_default(limit) and self._vocab is not None:
            return
        self.options[name] = check_limit(
            name, _static_value(name, limit) if tf.is_tensor(limit) else limit
        )

    def build(self, suffix_indicator: Unchecked, unknown_token: Unchecked) -> Lexicon:
        suffix = arguments.string("suffix_indicator", suffix_indicator)
        if "\n" in suffix:
            raise ValueError(f"suffix_indicator={suffix!r} holds a line break; use another.")
        if arguments.is_default(unknown_token) and self._vocab is not None:
            unknown_token = self._vocab.description.table.special.unk_token
        unknown = arguments.string("unknown_token", unknown_token or "")
        unk_id = self._ids.get(unknown, -1) if unknown else -1
        return Lexicon(
            encode(self._tokens, self.options | {"suffix_indicator": suffix, "unk_id": unk_id}),
            self._tokens,
            self._table,
            unknown,
            (self._look_up(unknown), self._look_up(suffix + unknown)),
            has_unknown_token=unk_id >= 0,
            options=self.options | {"suffix_indicator": suffix},
            source=self._vocab,
            holes=self._holes(),
        )

    def _holes(self) -> tuple[int, ...]:
        if self._table is None or "" not in self._ids:
            return ()
        blanks = {id_ for id_, token in enumerate(self._tokens) if not token}
        return tuple(sorted(blanks - {self._look_up("")}))

    def _look_up(self, token: str) -> int:
        """Returns the id that TF Text's table would give. For a file, a missing token gets the one
        out-of-vocabulary bucket after the last id.
        """
        if self._table is None:
            return self._ids.get(token, len(self._tokens))
        with lookup_tables.eager(self._table) as table:
            return int(table.lookup(tf.constant(token)))


def _wordpiece_of(vocab: Vocab) -> WordPiece:
    # Checked first, since the advice to use `bp.tokenize` is wrong if that fails too.
    vocab.model.require_text("A tokenizer")
    return as_wordpiece(vocab.model, "A tokenizer of TF Text's names", "use bp.tokenize")


def _unwrapped(source: Unchecked) -> Any:
    """Unwraps a vocabulary given as an asset or a constant tensor, and converts any path to a
    str.
    """
    if isinstance(source, tf.saved_model.Asset):
        source = source.asset_path
    if tf.is_tensor(source):
        source = _static_value("The vocabulary", source)
    is_path = isinstance(source, str | bytes | os.PathLike)
    return os.path.expanduser(os.fsdecode(source)) if is_path else source


def _static_value(name: str, tensor: TensorLike) -> Any:
    if (value := tf.get_static_value(tensor)) is None:
        raise ValueError(f"{name} is a tensor not known yet; pass a Python value.")
    return np.asarray(value, object).tolist()


def _read_tokens(source: Unchecked) -> tuple[str, ...]:
    if isinstance(source, Vocab):
        _wordpiece_of(source)
        return source.tokens
    if isinstance(source, str):
        return tuple(text_format.read(source))
    return check_tokens(listed_tokens(source))
