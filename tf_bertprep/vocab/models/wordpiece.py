"""Adds tokens to a vocabulary."""

import dataclasses
from collections.abc import Sequence

from tf_bertprep import _core
from tf_bertprep._base import arguments
from tf_bertprep._base.messages import warn
from tf_bertprep.vocab.added_tokens import ORDINARY, SPECIAL, Traits
from tf_bertprep.vocab.encoding import encode
from tf_bertprep.vocab.options import Options
from tf_bertprep.vocab.tokens import check_count, ids_of


def extended(
    old: Sequence[str], options: Options, traits: Traits, given: Sequence[str], special: bool
) -> tuple[tuple[str, ...], Traits]:
    ids, added = ids_of(old), dict(traits.added)
    five = options.five
    tokens, size = list(old), traits.wordpiece_size or len(old)
    spelled = given if special else _normalized(given, options, traits)
    words = dict(zip(spelled, _word_counts(spelled, options, traits), strict=True))
    for typed, token in zip(given, spelled, strict=True):
        if len(token.encode(errors="replace")) > _core.MAX_ADDED_TOKEN_BYTES:
            raise ValueError(
                f"The token {arguments.describe(typed)} is past the limit of "
                f"{_core.MAX_ADDED_TOKEN_BYTES} bytes; use a shorter one."
            )
        if not token.strip():
            warn(f"{typed!r} can never match, since it is blank once normalized; it is left out.")
            continue
        if typed in five and typed in ids:
            continue
        id_ = ids.setdefault(token, len(tokens))
        tokens += [token] * (id_ == len(tokens))
        # A whole word that WordPiece finds needs nothing, and would be found inside other words.
        if special and token not in five:
            added[id_] = SPECIAL
        elif not special and (id_ >= size or words[token] > 1):
            added.setdefault(id_, ORDINARY)
    check_count(len(tokens))
    if suffixes := [
        token for token in given if token.startswith("##") and ids.get(token, 0) >= len(old)
    ]:
        warn(
            f"{suffixes[0]!r} can never match the end of a word, since an added token is sought "
            "as it is spelled; to add pieces, use learn_vocab(corpus, size, base=vocab)."
        )
    has_others = added and size < len(tokens)
    return tuple(tokens), dataclasses.replace(
        traits, added=added, wordpiece_size=size if has_others else None
    )


def _bare(options: Options, traits: Traits) -> bytes:
    """A vocabulary that only normalizes, and knows no word."""
    cleaning = Traits(clean_text=traits.clean_text, strip_marks=traits.strip_marks)
    plain = dataclasses.replace(options, keep_special_tokens=False)
    return encode([" "], plain.for_core({}) | cleaning.for_core()).data


def _normalized(tokens: Sequence[str], options: Options, traits: Traits) -> list[str]:
    encode(tokens, {})  # Refuses a lone surrogate.
    return _core.normalized(_bare(dataclasses.replace(options, split_cjk=False), traits), tokens)


def _word_counts(tokens: Sequence[str], options: Options, traits: Traits) -> list[int]:
    splits = _core.CompiledVocab(_bare(options, traits)).tokenize(tokens, False, 1)["row_splits"]
    return list(splits[1:] - splits[:-1])
