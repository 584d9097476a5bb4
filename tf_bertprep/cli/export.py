"""The command `tf-bertprep export`."""

import importlib.util
import os
import sys
from typing import Any, get_args

import click

from tf_bertprep._rows.trimming import Trim
from tf_bertprep._rows.windowing import EXTRAS, OffsetUnit, Padding
from tf_bertprep.cli.flags import vocab_flag, vocab_for
from tf_bertprep.cli.terminal import printable


@click.command()
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    required=True,
    help="A new or empty folder, or an earlier export to replace.",
)
@vocab_flag
@click.option(
    "--max-seq-length", type=int, help="The length of a row. By default the model's, or else 128."
)
@click.option("--custom-ops", is_flag=True, help="Use the fast kernels, which a server must link.")
@click.option(
    "--trim",
    type=click.Choice(get_args(Trim)),
    help="How a pair is truncated. By default, as the model's own tokenizer does it.",
)
@click.option(
    "--padding",
    type=click.Choice(get_args(Padding)),
    default="max_length",
    show_default=True,
    help="The width that rows are padded to.",
)
@click.option("--pad-to-multiple-of", type=int, help="Round that width up to a multiple.")
@click.option(
    "--stride", type=int, help="Split a long text into windows that overlap by this many tokens."
)
@click.option(
    "--max-query-length", type=int, help="With --stride, truncate the other text to this length."
)
@click.option(
    "--max-windows", type=int, help="With --stride, the most windows for a text. By default 16."
)
@click.option(
    "--text-keys",
    multiple=True,
    callback=lambda _context, _flag, keys: keys or None,
    help="A feature of the signature `examples`, by default `text`. It may be repeated.",
)
@click.option(
    "--prefix", help="Text to put before the first segment. By default the model's own prompt."
)
@click.option(
    "--is-split-into-words", is_flag=True, help="Take pre-split words, separated by spaces."
)
@click.option(
    "--extras",
    type=click.Choice(EXTRAS),
    multiple=True,
    help="An extra output. It may be repeated.",
)
@click.option(
    "--offset-unit",
    type=click.Choice(get_args(OffsetUnit)),
    help="The unit of offsets. By default, bytes.",
)
@click.option(
    "--layout",
    type=click.Choice(["tf", "google", "keras_hub", "huggingface"]),
    default="tf",
    show_default=True,
    help="The outputs' names and types.",
)
def export(output: str, source: str, custom_ops: bool, **options: Any) -> None:
    """Write a SavedModel that turns text into an encoder's inputs."""
    vocab = vocab_for((), source)
    _start_tensorflow()
    from tf_bertprep.serving import exporting

    exporting.export(vocab, output, portable=not custom_ops, **options)
    needs = "tf_bertprep's ops" if custom_ops else "stock TensorFlow ops only"
    click.echo(f"Wrote {printable(output)}, which needs {needs}.")


def _start_tensorflow() -> None:
    """Imports TensorFlow with its log lines silenced, and without claiming a GPU."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    if "tensorflow" in sys.modules:
        return
    if importlib.util.find_spec("tensorflow") is None:
        raise ModuleNotFoundError("export needs TensorFlow; run `pip install tensorflow`.")
    # Some lines are written before the log level is read, so standard error itself is redirected.
    kept = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        tf = importlib.import_module("tensorflow")
        tf.config.set_visible_devices([], "GPU")
    finally:
        os.dup2(kept, 2)
        os.close(kept)
