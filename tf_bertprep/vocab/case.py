"""Whether a vocabulary's tokens and its `lower_case` agree."""

import string
from collections.abc import Iterable, Sequence

from tf_bertprep._base.messages import warn


def looks_uncased(tokens: Iterable[str]) -> bool:
    # Not `isupper`: Google's uncased vocabulary holds U+211D, a capital with no small form.
    return all(first == first.lower() for first in {token[:1] for token in tokens})


def warn_of_mismatch(
    tokens: Sequence[str],
    lower_case: bool,
    strip_accents: bool,
    is_inferred: bool = False,
    option: str = "lower_case",
    adding: str = "vocab.extend",
) -> None:
    """Judges only a vocabulary that has most of the Latin alphabet, and so is no toy.

    Lower-casing that keeps accents is meant, as sentence-transformers does it to cased models.
    """
    letters = set(string.ascii_letters).intersection(tokens)
    capitals = sum(map(str.isupper, letters))
    if not lower_case and len(letters) - capitals >= 20 and capitals < 13:
        cause = f"{option} is False"
        if is_inferred:
            first = next(token for token in tokens if not looks_uncased([token]))
            cause = f"the token {first!r} has turned {option} off"
        warn(
            f"The vocabulary cannot spell most capitals, but {cause}, so words with capitals will "
            f"be unknown. Pass {option}=True, and add tokens with {adding}."
        )
    elif (
        lower_case
        and strip_accents
        and capitals >= 20
        and sum(map(str.istitle, tokens)) > max(100, len(tokens) / 20)
    ):
        warn(
            f"The vocabulary is cased, but {option} is True, so words will be unknown or split "
            f"in ways that its model has not seen; pass {option}=False."
        )
