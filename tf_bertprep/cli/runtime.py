"""Starts TensorFlow for the commands that need it."""

import os
import sys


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
