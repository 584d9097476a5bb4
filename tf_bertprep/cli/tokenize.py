"""`tf-bertprep tokenize`."""

import json
import os
from collections.abc import Iterable

import click

from tf_bertprep import numpy as bp_numpy
from tf_bertprep.cli.flags import vocab_flag
from tf_bertprep.cli.terminal import stacked
from tf_bertprep.vocab import Vocab


@click.command()
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
@vocab_flag
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each text.")
def tokenize(texts: tuple[str, ...], source: str, as_json: bool) -> None:
    """Print the tokens of each TEXT over their ids.

    Without TEXT, each line of standard input is a text.
    """
    vocab = Vocab.load(source)
    lines: Iterable[bytes] = map(os.fsencode, texts) if texts else click.open_file("-", "rb")
    for number, line in enumerate(lines):
        ids = bp_numpy.tokenize(vocab, line).ids.tolist()
        tokens = vocab.pieces(ids)
        if as_json:
            click.echo(json.dumps({"tokens": tokens, "ids": ids}))
        else:
            gap = [""] if number else []
            click.echo("\n".join([*gap, *stacked(tokens, [str(id_) for id_ in ids])]))
