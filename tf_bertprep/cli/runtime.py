"""Runs TensorFlow for the commands that need it."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Generator, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def start_tensorflow() -> None:
    """Imports it without its log lines, and without claiming a GPU."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    if "tensorflow" in sys.modules:
        return
    # Some lines are written before the log level is read, so only the descriptor stops them.
    kept = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        import tensorflow as tf

        tf.config.set_visible_devices([], "GPU")
    finally:
        os.dup2(kept, 2)
        os.close(kept)


def until_ctrl_c(items: Generator[Item, None, None]) -> Iterator[Item]:
    """Holds Ctrl-C back until an item is done. A second one ends the process at once.

    Raised inside TensorFlow while other threads run it, KeyboardInterrupt can abort the process.
    """
    is_handled = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not is_handled or threading.current_thread() is not threading.main_thread():
        yield from items
        return
    signal.signal(signal.SIGINT, lambda *_: signal.signal(signal.SIGINT, signal.SIG_DFL))
    try:
        with contextlib.closing(items):
            for item in items:
                yield item
                if signal.getsignal(signal.SIGINT) == signal.SIG_DFL:
                    raise KeyboardInterrupt
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
