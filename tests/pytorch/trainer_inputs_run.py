"""Trains tiny models through `trainer_inputs` under torchrun, and records what each rank sees."""

import functools
import json
import os
import sys
from pathlib import Path

import torch
import transformers

import tf_bertprep as bp

STEPS, SAVED_STEP, ACCUMULATED = 12, 9, 2


def falling(step):
    return 0.5 if step < 3 else 0.1


MODELS = {"bert": "google-bert/bert-base-uncased", "roberta": "FacebookAI/roberta-base"}
OPTIONS = {
    "strategy": "packed",
    "max_seq_length": 24,
    "whole_word": True,
    "mask_rate": falling,
    "validation_rate": 0.1,
}


def tiny_model(kind, vocab):
    sizes = {"hidden_size": 4, "intermediate_size": 4, "num_attention_heads": 1}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(vocab), num_hidden_layers=1, **sizes
    )
    return transformers.AutoModelForMaskedLM.from_config(config)


def train(folder, kind, vocab, checkpoint=None, **settings):
    model, seen = tiny_model(kind, vocab), []

    def record(_, __, batch):
        if model.training:
            tokens = batch["attention_mask"].sum().item()
            rows = torch.cat([batch["input_ids"], batch["labels"]], 1).tolist()
            seen.append([rows, (batch["labels"] >= 0).sum().item(), tokens])

    model.register_forward_pre_hook(record, with_kwargs=True)
    args = transformers.TrainingArguments(
        folder / kind,
        max_steps=STEPS,
        save_steps=SAVED_STEP,
        per_device_train_batch_size=2,
        gradient_accumulation_steps=ACCUMULATED,
        dataloader_num_workers=2,
        include_num_input_tokens_seen="non_padding",
        prediction_loss_only=True,
        resume_from_checkpoint=checkpoint,
        use_cpu=True,
        ddp_backend="gloo",
        report_to=[],
        disable_tqdm=True,
        **settings,
    )
    inputs = bp.torch.trainer_inputs(folder / "c.jsonl", vocab, args, model=model, **OPTIONS)
    trainer = transformers.Trainer(model, args, **inputs)
    trainer.train(checkpoint)
    return {"seen": seen, "tokens": trainer.state.num_input_tokens_seen, **trainer.evaluate()}


if __name__ == "__main__":
    folder, runs = Path(sys.argv[1]), {}
    for kind, name in MODELS.items():
        run = functools.partial(train, folder, kind, bp.Vocab.load(name))
        checkpoint = str(folder / f"{kind}/checkpoint-{SAVED_STEP}")
        runs[kind] = [run(), run(checkpoint, ignore_data_skip=kind == "bert")]
    (folder / f"{os.environ['RANK']}.json").write_text(json.dumps(runs))
