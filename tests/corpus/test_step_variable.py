"""`start_step` as a variable, alone and under Keras's `fit`."""

import itertools
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import corpora
import keras
import numpy as np
import pytest
import tensorflow as tf

import tf_bertprep as bp

TEXTS = np.array([f"w{i} w5 w6 w7" for i in range(10, 21)])
OPTIONS = {"strategy": "lines", "max_seq_length": 6, "batch_size": 2}


def listed(batches, count=None):
    return [np.asarray(x["input_word_ids"]).tolist() for x in itertools.islice(batches, count)]


def make(api=bp, **options):
    return api.pretraining_dataset(TEXTS, corpora.vocab(), **OPTIONS | options)


def test_endless_dataset_starts_each_iteration_at_the_variables_value():
    step, expected = tf.Variable(0), listed(make(bp.numpy, epochs=None, seed=0), 20)
    dataset = make(epochs=None, start_step=step)
    for value in (0, 0, 9, 3):
        step.assign(value)
        assert listed(dataset, 20 - value) == expected[value:]


def test_variable_is_read_before_the_iterator_is_returned(tmp_path):
    """A training step's graph advances the variable while it waits for its batch."""
    step, expected = tf.Variable(0), listed(make(bp.numpy, epochs=None, seed=0), 12)
    dataset = make(epochs=None, start_step=step).map(lambda batch: batch).prefetch(1)
    for distributed in (
        dataset,
        tf.distribute.OneDeviceStrategy("CPU").experimental_distribute_dataset(dataset),
    ):
        for value in range(10):
            step.assign(value)
            iterator = iter(distributed)
            step.assign(99)
            assert listed(iterator, 1) == [expected[value]]
    step.assign(3)
    next(iterator := iter(dataset))
    path = tf.train.Checkpoint(iterator).write(str(tmp_path / "place"))
    step.assign(0)
    tf.train.Checkpoint(restored := iter(dataset)).read(path)
    assert listed(restored, 3) == expected[4:7]


@pytest.mark.parametrize("drops", [False, True])
def test_finite_dataset_gives_the_rest_of_the_iteration_that_the_step_is_in(drops):
    plain = make(bp.numpy, seed=4, drop_remainder=drops)
    iterations, step = [listed(plain) for _ in range(3)], keras.Variable(0, dtype="int64")
    dataset = make(seed=4, drop_remainder=drops, start_step=step)
    for iteration, batch in [(2, 1), (0, 0), (1, 0), (1, 4), (0, 4)]:
        step.assign(iteration * len(iterations[0]) + batch)
        assert listed(dataset) == iterations[iteration][batch:]


def test_schedule_runs_on_across_iterations():
    step, counts = tf.Variable(0), []
    dataset = make(start_step=step, mask_rate=lambda n: float(n == 8), max_predictions=4)
    for _ in range(2):
        for batch in dataset:
            counts.append(int(tf.reduce_sum(batch["masked_lm_weights"])))
            step.assign_add(1)
    assert counts == [0] * 8 + [8] + [0] * 3


def test_what_cannot_be_read_again_is_named():
    with pytest.raises((TypeError, ValueError), match="start_step"):
        make(start_step=tf.Variable(0.5))
    with pytest.raises(ValueError, match="in_graph=True cannot"):
        make(start_step=tf.Variable(0), in_graph=True)
    accumulating = keras.optimizers.SGD(gradient_accumulation_steps=2)
    with pytest.raises(TypeError, match=r"optimizer.variables\[0\]"):
        make(start_step=accumulating.iterations)
    assert accumulating.variables[0].name == "iteration"


def test_global_seed_repeats_the_passes_of_a_dataset_without_a_seed():
    def run(seed):
        tf.random.set_seed(seed)
        return [str(listed(dataset)) for dataset in [make(), make()] for _ in range(2)]

    try:
        first, second, other = run(1), run(1), run(2)
    finally:
        tf.random.set_seed(None)
    assert first == second
    assert len({*first, *other}) == 8


@pytest.mark.parametrize("api", [bp, bp.numpy], ids=["tf", "numpy"])
def test_packed_rows_for_transformers_are_refused_outside_torch(api):
    with pytest.raises(ValueError, match="would mix the documents"):
        make(api, strategy="packed", layout="huggingface")


@pytest.mark.slow
@pytest.mark.parametrize(
    "backend", [pytest.param("tensorflow", marks=pytest.mark.exhaustive), "jax"]
)
def test_killed_fit_goes_on_with_the_unbroken_runs_batches(tmp_path, backend):
    script, environment = Path(__file__).with_name("backed_up_fit.py"), {"KERAS_BACKEND": backend}

    def run(kill_step):
        command = [sys.executable, script, tmp_path, str(kill_step)]
        return subprocess.run(command, env=os.environ | environment, timeout=300).returncode

    assert [run(9), run(-1)] == [-signal.SIGKILL, 0]
    options = {"seed": 0, "epochs": None, "max_predictions": 4, "mask_rate": lambda n: n / 16}
    sums = [int(np.sum(np.array(x) * np.arange(6))) for x in listed(make(bp.numpy, **options), 16)]
    seen = list(map(json.loads, (tmp_path / "seen").read_text().splitlines()))
    assert seen == sums[:10] + sums[8:]  # The last backup was after two epochs of four steps.
