"""Two threads beside two processes, which show all that the machine's two cores can give."""

import functools
import multiprocessing
import statistics
import timeit
from collections.abc import Callable
from multiprocessing.connection import Connection

from benchmarks import pipelines, tokenizing
from benchmarks.inputs import Model

_TURNS = 21
_BATCHES_A_THREAD = 150


def _tasks(model: Model, lines: list[str], threads: int) -> dict[str, Callable[[], object]]:
    def one_call(tokenizer: tokenizing.Tokenizer) -> Callable[[], object]:
        return functools.partial(tokenizer.tokenize, tokenizer.convert(lines))

    dataset = pipelines.mapped(pipelines.ours(model, 128), lines, threads if threads > 1 else None)
    return {
        "threads=2, a list": one_call(tokenizing.our_numpy(model, threads=threads)),
        "threads=2, Arrow": one_call(tokenizing.our_arrow(model, threads=threads)),
        "the pipeline in Dataset.map": functools.partial(
            pipelines.drawer(dataset), threads * _BATCHES_A_THREAD
        ),
    }


def _serve(model: Model, lines: list[str], caller: Connection) -> None:
    tasks = _tasks(model, lines, threads=1)
    for name in iter(caller.recv, None):
        tasks[name]()
        caller.send(name)


def speeds_to_two_processes(model: Model, lines: list[str]) -> dict[str, float]:
    """Each process takes half of the work. The two ways take turns, a moment apart."""
    middle = len(lines) // 2
    context = multiprocessing.get_context("spawn")
    other, its_end = context.Pipe()
    process = context.Process(target=_serve, args=(model, lines[middle:], its_end), daemon=True)
    process.start()
    its_end.close()
    halves, wholes = _tasks(model, lines[:middle], threads=1), _tasks(model, lines, threads=2)

    def in_two_processes(name: str) -> None:
        other.send(name)
        halves[name]()
        other.recv()

    def ratio(name: str) -> float:
        seconds = timeit.timeit(lambda: in_two_processes(name), number=1)
        return seconds / timeit.timeit(wholes[name], number=1)

    speeds = {name: statistics.median(ratio(name) for _ in range(_TURNS)) for name in wholes}
    other.send(None)
    process.join()
    return speeds
