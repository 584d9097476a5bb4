"""`tf-bertprep tokenize`, from standard input to standard output."""

import contextlib
import functools
import io
import os
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from unittest import mock

from benchmarks import inputs

_TRIAL_BYTES = 200_000
_LONGEST_RUN_SECONDS = 2  # A slow baseline reads only the start of a corpus.


def megabytes_per_second(corpora: Mapping[str, tuple[Path, str]]) -> dict[str, float]:
    """Takes each corpus with its model. Loading and compiling the vocabulary are not timed."""
    import tf_bertprep as bp

    figures = {}
    for name, (path, model) in corpora.items():
        text, vocab = inputs.read_text(path), bp.Vocab.load(model)
        for form, flags in {"columns": [], "JSON": ["--json"]}.items():
            with mock.patch.object(bp.Vocab, "load", return_value=vocab):
                run = functools.partial(_seconds, flags)
                run(b"Warm up.")
                size = int(_TRIAL_BYTES * _LONGEST_RUN_SECONDS / run(text[:_TRIAL_BYTES]))
                figures[f"{name}, {form}"] = min(size, len(text)) / 1e6 / run(text[:size])
    return figures


def _seconds(flags: list[str], text: bytes) -> float:
    from tf_bertprep.cli import main

    with (
        Path(os.devnull).open("w", encoding="utf-8") as sink,
        contextlib.redirect_stdout(sink),
        mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(text))),
    ):
        start = time.process_time()
        main(["tokenize", *flags], standalone_mode=False)
        return time.process_time() - start
