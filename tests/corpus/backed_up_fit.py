"""Runs `fit` with `BackupAndRestore`, notes a checksum of each batch, and may kill itself."""

import os
import signal
import sys
from pathlib import Path

import keras
import numpy as np

import tf_bertprep as bp


class Checksum(keras.Model):
    """The gradient is the batch's checksum, so each step takes that off the weight."""

    def build(self, _):
        self.total = self.add_weight((), "zeros")

    def call(self, batch):
        ids = keras.ops.cast(batch["input_word_ids"], "float32")
        return self.total * keras.ops.sum(ids * np.arange(6, dtype="float32"))

    def compute_loss(self, x, y, y_pred, sample_weight, training=True):
        return y_pred


class Recorder(keras.callbacks.Callback):
    def on_train_batch_begin(self, batch, logs=None):
        self.before = float(self.model.total.numpy())

    def on_train_batch_end(self, batch, logs=None):
        with open(folder / "seen", "a") as file:
            print(round(self.before - float(self.model.total.numpy())), file=file)
        if int(self.model.optimizer.iterations.numpy()) - 1 == kill_step:
            os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    folder, kill_step = Path(sys.argv[1]), int(sys.argv[2])
    model = Checksum()
    model.compile(keras.optimizers.SGD(1.0))
    dataset = bp.pretraining_dataset(
        np.array([f"w{i} w5 w6 w7" for i in range(10, 21)]),
        ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *(f"w{i}" for i in range(5, 60_000))],
        strategy="lines",
        max_seq_length=6,
        batch_size=2,
        epochs=None,
        max_predictions=4,
        mask_rate=lambda step: step % 16 / 16,
        start_step=model.optimizer.iterations,
    )
    model(next(iter(dataset)))
    callbacks = [keras.callbacks.BackupAndRestore(folder / "backup"), Recorder()]
    model.fit(dataset, epochs=4, steps_per_epoch=4, callbacks=callbacks, shuffle=False, verbose=0)
