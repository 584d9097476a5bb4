"""Continues the pre-training of ModernBERT on your text, in packed rows under `Trainer`.

python examples/continue_in_trainer.py CORPUS -o adapted

For several GPUs, start it with torchrun. Stop it at any time: the same command resumes from the
last checkpoint.
"""

from pathlib import Path

import click
import torch
import transformers

import tf_bertprep as bp


@click.command()
@click.argument("corpus")
@click.option("-o", "--output", required=True, type=click.Path(file_okay=False, path_type=Path))
@click.option("--model", "name", default="answerdotai/ModernBERT-base")
@click.option("--length", default=8192)
@click.option("--batch-size", default=2, help="For each device.")
@click.option("--steps", default=1000)
def main(corpus: str, output: Path, name: str, length: int, batch_size: int, steps: int) -> None:
    model = transformers.AutoModelForMaskedLM.from_pretrained(name)
    args = transformers.TrainingArguments(
        str(output),
        max_steps=steps,
        per_device_train_batch_size=batch_size,
        per_device_eval_batch_size=batch_size,
        bf16=torch.cuda.is_available(),
        save_steps=100,
        eval_strategy="steps",
        eval_steps=100,
    )

    rows = {"strategy": "packed", "max_seq_length": length, "mask_rate": 0.3}
    data = bp.torch.trainer_inputs(corpus, name, args, model=model, validation_rate=0.01, **rows)

    trainer = transformers.Trainer(model, args, **data)
    trainer.train(resume_from_checkpoint=any(output.glob("checkpoint-*")))
    trainer.save_model()
    click.echo(f"validation loss {trainer.evaluate()['eval_loss']:.4f}")


if __name__ == "__main__":
    main()
