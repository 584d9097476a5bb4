"""Feeds a corpus to PyTorch in worker processes, without TensorFlow.

python examples/pytorch_loader.py [CORPUS]
"""

from pathlib import Path

import click
import torch

import tf_bertprep as bp


@click.command()
@click.argument("corpus", default=str(Path(__file__).with_name("sample.txt")))
def main(corpus: str) -> None:
    vocab = bp.Vocab.load("google-bert/bert-base-uncased")
    # The dataset makes whole batches, which is much faster than collating single examples.
    dataset = bp.torch.PretrainingDataset(corpus, vocab, max_seq_length=32, batch_size=4, seed=1)
    loader = torch.utils.data.DataLoader(dataset, batch_size=None, num_workers=2)
    for epoch in range(2):
        dataset.set_epoch(epoch)
        for batch in loader:  # Ready for `transformers.BertForMaskedLM`, as `model(**batch)`.
            answers = batch["labels"][batch["labels"] != -100]
            print(epoch, list(batch["input_ids"].shape), "predict:", *vocab.pieces(answers))


if __name__ == "__main__":
    main()
