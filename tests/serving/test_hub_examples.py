"""The examples that export a model from the hub give transformers' answers, on any TensorFlow."""

import ast
import json
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from processes import run_after_tensorflow

pytestmark = [pytest.mark.exhaustive, pytest.mark.filterwarnings("ignore:::keras")]

ROOT = Path(__file__).parents[2]
TORCH_PYTHON = Path(sys.prefix, "apart/torch/bin/python")
FILLER = "The tide went out, and small crabs crossed the wet sand. " * 45  # Over 512 pieces.
TRIP = "Zoë Müller left the café 🙂 in São Paulo, and flew to Kraków for Nestlé. "
TEXTS = ["A naïve but wonderful film, très émouvant.", TRIP, TRIP + FILLER + TRIP, FILLER + TRIP]
AWKWARD = ["", "  It's 12,345 <mask>\tﬁve ", "潮が引いて、小さな蟹が砂を渡った。", "Прилив ушёл."]
WITHOUT_THE_PACKAGE = """
    import json, sys, tensorflow as tf
    sys.modules["tf_bertprep"] = None
    model = tf.saved_model.load(sys.argv[1])
    print({key: each.numpy().tolist() for key, each in model(*json.loads(sys.argv[2])).items()})
"""


@pytest.fixture
def answers(tmp_path, monkeypatch):
    """Returns what the example printed, what its model answers, and what transformers does."""
    if not TORCH_PYTHON.exists():
        pytest.skip("needs the environment of `make test-torch`")
    monkeypatch.syspath_prepend(ROOT / "examples")

    def of(example, name, *columns):
        main = runpy.run_path(str(ROOT / f"examples/{example}.py"))["main"]
        name = name or main.params[0].default
        ran = CliRunner().invoke(main, [name, "-o", str(tmp_path)], catch_exceptions=False)
        repeated = [each * (len(columns[-1]) // len(each)) for each in columns]
        theirs = subprocess.run(
            [TORCH_PYTHON, ROOT / "tests/support/transformers_answers.py", example, name],
            input=json.dumps(list(zip(*repeated, strict=True)) if columns[1:] else columns[0]),
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
        ours = run_after_tensorflow(WITHOUT_THE_PACKAGE, tmp_path, json.dumps(columns))
        return ran.stdout, ast.literal_eval(ours), json.loads(theirs.stdout.splitlines()[-1])

    return of


def test_classifier(answers):
    printed, ours, theirs = answers("classifier", None, TEXTS)
    assert "is POSITIVE" in printed
    np.testing.assert_allclose(ours["scores"], theirs, atol=1e-3)


def test_classifier_of_roberta(answers):
    name = "openai-community/roberta-base-openai-detector"
    _, ours, theirs = answers("classifier", name, [*TEXTS, *AWKWARD])
    np.testing.assert_allclose(np.log(ours["scores"]), np.log(theirs), atol=1e-3)


def test_embedder(answers):
    printed, ours, theirs = answers("embedder", None, [*TEXTS, *AWKWARD])
    near, far = (float(line.split()[0]) for line in printed.splitlines()[-2:])
    assert near > far + 0.2
    # keras-hub's BERT approximates GELU.
    np.testing.assert_allclose(ours["embedding"], theirs, atol=1e-3)


def test_embedder_of_xlm_r(answers):
    _, ours, theirs = answers("embedder", "FacebookAI/xlm-roberta-base", [*TEXTS, *AWKWARD])
    np.testing.assert_allclose(ours["embedding"], theirs, atol=1e-5)


def test_reranker(answers):
    printed, ours, theirs = answers("reranker", None, ["Where did Zoë fly to?"], TEXTS)
    assert printed.splitlines()[-3].endswith("two minutes.")
    np.testing.assert_allclose(ours["score"], theirs, atol=2e-2)


def test_tagger(answers):
    printed, ours, theirs = answers("tagger", None, TEXTS)
    assert printed.endswith("PER José Saramago\nLOC Cádiz\n")
    rows = zip(ours["starts"], ours["ends"], ours["types"], strict=True)
    spans = [[[a, b, kind.decode()] for a, b, kind in zip(*x, strict=True) if b] for x in rows]
    assert spans == theirs
    assert spans[-1][-1][0] > len(FILLER)


def test_reader(answers):
    questions = ["What is the film like?", "Who left?", "What crossed?", "Where did Zoë fly to?"]
    printed, ours, theirs = answers("reader", None, questions, TEXTS)
    assert printed.endswith("Cádiz\n")
    scores, starts, ends = map(list, zip(*theirs, strict=True))
    assert (ours["start"], ours["end"]) == (starts, ends)
    assert TEXTS[-1][starts[-1] : ends[-1]] == "Kraków"
    np.testing.assert_allclose(ours["score"], scores, atol=1e-3)
