"""Runs a job on Apache Beam, in a process whose workers end when this one does."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence
from multiprocessing.connection import Connection

import click

from tf_bertprep._base import extras
from tf_bertprep.cli.terminal import printable
from tf_bertprep.corpus.manifest import Shard
from tf_bertprep.corpus.prepare.folder import Unit
from tf_bertprep.corpus.prepare.job import Job


def run(job: Job, done: list[Shard], units: list[Unit], beam_options: Sequence[str]) -> None:
    context = multiprocessing.get_context("spawn")
    ours, its = context.Pipe()
    process = context.Process(target=_run, args=(its, job, done, units, beam_options))
    process.start()
    its.close()
    try:
        failure = ours.recv()
    except EOFError:
        failure = "its process was killed."
    finally:
        ours.close()
        process.join()
    if failure:
        raise click.ClickException(f"Beam failed: {printable(failure)}")


def _run(
    parent: Connection, job: Job, done: list[Shard], units: list[Unit], options: Sequence[str]
) -> None:
    os.setsid()  # Beam's workers join this group, which Ctrl-C does not reach.

    def end_with_the_parent() -> None:
        parent.poll(None)  # It never writes, so this returns when it closes the pipe or dies.
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=end_with_the_parent).start()
    try:
        beam = extras.load("apache_beam")
        from apache_beam.runners.portability.fn_api_runner import FnApiRunner

        from tf_bertprep.corpus.beam import write_units

        # It would log the traceback of an error that the command tells in one line.
        logging.getLogger("apache_beam.runners.common").setLevel(logging.CRITICAL)
        settings = beam.options.pipeline_options.PipelineOptions(list(options))
        name = settings.view_as(beam.options.pipeline_options.StandardOptions).runner
        # Beam's default runner downloads a program, and older releases lack this one's name.
        pipeline = beam.Pipeline(FnApiRunner() if name in (None, "FnApiRunner") else None, settings)
        write_units(pipeline, job, done, units)
        pipeline.run().wait_until_finish()
        parent.send(None)
    except BaseException as error:  # It may hold a worker's whole traceback.
        parent.send(str(error).strip().rpartition("\n")[2] or repr(error))
