"""Masks batches in the worker processes of a PyTorch DataLoader, without TensorFlow."""

import functools
from pathlib import Path

import torch

import tf_bertprep as bp


def collate(vocab: bp.Vocab, texts: list[str]) -> dict[str, torch.Tensor]:
    """With no seed, each worker draws new masks on every call."""
    arrays = bp.numpy.bert_pretrain_preprocess(vocab, texts, layout="huggingface")
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def main() -> None:
    vocab = bp.Vocab.load("google-bert/bert-base-uncased")
    lines = Path(__file__).with_name("sample.txt").read_text("utf-8").splitlines()
    loader = torch.utils.data.DataLoader(
        [line for line in lines if line],
        batch_size=4,
        shuffle=True,
        num_workers=2,
        collate_fn=functools.partial(collate, vocab),
    )
    for batch in loader:  # Ready for `transformers.BertForMaskedLM`, as `model(**batch)`.
        answers = batch["labels"][batch["labels"] != -100]
        print(list(batch["input_ids"].shape), "predict:", *vocab.pieces(answers))


if __name__ == "__main__":
    main()
