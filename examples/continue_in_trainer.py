"""Continues the pre-training of ModernBERT on your text, in packed rows under `Trainer`.

python examples/continue_in_trainer.py CORPUS -o adapted

For several GPUs, start it with torchrun. Stop it at any time: the same command resumes from the
last checkpoint.
"""

import itertools
from pathlib import Path

import click
import torch
import transformers

import tf_bertprep as bp

VALIDATION_ROWS = 64  # 1% of a large corpus would take longer to evaluate than a short run.


@click.command()
@click.argument("corpus")
@click.option("-o", "--output", required=True, type=click.Path(file_okay=False, path_type=Path))
@click.option("--model", "name", default="answerdotai/ModernBERT-base")
@click.option("--length", default=8192)
@click.option("--batch-size", default=2, help="For each device.")
@click.option("--steps", default=1000)
@click.option("--validation-rate", default=0.01, help="The share of documents to hold out, or 0.")
def main(
    corpus: str,
    output: Path,
    name: str,
    length: int,
    batch_size: int,
    steps: int,
    validation_rate: float,
) -> None:
    model = transformers.AutoModelForMaskedLM.from_pretrained(name)
    args = transformers.TrainingArguments(
        str(output),
        max_steps=steps,
        per_device_train_batch_size=batch_size,
        per_device_eval_batch_size=batch_size,
        bf16=torch.cuda.is_available(),
        save_steps=100,
        save_total_limit=2,
        logging_steps=10,
        logging_first_step=True,
    )

    rows = {"strategy": "packed", "max_seq_length": length, "mask_rate": 0.3}
    data = bp.torch.trainer_inputs(
        corpus, name, args, model=model, validation_rate=validation_rate, **rows
    )
    if validation_rate:
        data["eval_dataset"] = list(itertools.islice(data["eval_dataset"], VALIDATION_ROWS))

    trainer = transformers.Trainer(model, args, **data)
    trainer.train(resume_from_checkpoint=any(output.glob("checkpoint-*")))
    trainer.save_model()
    if validation_rate:
        click.echo(f"validation loss {trainer.evaluate()['eval_loss']:.4f}")


if __name__ == "__main__":
    main()
