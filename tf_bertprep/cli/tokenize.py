"""`tf-bertprep tokenize`."""

import io
import os
import shutil
import sys
from collections.abc import Iterator
from json.encoder import encode_basestring_ascii
from typing import cast

import click

from tf_bertprep import _core
from tf_bertprep.cli.flags import vocab_flag, vocab_for
from tf_bertprep.cli.terminal import printable, width_of

_MAX_LINE_BYTES = 2**24
_READ_BYTES = 2**16
_COLUMN_GAP = 2


@click.command()
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
@vocab_flag
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each text.")
def tokenize(texts: tuple[str, ...], source: str, as_json: bool) -> None:
    """Print the tokens of each TEXT over their ids.

    Without TEXT, each line of standard input is a text.
    """
    vocab = vocab_for((), source)
    # The last item spells the id -1, which unknown words get if they have no token.
    tokens, cells = (*vocab.tokens, *vocab.pieces([vocab.unk_id])), _json if as_json else _column
    printer = _core.TokenPrinter(lambda id_: cells(tokens[id_], str(id_)))
    takes_utf8 = str(sys.stdout.encoding).lower() == "utf-8"
    for lines in [list(map(os.fsencode, texts))] if texts else _input_batches():
        ids, lengths = vocab.description.ids_of(lines)
        if as_json:
            output = printer.json_lines(ids, lengths)
        else:
            # The gap after a line's last column is not printed, so it may pass the edge.
            output = printer.columns(ids, lengths, shutil.get_terminal_size().columns + _COLUMN_GAP)
        click.echo(output if takes_utf8 else output.decode(), nl=False)


def _json(token: str, number: str) -> tuple[str, str, int]:
    return encode_basestring_ascii(token), number, 0


def _column(token: str, number: str) -> tuple[str, str, int]:
    """Returns the token and its id, padded to one width on a terminal, and that width."""
    token = printable(token)
    token_width = width_of(token)
    width = max(token_width, len(number)) + _COLUMN_GAP
    return token + " " * (width - token_width), number.ljust(width), width


def _input_batches() -> Iterator[list[bytes]]:
    """Yields the whole lines that have arrived so far, and never waits for more than one."""
    stream = cast(io.BufferedReader, click.open_file("-", "rb"))
    unfinished = bytearray()
    while block := stream.read1(_READ_BYTES):
        first_line, line_feed, _ = block.partition(b"\n")
        if len(unfinished) + len(first_line) + len(line_feed) > _MAX_LINE_BYTES:
            raise ValueError(
                f"A line of standard input is longer than the limit of {_MAX_LINE_BYTES} bytes; "
                "break it into lines."
            )
        unfinished += block
        if line_feed:
            *lines, rest = bytes(unfinished).replace(b"\r\n", b"\n").split(b"\n")
            unfinished[:] = rest
            yield lines
    if unfinished:
        yield [bytes(unfinished).removesuffix(b"\r")]
