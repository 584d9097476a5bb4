"""`tf-bertprep prepare`."""

import itertools
import os
import time
from collections.abc import Mapping, Sequence
from typing import Any

import click
from rich.console import Console
from rich.progress import Progress

from tf_bertprep._base import extras
from tf_bertprep.cli import advice, runtime
from tf_bertprep.cli.flags import corpus_flags
from tf_bertprep.cli.terminal import printable
from tf_bertprep.corpus.shards.folder import ShardFolder
from tf_bertprep.vocab import Vocab


@click.command()
@corpus_flags
@click.option("-o", "--output", metavar="DIR", required=True, help="A folder or URL to fill.")
@click.option(
    "--format", type=click.Choice(["tfrecord", "parquet"]), default="tfrecord", show_default=True
)
@click.option(
    "--layout",
    type=click.Choice(["google", "huggingface", "tf"]),
    help="The features' names. By default google for TFRecords and huggingface for Parquet.",
)
@click.option("--workers", type=click.IntRange(1), help="Threads. By default the cores, up to 8.")
@click.option("--beam", is_flag=True, help="Run on Apache Beam, with its options after `--`.")
def prepare(
    corpus: tuple[str, ...], source: str, output: str, workers: int | None, beam: bool, **flags: Any
) -> None:
    """Write CORPUS as shuffled, masked shards, with the vocabulary and a manifest.

    If it is interrupted, the same command finishes the job.
    """
    paths = list(itertools.takewhile(lambda argument: not argument.startswith("--"), corpus))
    beam_options = corpus[len(paths) :]
    if beam_options and not beam:
        raise click.UsageError(f"{printable(beam_options[0])} after `--` needs --beam.")
    _check_beam_options(beam_options)
    if beam and workers:
        raise click.UsageError("--workers does not apply to --beam; use the runner's option.")
    vocab = Vocab.load(source)
    runtime.start_tensorflow()
    start = time.perf_counter()
    if beam:
        manifest = _on_beam(beam_options, paths, vocab, output, flags)
    else:
        threads = workers or min(8, len(os.sched_getaffinity(0)))
        manifest = _on_threads(threads, paths, vocab, output, flags)

    totals = manifest["totals"]
    click.echo(
        f"{totals['examples']:,} examples from {totals['tokens']:,} tokens are in "
        f"{printable(output)}: {len(manifest['shards']):,} shard(s), "
        f"{totals['bytes'] / 1e6:,.1f} MB, {time.perf_counter() - start:.1f} s."
    )
    counts = (totals[name] for name in ("tokens", "unknown_tokens", "kept_tokens"))
    advice.warn_of_losses(flags["strategy"], *counts)


def _check_beam_options(arguments: Sequence[str]) -> None:
    """Beam ignores what it does not know, and so would drop our own flags and paths."""
    ours = {flag for each in prepare.params for flag in (*each.opts, *each.secondary_opts)}
    for before, argument in itertools.pairwise(["", *arguments]):
        is_value = before.startswith("--") and "=" not in before
        if argument.partition("=")[0] in ours or not (argument.startswith("--") or is_value):
            raise click.UsageError(f"{printable(argument)} is not Beam's; put it before `--`.")


def _on_threads(
    threads: int, paths: list[str], vocab: Vocab, output: str, flags: Mapping[str, Any]
) -> dict[str, Any]:
    from tf_bertprep.corpus.shards.job import Job
    from tf_bertprep.corpus.shards.worker import Worker

    console = Console(stderr=True, highlight=False)
    with console.status("Checking the corpus"):
        job = Job.plan(paths, vocab, output, **flags)
        done, units = job.begin()
    if done:
        console.print(f"Keeping {len(done):,} shard(s) from an earlier run.")

    places = {unit: place for place, unit in enumerate(units)}
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Writing", total=len(units))
        for shard in runtime.until_ctrl_c(Worker(job).write(units, threads)):
            done.append(shard)
            line = f"{shard.name}: {shard.examples:,} examples"
            bar.update(task, description=line, completed=places[shard.epoch, shard.unit] + 1)
            if not console.is_terminal:
                click.echo(line, err=True)
    return job.finish(done)


def _on_beam(
    options: Sequence[str], paths: list[str], vocab: Vocab, output: str, flags: Mapping[str, Any]
) -> dict[str, Any]:
    apache_beam = extras.load("apache_beam", "beam")
    from tf_bertprep.corpus.beam import PrepareShards

    pipeline = apache_beam.Pipeline(argv=list(options))
    _ = pipeline | PrepareShards(paths, vocab, output, **flags)
    try:
        pipeline.run().wait_until_finish()
    except RuntimeError as error:  # It holds a worker's whole traceback.
        reason = str(error).strip().rpartition("\n")[2]
        raise click.ClickException(f"Beam failed: {printable(reason)}") from error
    return ShardFolder.at(output).manifest()
