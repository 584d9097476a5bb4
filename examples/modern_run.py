"""Pre-trains a BERT in PyTorch from a token store: packed rows, a falling mask rate, validation.

python examples/modern_run.py CORPUS -o RUN

Stop it at any time. The same command resumes from the last checkpoint.
"""

import itertools
from pathlib import Path
from typing import Any

import click
import torch
import transformers

import tf_bertprep as bp


def validation_loss(model: Any, batches: Any) -> float:
    model.eval()
    with torch.no_grad():
        losses = [model(**batch).loss for batch in itertools.islice(batches, 20)]
    model.train()
    return float(torch.stack(losses).mean())


@click.command()
@click.argument("corpus")
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True)
@click.option("--vocab", default="google-bert/bert-base-uncased")
@click.option("--steps", default=1000, help="Of the whole run, over which the mask rate falls.")
@click.option("--checkpoint-steps", default=100)
@click.option("--length", default=512)
@click.option("--width", default=256)
def main(
    corpus: str,
    output: Path,
    vocab: str,
    steps: int,
    checkpoint_steps: int,
    length: int,
    width: int,
) -> None:
    store, checkpoint, tokens = output / "store", output / "checkpoint.pt", bp.Vocab.load(vocab)
    bp.prepare(corpus, tokens, store, format="tokens")  # A finished store is only checked.
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(tokens),
        hidden_size=width,
        intermediate_size=4 * width,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=length,
    )
    model = transformers.BertForMaskedLM(config)

    shared: dict[str, Any] = {"strategy": "packed", "max_seq_length": length, "batch_size": 16}
    shared |= {"validation_rate": 0.05, "seed": 1, "model": model}
    validation = bp.torch.PretrainingDataset(store, tokens, split="validation", **shared)
    train = bp.torch.PretrainingDataset(
        store,
        tokens,
        split="train",
        epochs=None,
        mask_rate=lambda step: max(0.15, 0.3 - 0.15 * step / steps),
        **shared,
    )

    parts = {
        "model": model,
        "optimizer": torch.optim.AdamW(model.parameters(), 1e-3),
        "data": train,
    }
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        done = saved["step"]
        torch.set_rng_state(saved["dropout"])

    for step, batch in zip(range(done + 1, steps + 1), train, strict=False):
        model(**batch).loss.backward()
        parts["optimizer"].step()
        model.zero_grad()
        if step % checkpoint_steps == 0 or step == steps:
            saved = {name: part.state_dict() for name, part in parts.items()}
            saved |= {"step": step, "dropout": torch.get_rng_state()}
            torch.save(saved, partial := checkpoint.with_suffix(".new"))
            partial.replace(checkpoint)
            click.echo(f"step {step}: validation loss {validation_loss(model, validation):.4f}")


if __name__ == "__main__":
    main()
