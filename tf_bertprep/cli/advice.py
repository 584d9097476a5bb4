"""Warns of results that are valid, but probably not what was meant."""

import warnings

_HIGH_UNKNOWN_RATE = 0.02


def warn_of_losses(tokens: int, unknown: int) -> None:
    if tokens == 0:
        warnings.warn("This shard holds no text; use fewer shards.", stacklevel=1)
    elif unknown / tokens > _HIGH_UNKNOWN_RATE:
        warnings.warn(
            f"{unknown / tokens:.1%} of the tokens are unknown; check that --vocab suits the "
            "language and case of the text.",
            stacklevel=1,
        )
