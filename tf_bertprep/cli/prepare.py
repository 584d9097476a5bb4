"""`tf-bertprep prepare`."""

import contextlib
import itertools
import time
from collections.abc import Generator, Sequence
from typing import Any, get_args

import click
from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    ProgressColumn,
    Task,
    TaskProgressColumn,
    TimeElapsedColumn,
)

from tf_bertprep._base.messages import presentable
from tf_bertprep.cli import advice, beam_process
from tf_bertprep.cli.flags import corpus_flags, vocab_for
from tf_bertprep.cli.terminal import printable
from tf_bertprep.corpus.formats.shards import FormatName
from tf_bertprep.corpus.manifest import Shard
from tf_bertprep.corpus.prepare import worker
from tf_bertprep.corpus.prepare.folder import Unit
from tf_bertprep.corpus.prepare.job import Job, warn_of_skips
from tf_bertprep.corpus.prepare.preparing import new_job, thread_count


@click.command()
@corpus_flags
@click.option("-o", "--output", metavar="DIR", required=True, help="A folder or URL to fill.")
@click.option(
    "--format",
    type=click.Choice(get_args(FormatName)),
    default="tfrecord",
    show_default=True,
    help="Shards of examples, or with `tokens` a store of ids to make examples from later.",
)
@click.option(
    "--layout",
    type=click.Choice(["google", "huggingface", "tf"]),
    help="The features' names. By default google for TFRecords and huggingface for Parquet.",
)
@click.option("--workers", type=click.IntRange(1), help="Threads. By default the cores, up to 32.")
@click.option("--beam", is_flag=True, help="Run on Apache Beam, with its options after `--`.")
def prepare(
    corpus: tuple[str, ...], source: str, output: str, workers: int | None, beam: bool, **flags: Any
) -> None:
    """Write CORPUS as shuffled, masked shards or as a token store, with a manifest.

    If it is interrupted, the same command finishes the job.
    """
    paths = list(itertools.takewhile(lambda argument: not argument.startswith("--"), corpus))
    beam_options = corpus[len(paths) :]
    if beam_options and not beam:
        raise click.UsageError(f"{printable(beam_options[0])} after `--` needs --beam.")
    _check_beam_options(beam_options)
    if beam and workers:
        raise click.UsageError("--workers does not apply to --beam; use the runner's option.")
    vocab = vocab_for(paths, source)
    start = time.perf_counter()
    console = Console(stderr=True, highlight=False)
    with console.status("Checking the corpus"):
        job = new_job(paths, vocab, output, **flags)
        click.get_current_context().with_resource(job.folder.alone())
        done, units = job.begin()
    if kept := sum(shard.examples > 0 for shard in done):
        console.print(f"Keeping {kept:,} shard(s) from an earlier run.")
    if beam:
        beam_process.run(job, done, units, beam_options)
        manifest = job.folder.manifest()
    else:
        threads = thread_count(workers)
        with contextlib.closing(_written(job, units, threads, console)) as coming:
            manifest = job.finish(done, coming, threads)

    totals = manifest["totals"]
    items, shards = _items_of(job), f"{len(manifest.get('shards', ())):,} shard(s)"
    click.echo(
        f"{totals[items]:,} {items} from {totals['tokens']:,} tokens are in "
        f"{printable(presentable(output))}: "
        f"{shards if 'shards' in manifest else 'a token store'}, "
        f"{totals['bytes'] / 1e6:,.1f} MB, {time.perf_counter() - start:.1f} s."
    )
    warn_of_skips(manifest)
    advice.warn_of_losses(totals["tokens"], totals["unknown_tokens"])


def _items_of(job: Job) -> str:
    return "documents" if job.format == "tokens" else "examples"


def _check_beam_options(arguments: Sequence[str]) -> None:
    """Refuses this command's flags and paths after `--`, which Beam would silently ignore."""
    ours = {flag for each in prepare.params for flag in (*each.opts, *each.secondary_opts)}
    for before, argument in itertools.pairwise(["", *arguments]):
        is_value = before.startswith("--") and "=" not in before
        if argument.partition("=")[0] in ours or not (argument.startswith("--") or is_value):
            raise click.UsageError(f"{printable(argument)} is not Beam's; put it before `--`.")


class _Tokens(ProgressColumn):
    """How many tokens have been read, and how fast."""

    def __init__(self) -> None:
        super().__init__()
        # A list instead of a running sum, since `append` is thread-safe.
        self.counts: list[int] = []

    def render(self, task: Task) -> str:
        count = sum(self.counts)
        return f"{count:,} tokens, {count / max(task.elapsed or 0, 0.1):,.0f} a second"


def _written(
    job: Job, units: list[Unit], threads: int, console: Console
) -> Generator[Shard, None, None]:
    places, tokens = {unit: place for place, unit in enumerate(units)}, _Tokens()
    columns = BarColumn(20), TaskProgressColumn(), tokens, TimeElapsedColumn()
    with (
        Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar,
        contextlib.closing(worker.write(job, units, threads, tokens.counts.append)) as shards,
    ):
        task = bar.add_task("", total=len(units))
        for shard in shards:
            bar.update(task, completed=places[shard.epoch, shard.unit] + 1)
            if shard.examples and not console.is_terminal:
                click.echo(f"{shard.name}: {shard.examples:,} {_items_of(job)}", err=True)
            yield shard
