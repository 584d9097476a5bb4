"""WordPiece, with BERT's way of normalizing text and splitting it into words."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from tf_bertprep import _core
from tf_bertprep._base.messages import warn
from tf_bertprep._base.types import Json
from tf_bertprep.vocab import case, encoding, post_processor, template, text_format
from tf_bertprep.vocab.added_tokens import ORDINARY, SPECIAL
from tf_bertprep.vocab.encoding import Encoded, Lines
from tf_bertprep.vocab.json_formats import CONFIG_FILE, TOKENIZER_FILE, VOCAB_FILE
from tf_bertprep.vocab.models.protocol import Algorithm, SavedFiles, TokenizerModel
from tf_bertprep.vocab.options import TextOptions, divided
from tf_bertprep.vocab.token_table import TokenTable
from tf_bertprep.vocab.tokens import (
    check_added_token,
    check_count,
    check_tokens,
    ids_of,
    warn_of_oddities,
)

HUGGINGFACES_WORD_LIMIT = 100
# Maps each option of `Vocab` to its key in tokenizer_config.json.
CONFIG_KEYS = {
    "lower_case": "do_lower_case",
    "strip_accents": "strip_accents",
    "split_cjk": "tokenize_chinese_chars",
    "max_chars_per_word": "max_chars_per_word",
}


@dataclasses.dataclass(frozen=True)
class Traits:
    """WordPiece settings that are not options of `Vocab`. They mirror the core's `VocabOptions`."""

    # How many leading tokens are WordPiece pieces. The rest match only as added tokens.
    wordpiece_size: int | None = None
    clean_text: bool = True
    strip_marks: bool = False
    # The tokenizers compatible with TF Text pass their options to the portable graph in these two
    # fields.
    split_words: bool = True
    max_bytes_per_word: int | None = None

    def stored(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if v != getattr(BERTS, k)}


BERTS = Traits()


@dataclasses.dataclass(frozen=True)
class WordPiece(TokenizerModel):
    algorithm: ClassVar[Algorithm] = "wordpiece"
    name: ClassVar[str] = "WordPiece"

    _options: TextOptions
    traits: Traits = BERTS
    is_case_inferred: bool = dataclasses.field(default=False, compare=False)

    @classmethod
    def of(cls, tokens: Sequence[str], stated: Mapping[str, Any], traits: Traits) -> "WordPiece":
        """Builds the model from the `stated` options, with defaults for the others.

        If `lower_case` is not stated, it is inferred from `tokens`.
        """
        is_inferred = "lower_case" not in stated
        pieces = tokens[: traits.wordpiece_size]
        lowers = case.looks_uncased(pieces) if is_inferred else stated["lower_case"]
        defaults: dict[str, Any] = {"lower_case": lowers, "strip_accents": lowers}
        if stated.get("rules") == "huggingface":
            defaults["max_chars_per_word"] = HUGGINGFACES_WORD_LIMIT
        return cls(TextOptions(**defaults | dict(stated)), traits, is_inferred)

    @property
    def options(self) -> TextOptions:
        return self._options

    def with_options(self, options: Mapping[str, Any]) -> "WordPiece":
        own, changes = self.options, divided(options)[0]
        if "lower_case" in changes and own.strip_accents == own.lower_case:
            # `strip_accents` follows `lower_case` unless the two were given different values.
            changes.setdefault("strip_accents", changes["lower_case"])
        is_inferred = self.is_case_inferred and "lower_case" not in changes
        return WordPiece(dataclasses.replace(own, **changes), self.traits, is_inferred)

    def with_traits(self, **traits: Any) -> "WordPiece":
        return WordPiece(self.options, dataclasses.replace(self.traits, **traits))

    def pieces(self, table: TokenTable) -> tuple[str, ...]:
        """Returns the tokens that WordPiece splits words into, without the trailing added
        tokens.
        """
        return table.tokens[: self.traits.wordpiece_size]

    def core_lines(self) -> Lines:
        traits: Lines = {name: int(value) for name, value in self.traits.stored().items()}
        return encoding.text_lines(self.options) | traits

    def normalizing_lines(self) -> Lines:
        """Returns the option lines that affect normalization and word splitting, without limits."""
        unused = ("max_chars_per_word", "max_bytes_per_word", "wordpiece_size")
        return {name: value for name, value in self.core_lines().items() if name not in unused}

    def serialized(self, table: TokenTable) -> Encoded:
        return encoding.encode(table.tokens, self.core_lines() | table.core_lines())

    def stored(self, table: TokenTable) -> tuple[tuple[str, ...], dict[str, Json]]:
        return table.tokens, self.traits.stored() | table.stored()

    def needs_role(self, role: str) -> bool:
        return True

    def warn_of_oddities(self, table: TokenTable) -> None:
        warn_of_oddities(table.tokens)
        options, pieces = self.options, self.pieces(table)
        if self.is_case_inferred and options.lower_case:
            case.warn_of_capitals(pieces)
        case.warn_of_mismatch(pieces, options.lower_case, options.strip_accents)
        if table.id_of_role("unk_token") is None:
            warn(
                f"The vocabulary has no {table.special.unk_token!r}, so unknown words get the id "
                "-1; name its unknown token with unk_token=."
            )

    def continues_word(self, table: TokenTable) -> NDArray[np.bool_]:
        """Returns, for each id, whether its token is a "##" piece. The result must agree with
        `Vocab::ContinuesWord` in the core.
        """
        found = np.array([token.startswith("##") and token != "##" for token in table.tokens])
        found[len(self.pieces(table)) :] = found[list(table.special_ids.values())] = False
        return found

    def extended(
        self, table: TokenTable, tokens: Sequence[str], are_special: bool
    ) -> tuple[TokenTable, "WordPiece"]:
        given = check_tokens(tokens, may_be_empty=True)
        ids, added, with_role = dict(table.ids), dict(table.added), table.special.by_role.values()
        grown, size = list(table.tokens), len(self.pieces(table))
        spelled = given if are_special else self._normalized(given)
        for typed, token, words in zip(given, spelled, self._word_counts(spelled), strict=True):
            check_added_token(typed, token)
            if not token.strip():
                warn(
                    f"{typed!r} can never match, since it is blank once normalized; it is left out."
                )
                continue
            if typed in with_role and typed in ids:
                continue
            id_ = ids.setdefault(token, len(grown))
            grown += [token] * (id_ == len(grown))
            # A single word that is already a piece is not made an added token, since it would then
            # also match inside longer words.
            if are_special and token not in with_role:
                added[id_] = SPECIAL
            elif not are_special and (id_ >= size or words > 1):
                added.setdefault(id_, ORDINARY)
        check_count(len(grown))
        new = set(grown[len(table.tokens) :])
        if suffixes := [token for token in given if token.startswith("##") and token in new]:
            warn(
                f"{suffixes[0]!r} can never match the end of a word, since an added token is sought"
                " as it is spelled; to add pieces, use learn_vocab(corpus, size, base=vocab)."
            )
        model = self.with_traits(wordpiece_size=size if added and size < len(grown) else None)
        return dataclasses.replace(table, tokens=tuple(grown), added=added), model

    def _normalized(self, tokens: Sequence[str]) -> list[str]:
        encoding.encode(tokens, {})  # Called only to raise a clear error for a lone surrogate.
        lines = self.normalizing_lines() | {"split_cjk": 0}
        return _core.normalized(encoding.encode([" "], lines).data, tokens)

    def _word_counts(self, texts: Sequence[str]) -> list[int]:
        """Counts the words of each text, by tokenizing with a vocabulary that knows none of them:
        each word then yields one unknown id.
        """
        compiled = _core.CompiledVocab(encoding.encode([" "], self.normalizing_lines()).data)
        return list(np.diff(compiled.tokenize(texts, False, 1)["row_splits"]))

    def files(self, table: TokenTable) -> SavedFiles:
        config = {key: getattr(self.options, name) for name, key in CONFIG_KEYS.items()}
        model = {
            "type": "WordPiece",
            "unk_token": table.special.unk_token,
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": self.options.max_chars_per_word,
            "vocab": ids_of(self.pieces(table)),
        }
        pipeline = {
            "version": "1.0",
            "truncation": None,
            "padding": None,
            "added_tokens": [{"id": i, **each.stated()} for i, each in table.all_added().items()],
            "normalizer": self._normalizer(),
            "pre_tokenizer": {"type": "BertPreTokenizer"},
            "post_processor": post_processor.written(table),
            "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
            "model": model,
        }
        return {
            CONFIG_FILE: config | self._tokenizer_class(table),
            TOKENIZER_FILE: pipeline,
            VOCAB_FILE: text_format.render(self.pieces(table)),
        }

    def _normalizer(self) -> dict[str, Json]:
        strips_marks = self.options.strip_accents and self.traits.strip_marks
        berts = {
            "type": "BertNormalizer",
            "clean_text": self.traits.clean_text,
            "handle_chinese_chars": self.options.split_cjk,
            "strip_accents": self.options.strip_accents and not strips_marks,
            "lowercase": self.options.lower_case,
        }
        steps = [berts, {"type": "NFD"}, {"type": "StripAccents"}]
        return {"type": "Sequence", "normalizers": steps} if strips_marks else berts

    def _tokenizer_class(self, table: TokenTable) -> dict[str, Json]:
        """Returns the `tokenizer_class` for the saved config, if one gives the same ids.

        Classes such as `BertTokenizer` ignore most of tokenizer.json, so naming one is safe only if
        this model has that class's settings.
        """
        is_berts = self.traits.clean_text and not self.traits.strip_marks
        if is_berts and self.options.max_chars_per_word == HUGGINGFACES_WORD_LIMIT:
            if table.template == template.BERTS:
                return {"tokenizer_class": "BertTokenizer"}
            if table.template == template.ROBERTAS:
                ends = {"bos_token": table.special.cls_token, "eos_token": table.special.sep_token}
                return {"tokenizer_class": "MPNetTokenizer", **ends}
        return {}


def as_wordpiece(model: TokenizerModel, purpose: str, remedy: str = "") -> WordPiece:
    """Returns `model` if it is WordPiece, and otherwise raises an error that names `purpose`."""
    if not isinstance(model, WordPiece):
        fault = f"{purpose} needs WordPiece, and this vocabulary is {model.name}"
        raise ValueError(f"{fault}; {remedy}." if remedy else f"{fault}.")
    return model
