"""`tf-bertprep tokenize`."""

import json
import os
from collections.abc import Iterator

import click

from tf_bertprep.cli.flags import vocab_flag, vocab_for
from tf_bertprep.cli.terminal import stacked

_MAX_LINE_BYTES = 2**24


@click.command()
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
@vocab_flag
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each text.")
def tokenize(texts: tuple[str, ...], source: str, as_json: bool) -> None:
    """Print the tokens of each TEXT over their ids.

    Without TEXT, each line of standard input is a text.
    """
    vocab = vocab_for((), source)
    lines = map(os.fsencode, texts) if texts else _input_lines()
    for number, line in enumerate(lines):
        ids = vocab.description.ids_of(line)
        tokens = vocab.pieces(ids)
        if as_json:
            click.echo(json.dumps({"tokens": tokens, "ids": ids}))
        else:
            gap = [""] if number else []
            click.echo("\n".join([*gap, *stacked(tokens, [str(id_) for id_ in ids])]))


def _input_lines() -> Iterator[bytes]:
    stream = click.open_file("-", "rb")
    while line := stream.readline(_MAX_LINE_BYTES + 1):
        if len(line) > _MAX_LINE_BYTES:
            raise ValueError(
                f"A line of standard input is longer than the limit of {_MAX_LINE_BYTES} bytes; "
                "break it into lines."
            )
        yield line.removesuffix(b"\n").removesuffix(b"\r")
