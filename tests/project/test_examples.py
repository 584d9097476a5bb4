"""The programs in examples/. `make test-torch` runs the one for PyTorch."""

import runpy
from pathlib import Path

import keras
from click.testing import CliRunner
from helpers import run_python

EXAMPLES = Path(__file__).parents[2] / "examples"


def last_line(name, *arguments):
    main = runpy.run_path(str(EXAMPLES / name))["main"]
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    return result.stdout.splitlines()[-1]


def test_demo_prints_a_row_for_each_pair(capsys):
    runpy.run_path(str(EXAMPLES / "demo.py"))
    assert capsys.readouterr().out.count("input:   [CLS]") == 6


def test_exported_tagger_gives_character_spans_without_the_package(tmp_path):
    keras.utils.set_random_seed(0)
    assert last_line("train_tagger.py", "-o", tmp_path).startswith("ANIMAL")
    code = """
        import sys, tensorflow as tf
        sys.modules["tf_bertprep"] = None
        model = tf.saved_model.load(sys.argv[1])
        served = model(["We saw crabs near Cádiz.", "Oslo"])
        print(*(served[key][0].numpy().tolist() for key in ("starts", "ends", "types")))
    """
    assert run_python(code, tmp_path) == "[7, 18] [12, 23] [b'ANIMAL', b'PLACE']"


def test_a_tiny_bert_learns_and_is_fine_tuned_and_served(tmp_path):
    keras.utils.set_random_seed(0)
    sizes = ["--vocab-size=150", "--width=32", "--length=32", "--steps=60"]
    printed = last_line("pretrain.py", EXAMPLES / "sample.txt", "-o", tmp_path / "bert", *sizes)
    first, _, last = map(float, printed.split()[-3:])
    assert last < 0.95 * first
    tuning = ["-o", tmp_path / "served", "--learning-rate=3e-3", "--steps=80"]
    assert last_line("train_classifier.py", tmp_path / "bert", *tuning) == "Served classes: 0 0 1 1"
