"""What the commands advise: warnings of doubtful results, and remedies that name flags."""

import re
import warnings

import click

_HIGH_UNKNOWN_RATE = 0.02
# An option as Python spells it in a message, such as `split='all'`, `shard=(0, 8)` or `epochs=`.
# A message that compares a value with a manifest's, as in `seed=4, not 5`, keeps that spelling.
_KEYWORD = re.compile(
    r"(?<![^\s(])(\w+)=(True|False|'[\w.-]*'|\(\d+, \d+\)|[\d.]*\d|)"
    r"(?=[\s,;)]|\.(?!\d)|$)(?!, not )"
)


def with_flags(message: str, command: click.Command | None) -> str:
    """Rewrites each of the command's options in a message of the library as its flag."""
    options = {each.name: each for each in command.params} if command else {}

    def as_flag(match: re.Match[str]) -> str:
        option, value = options.get(match[1]), match[2]
        if not isinstance(option, click.Option):
            return match[0]
        if option.secondary_opts and value in ("True", "False"):
            return (option.opts if value == "True" else option.secondary_opts)[-1]
        return f"{option.opts[-1]} {value.strip('()').replace(',', '')}".rstrip()

    return _KEYWORD.sub(as_flag, message)


def warn_of_losses(tokens: int, unknown: int) -> None:
    if tokens == 0:
        warnings.warn("This shard holds no text; use fewer shards.", stacklevel=1)
    elif unknown / tokens > _HIGH_UNKNOWN_RATE:
        warnings.warn(
            f"{unknown / tokens:.1%} of the tokens are unknown; check that --vocab suits the "
            "language and case of the text.",
            stacklevel=1,
        )
