"""Warns of results that are valid, but probably not what was meant."""

import warnings

_HIGH_UNKNOWN_RATE = 0.02
_LOW_KEPT_SHARE = 0.95


def warn_of_losses(strategy: str, tokens: int, unknown: int, kept: float) -> None:
    if tokens == 0:
        warnings.warn("This shard holds no text; use fewer shards.", stacklevel=1)
        return
    unknown_rate, kept_share = unknown / tokens, kept / tokens
    if unknown_rate > _HIGH_UNKNOWN_RATE:
        warnings.warn(
            f"{unknown_rate:.1%} of the tokens are unknown; check that --vocab suits the "
            "language and case of the text.",
            stacklevel=1,
        )
    if strategy == "lines" and kept_share < _LOW_KEPT_SHARE:
        warnings.warn(
            f"--strategy lines drops {1 - kept_share:.1%} of the tokens, from lines longer than a "
            "row; full_sentences keeps them all.",
            stacklevel=1,
        )
