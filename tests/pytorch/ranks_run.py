"""Trains on two ranks with no `shard=`, and records the documents that each rank sees."""

import json
import sys
from pathlib import Path

import accelerate
import lightning
import numpy as np
import tiny_models
import torch
from torch.utils.data import DataLoader

import tf_bertprep as bp

PASSES = 2
DOCUMENTS = range(10, 35)  # One more than three batches of four on two ranks.
VOCAB = bp.Vocab(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *(f"w{i}" for i in range(5, 40))])


def dataset(model, count=None, **options):
    """A row has room for one document."""
    texts = np.array([f"w{i} w5" for i in DOCUMENTS[:count]])
    options = {"strategy": "packed", "max_seq_length": 5, "batch_size": 4} | options
    return bp.torch.PretrainingDataset(texts, VOCAB, model=model, **options)


def documents_of(batch):
    return batch["labels"].where(batch["labels"] >= 0, batch["input_ids"])[:, 1].tolist()


def loop(model, loader):
    """Each backward pass waits for the other rank's, so ranks that end apart never return."""
    passes = [[] for _ in range(PASSES)]
    for seen in passes:
        for batch in loader:
            model(**batch).loss.backward()
            seen.append(documents_of(batch))
    return passes


def plain_ddp():
    model = tiny_models.make("bert", VOCAB)
    loader = DataLoader(dataset(model), None, num_workers=2)
    return loop(torch.nn.parallel.DistributedDataParallel(model), loader)


def accelerated(dispatches, **options):
    config = accelerate.DataLoaderConfiguration(dispatch_batches=dispatches)
    model = tiny_models.make("bert", VOCAB)
    # accelerate fills a short last batch with rows that have come already.
    loader = DataLoader(dataset(model, 24, batch_size=None, **options), 4, num_workers=1)
    return loop(*accelerate.Accelerator(cpu=True, dataloader_config=config).prepare(model, loader))


class Module(lightning.LightningModule):
    def __init__(self, folder):
        super().__init__()
        self.model, self.folder = tiny_models.make("bert", VOCAB), folder
        self.passes = [[] for _ in range(PASSES)]

    def training_step(self, batch):
        self.passes[self.current_epoch].append(documents_of(batch))
        return self.model(**batch).loss

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)

    def on_train_end(self):
        save(self.folder, "lightning", self.passes)


def under_lightning(folder, strategy):
    module = Module(folder)
    loader = DataLoader(dataset(module), None, num_workers=1)
    quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    trainer = lightning.Trainer(
        accelerator="cpu", devices=2, strategy=strategy, max_epochs=PASSES, **quiet
    )
    trainer.fit(module, loader)


def save(folder, name, result):
    (folder / f"{name}-{torch.distributed.get_rank()}.json").write_text(json.dumps(result))


if __name__ == "__main__":
    folder, launcher = Path(sys.argv[1]), sys.argv[2]
    if launcher == "torchrun":
        torch.distributed.init_process_group("gloo")
        save(folder, "ddp", plain_ddp())
        save(folder, "dispatched", accelerated(True))
        save(folder, "picked", accelerated(False))
        try:
            accelerated(False, shard=(torch.distributed.get_rank(), 2))
        except ValueError as error:
            save(folder, "refusal", str(error))
    under_lightning(folder, "ddp" if launcher == "torchrun" else launcher)
