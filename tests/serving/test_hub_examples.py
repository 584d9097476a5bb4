"""The three examples that export a model from the hub give transformers' answers."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from click.testing import CliRunner
from helpers import as_lists

pytestmark = [pytest.mark.exhaustive, pytest.mark.filterwarnings("ignore:::keras")]

ROOT = Path(__file__).parents[2]
TORCH_PYTHON = Path(sys.prefix, "apart/torch/bin/python")
FILLER = "The tide went out, and small crabs crossed the wet sand. " * 45  # Over 512 pieces.
TRIP = "Zoë Müller left the café 🙂 in São Paulo, and flew to Kraków for Nestlé. "
TEXTS = ["A naïve but wonderful film, très émouvant.", TRIP, TRIP + FILLER + TRIP, FILLER + TRIP]


@pytest.fixture
def answers(tmp_path, monkeypatch):
    """Returns what the example printed, what its model answers, and what transformers does."""
    if not TORCH_PYTHON.exists():
        pytest.skip("needs the environment of `make test-torch`")
    monkeypatch.syspath_prepend(ROOT / "examples")

    def of(name, *columns):
        main = runpy.run_path(str(ROOT / f"examples/{name}.py"))["main"]
        printed = CliRunner().invoke(main, ["-o", str(tmp_path)], catch_exceptions=False).stdout
        theirs = subprocess.run(
            [TORCH_PYTHON, ROOT / "tests/support/transformers_answers.py", name],
            input=json.dumps(list(zip(*columns, strict=True)) if columns[1:] else columns[0]),
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
        ours = as_lists(tf.saved_model.load(tmp_path)(*columns))
        return printed, ours, json.loads(theirs.stdout.splitlines()[-1])

    return of


def test_classifier(answers):
    printed, ours, theirs = answers("classifier", TEXTS)
    assert "POSITIVE" in printed
    np.testing.assert_allclose(np.array(ours["scores"])[:, 1], theirs, atol=1e-3)


def test_tagger(answers):
    printed, ours, theirs = answers("tagger", TEXTS)
    assert printed.endswith("PER José Saramago\nLOC Cádiz\n")
    rows = zip(ours["starts"], ours["ends"], ours["types"], strict=True)
    spans = [[[a, b, kind.decode()] for a, b, kind in zip(*x, strict=True) if b] for x in rows]
    assert spans == theirs
    assert spans[-1][-1][0] > len(FILLER)


def test_reader(answers):
    questions = ["What is the film like?", "Who left?", "What crossed?", "Where did Zoë fly to?"]
    printed, ours, theirs = answers("reader", questions, TEXTS)
    assert printed.endswith("Cádiz\n")
    scores, starts, ends = map(list, zip(*theirs, strict=True))
    assert (ours["start"], ours["end"]) == (starts, ends)
    assert TEXTS[-1][starts[-1] : ends[-1]] == "Kraków"
    np.testing.assert_allclose(ours["score"], scores, atol=1e-3)
