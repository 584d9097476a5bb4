"""How much of a task's CPU time cannot be spread over cores. One core is enough to tell.

With all threads on one core, each runnable thread advances at the same rate, as it would on a core
of its own. So the number of runnable threads shows how many cores the task could use, whatever
holds the others back: a lock, a stream that one thread must read, or too little work in flight.
It does not show limits of memory or disk bandwidth.
"""

import ctypes
import functools
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

_MAX_SAMPLES = 2**18


class Shares(NamedTuple):
    """Percentages of a task's CPU time."""

    with_gil: float
    serial: float  # With the GIL held, on the calling thread, or with no other thread runnable.
    on_cores: float  # What the task would take on the given cores, by Amdahl's law.


@functools.cache
def _sampler() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(__file__).with_name("cpu_sampler.c"), f"{folder}/sampler.so"
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", library], check=True)
        return ctypes.CDLL(library)


def shares(task: Callable[[], object], cores: int) -> Shares:
    samples = np.zeros((_MAX_SAMPLES, 3), np.intc)
    _sampler().Start(ctypes.c_void_p(samples.ctypes.data), len(samples))
    try:
        task()
    finally:
        count = _sampler().Stop()
    holds_gil, is_caller, runnable = samples[:count].T
    width = np.where(holds_gil | is_caller, 1, runnable.clip(1, cores))
    return Shares(*(100 * float(each.mean()) for each in (holds_gil, width == 1, 1 / width)))
