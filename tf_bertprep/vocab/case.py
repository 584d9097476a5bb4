"""Whether a vocabulary's tokens and its `lower_case` agree."""

import string
from collections.abc import Iterable, Sequence

from tf_bertprep._base.messages import warn


def looks_uncased(tokens: Iterable[str]) -> bool:
    # Not `isupper`: Google's uncased vocabulary holds U+211D, a capital with no small form.
    return all(first == first.lower() for first in {token[:1] for token in tokens})


def warn_of_mismatch(tokens: Sequence[str], lower_case: bool, is_inferred: bool) -> None:
    """Judges only a vocabulary that has most of the Latin alphabet, and so is no toy."""
    letters = set(string.ascii_letters).intersection(tokens)
    capitals = sum(map(str.isupper, letters))
    if not lower_case and len(letters) - capitals >= 20 and capitals < 13:
        cause = "lower_case is False"
        if is_inferred:
            first = next(token for token in tokens if not looks_uncased([token]))
            cause = f"the token {first!r} has turned lower_case off"
        warn(
            f"The vocabulary cannot spell most capitals, but {cause}, so words with capitals will "
            "be unknown. Pass lower_case=True, and add tokens with vocab.extend."
        )
    elif (
        lower_case and capitals >= 20 and sum(map(str.istitle, tokens)) > max(100, len(tokens) / 20)
    ):
        warn(
            "The vocabulary is cased, but lower_case is True, so words will be unknown or split "
            "in ways that its model has not seen; pass lower_case=False."
        )
