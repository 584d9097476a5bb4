"""The programs in examples/. `make test-torch` runs the one for PyTorch."""

import math
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import keras
import pytest
from click.testing import CliRunner
from processes import run_after_tensorflow

EXAMPLES = Path(__file__).parents[2] / "examples"
SIZES = ["--vocab-size=150", "--width=32", "--length=32"]


def output(name, *arguments):
    main = runpy.run_path(str(EXAMPLES / name))["main"]
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    return result.stdout


def last_line(name, *arguments):
    return output(name, *arguments).splitlines()[-1]


def sample_documents(folder):
    lines = (EXAMPLES / "sample.txt").read_text().splitlines()
    (folder / "corpus.txt").write_text(
        "".join(f"{i}. {line}\n\n" for i in range(100) for line in lines if line)
    )
    return folder / "corpus.txt"


def losses(printed):
    return [float(loss) for loss in re.findall(r"loss (\S+)", printed)]


def test_demo_prints_a_row_for_each_pair(capsys):
    runpy.run_path(str(EXAMPLES / "demo.py"))
    assert capsys.readouterr().out.count("input:   [CLS]") == 6


@pytest.mark.slow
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
    assert run_after_tensorflow(code, tmp_path) == "[7, 18] [12, 23] [b'ANIMAL', b'PLACE']"


@pytest.mark.slow
def test_a_tiny_bert_learns_and_is_fine_tuned_and_served(tmp_path):
    command = [sample_documents(tmp_path), "-o", tmp_path / "bert", *SIZES, "--steps=60"]
    first, *_, last = losses(output("pretrain.py", *command))
    assert first == pytest.approx(math.log(150), rel=0.02)  # Per token, with no empty slots.
    assert last < 0.9 * first
    tuning = ["-o", tmp_path / "served", "--learning-rate=3e-3", "--steps=80"]
    assert last_line("train_classifier.py", tmp_path / "bert", *tuning) == "Served classes: 0 0 1 1"


@pytest.mark.slow
@pytest.mark.exhaustive
def test_hub_checkpoint_goes_on_from_a_pretrained_models_loss(tmp_path):
    sizes = ["--length=32", "--batch-size=8", "--epochs=1", "--steps=2"]
    printed = output(
        "continue_in_keras.py", sample_documents(tmp_path), "-o", tmp_path / "out", *sizes
    )
    first, *_ = re.findall(r"loss: ([\d.]+)", printed)
    assert float(first) < 5  # With an untrained head it is over 10.
    assert (tmp_path / "out/model.weights.h5").exists()


ON_TWO_CPUS = """
import runpy, sys, tensorflow as tf
[cpu] = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


@pytest.mark.exhaustive
@pytest.mark.parametrize("backend", ["tensorflow", "jax"])
def test_pretraining_on_two_cpus_goes_on_after_a_kill_as_if_unbroken(tmp_path, backend):
    def start(name):
        program = [sys.executable, "-W", "error:The schedule", "-c", ON_TWO_CPUS]
        flags = ["-o", tmp_path / name, *SIZES, "--steps=20"]
        command = [*program, EXAMPLES / "pretrain.py", corpus, *flags]
        environment = os.environ | {"KERAS_BACKEND": backend}
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment)

    corpus = sample_documents(tmp_path)
    with start("whole") as whole, start("broken") as broken:
        assert any(line.startswith("epoch 1") for line in broken.stdout)
        broken.kill()
        expected = losses(whole.stdout.read())
    with start("broken") as resumed:
        found = losses(resumed.stdout.read())
    assert (whole.returncode, resumed.returncode, len(expected)) == (0, 0, 4)
    assert len(found) in (2, 3)
    assert found == pytest.approx(expected[-len(found) :], abs=1e-4)


@pytest.mark.exhaustive
@pytest.mark.parametrize("backend", ["tensorflow", "jax"])
def test_training_step_compiles_once(tmp_path, backend):
    flags = ["-o", tmp_path / "bert", *SIZES, "--steps=20", "--jit"]
    command = [sys.executable, EXAMPLES / "pretrain.py", sample_documents(tmp_path), *flags]
    settings = {"KERAS_BACKEND": backend, "XLA_FLAGS": f"--xla_dump_to={tmp_path / 'xla'}"}
    subprocess.run(command, env=os.environ | settings, check=True)
    modules = [path.read_text() for path in (tmp_path / "xla").glob("*before_optimizations.txt")]
    assert sum(bool(re.search(r"jit_train_step|gradient_tape", text)) for text in modules) == 1
