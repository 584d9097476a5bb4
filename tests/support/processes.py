"""Runs code in a process of its own."""

import atexit
import functools
import json
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

# This halves the time of importing TensorFlow, which takes in these packages if it finds them.
QUICK_START = """
import atexit, gc, os, signal, sys
gc.set_threshold(100_000)
atexit.register(gc.freeze)
if "KERAS_BACKEND" not in os.environ:
    sys.modules.update(jax=None, pandas=None, scipy=None)
"""
_TIMEOUT_SECONDS = 300
_FORKING = f"""
import json, tensorflow
while request := sys.stdin.readline():
    if os.fork():
        print(os.wait()[1], flush=True)
        continue
    code, folder, *sys.argv[1:] = json.loads(request)
    for stream in (1, 2):
        os.dup2(os.open(os.path.join(folder, str(stream)), os.O_WRONLY | os.O_CREAT), stream)
    signal.alarm({_TIMEOUT_SECONDS})
    exec(code)
    break
"""


def run_python(code, *arguments, env=None):
    """Runs `code` in a new interpreter, and returns what it printed."""
    command = [sys.executable, "-c", QUICK_START + textwrap.dedent(code), *map(str, arguments)]
    result = subprocess.run(
        command, capture_output=True, text=True, env=env, timeout=_TIMEOUT_SECONDS
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def run_after_tensorflow(code, *arguments):
    """The same, in a fork of a process that has only imported TensorFlow, which takes seconds."""
    parent = _parent()
    with tempfile.TemporaryDirectory() as folder:
        request = [textwrap.dedent(code), folder, *map(str, arguments)]
        print(json.dumps(request), file=parent.stdin, flush=True)
        assert parent.stdout.readline() == "0\n", Path(folder, "2").read_text()
        return Path(folder, "1").read_text().strip()


def importing(names):
    """Returns the quickest way to run code that begins by importing these, in this order."""
    return run_python if names.startswith("tf_bertprep") else run_after_tensorflow


@functools.cache
def _parent():
    command, pipe = [sys.executable, "-c", QUICK_START + _FORKING], subprocess.PIPE
    parent = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
    atexit.register(parent.kill)
    return parent
