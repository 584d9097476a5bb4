"""Infers `lower_case` from a vocabulary's tokens, and warns where the two disagree."""

import collections
import string
from collections.abc import Sequence

from tf_bertprep._base.messages import warn

_MOST_OF_AN_ALPHABET, _HALF_AN_ALPHABET = 20, 13
# With fewer lower-case tokens than this, one capitalized token makes a vocabulary cased.
_MIN_LOWER_CASE_TOKENS = 1000


def _begins_with_capital(token: str) -> bool:
    # `isupper` would be wrong: Google's uncased vocabulary has U+211D, a capital with no lower
    # case.
    return token[:1] != token[:1].lower()


def looks_uncased(tokens: Sequence[str]) -> bool:
    """Guesses whether a vocabulary is uncased. A few capitalized tokens in a large one, such as a
    user may add, do not change the answer.
    """
    initials = collections.Counter(token[:1] for token in tokens)
    capitals = {first: count for first, count in initials.items() if _begins_with_capital(first)}
    if not capitals:
        return True
    small = {first: count for first, count in initials.items() if first.islower()}
    letters = {token for token in tokens if len(token) == 1}
    spells_only_small_letters = (
        len(letters & small.keys()) >= _MOST_OF_AN_ALPHABET
        and len(letters & capitals.keys()) < _HALF_AN_ALPHABET
    )
    lower_case_count = sum(small.values())
    return (
        spells_only_small_letters
        and lower_case_count >= _MIN_LOWER_CASE_TOKENS
        and sum(capitals.values()) < lower_case_count / 10
    )


def warn_of_capitals(tokens: Sequence[str]) -> None:
    """Warns of a capitalized token in a vocabulary that was inferred to be uncased."""
    if any(map(_begins_with_capital, {token[:1] for token in tokens})):
        warn(
            f"The token {next(filter(_begins_with_capital, tokens))!r} can never match, since the "
            "vocabulary is uncased and text is lower-cased; spell it in small letters."
        )


def warn_of_mismatch(
    tokens: Sequence[str],
    lower_case: bool,
    strip_accents: bool,
    option: str = "lower_case",
    adding: str = "vocab.extend",
) -> None:
    """Warns if `lower_case` contradicts the case of the tokens.

    Toy vocabularies, which lack most of the Latin alphabet, are not judged. Nor is lower-casing
    that keeps accents, since sentence-transformers does that to cased models on purpose.
    """
    letters = set(string.ascii_letters).intersection(tokens)
    capitals = sum(map(str.isupper, letters))
    small = len(letters) - capitals
    if not lower_case and small >= _MOST_OF_AN_ALPHABET and capitals < _HALF_AN_ALPHABET:
        warn(
            f"The vocabulary cannot spell most capitals, but {option} is False, so words with "
            f"capitals will be unknown. Pass {option}=True, and add tokens with {adding}."
        )
    elif (
        lower_case
        and strip_accents
        and capitals >= _MOST_OF_AN_ALPHABET
        and sum(map(str.istitle, tokens)) > max(100, len(tokens) / 20)
    ):
        warn(
            f"The vocabulary is cased, but {option} is True, so words will be unknown or split "
            f"in ways that its model has not seen; pass {option}=False."
        )
