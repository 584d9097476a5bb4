"""Trains a tiny BERT under torchrun, and records the examples that each rank sees."""

import json
import os
import sys
from pathlib import Path

import corpora
import transformers

import tf_bertprep as bp

BATCH_SIZE = 16
SAVED_STEP = 7


def train(folder, steps, dispatches, checkpoint=None):
    dataset = bp.torch.PretrainingDataset(
        folder / "corpus", corpora.vocab(), strategy="lines", max_seq_length=8, seed=1
    )
    sizes = {"hidden_size": 4, "intermediate_size": 4, "num_attention_heads": 1}
    config = transformers.BertConfig(vocab_size=len(corpora.vocab()), num_hidden_layers=1, **sizes)
    model, seen = transformers.BertForMaskedLM(config), []

    def record(_, __, batch):
        ids = batch["labels"].where(batch["labels"] != -100, batch["input_ids"])
        seen.append([ids[:, 1].tolist(), batch["input_ids"].tolist()])

    model.register_forward_pre_hook(record, with_kwargs=True)
    arguments = transformers.TrainingArguments(
        folder / f"checkpoints-{dispatches}",
        max_steps=steps,
        per_device_train_batch_size=BATCH_SIZE,
        dataloader_num_workers=2,
        accelerator_config={"dispatch_batches": dispatches},
        save_steps=SAVED_STEP,
        use_cpu=True,
        ddp_backend="gloo",
        report_to=[],
        disable_tqdm=True,
    )
    transformers.Trainer(model, arguments, train_dataset=dataset).train(checkpoint)
    return seen


if __name__ == "__main__":
    folder, steps, runs = Path(sys.argv[1]), int(sys.argv[2]), []
    for dispatches in (True, False):
        checkpoint = str(folder / f"checkpoints-{dispatches}/checkpoint-{SAVED_STEP}")
        runs.append(
            [train(folder, steps, dispatches), train(folder, steps, dispatches, checkpoint)]
        )
    (folder / f"{os.environ['RANK']}.json").write_text(json.dumps(runs))
