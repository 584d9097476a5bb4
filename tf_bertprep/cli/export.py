"""`tf-bertprep export`."""

import click

from tf_bertprep.cli import runtime
from tf_bertprep.cli.flags import length_flag, vocab_flag
from tf_bertprep.cli.terminal import printable
from tf_bertprep.vocab import Vocab


@click.command()
@click.option(
    "-o", "--output", metavar="DIR", required=True, help="A new or empty folder, or an export."
)
@vocab_flag
@length_flag
@click.option("--custom-ops", is_flag=True, help="Use the fast kernels, which a server must link.")
def export(output: str, source: str, max_seq_length: int, custom_ops: bool) -> None:
    """Write a SavedModel that turns text into BERT's inputs."""
    vocab = Vocab.load(source)
    runtime.start_tensorflow()
    from tf_bertprep.serving import exporting

    exporting.export(vocab, output, max_seq_length=max_seq_length, portable=not custom_ops)
    needs = "tf_bertprep's ops" if custom_ops else "stock TensorFlow ops only"
    click.echo(f"Wrote {printable(output)}, which needs {needs}.")
