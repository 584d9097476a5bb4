"""How many threads to use, and work that runs ahead on them."""

import collections
import itertools
import os
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from tf_bertprep._base import arguments
from tf_bertprep._base.types import Unchecked

Result = TypeVar("Result")

MAX_THREADS = 1024


def usable_cores() -> int:
    # macOS does not tie a process to cores.
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count(name: str, value: Unchecked) -> int:
    return usable_cores() if value is None else arguments.in_range(name, value, 1, MAX_THREADS)


def run_ahead(tasks: Iterable[Callable[[], Result]], threads: int) -> Generator[Result, None, None]:
    """Yields their results in order. `Executor.map` would first take all the tasks into memory."""
    pending: collections.deque[Future[Result]] = collections.deque()
    process, pool = os.getpid(), ThreadPoolExecutor(threads)
    try:
        for task in itertools.chain(tasks, [None]):
            if task:
                pending.append(pool.submit(task))
            while len(pending) > (threads if task else 0):
                yield pending.popleft().result()
                if os.getpid() != process:
                    raise RuntimeError(
                        "This iterator has threads, which a fork does not copy; call iter() again "
                        "in this process, or pass threads=1."
                    )
    finally:
        pool.shutdown(wait=os.getpid() == process)
