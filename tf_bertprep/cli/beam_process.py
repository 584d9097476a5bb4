"""Runs a `prepare` job on Apache Beam in a child process, whose workers end when the command
does.
"""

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
    os.setsid()  # Beam's workers join this new process group, which Ctrl-C does not reach.

    def end_with_the_parent() -> None:
        # The parent never writes, so this returns only when it closes the pipe or dies.
        parent.poll(None)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=end_with_the_parent).start()
    try:
        beam = extras.load("apache_beam")
        from apache_beam.runners.portability.fn_api_runner import FnApiRunner

        from tf_bertprep.corpus.beam import write_units

        # Beam would log a traceback for an error that the command reports in one line.
        logging.getLogger("apache_beam.runners.common").setLevel(logging.CRITICAL)
        settings = beam.options.pipeline_options.PipelineOptions(list(options))
        name = settings.view_as(beam.options.pipeline_options.StandardOptions).runner
        # FnApiRunner is the default here, since Beam's own downloads a binary. It is passed as an
        # object, since older releases do not know its name.
        pipeline = beam.Pipeline(FnApiRunner() if name in (None, "FnApiRunner") else None, settings)
        write_units(pipeline, job, done, units)
        pipeline.run().wait_until_finish()
        parent.send(None)
    # Only the last line is sent, since the message may hold a worker's traceback.
    except BaseException as error:
        parent.send(str(error).strip().rpartition("\n")[2] or repr(error))
