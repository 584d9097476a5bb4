"""The `tf-bertprep` command."""

import warnings
from typing import Any

import click

from tf_bertprep import __version__
from tf_bertprep._base.messages import presenting_errors
from tf_bertprep.cli import advice
from tf_bertprep.cli.export import export
from tf_bertprep.cli.learn_vocab import learn_vocab
from tf_bertprep.cli.prepare import prepare
from tf_bertprep.cli.show import show
from tf_bertprep.cli.stats import stats
from tf_bertprep.cli.terminal import printable
from tf_bertprep.cli.tokenize import tokenize
from tf_bertprep.corpus.open import ADVICE_ON_TEXTS


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Shows warnings and bad input as plain messages, without source lines or a traceback."""

        def plain(message: object) -> str:
            command = self.commands.get(ctx.invoked_subcommand or "")
            return printable(advice.with_flags(str(message).removesuffix(ADVICE_ON_TEXTS), command))

        def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
            click.echo(f"Warning: {plain(message)}", err=True)

        with warnings.catch_warnings():
            warnings.showwarning = show_warning
            try:
                with presenting_errors():
                    return super().invoke(ctx)
            except BrokenPipeError:
                raise  # Click itself exits quietly on a broken pipe.
            except (OSError, ValueError, ModuleNotFoundError) as error:
                raise click.ClickException(plain(error)) from error


@click.group(cls=_Commands, commands=[tokenize, show, stats, prepare, export, learn_vocab])
@click.version_option(__version__, prog_name="tf-bertprep")
def main() -> None:
    """Preprocess text for BERT-like encoders, with exactly the reference tokenizers' ids."""
