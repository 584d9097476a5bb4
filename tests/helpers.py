import subprocess
import sys
import textwrap

import numpy as np
import tensorflow as tf


def run_python(code, *arguments, env=None):
    """Runs `code` in a new process, and returns what it printed."""
    command = [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, env=env, timeout=300)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def as_lists(structure):
    def convert(value):
        return value.to_list() if isinstance(value, tf.RaggedTensor) else np.asarray(value).tolist()

    return tf.nest.map_structure(convert, structure)
