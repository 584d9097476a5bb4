"""`tf-bertprep tokenize`, from standard input to standard output."""

import contextlib
import os
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from unittest import mock

from benchmarks import inputs

_BYTES = 3 << 20  # Of each corpus, which is little enough for a baseline that is slow.


def megabytes_per_second(corpora: Mapping[str, tuple[Path, str]]) -> dict[str, float]:
    """Takes each corpus with its model. The time includes loading the vocabulary, but no import."""
    _seconds(b"Warm up.", [])
    figures = {}
    for name, (path, model) in corpora.items():
        text, vocab = inputs.read_text(path)[:_BYTES], inputs.Model(model).file("vocab.txt")
        for form, flags in {"columns": [], "JSON": ["--json"]}.items():
            seconds = _seconds(text, ["--vocab", vocab, *flags])
            figures[f"{name}, {form}"] = len(text) / 1e6 / seconds
    return figures


def _seconds(text: bytes, flags: list[str]) -> float:
    from tf_bertprep.cli import main

    with tempfile.TemporaryFile("w+") as source, Path(os.devnull).open("w") as sink:
        source.buffer.write(text)
        source.seek(0)
        with mock.patch.object(sys, "stdin", source), contextlib.redirect_stdout(sink):
            start = time.process_time()
            main(["tokenize", *flags], standalone_mode=False)
            return time.process_time() - start
